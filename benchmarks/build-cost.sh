#!/usr/bin/env bash
# What a user's build pays: the time to check 200 structs, and the number of crates.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=${CARGO_TARGET_DIR:-$root/benchmarks/target}/build-cost
export CARGO_TARGET_DIR=$work/target CARGO_INCREMENTAL=0

package() { # name, dependency lines...
  mkdir -p "$work/$1/src" && cd "$work/$1" && : >src/lib.rs
  printf '%s\n' '[package]' "name = \"uses-$1\"" 'edition = "2024"' '[workspace]' '[dependencies]' "${@:2}" >Cargo.toml
}

check_time() { # label, derives
  for n in {1..200}; do
    echo "#[derive($2)] pub struct S$n { pub a: String, pub b: u32, pub c: bool, pub d: f64,"
    echo "pub e: Option<String>, pub f: Vec<String>, pub g: i64, pub h: Option<u8> }"
  done >src/lib.rs
  cargo check -q
  local best=999999 start took
  for _ in {1..7}; do
    touch src/lib.rs
    start=$(date +%s%N) && cargo check -q && took=$((($(date +%s%N) - start) / 1000000))
    ((took < best)) && best=$took
  done
  printf '  %-42s %5d ms\n' "$1" "$best"
}

crates() { # label
  count() { cargo tree -q -e "$1" --prefix none | sed 's/ (.*//' | sort -u | grep -vc '^uses-'; }
  printf '  %-42s %3d, or %3d with build dependencies\n' "$1" "$(count normal)" "$(count normal,build)"
}

serde='serde = { version = "1", features = ["derive"] }'
structout="structout = { path = \"$root/structout\" }"
rstructor() { echo "rstructor = { version = \"0.6\", default-features = false, features = [$1] }"; }

echo 'cargo check of 200 structs of eight fields, best of 7'
package serde "$serde" && check_time 'Deserialize' 'serde::Deserialize'
package structout "$structout" && check_time 'Structured' 'structout::Structured'
package schemars "$serde" 'schemars = "1"' && check_time 'Deserialize, JsonSchema' 'serde::Deserialize, schemars::JsonSchema'
package rstructor "$serde" 'serde_json = "1"' "$(rstructor '"derive"')" &&
  check_time 'Deserialize, Serialize, Instructor' 'serde::Deserialize, serde::Serialize, rstructor::Instructor'

echo 'crates in the build'
package structout "$structout" && crates 'structout'
package validating "$serde" 'schemars = "1"' 'jsonschema = { version = "0.68", default-features = false }' && crates 'schemars and jsonschema'
package openai "$structout" "structout-providers = { path = \"$root/structout-providers\", default-features = false, features = [\"openai\"] }" &&
  crates 'structout with OpenAI'
package rstructor-openai "$(rstructor '"derive", "openai"')" && crates 'rstructor with OpenAI'
