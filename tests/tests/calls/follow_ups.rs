//! What a call leaves for the next turn, or for a person.

use crate::{BAD, GOOD, capable, script};
use serde_json::json;
use std::collections::BTreeMap;
use structout::chat::{Reply, Stop};
use structout::{Client, Dialect, Error, ErrorKind, Message, Response, Structured};
use structout_tests::types::{Account, Actor};

#[tokio::test]
async fn a_conversation_goes_on_from_the_valid_answer_alone_also_with_another_type() {
    let fenced = format!("<think>Hm.</think>```json\n{GOOD}\n```");
    let model = script([BAD, &fenced, "1"]);
    let client = Client::new(model.clone());
    let prompt = Message::user("Who is it?").image("image/png", *b"png");
    let call = Actor::generate(&client, prompt.clone());
    let call = call.example("Tom", json!({"name": "Tom", "movies": []}));
    let mut turns = call.response().await.unwrap().conversation();
    let answer = Message::assistant(r#"{"name":"Ada","movies":["Arc"]}"#);
    assert_eq!(turns, [prompt.clone(), answer.clone()]);

    turns.push(Message::user("How many films?"));
    let next = u8::generate(&client, turns).response().await.unwrap();
    assert_eq!(next.conversation().len(), 4);
    let question = Message::user(format!("{}\n\nHow many films?", u8::FORMAT));
    assert_eq!(model.requests()[2].messages, [prompt, answer, question]);
}

#[tokio::test]
async fn the_answer_in_it_has_the_types_own_form_or_is_the_text() {
    let model = script([r#"{"value": [7]}"#, "Hello"]).with_profile(capable(Dialect::OpenAi));
    let client = Client::new(model);
    let list = Vec::<u8>::generate(&client, "Ages")
        .response()
        .await
        .unwrap();
    assert_eq!(list.conversation()[1].text, "[7]");
    let text = client.text("Hi").response().await.unwrap();
    assert_eq!(text.conversation()[1], Message::assistant("Hello"));
}

#[tokio::test]
async fn a_response_that_is_logged_does_not_show_the_prompt() {
    let client = Client::new(script(["7"]));
    let full = u8::generate(&client, "a secret").response().await.unwrap();
    let json = serde_json::to_string(&full).unwrap();
    assert!(!json.contains("secret") && !format!("{full:?}").contains("secret"));
    assert_eq!(serde_json::from_str::<Response<u8>>(&json).unwrap(), full);
}

#[tokio::test]
async fn the_last_value_that_was_read_stays_on_the_error_in_the_types_own_form() {
    let pairs = r#"{"value": [{"key": "a", "value": "7"}, {"key": "b", "value": 300}]}"#;
    let model = script([r#"{"value": 1}"#, pairs, "{{"]).with_profile(capable(Dialect::OpenAi));
    let call = BTreeMap::<String, u8>::generate(&Client::new(model), "");
    let error = call.await.unwrap_err();
    let expected = json!({"a": 7, "b": 300});
    assert_eq!(error.last_value(), Some(&expected));
    let copy: Error = serde_json::from_value(json!(error)).unwrap();
    assert_eq!(copy.last_value(), Some(&expected));
}

#[tokio::test]
async fn it_outlasts_another_failure_but_not_a_refusal_and_no_number_in_it_is_rounded() {
    let first = r#"{"id": 123456789012345678901234567890, "balance": 0.25}"#;
    let after = |second: Reply| {
        let client = Client::new(script([first]).then(second));
        async move { Account::generate(&client, "").await.unwrap_err() }
    };
    let error = after(Reply::new(r#"{"id": 1, "bal"#).with_stop(Stop::CutOff)).await;
    let expected = json!({"id": "123456789012345678901234567890", "balance": 0.25});
    assert_eq!(
        (error.kind(), error.last_value()),
        (ErrorKind::CutOff, Some(&expected))
    );
    let error = after("NO_ANSWER: that was an example".into()).await;
    assert_eq!(
        (error.kind(), error.last_value()),
        (ErrorKind::Refused, None)
    );
}
