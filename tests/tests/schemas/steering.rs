//! Examples, choices and mending, for every type in every dialect.

use crate::catalog::for_each_type;
use crate::dialects::{assert_rules, native};
use crate::instances::{Instances, validator};
use serde_json::{Value, json};
use std::any::type_name;
use std::fmt::Debug;
use structout::Dialect::{Anthropic, Gemini, Local, Mistral, Ollama, OpenAi};
use structout::chat::{Output, Request};
use structout::{Client, Dialect, ErrorKind, Structured};
use structout_tests::models::{Model, asked_parts};

const DIALECTS: [Dialect; 6] = [OpenAi, Anthropic, Gemini, Mistral, Ollama, Local];

fn valid_values<T: Structured>(tries: usize) -> Vec<Value> {
    let mut instances = Instances::of(&serde_json::from_str(T::SCHEMA).unwrap());
    let values = (0..tries).map(|_| instances.plausible());
    let is_valid = |value: &Value| T::parse_strict(&value.to_string()).is_ok();
    values.filter(is_valid).collect()
}

fn schema_in(request: &Request) -> Option<Value> {
    match &request.output {
        Output::Native(schema) => Some(serde_json::from_str(&schema.json).unwrap()),
        _ => None,
    }
}

/// The pointer of each scalar.
fn leaves(value: &Value) -> Vec<String> {
    let parts: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|n: usize| n.to_string()).zip(items).collect(),
        Value::Object(members) => members.iter().map(|(k, v)| (k.clone(), v)).collect(),
        _ => return vec![String::new()],
    };
    let mut pointers = Vec::new();
    for (key, part) in parts {
        let step = key.replace('~', "~0").replace('/', "~1");
        pointers.extend(leaves(part).iter().map(|rest| format!("/{step}{rest}")));
    }
    pointers
}

async fn examples_are_valid_replies<T: Structured + PartialEq + Debug>() {
    for value in valid_values::<T>(12) {
        for dialect in DIALECTS {
            let case = format!("{} for {dialect:?} with {value}", type_name::<T>());
            let model = Model::new(dialect, |request| request.messages[1].text.clone());
            let call = T::generate(&model.client(), "Now").example("Then", &value);
            let echoed = call.strict(true).attempts(1).await.expect(&case);
            assert_eq!(Ok(echoed), T::parse(&value.to_string()), "{case}");

            let request = model.requests().remove(0);
            let shown: Value = serde_json::from_str(&request.messages[1].text).unwrap();
            let fits = |schema| validator(&schema).is_valid(&shown);
            assert!(schema_in(&request).is_none_or(fits), "{case}: {shown}");
        }
    }
}

#[tokio::test]
async fn an_example_is_shown_as_a_reply_that_gives_its_value() {
    for_each_type!(examples_are_valid_replies.await);
}

async fn choices_hold<T: Structured + PartialEq + Debug>() {
    for value in valid_values::<T>(6) {
        for pointer in leaves(&value) {
            let Some(chosen) = value.pointer(&pointer).unwrap().as_str() else {
                continue;
            };
            let mut other = value.clone();
            *other.pointer_mut(&pointer).unwrap() = json!("not a choice");
            for dialect in DIALECTS {
                let case = format!("{} for {dialect:?}, {pointer} of {value}", type_name::<T>());
                let model = native(dialect, [other.to_string(), value.to_string()]);
                let client = Client::new(model.clone()).attempts(1);
                let call = || {
                    let call = T::generate(&client, "Now").choices(&pointer, [chosen]);
                    call.example("Then", &value)
                };
                assert_eq!(call().await.expect_err(&case).kind(), ErrorKind::Invalid);
                call().await.expect(&case);

                let request = model.requests().remove(0);
                if let Some(schema) = schema_in(&request) {
                    assert_rules(dialect, &schema, &case);
                    let shown = serde_json::from_str(&request.messages[1].text).unwrap();
                    assert!(validator(&schema).is_valid(&shown), "{case}: {schema}");
                }
            }
        }
    }
}

#[tokio::test]
async fn any_string_of_any_type_can_be_limited() {
    for_each_type!(choices_hold.await);
}

async fn is_mended<T: Structured + PartialEq + Debug>() {
    for row in valid_values::<T>(4) {
        let rows = 8 + 2000 / row.to_string().len();
        let right = Value::from(vec![row.clone(); rows]);
        for pointer in leaves(&row).into_iter().take(6) {
            let mut wrong = right.clone();
            *wrong[5].pointer_mut(&pointer).unwrap() = json!([[{"no": [7]}], {"such": 1}, 3]);
            let Err(error) = Vec::<T>::parse(&wrong.to_string()) else {
                continue;
            };
            // A field that is text or a list takes this for a list, whose items are at fault.
            let first_item = format!("/5{pointer}/0");
            let mut faults = error.violations().iter();
            let is_read_as_list = faults.any(|fault| fault.path() == first_item);
            for dialect in [OpenAi, Anthropic, Ollama] {
                let case = format!("{} for {dialect:?}, {pointer} of {row}", type_name::<T>());
                let (wrong, truth) = (wrong.to_string(), right.clone());
                let model = Model::new(dialect, move |request| {
                    let asked = asked_parts(request).into_iter();
                    let part = |at: String| Some((at.clone(), truth.pointer(&at)?.clone()));
                    match request.messages.len() {
                        1 => wrong.clone(),
                        _ if asked.len() == 0 => truth.to_string(),
                        _ => Value::from_iter(asked.filter_map(part)).to_string(),
                    }
                });
                let mended = Vec::<T>::generate(&model.client(), "List").await;
                let expected = Vec::<T>::parse(&right.to_string()).unwrap();
                assert_eq!(mended.expect(&case), expected, "{case}");

                let retry = model.requests().remove(1);
                let parts = asked_parts(&retry);
                let is_in_row = |part: &String| part == "/5" || part.starts_with("/5/");
                // A list in place of an item may be several rows.
                let (parent, _) = pointer.rsplit_once('/').unwrap_or_default();
                let is_member = !pointer.is_empty() && row.pointer(parent).unwrap().is_object();
                let is_field = is_member && !is_read_as_list;
                assert!(
                    !is_field || !parts.is_empty(),
                    "{case}: {}",
                    retry.messages[2].text
                );
                assert!(parts.iter().all(is_in_row), "{case}");
                if let Some(schema) = schema_in(&retry) {
                    assert_rules(dialect, &schema, &case);
                }
            }
        }
    }
}

#[tokio::test]
async fn a_wrong_value_anywhere_in_a_row_is_mended_within_that_row() {
    for_each_type!(is_mended.await);
}
