#!/usr/bin/env bash
# What one more type costs a user's build, in CPU time and in bytes of the stripped program.
# Arguments pick the uses to measure; by default it measures all.
set -euo pipefail
shopt -s inherit_errexit
root=$(cd "$(dirname "$0")/.." && pwd)
work=${CARGO_TARGET_DIR:-$root/benchmarks/target}/type-cost
export CARGO_TARGET_DIR=$work/target CARGO_INCREMENTAL=0
more=${MORE_TYPES:-40}

serde='serde = { version = "1", features = ["derive"] }
serde_json = "1"'
structout="structout = { path = \"${STRUCTOUT:-$root/structout}\" }"
rstructor='rstructor = { version = "0.6", default-features = false, features = ["derive", "openai"] }'
scripted='let client = structout::Client::new(structout::chat::Scripted::new([&*text]));'

# Sets the dependencies, the derives, the set-up, and the statement that uses the type `@`.
describe() {
  dependencies=$structout derives='structout::Structured' setup="use structout::Structured; $scripted"
  case $1 in
    serde) dependencies=$serde derives='serde::Deserialize' setup=''
      statement='black_box(serde_json::from_str::<@>(&text)).ok();' ;;
    parse) setup='use structout::Structured;'
      statement='black_box(@::parse(&text)).ok();' ;;
    generate) statement='black_box(@::generate(&client, &text).await).ok();' ;;
    stream) statement='black_box(@::generate(&client, &text).stream().next().await);' ;;
    batch) statement='black_box(@::batch(&client).run([&text]).next().await);' ;;
    rstructor) dependencies="$serde"$'\n'"$rstructor"
      derives='serde::Deserialize, serde::Serialize, rstructor::Instructor'
      setup='use rstructor::LLMClient; let client = rstructor::OpenAIClient::new(&text).unwrap();'
      statement='black_box(client.materialize::<@>(&text).await).ok();' ;;
    *) echo "unknown use: $1" >&2 && exit 2 ;;
  esac
}

# The fields have names of their own, so that the optimiser cannot merge two types.
write_program() { # types
  echo '#![allow(dead_code)] use std::hint::black_box;'
  for n in $(seq "$1"); do
    echo "#[derive($derives)] struct S$n { a$n: String, b$n: u32, c$n: bool, d$n: f64,"
    echo "e$n: Option<String>, f$n: Vec<String>, g$n: i64, h$n: Option<u8> }"
  done
  echo "#[tokio::main] async fn main() { let text: String = std::env::args().collect(); $setup"
  for n in $(seq "$1"); do echo "${statement//@/S$n}"; done
  echo '}'
}

# Prints the best CPU time of three builds in milliseconds, and the stripped size in bytes.
measure() { # types, profile, its folder
  write_program "$1" >src/main.rs
  cargo build -q --profile "$2"
  local TIMEFORMAT='%3U %3S' best
  best=$(for _ in 1 2 3; do
    touch src/main.rs
    { time cargo build -q --profile "$2"; } 2>&1
  done | awk '{ print int(($1 + $2) * 1000) }' | sort -n | head -1)
  strip -o "$work/stripped" "$CARGO_TARGET_DIR/$3/uses"
  echo "$best $(wc -c <"$work/stripped")"
}

printf '%-10s %-8s %12s %12s %14s\n' use profile 'ms a type' 'KB a type' 'MB with one'
for use in ${*:-serde parse generate stream batch rstructor}; do
  describe "$use"
  mkdir -p "$work/$use/src" && cd "$work/$use"
  printf '%s\n' '[package]' 'name = "uses"' 'edition = "2024"' '[workspace]' '[dependencies]' \
    'tokio = { version = "1", features = ["macros", "rt-multi-thread"] }' "$dependencies" >Cargo.toml
  for profile in dev:debug release:release; do
    one=$(measure 1 "${profile%:*}" "${profile#*:}")
    many=$(measure $((1 + more)) "${profile%:*}" "${profile#*:}")
    echo "$one $many" | awk -v use="$use" -v profile="${profile#*:}" -v more="$more" '{
      printf "%-10s %-8s %12.1f %12.1f %14.2f\n", use, profile, ($3 - $1) / more, ($4 - $2) / more / 1e3, $2 / 1e6 }'
  done
done
