//! Other people's test data: JSONTestSuite's `y_` files (Nicolas Seriot, MIT), and the cases of
//! HAibiiin/json-repair (Apache-2.0).

use serde_json::Value;
use structout::Structured;
use structout_tests::{json_lines, shared};

fn cases(file: &str) -> Vec<Value> {
    let cases: Vec<_> = json_lines(&std::fs::read_to_string(shared(file)).unwrap()).collect();
    assert!(cases.len() > 50);
    cases
}

#[test]
#[ignore = "reads ../shared"]
fn valid_json_gives_what_serde_json_gives() {
    for case in cases("outside/valid-json.jsonl") {
        let text = case["text"].as_str().unwrap();
        let expected = (case["name"] != "y_object_duplicated_key.json")
            .then(|| serde_json::from_str::<Value>(text).unwrap());
        assert_eq!(Value::parse(text).ok(), expected, "{}", case["name"]);
    }
}

#[test]
#[ignore = "reads ../shared"]
fn broken_json_is_repaired() {
    for case in cases("outside/json-repair.jsonl") {
        let text = case["text"].as_str().unwrap();
        let repaired = structout::repair(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(
            serde_json::from_str::<Value>(repaired.json()).unwrap(),
            case["value"],
            "{text}"
        );
    }
}
