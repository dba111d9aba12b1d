//! `structout::repair`, which has no type to go by.

use serde_json::Value;
use structout_tests::{json_lines, same_json};

#[test]
fn repair_gives_the_whole_value_or_refuses() {
    for case in json_lines(include_str!("../../data/repair.jsonl")) {
        let Ok(mended) = structout::repair(case["reply"].as_str().unwrap()) else {
            continue;
        };
        let value: Value = serde_json::from_str(mended.json()).unwrap();
        assert!(same_json(&value, &case["value"]), "{case} gave {value}");
    }
    let grouped = structout::repair(r#"{"n": 12_500}"#).unwrap();
    assert_eq!(grouped.json(), r#"{"n":12500}"#);
}

#[test]
fn repair_lists_its_steps_and_marks_possible_losses() {
    let steps = |text| {
        structout::repair(text)
            .unwrap()
            .repairs()
            .iter()
            .map(|repair| (repair.to_string(), repair.kind().may_hide_loss()))
            .collect::<Vec<_>>()
    };
    assert_eq!(steps("[1, 2,]"), [("a stray comma".into(), false)]);
    assert!(steps(r#"{"a": [1], "b": "#).contains(&("/b: a key without a value".into(), true)));
    assert!(
        steps(r#"{"a": 1} and {"bb": 2}"#)
            .iter()
            .any(|(_, may_hide_loss)| *may_hide_loss)
    );
    assert_eq!(
        structout::repair("Note: see {a: [x,, y}").unwrap().json(),
        r#"{"a":["x","y"]}"#
    );
    assert_eq!(
        structout::repair("<think>[1, 2, 3]</think>[4]")
            .unwrap()
            .json(),
        "[4]"
    );
    for (text, json) in [
        ("Time: 5\n[1]", "[1]"),
        ("a: [1], b: +2", r#"{"a":[1],"b":2}"#),
        ("See [1]. [a, b]", r#"["a","b"]"#),
        ("[,1]", "[1]"),
    ] {
        assert_eq!(structout::repair(text).unwrap().json(), json);
    }
    for text in [
        "No data here.",
        "Try again in 5",
        "[1, 2, ...]",
        r#"{\"a\": 1}"#,
    ] {
        assert!(structout::repair(text).is_err(), "{text}");
    }
}
