//! Streams of a run-time schema.

use crate::{capable, script};
use futures_util::StreamExt;
use serde_json::{Value, json};
use structout::chat::Scripted;
use structout::convert::RuntimeSchema;
use structout::{Client, Dialect, Event};

const PET: &str = r#"{"type": "object", "required": ["name"], "additionalProperties": false, "properties": {
    "name": {"type": "string"}, "age": {"type": "integer"}, "kind": {"enum": ["cat", "dog"]}}}"#;

/// Each event as a value, with a word in place of a retry.
async fn events(model: Scripted, schema: &str) -> Vec<Value> {
    let schema = RuntimeSchema::new(schema).unwrap();
    let client = Client::new(model.with_chunk_size(1));
    let events = client.call(&schema, "A pet").stream();
    let as_value = |event| match event {
        Event::Partial(value) => value,
        Event::Retry(_) => json!("retry"),
        Event::Done(full) => json!({"done": full.value}),
    };
    let mut all: Vec<_> = events.map(Result::unwrap).map(as_value).collect().await;
    all.dedup();
    all
}

#[tokio::test]
async fn partials_have_the_repairs_of_the_final_value() {
    let seen = events(script([r#"{"Name": "Bo", "age": 12, "kind": "CAT"}"#]), PET).await;
    let whole = json!({"name": "Bo", "age": 12, "kind": "cat"});
    assert_eq!(
        seen,
        [
            json!({}),
            json!({"name": ""}),
            json!({"name": "B"}),
            json!({"name": "Bo"}),
            json!({"name": "Bo", "age": 12}),
            whole.clone(),
            json!({"done": whole}),
        ]
    );
}

#[tokio::test]
async fn an_invalid_reply_is_withdrawn() {
    let seen = events(
        script([r#"{"age": 3}"#, r#"{"name": "Bo"}"#, r#"{"name": "Bo"}"#]),
        PET,
    )
    .await;
    let retry = seen.iter().position(|event| event == "retry").unwrap();
    assert_eq!(seen[retry - 1], json!({"age": 3}));
    assert!(seen[retry..].iter().all(|event| event["age"].is_null()));
    assert_eq!(seen.last(), Some(&json!({"done": {"name": "Bo"}})));
}

#[tokio::test]
async fn partials_are_lifted_out_of_the_vendors_form() {
    let reply = r#"{"value": [{"name": "B", "age": null, "kind": null}]}"#;
    let model = script([reply]).with_profile(capable(Dialect::OpenAi));
    let schema = format!(r#"{{"type": "array", "items": {PET}}}"#);
    assert_eq!(
        events(model, &schema).await,
        [
            json!([]),
            json!([{}]),
            json!([{"name": ""}]),
            json!([{"name": "B"}]),
            json!({"done": [{"name": "B"}]}),
        ]
    );
}

#[tokio::test]
async fn a_wrapper_does_not_show() {
    let open = r#"{"properties": {"name": {"type": "string"}}, "required": ["name"]}"#;
    let seen = events(script([r#"{"result": {"name": "Bo"}}"#]), open).await;
    assert!(
        seen.iter().all(|event| event["result"].is_null()),
        "{seen:?}"
    );
    assert_eq!(seen.last(), Some(&json!({"done": {"name": "Bo"}})));
}

#[tokio::test]
async fn an_object_in_a_union_shows_once_its_tag_is_known() {
    let form = |tag, kind| json!({"properties": {"tag": {"const": tag}, "size": {"type": kind}}, "required": ["tag"]});
    let schema = json!({"oneOf": [form("count", "integer"), form("text", "string")]}).to_string();
    let whole = json!({"tag": "text", "size": "12"});
    let done = json!({"done": whole});

    let seen = events(script([r#"{"size": 12, "tag": "text"}"#]), &schema).await;
    assert_eq!(seen, [whole.clone(), done.clone()]);

    let seen = events(script([r#"{"tag": "text", "size": "12"}"#]), &schema).await;
    let growing = |size| json!({"tag": "text", "size": size});
    let start = json!({"tag": "text"});
    assert_eq!(seen, [start, growing(""), growing("1"), whole, done]);
}
