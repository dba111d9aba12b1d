//! Which values of a type are quoted.

use chrono::NaiveDate;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use structout::{Cited, Structured, ViolationKind};
use structout_tests::paths;

const SOURCE: &str = "Ann paid $4,500.00 on 3 March 2026 for tea. No pets.";

/// The pointers of the values that are refused for not being in the source.
fn absent<T: Structured>(answer: Value) -> Vec<String> {
    let Err(error) = T::parse_from(&answer.to_string(), SOURCE) else {
        return Vec::new();
    };
    assert!(
        error
            .violations()
            .iter()
            .all(|fault| fault.kind() == ViolationKind::NotInSource),
        "{error}"
    );
    let mut paths = paths(error.violations());
    paths.sort_unstable();
    paths.into_iter().map(str::to_owned).collect()
}

#[derive(Structured)]
#[expect(dead_code)]
struct Name(String);

#[derive(Structured)]
#[expect(dead_code)]
struct Party {
    name: String,
    is_tenant: bool,
}

#[test]
fn quoted_reaches_through_options_lists_and_newtypes() {
    #[derive(Structured)]
    struct Deep {
        #[structured(quoted)]
        names: Option<Vec<Box<[Name]>>>,
        #[structured(quoted, range = 1..)]
        sum: rust_decimal::Decimal,
        #[structured(quoted)]
        days: [NaiveDate; 2],
        #[structured(items(quoted))]
        by_key: BTreeMap<String, u32>,
        pair: (Cited<bool>, String),
    }
    let answer = json!({
        "names": [["Ann", "Bob"]], "sum": 4800, "days": ["2026-03-03", "2026-03-04"],
        "by_key": {"a/b": 7, "free": 4500}, "pair": [{"quote": "No cats", "value": false}, "free"],
    });
    let expected = [
        "/by_key/a~1b",
        "/days/1",
        "/names/0/1",
        "/pair/0/quote",
        "/sum",
    ];
    assert_eq!(absent::<Deep>(answer), expected);
}

#[test]
fn on_a_struct_it_stands_for_each_string_number_and_date() {
    #[derive(Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct All {
        text: String,
        sum: Option<f32>,
        flag: bool,
        inner: Party,
        children: Vec<All>,
        #[serde(flatten)]
        spread: Party,
    }
    let party = json!({"name": "Bob", "is_tenant": true});
    let all = |children: Value| json!({"text": "Bob", "sum": 1, "flag": true, "inner": party, "children": children, "name": "Cy", "is_tenant": true});
    let expected = [
        "/children/0/name",
        "/children/0/sum",
        "/children/0/text",
        "/name",
        "/sum",
        "/text",
    ];
    assert_eq!(absent::<All>(all(json!([all(json!([]))]))), expected);

    #[derive(Structured)]
    struct Once {
        #[structured(quoted)]
        here: Vec<Party>,
        there: Party,
    }
    assert_eq!(
        absent::<Once>(json!({"here": [party], "there": party})),
        ["/here/0/name"]
    );
    assert_eq!(
        Once::FORMAT.matches("from the source").count(),
        1,
        "{}",
        Once::FORMAT
    );
}

#[test]
fn each_variant_keeps_its_own_rule() {
    #[derive(Structured)]
    #[serde(tag = "kind")]
    #[expect(dead_code)]
    enum Note {
        Said {
            #[structured(quoted)]
            text: String,
        },
        Thought {
            text: String,
        },
    }
    let notes = json!([{"kind": "Thought", "text": "Bob"}, {"kind": "Said", "text": "Bob"}]);
    assert_eq!(absent::<Vec<Note>>(notes), ["/1/text"]);

    #[derive(Structured)]
    enum Nobody {
        Unknown,
    }
    #[derive(Structured)]
    #[serde(untagged)]
    #[structured(quoted)]
    #[expect(dead_code)]
    enum Who {
        Nobody(Nobody),
        Named(String),
    }
    assert_eq!(absent::<Vec<Who>>(json!(["Unknown", "Ann", "Bob"])), ["/2"]);
}

#[test]
fn a_repair_cannot_hide_a_value() {
    #[derive(Debug, Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct Row {
        #[serde(alias = "who")]
        name: String,
        sum: u32,
    }
    for reply in [
        r#"{who: 'Bob', Sum: "4800"}"#,
        r#"{"data": [{"name": "Bob", "sum": 4.8e3}]}"#,
        r#""[{\"name\": \"Bob\", \"sum\": 4800}]""#,
    ] {
        let error = Vec::<Row>::parse_from(reply, SOURCE).unwrap_err();
        assert_eq!(paths(error.violations()), ["/0/name", "/0/sum"], "{reply}");
    }
}

#[test]
fn a_type_that_quotes_gives_nothing_without_a_source() {
    let error = Vec::<Option<Cited<bool>>>::parse("[]").unwrap_err();
    assert!(error.to_string().contains("parse_from"), "{error}");
    let error = Vec::<Cited<bool>>::parse_from("[]", " \n").unwrap_err();
    assert_eq!(error.to_string(), "the source is empty");
}

#[test]
fn the_schema_is_the_plain_one_with_marks() {
    let schema: Value = serde_json::from_str(Cited::<u8>::SCHEMA).unwrap();
    assert!(jsonschema::draft202012::meta::is_valid(&schema));
    assert!(jsonschema::is_valid(
        &schema,
        &json!({"quote": "any", "value": 1})
    ));
    assert!(Cited::<u8>::SHAPE.has_fields(&["quote", "value"]));
    assert_eq!(schema["properties"]["quote"]["x-quoted"], true);
}
