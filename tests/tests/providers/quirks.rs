//! Requests that are changed to suit a model, and changes that are remembered.

use crate::vendors::{call_of, client, provider, rejected, whole};
use serde_json::json;
use structout::chat::Provider;
use structout::{Client, ErrorKind, Message, Mode, Structured};
use structout_providers::Remote;
use structout_providers::Vendor::{self, Anthropic, Azure, DeepSeek, OpenAi, OpenAiResponses};
use structout_tests::server::{Answer, Server};
use structout_tests::types::{Actor, Outline};

const ACTOR: &str = r#"{"name": "Ada", "movies": []}"#;

fn actor_call(vendor: Vendor) -> Answer {
    let arguments = json!({"name": "Ada", "movies": []});
    Answer::new(200, call_of(vendor, "Actor", &arguments))
}

/// Refuses each request that has this field.
async fn refusing(field: &'static str, refusal: Answer, answer: Answer) -> Server {
    Server::keeping(move |request, _| match request.json().get(field) {
        Some(_) => refusal.clone(),
        None => answer.clone(),
    })
    .await
}

/// Two calls cost three requests, since only the first meets the refusal.
async fn assert_learnt(client: &Client, server: &Server, mode: Mode) {
    for _ in 0..2 {
        let response = Actor::generate(client, "Who?").attempts(1).response().await;
        assert_eq!(response.unwrap().mode, mode);
    }
    assert_eq!(server.received().len(), 3);
}

#[tokio::test]
async fn a_refused_temperature_is_left_out() {
    for (vendor, status, message) in [
        (
            OpenAi,
            400,
            "Unsupported value: 'temperature' does not support 0.2 with this model.",
        ),
        (
            OpenAiResponses,
            400,
            "Unsupported parameter: 'temperature' is not supported with this model.",
        ),
        (
            Anthropic,
            400,
            "`temperature` is deprecated for this model.",
        ),
        (
            OpenAi,
            400,
            "Unsupported parameter: temperature. Supported: max_tokens",
        ),
        (
            Vendor::OpenRouter,
            404,
            "No endpoints found that can handle the requested parameters.",
        ),
    ] {
        let server = refusing(
            "temperature",
            rejected(status, message),
            whole(vendor, ACTOR),
        )
        .await;
        assert_learnt(
            &client(vendor, &server).temperature(0.2),
            &server,
            Mode::Native,
        )
        .await;
    }
}

#[tokio::test]
async fn a_value_out_of_range_is_the_users_to_mend() {
    for (field, message) in [
        (
            "temperature",
            "Invalid 'temperature': decimal above maximum value.",
        ),
        (
            "max_tokens",
            "max_tokens is too large: this model only supports 4096.",
        ),
        (
            "max_tokens",
            "max_tokens: this model only supports up to 8192",
        ),
    ] {
        let server = refusing(field, rejected(400, message), whole(OpenAi, ACTOR)).await;
        let client = client(OpenAi, &server).temperature(7.0).max_tokens(9000);
        let error = Actor::generate(&client, "").await.unwrap_err();
        assert_eq!(
            (error.kind(), error.message()),
            (ErrorKind::BadRequest, message)
        );
    }
}

#[tokio::test]
async fn a_change_that_does_not_help_is_forgotten() {
    let no_endpoint = rejected(
        404,
        "No endpoints found that can handle the requested parameters.",
    );
    let server = refusing("response_format", no_endpoint, whole(OpenAi, ACTOR)).await;
    let client = client(Vendor::OpenRouter, &server).temperature(0.5);
    let response = Actor::generate(&client, "").response().await.unwrap();
    assert_eq!(response.mode, Mode::Prompt);
    assert_eq!(server.received().pop().unwrap().json()["temperature"], 0.5);
}

#[tokio::test]
async fn a_refused_name_of_the_limit_gives_way_to_the_other() {
    for (vendor, refused, taken) in [
        (OpenAi, "max_tokens", "max_completion_tokens"),
        (Azure, "max_completion_tokens", "max_tokens"),
    ] {
        let refusal = rejected(400, &format!("Unsupported parameter: '{refused}'."));
        let server = refusing(refused, refusal, whole(vendor, ACTOR)).await;
        assert_learnt(
            &client(vendor, &server).max_tokens(70),
            &server,
            Mode::Native,
        )
        .await;
        assert_eq!(server.received()[2].json()[taken], 70);
    }
}

#[test]
fn only_a_whole_word_on_azure_shows_another_makers_model() {
    for (vendor, model, is_openais) in [
        (Azure, "cross-check", true),
        (Azure, "delphi-prod", true),
        (OpenAi, "ft:gpt-6-luna:llama-farm:loss-report", true),
        (Azure, "gpt-oss-120b", false),
        (Azure, "Kimi-K2", false),
        (Azure, "prod_qwen3-32b", false),
        (Azure, "glm-5", false),
        (Azure, "DeepSeekR1", false),
        (Azure, "coherent-summary", true),
        (Azure, "magistral-medium", false),
    ] {
        let profile = Remote::new(vendor, model).profile();
        assert_eq!(profile.sees_schema, is_openais, "{model}");
    }
}

#[tokio::test]
async fn a_tool_that_cannot_be_forced_is_offered_with_an_instruction() {
    for (vendor, message) in [
        (
            Anthropic,
            r#"tool_choice: type "tool" and "any" are not supported for this model."#,
        ),
        (DeepSeek, "Thinking mode does not support this tool_choice"),
    ] {
        let server = refusing("tool_choice", rejected(400, message), actor_call(vendor)).await;
        let client = client(vendor, &server).mode(Mode::Tool).system("Be exact.");
        assert_learnt(&client, &server, Mode::Tool).await;
        let last = server.received().pop().unwrap();
        assert!(last.json()["tools"].is_array());
        let system = r"Be exact.\n\nAnswer only by calling the tool `Actor`";
        assert!(last.body.contains(system), "{}", last.body);
    }
}

#[tokio::test]
async fn a_server_that_may_ignore_a_named_choice_is_sent_required() {
    for (vendor, choice) in [
        (Vendor::LlamaServer, json!("required")),
        (OpenAi, json!("required")),
        (
            Azure,
            json!({"type": "function", "function": {"name": "Actor"}}),
        ),
    ] {
        let server = Server::replying([actor_call(vendor)]).await;
        Actor::generate(&client(vendor, &server), "")
            .mode(Mode::Tool)
            .await
            .unwrap();
        assert_eq!(server.received()[0].json()["tool_choice"], choice);
    }
}

#[tokio::test]
async fn a_tool_moves_to_responses_where_chat_refuses_it() {
    let refusal = || {
        rejected(
            400,
            "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.",
        )
    };
    let server = refusing("messages", refusal(), actor_call(OpenAiResponses)).await;
    let remote = provider(OpenAi, &server).extra_body("reasoning_effort", "low");
    assert_learnt(&Client::new(remote).mode(Mode::Tool), &server, Mode::Tool).await;
    let last = server.received().pop().unwrap();
    assert_eq!(last.path, "/v1/responses");
    assert_eq!(last.json()["reasoning"], json!({"effort": "low"}));

    let server = Server::replying([refusal()]).await;
    let error = Actor::generate(&client(OpenAi, &server), "")
        .mode(Mode::Tool)
        .await
        .unwrap_err();
    assert!(error.message().contains("`openai-responses:`"), "{error}");
}

#[tokio::test]
async fn a_pdf_goes_to_azures_responses_api() {
    let server = Server::replying([whole(OpenAiResponses, ACTOR)]).await;
    let prompt = Message::user("Who?").pdf(*b"pdf");
    Actor::generate(&client(Azure, &server), prompt)
        .await
        .unwrap();
    let request = server.received().remove(0);
    assert_eq!(request.path, "/openai/v1/responses");
    assert_eq!(
        request.json()["input"][0]["content"][0]["type"],
        "input_file"
    );
}

#[tokio::test]
async fn anthropics_tool_takes_a_recursive_type() {
    let arguments = json!({"title": "a", "children": [{"title": "b", "children": []}]});
    let server =
        Server::replying([Answer::new(200, call_of(Anthropic, "Outline", &arguments))]).await;
    let outline = Outline::generate(&client(Anthropic, &server), "")
        .mode(Mode::Tool)
        .await;
    assert_eq!(json!(outline.unwrap()), arguments);
}

#[tokio::test]
async fn only_newer_claude_models_take_many_unions() {
    type Six = (
        Option<u8>,
        Option<u8>,
        Option<u8>,
        Option<u8>,
        Option<u8>,
        Option<u8>,
    );
    for (model, is_native) in [
        ("claude-opus-5-6", true),
        ("claude-sonnet-5-6-20261101", true),
        ("claude-sonnet-5-5", false),
        ("claude-opus-5-20260801", false),
        ("claude-haiku-5-6", false),
    ] {
        let server = Server::replying([rejected(401, "")]).await;
        let client = Client::new(Remote::new(Anthropic, model).base_url(&server.url));
        <(Six, Six, Six)>::generate(&client, "").await.unwrap_err();
        let has_schema = server.received()[0].json().get("output_config").is_some();
        assert_eq!(has_schema, is_native, "{model}");
    }
}
