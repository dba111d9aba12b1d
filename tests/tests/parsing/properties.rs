//! Seeded properties, over the values of the reply cases with other strings put in.

use crate::replies::parse;
use fastrand::Rng;
use serde_json::{Value, json};
use structout_tests::cases::{self, Expect};
use structout_tests::same_json;

const AWKWARD: [&str; 22] = [
    "}",
    "]",
    "{",
    "[1]",
    ", ",
    ": ",
    "\"",
    "'",
    "\\",
    "\n",
    "```",
    "</think>",
    "<think>",
    "// x",
    "# y",
    "“",
    "”",
    "，",
    "null",
    "é😀",
    "{\"name\": \"n\", \"movies\": []}",
    "word ",
];

/// Valid values with their types, whose free strings are `awkward` if asked for.
fn values(rng: &mut Rng, awkward: bool) -> Vec<(String, Value)> {
    fn roughen(value: &mut Value, rng: &mut Rng) {
        match value {
            Value::String(text) if rng.bool() => {
                *text = (0..rng.usize(1..4))
                    .map(|_| rng.choice(AWKWARD).unwrap())
                    .collect()
            }
            Value::Array(items) => items.iter_mut().for_each(|item| roughen(item, rng)),
            Value::Object(members) => {
                let free = members.iter_mut().filter(|(key, _)| {
                    !["type", "priority", "invoiceNumber", "title"].contains(&key.as_str())
                });
                free.for_each(|(_, member)| roughen(member, rng));
            }
            _ => {}
        }
    }
    let cases = cases::slips().into_iter().filter(|case| {
        case.expect == Expect::Value && (case.value.is_object() || case.value.is_array())
    });
    let mut all: Vec<_> = cases.map(|case| (case.r#type, case.value)).collect();
    all.iter_mut()
        .filter(|_| awkward)
        .for_each(|(_, value)| roughen(value, rng));
    all
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Slip {
    TrailingCommas,
    MissingCommas,
    Comments,
    SingleQuotes,
    CurlyQuotes,
    BareKeys,
    RawNewlines,
    PythonLiterals,
    FullWidth,
    UpperKeys,
    QuotedScalars,
    MissingOpener,
    Wrapper,
    Encoded,
    Fence,
    Prose,
    Reasoning,
    Twice,
}

use Slip::*;
const SLIPS: [Slip; 18] = [
    TrailingCommas,
    MissingCommas,
    Comments,
    SingleQuotes,
    CurlyQuotes,
    BareKeys,
    RawNewlines,
    PythonLiterals,
    FullWidth,
    UpperKeys,
    QuotedScalars,
    MissingOpener,
    Wrapper,
    Encoded,
    Fence,
    Prose,
    Reasoning,
    Twice,
];

fn write(value: &Value, slips: &[Slip], in_map: bool) -> String {
    let has = |slip| slips.contains(&slip);
    let string = |text: &str| {
        let json = json!(text).to_string();
        let escape = |c| {
            if c == '\n' && has(RawNewlines) {
                "\n".into()
            } else {
                json!(c)
                    .to_string()
                    .split_off(1)
                    .strip_suffix('"')
                    .unwrap()
                    .to_owned()
            }
        };
        let inside: String = text.chars().map(escape).collect();
        match () {
            () if has(SingleQuotes) => format!("'{}'", inside.replace('\'', "\\'")),
            () if has(CurlyQuotes) && !json.contains(['“', '”']) => format!("“{inside}”"),
            () => format!("\"{inside}\""),
        }
    };
    let join = |parts: Vec<String>| {
        let comma = if has(MissingCommas) {
            ""
        } else if has(FullWidth) {
            "，"
        } else {
            ","
        };
        let end = if has(TrailingCommas) && !parts.is_empty() {
            ","
        } else {
            ""
        };
        parts.join(&format!(
            "{comma}{}\n",
            if has(Comments) { " // it's [fine]" } else { "" }
        )) + end
    };
    match value {
        Value::String(text) => string(text),
        Value::Number(_) | Value::Bool(_) if has(QuotedScalars) => string(&value.to_string()),
        Value::Bool(truth) if has(PythonLiterals) => if *truth { "True" } else { "False" }.into(),
        Value::Null if has(PythonLiterals) => "None".into(),
        Value::Array(items) => {
            format!(
                "[{}]",
                join(items.iter().map(|item| write(item, slips, false)).collect())
            )
        }
        Value::Object(members) => {
            let member = |(name, value): (&String, &Value)| {
                let key = if has(UpperKeys) && !in_map {
                    name.to_uppercase()
                } else {
                    name.clone()
                };
                let key = if has(BareKeys) && !in_map {
                    key
                } else {
                    string(&key)
                };
                format!(
                    "{key}{} {}",
                    if has(FullWidth) { "：" } else { ":" },
                    write(value, slips, name == "scores")
                )
            };
            format!("{{{}}}", join(members.iter().map(member).collect()))
        }
        _ => value.to_string(),
    }
}

fn reply(value: &Value, slips: &[Slip]) -> String {
    let mut text = write(value, slips, false);
    for slip in SLIPS.iter().filter(|slip| slips.contains(slip)) {
        text = match slip {
            MissingOpener
                if value.is_object() && !slips.contains(&Wrapper) && !slips.contains(&Encoded) =>
            {
                text[1..].to_owned()
            }
            Wrapper => format!("{{\"result\": {text}}}"),
            Encoded => json!(text).to_string(),
            Fence => format!("```json\n{text}\n```"),
            Prose => {
                format!("Sure! As [1] says, it's this:\n{text}\nAsk for {{more}} if you like.")
            }
            Reasoning => {
                format!(
                    "<think>Perhaps {{\"name\": \"x\", \"movies\": []}} or [\"y\"]?</think>\n{text}"
                )
            }
            Twice => format!("{text}\n\nOnce more:\n{value}"),
            _ => text,
        };
    }
    text
}

#[test]
fn a_valid_reply_is_never_altered() {
    let mut rng = Rng::with_seed(1);
    for (type_name, value) in (0..10).flat_map(|_| values(&mut rng, true)) {
        for text in [value.to_string(), format!("{value:#}")] {
            assert!(
                parse(&type_name, &text).is_ok_and(|parsed| same_json(&parsed, &value)),
                "{text}"
            );
        }
    }
}

#[test]
fn any_mix_of_slips_gives_the_value_or_a_refusal() {
    let mut rng = Rng::with_seed(2);
    for round in 0..60 {
        for (type_name, value) in values(&mut rng, true) {
            let slips = rng.choose_multiple(SLIPS, 1 + round % 8);
            let text = reply(&value, &slips);
            assert!(
                parse(&type_name, &text)
                    .ok()
                    .is_none_or(|parsed| same_json(&parsed, &value)),
                "{slips:?} on {type_name}:\n{text}"
            );
        }
    }
}

#[test]
fn two_or_three_slips_in_ordinary_values_are_all_recovered() {
    let (mut rng, mut failures) = (Rng::with_seed(3), Vec::new());
    for round in 0..40 {
        for (type_name, value) in values(&mut rng, false) {
            let slips = rng.choose_multiple(SLIPS, 2 + round % 2);
            let text = reply(&value, &slips);
            let outcome = parse(&type_name, &text);
            failures.extend(
                (!outcome
                    .as_ref()
                    .is_ok_and(|parsed| same_json(parsed, &value)))
                .then(|| format!("{slips:?} {text:?}: {outcome:?}")),
            );
        }
    }
    assert!(
        failures.is_empty(),
        "{} failures:\n{}",
        failures.len(),
        failures[..failures.len().min(25)].join("\n")
    );
}

#[test]
fn no_prefix_gives_a_different_value() {
    let mut rng = Rng::with_seed(4);
    for (type_name, value) in [values(&mut rng, false), values(&mut rng, true)].concat() {
        for text in [
            value.to_string(),
            reply(&value, &[Fence, Prose, Reasoning]),
            reply(&value, &[SingleQuotes, BareKeys, Wrapper]),
        ] {
            for (end, _) in text.char_indices() {
                let outcome = parse(&type_name, &text[..end]);
                assert!(
                    outcome
                        .as_ref()
                        .ok()
                        .is_none_or(|parsed| same_json(parsed, &value)),
                    "{:?} gave {outcome:?}",
                    &text[..end]
                );
            }
        }
    }
}

#[test]
fn scrambled_replies_never_panic_and_repair_gives_json() {
    let (mut rng, cases) = (Rng::with_seed(5), cases::slips());
    for case in cases.iter().cycle().take(8000) {
        let mut chars: Vec<char> = case.reply.chars().collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..=chars.len());
            chars.splice(
                at..(at + rng.usize(..3)).min(chars.len()),
                rng.choice(AWKWARD).unwrap().chars(),
            );
        }
        let text = String::from_iter(chars);
        assert!(
            parse(&case.r#type, &text)
                .err()
                .is_none_or(|error| !error.violations().is_empty()),
            "{text}"
        );
        if let Ok(repaired) = structout::repair(&text) {
            assert!(
                serde_json::from_str::<serde::de::IgnoredAny>(repaired.json()).is_ok(),
                "{text} gave {repaired}"
            );
        }
    }
}
