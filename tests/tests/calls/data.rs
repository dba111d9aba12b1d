//! What a call gives can be logged, sent and stored.

use crate::cache::Cache;
use crate::{BAD, GOOD, capable, script};
use futures_util::StreamExt;
use serde_json::json;
use std::collections::{BTreeMap, HashMap};
use structout::chat::{Reply, Scripted};
use structout::{Client, Dialect, Message, Response, Structured, TextEvent, ViolationKind};
use structout_tests::types::{Actor, Person};

#[tokio::test]
async fn a_response_comes_back_from_json_whole() {
    let mut second = Reply::new("```json\n['a',]\n```");
    second.model = Some("model-1-2026".into());
    second.request_id = Some("req_7".into());
    let client = Client::new(script(["[null]"]).then(second));
    let response = Vec::<String>::generate(&client, "")
        .response()
        .await
        .unwrap();

    let logged = json!(response);
    assert_eq!(logged["attempts"][0]["reply"]["model"], "scripted");
    assert_eq!(logged["attempts"][0]["violations"][0]["kind"], "wrong_type");
    assert_eq!(logged["attempts"][1]["reply"]["model"], "model-1-2026");
    assert_eq!(logged["attempts"][1]["reply"]["request_id"], "req_7");
    assert_eq!(logged["attempts"][1]["answer"], r#"["a"]"#);
    assert_eq!(
        serde_json::from_value::<Response<Vec<String>>>(logged).unwrap(),
        response
    );
}

#[tokio::test]
async fn an_error_and_a_message_serialize() {
    let error = Actor::generate(&Client::new(script([BAD; 3])), "")
        .await
        .unwrap_err();
    let logged = json!(error);
    assert_eq!(logged["kind"], "invalid");
    assert_eq!(logged["attempts"].as_array().unwrap().len(), 3);

    let message = Message::user("Read this").image("image/png", vec![0, 255]);
    let stored = serde_json::to_string(&message).unwrap();
    assert_eq!(serde_json::from_str::<Message>(&stored).unwrap(), message);
}

#[test]
fn violations_have_kinds_and_places_in_the_reply() {
    let reply = "Here is the JSON:\n{\"name\": [], \"age\": 200}";
    let error = Person::parse(reply).unwrap_err();
    let places: HashMap<_, _> = error
        .violations()
        .iter()
        .map(|violation| (violation.kind(), &reply[violation.span().unwrap()]))
        .collect();
    let expected = [
        (ViolationKind::WrongType, "[]"),
        (ViolationKind::OutOfRange, "200"),
        (ViolationKind::Missing, "{\"name\": [], \"age\": 200}"),
    ];
    assert_eq!(places, expected.into());
}

#[tokio::test]
async fn a_saved_answer_is_in_the_form_of_the_type() {
    type Groups = BTreeMap<String, Vec<u8>>;
    let model = script([r#"{"value":[]}"#]).with_profile(capable(Dialect::OpenAi));
    let response = Groups::generate(&Client::new(model), "")
        .response()
        .await
        .unwrap();
    let attempt = &response.attempts[0];
    assert_eq!(attempt.reply.text, r#"{"value":[]}"#);
    assert_eq!(
        Groups::parse(attempt.answer.as_ref().unwrap()),
        Ok(Groups::new())
    );
}

#[tokio::test]
async fn a_span_points_into_what_the_model_wrote_after_lifting() {
    let reply = r#"{"value": [{"key": "a", "value": 300}]}"#;
    let model = script([reply]).with_profile(capable(Dialect::OpenAi));
    let call = BTreeMap::<String, u8>::generate(&Client::new(model), "").attempts(1);
    let error = call.await.unwrap_err();
    assert_eq!(&reply[error.violations()[0].span().unwrap()], "300");
}

#[tokio::test]
async fn a_stored_reply_that_was_confirmed_stays_confirmed() {
    let doubtful = format!("Voici :\n{GOOD}");
    let model = script([&*doubtful; 2]);
    let client = Client::new(model.clone()).advisor(Cache::default());
    for _ in 0..2 {
        assert_eq!(Actor::generate(&client, "").await.unwrap().name, "Ada");
    }
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn text_from_a_cache_streams_too() {
    let client = Client::new(Scripted::new(["Hello"])).advisor(Cache::default());
    client.text("").await.unwrap();
    let events: Vec<_> = client.text("").stream().map(Result::unwrap).collect().await;
    let is_whole =
        matches!(&events[..], [TextEvent::Delta(text), TextEvent::Done(_)] if text == "Hello");
    assert!(is_whole, "{events:?}");
}
