//! Reasoning effort and the seed, in each vendor's terms.

use crate::vendors::{ALL, client, rejected, whole};
use serde_json::{Value, json};
use structout::chat::Outlook;
use structout::{Client, Effort, ErrorKind, Structured};
use structout_providers::Remote;
use structout_providers::Vendor::{self, *};
use structout_tests::server::Server;

async fn sent(vendor: Vendor, model: &str, settings: impl Fn(Client) -> Client) -> Value {
    let server = Server::replying([whole(vendor, "7")]).await;
    let client = Client::new(Remote::new(vendor, model).base_url(&server.url));
    u8::generate(&settings(client), "How many?").await.unwrap();
    server.received()[0].json()
}

#[tokio::test]
async fn each_vendor_gets_them_in_its_own_fields_and_only_if_they_are_set() {
    for vendor in ALL {
        let (effort, seed) = match vendor {
            OpenAiResponses => (("/reasoning/effort", "low"), None),
            OpenRouter => (("/reasoning/effort", "low"), Some("/seed")),
            Anthropic => (("/output_config/effort", "low"), None),
            Gemini => (
                ("/generationConfig/thinkingConfig/thinkingLevel", "LOW"),
                Some("/generationConfig/seed"),
            ),
            Ollama => (("/think", "low"), Some("/options/seed")),
            Mistral => (("/reasoning_effort", "low"), Some("/random_seed")),
            DeepSeek => (("/reasoning_effort", "low"), None),
            _ => (("/reasoning_effort", "low"), Some("/seed")),
        };
        let both = |client: Client| client.reasoning_effort(Effort::Low).seed(4242);
        let body = sent(vendor, "model-1", both).await;
        assert_eq!(body.pointer(effort.0), Some(&json!(effort.1)), "{vendor:?}");
        match seed {
            Some(place) => assert_eq!(body.pointer(place), Some(&json!(4242)), "{vendor:?}"),
            None => assert!(!body.to_string().contains("4242"), "{vendor:?}"),
        }
        let plain = sent(vendor, "model-1", |client| client).await.to_string();
        for word in ["effort", "think", "seed", "logprobs", "cache"] {
            assert!(!plain.to_lowercase().contains(word), "{vendor:?}: {plain}");
        }
    }
}

#[tokio::test]
async fn levels_are_mapped_for_the_model() {
    let gemini = "/generationConfig/thinkingConfig";
    for (vendor, model, effort, place, expected) in [
        (
            OpenAi,
            "gpt-5.5",
            Effort::Off,
            "/reasoning_effort",
            json!("none"),
        ),
        (
            OpenAi,
            "gpt-5.5",
            Effort::XHigh,
            "/reasoning_effort",
            json!("xhigh"),
        ),
        (Ollama, "qwen3", Effort::Off, "/think", json!(false)),
        (Ollama, "qwen3", Effort::Minimal, "/think", json!("low")),
        (Ollama, "qwen3", Effort::XHigh, "/think", json!("max")),
        (
            Gemini,
            "gemini-2.5-flash",
            Effort::Off,
            gemini,
            json!({"thinkingBudget": 0}),
        ),
        (
            Gemini,
            "gemini-3.5-flash",
            Effort::Off,
            gemini,
            json!({"thinkingLevel": "MINIMAL"}),
        ),
        (
            Anthropic,
            "claude-opus-4-7",
            Effort::Minimal,
            "/output_config/effort",
            json!("low"),
        ),
        (
            Anthropic,
            "claude-opus-4-7",
            Effort::Max,
            "/thinking",
            json!({"type": "adaptive"}),
        ),
        (
            Anthropic,
            "claude-opus-4-7",
            Effort::Max,
            "/output_config/format/type",
            json!("json_schema"),
        ),
        (
            Anthropic,
            "claude-opus-4-5",
            Effort::High,
            "/output_config/effort",
            json!("high"),
        ),
        (
            Anthropic,
            "claude-haiku-4-5",
            Effort::Max,
            "/thinking/budget_tokens",
            json!(12_000),
        ),
        (
            Anthropic,
            "claude-haiku-4-5",
            Effort::Max,
            "/output_config/effort",
            json!(null),
        ),
        (
            Anthropic,
            "claude-opus-5",
            Effort::Off,
            "/thinking/type",
            json!("disabled"),
        ),
        (
            Anthropic,
            "claude-sonnet-5-5",
            Effort::Off,
            "/thinking/type",
            json!("between_tools"),
        ),
    ] {
        let body = sent(vendor, model, |client| client.reasoning_effort(effort)).await;
        let found = body.pointer(place).unwrap_or(&Value::Null);
        assert_eq!(*found, expected, "{model} at {effort:?}");
    }
}

#[tokio::test]
async fn a_level_that_the_model_lacks_is_its_error_and_not_that_of_the_mode() {
    let message = "output_config.effort: Input should be 'low', 'medium' or 'high'";
    let server = Server::replying([rejected(400, message)]).await;
    let call = u8::generate(&client(Anthropic, &server), "").reasoning_effort(Effort::Max);
    let error = call.await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outlook()),
        (ErrorKind::BadRequest, Outlook::Lasting)
    );
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn what_a_model_refuses_only_while_it_reasons_is_still_sent_when_it_does_not() {
    let server = Server::keeping(|request, _| {
        let body = request.json();
        let refused = ["temperature", "seed"]
            .into_iter()
            .find(|name| !body[name].is_null());
        match refused.filter(|_| body["reasoning_effort"] != "none") {
            Some(name) => rejected(400, &format!("Unsupported parameter: '{name}'")),
            None => whole(OpenAi, "7"),
        }
    })
    .await;
    let client = client(OpenAi, &server).temperature(0.5).seed(1);
    for effort in [Effort::Low, Effort::Low, Effort::Off] {
        u8::generate(&client, "")
            .reasoning_effort(effort)
            .await
            .unwrap();
    }
    let requests = server.received();
    let last = requests.last().unwrap().json();
    assert_eq!(
        (requests.len(), &last["temperature"], &last["seed"]),
        (5, &json!(0.5), &json!(1))
    );
}
