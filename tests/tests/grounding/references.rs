//! Quoted values that a run-time schema reaches through a `$ref`, or under a long key.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use structout::chat::Scripted;
use structout::convert::RuntimeSchema;
use structout::{Client, Dialect, ErrorKind, Mode, Structured, ViolationKind};
use structout_tests::models::Model;

const SOURCE: &str = "Ann Lee has paid Bob Ray.";

/// Schemas whose property `b` is a quote, each by another kind of reference.
fn schemas() -> [Value; 7] {
    let quote = json!({"type": "string", "x-quoted": true});
    let named =
        |keyword: &str, name: &str| json!({"type": "string", "x-quoted": true, keyword: name});
    let object = |reference: &str, definitions: Value| json!({"type": "object", "properties": {"b": {"$ref": reference}}, "$defs": definitions});
    let inner = json!({"$id": "inner.json", "$ref": "#/$defs/name", "$defs": {"name": quote}});
    [
        json!({"type": "object", "properties": {
            "a": {"anyOf": [quote, {"type": "null"}]},
            "b": {"$ref": "#/properties/a/anyOf/0"},
        }}),
        object("#/$defs/full%20name", json!({"full name": quote})),
        object("#/$defs/a~1b", json!({"a/b": quote})),
        object("#name", json!({"any": named("$anchor", "name")})),
        object("name.json", json!({"any": named("$id", "name.json")})),
        object("urn:a:name", json!({"any": named("$id", "urn:a:name")})),
        // A pointer is relative to the nearest `$id`, and so does not mean the root's `name`.
        object(
            "inner.json",
            json!({"inner": inner, "name": {"type": "string"}}),
        ),
    ]
}

#[tokio::test]
async fn a_quote_is_checked_behind_any_kind_of_reference() {
    for schema in schemas() {
        let model = Scripted::new([r#"{"b": "invented"}"#, r#"{"b": "Bob Ray"}"#]);
        let converter = RuntimeSchema::from_value(&schema).unwrap();
        let call = Client::new(model).call(converter, "Who?").source(SOURCE);
        let full = call.response().await.unwrap();
        assert_eq!(full.value, json!({"b": "Bob Ray"}), "{schema}");
        let fault = &full.attempts[0].violations[0];
        assert_eq!(
            (fault.kind(), fault.path()),
            (ViolationKind::NotInSource, "/b")
        );
        assert_eq!(full.span("/b"), Some(17..24));
    }
}

#[tokio::test]
async fn choices_hold_behind_any_kind_of_reference() {
    for schema in schemas() {
        let model = Scripted::new([r#"{"b": "Ann Lee"}"#, r#"{"b": "Bob Ray"}"#]);
        let converter = RuntimeSchema::from_value(&schema).unwrap();
        let call = Client::new(model).call(converter, "Who?").source(SOURCE);
        let value = call.choices("/b", ["Bob Ray"]).await.unwrap();
        assert_eq!(value, json!({"b": "Bob Ray"}), "{schema}");
    }
}

/// The mode is part of the keys under which replies are stored.
#[tokio::test]
async fn only_a_plain_path_of_keys_gets_native_output() {
    let mut modes = Vec::new();
    for schema in schemas() {
        let model = Model::new(Dialect::Gemini, |_| r#"{"b": "Bob Ray"}"#);
        let converter = RuntimeSchema::from_value(&schema).unwrap();
        let call = model.client().call(converter, "Who?").source(SOURCE);
        modes.push(call.response().await.unwrap().mode);
    }
    let mut expected = [Mode::Prompt; 7];
    expected[2] = Mode::Native;
    assert_eq!(modes, expected);
}

#[tokio::test]
async fn a_quote_behind_a_dynamic_reference_is_refused() {
    let quote = json!({"$dynamicAnchor": "name", "type": "string", "x-quoted": true});
    let schema = json!({"properties": {"b": {"$dynamicRef": "#name"}}, "$defs": {"any": quote}});
    let model = Scripted::new([r#"{"b": "invented"}"#]);
    let converter = RuntimeSchema::from_value(schema).unwrap();
    let call = Client::new(model.clone()).call(converter, "Who?");
    let error = call.source(SOURCE).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.message().contains("`#name`"), "{error}");
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn long_keys_with_the_same_start_each_keep_their_span() {
    #[derive(Structured)]
    struct Name {
        #[structured(quoted)]
        _name: String,
    }

    let [first, second] = ["a", "b"].map(|end| "é/".repeat(200) + end);
    let reply = json!({&first: {"_name": "Ann Lee"}, &second: {"_name": "Bob Ray"}}).to_string();
    let pointer = |key: &str| format!("/{}/_name", key.replace('/', "~1"));
    let client = Client::new(Scripted::new([&*reply]));
    let call = BTreeMap::<String, Name>::extract(&client, SOURCE);
    let full = call.response().await.unwrap();
    let parsed = BTreeMap::<String, Name>::parse_from(&reply, SOURCE).unwrap();
    for (key, span) in [(first, 0..7), (second, 17..24)] {
        assert_eq!(full.span(&pointer(&key)), Some(span.clone()));
        assert_eq!(parsed.span(&pointer(&key)), Some(span));
    }
}
