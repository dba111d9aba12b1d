//! Modes and their fallback.

use crate::{GOOD, capable, script};
use serde_json::json;
use structout::chat::{Output, Scripted};
use structout::convert::{Csv, RuntimeSchema};
use structout::{Client, Dialect, Error, ErrorKind, Mode, Structured};
use structout_tests::types::{Actor, Outline, Row};

#[tokio::test]
async fn each_mode_sends_what_it_needs_and_the_response_names_it() {
    for (mode, ran, has_format) in [
        (Mode::Auto, Mode::Native, false),
        (Mode::Tool, Mode::Tool, false),
        (Mode::Json, Mode::Json, true),
        (Mode::Prompt, Mode::Prompt, true),
    ] {
        let model = script([GOOD]).with_profile(capable(Dialect::OpenAi));
        assert_eq!(
            Actor::generate(&Client::new(model.clone()), "")
                .mode(mode)
                .response()
                .await
                .unwrap()
                .mode,
            ran
        );
        let request = model.requests().remove(0);
        assert_eq!(
            request.messages[0].text.contains(Actor::FORMAT),
            has_format,
            "{mode:?}"
        );
        let sent = match request.output {
            Output::Native(_) => Mode::Native,
            Output::Tool(_) => Mode::Tool,
            Output::Json => Mode::Json,
            Output::Text => Mode::Prompt,
            other => panic!("an output that no mode asks for: {other:?}"),
        };
        assert_eq!(sent, ran);
    }
}

#[tokio::test]
async fn a_model_that_cannot_see_the_schema_is_told_the_lowered_form() {
    let mut profile = capable(Dialect::OpenAi);
    profile.sees_schema = false;
    let model = script([r#"{"value": [true]}"#]).with_profile(profile);
    assert_eq!(
        Vec::<bool>::generate(&Client::new(model.clone()), "")
            .await
            .unwrap(),
        [true]
    );
    let prompt = &model.requests()[0].messages[0].text;
    assert!(prompt.contains(Vec::<bool>::FORMAT) && prompt.contains(r#"{"value": <answer>}"#));
}

#[tokio::test]
async fn a_type_that_the_vendor_cannot_take_uses_the_prompt_unless_native_is_forced() {
    let client = Client::new(
        script([r#"{"title": "t", "children": []}"#]).with_profile(capable(Dialect::Anthropic)),
    );
    let error = Outline::generate(&client, "")
        .mode(Mode::Native)
        .await
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::UnsupportedSchema && error.message().contains("recursive"),
        "{error}"
    );
    assert_eq!(
        client
            .call(Csv::<Row>::new(), "")
            .mode(Mode::Tool)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::UnsupportedMode
    );
    assert_eq!(
        Outline::generate(&client, "")
            .response()
            .await
            .unwrap()
            .mode,
        Mode::Prompt
    );
    assert_eq!(
        Outline::generate(&Client::new(script([])), "")
            .mode(Mode::Json)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::UnsupportedMode
    );
}

#[tokio::test]
async fn a_servers_refusal_costs_no_attempt_and_is_remembered() {
    for (kind, other_type) in [
        (ErrorKind::UnsupportedSchema, Mode::Native),
        (ErrorKind::UnsupportedMode, Mode::Prompt),
    ] {
        let model = Scripted::default()
            .then_fail(Error::new(kind, "no"))
            .then(GOOD)
            .then(GOOD)
            .then("true");
        let client = Client::new(model.clone().with_profile(capable(Dialect::Full))).attempts(1);
        for _ in 0..2 {
            let response = Actor::generate(&client.clone(), "")
                .response()
                .await
                .unwrap();
            assert_eq!((response.mode, response.attempts.len()), (Mode::Prompt, 1));
        }
        assert_eq!(model.requests().len(), 3);
        assert_eq!(
            bool::generate(&client, "").response().await.unwrap().mode,
            other_type
        );
    }
}

#[tokio::test]
async fn a_run_time_schema_gets_native_output_in_its_own_order() {
    let schema = r##"{"type": "array", "items": {"$ref": "#/definitions/row"}, "definitions": {"row": {
        "properties": {"z": {"type": ["integer", "null"], "minimum": 1}, "a": {"enum": ["x", "y"]}}, "required": ["z"]}}}"##;
    let model = script([
        r#"{"value": [{"z": 0, "a": null}]}"#,
        r#"{"value": [{"z": null, "a": null}]}"#,
    ])
    .with_profile(capable(Dialect::OpenAi));
    let response = Client::new(model.clone())
        .call(RuntimeSchema::new(schema).unwrap(), "")
        .response()
        .await
        .unwrap();
    assert_eq!(
        (response.value, response.mode),
        (json!([{"z": null}]), Mode::Native)
    );
    assert_eq!(response.attempts[0].violations[0].path(), "/value/0/z");
    assert!(
        matches!(&model.requests()[0].output, Output::Native(sent) if sent.json.contains(r#""required":["z","a"]"#))
    );
}

#[tokio::test]
async fn a_late_refusal_does_not_renew_the_attempts() {
    let model = script(["a", "b"])
        .then_fail(Error::new(ErrorKind::UnsupportedSchema, "no"))
        .then("c")
        .then("true");
    let error = bool::generate(&Client::new(model.with_profile(capable(Dialect::Full))), "")
        .await
        .unwrap_err();
    assert_eq!(error.attempts().len(), 3);
}
