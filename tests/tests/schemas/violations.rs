//! What an error says.

use crate::catalog::{Page, Sets, Tree};
use std::collections::BTreeMap;
use structout::Structured;
use structout_tests::paths;
use structout_tests::types::{Action, Actor, Person};

#[test]
fn a_violation_has_a_path_what_was_expected_and_what_was_found() {
    let error = Actor::parse(r#"{"name": "a", "movies": "b"}"#).unwrap_err();
    assert_eq!(
        error.to_string(),
        "/movies: expected an array, got a string"
    );
    let [violation] = error.violations() else {
        panic!("{error}")
    };
    assert_eq!(
        (violation.path(), violation.expected(), violation.found()),
        ("/movies", Some("an array"), Some("a string"))
    );
}

#[test]
fn all_violations_come_at_once() {
    let error = Person::parse_strict(r#"{"age": 131, "active": "yes", "hobby": 1}"#).unwrap_err();
    let expected = "/name: expected a string, got nothing: the field is missing\n\
        /age: expected an integer from 0 to 130, got 131\n\
        /active: expected a boolean, got a string (\"yes\")\n\
        /hobby: expected only the declared fields, got an unknown key";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn an_unknown_variant_lists_the_allowed_ones_also_inside_tagged_enums() {
    let error =
        Vec::<Action>::parse(r#"[{"type": "escalate", "priority": "now"}, {"type": "wait"}]"#)
            .unwrap_err();
    let expected = "/0/reason: expected a string, got nothing: the field is missing\n\
        /0/priority: expected one of \"low\", \"medium\", \"high\", \"very_high\", got \"now\"\n\
        /1/type: expected one of \"search\", \"reply\", \"escalate\", \"done\", got \"wait\"";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn checks_hold_through_containers_and_generics() {
    #[derive(Debug, Structured)]
    #[structured(check = Self::is_ordered)]
    struct Span {
        #[structured(check = is_lowercase)]
        name: String,
        from: u8,
        to: u8,
    }
    impl Span {
        fn is_ordered(&self) -> Result<(), String> {
            if self.from <= self.to {
                Ok(())
            } else {
                Err(format!("{} ends before it starts", self.name))
            }
        }
    }
    fn is_lowercase(name: &str) -> Result<(), &str> {
        if name.chars().all(char::is_lowercase) {
            Ok(())
        } else {
            Err("use lower case")
        }
    }
    let tree = r#"{"value": {"name": "A", "from": 1, "to": 2}, "children": [{"value": {"name": "b", "from": 2, "to": 1}, "children": []}]}"#;
    let error = Page::<BTreeMap<String, Option<Box<Tree<Span>>>>>::parse(&format!(
        r#"{{"items": [{{"k": {tree}}}]}}"#
    ))
    .unwrap_err();
    assert_eq!(
        error.to_string(),
        "/items/0/k/value/name: use lower case\n/items/0/k/children/0/value: b ends before it starts"
    );
}

#[test]
fn a_repeated_item_is_found_however_it_is_spelled() {
    assert_eq!(
        paths(
            Sets::parse(r#"{"a": [1, "1"], "b": [], "c": [true, false, true]}"#)
                .unwrap_err()
                .violations()
        ),
        ["/a/1", "/c/2"]
    );
    #[derive(Debug, Structured)]
    struct Unique(#[structured(unique)] Vec<structout_tests::types::Priority>);
    assert_eq!(
        paths(Unique::parse(r#"["low", "LOW"]"#).unwrap_err().violations()),
        ["/1"]
    );
}

#[test]
fn a_serde_function_gets_the_repaired_value() {
    let text = "{length: 1234, at: '2030-01-01T00:00:00Z', foreign: {X: '1', y: 2.0,}}";
    let clean = r#"{"length": "1234", "at": "2030-01-01T00:00:00Z", "foreign": {"x": 1, "y": 2}}"#;
    assert_eq!(
        crate::catalog::Bridged::parse(text).unwrap(),
        serde_json::from_str(clean).unwrap()
    );
}

#[test]
fn a_number_that_breaks_its_rule_does_not_become_another_variant() {
    assert_eq!(
        crate::catalog::Untagged::parse("300")
            .unwrap_err()
            .to_string(),
        "expected an integer from 0 to 255, got 300"
    );
}

/// The two inner enums have the same decoder, which an optimised build merges into one.
#[test]
fn untagged_enums_that_differ_only_in_rules_are_told_apart() {
    #[derive(Debug, PartialEq, Structured)]
    #[serde(untagged)]
    enum Limited<const LEN: usize> {
        Number(u8),
        Text(#[structured(len = ..=LEN)] String),
    }
    #[derive(Debug, PartialEq, Structured)]
    #[serde(untagged)]
    enum Either {
        Short(Limited<1>),
        Long(Limited<9>),
    }
    assert_eq!(
        Either::parse_strict("\"hello\""),
        Ok(Either::Long(Limited::Text("hello".into())))
    );
}

#[test]
fn instances_that_differ_only_in_a_rule_keep_their_own() {
    trait Scale {
        const MAX: u8;
    }
    struct Stars;
    impl Scale for Stars {
        const MAX: u8 = 5;
    }
    struct Percent;
    impl Scale for Percent {
        const MAX: u8 = 100;
    }
    #[derive(Structured)]
    #[expect(dead_code)]
    struct Score<L: Scale> {
        #[structured(range = ..=L::MAX)]
        value: u8,
        #[serde(skip)]
        scale: std::marker::PhantomData<L>,
    }
    type Scores = (Score<Stars>, Score<Stars>, Score<Percent>, Score<Percent>);

    for bound in [r#""maximum":5}"#, r#""maximum":100}"#] {
        assert!(Scores::SCHEMA.contains(bound), "{}", Scores::SCHEMA);
    }
    let reply = r#"[{"value": 5}, {"value": 6}, {"value": 6}, {"value": 100}]"#;
    assert_eq!(
        paths(Scores::parse(reply).err().unwrap().violations()),
        ["/1/value"]
    );
}
