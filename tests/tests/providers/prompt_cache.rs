//! Marks for the vendors' prompt caches.

use crate::vendors::{rejected, whole};
use serde_json::Value;
use structout::{Client, Mode, Structured};
use structout_providers::Remote;
use structout_providers::Vendor::{self, *};
use structout_tests::server::Server;

const ROW: &str = "The row's own text";

fn long(word: &str) -> String {
    format!("{word} ").repeat(1100)
}

async fn served(vendor: Vendor, model: &str) -> (Server, Client) {
    let server = Server::replying([whole(vendor, r#""a""#)]).await;
    let client = Client::new(Remote::new(vendor, model).base_url(&server.url));
    (server, client)
}

/// The last word of each marked part.
fn marked(body: &Value) -> Vec<String> {
    let mut words = Vec::new();
    for field in ["system", "messages", "input"] {
        for turn in body[field].as_array().into_iter().flatten() {
            let parts = turn["content"].as_array().into_iter().flatten();
            let is_marked = |part: &&Value| {
                part["cache_control"]["type"] == "ephemeral"
                    || part["prompt_cache_breakpoint"]["mode"] == "explicit"
            };
            let texts = parts
                .chain([turn])
                .filter(is_marked)
                .map(|part| part["text"].as_str());
            words
                .extend(texts.filter_map(|text| Some(text?.split_whitespace().last()?.to_owned())));
        }
    }
    words
}

#[tokio::test]
async fn a_long_system_prompt_and_examples_are_marked_where_the_vendor_needs_that() {
    let answer = r#""b"}"#;
    for (vendor, model, expected) in [
        (Anthropic, "claude-opus-5", &["rule", answer][..]),
        (OpenRouter, "anthropic/claude-opus-5", &["rule", answer]),
        (OpenAi, "gpt-5.6", &["rule", answer]),
        (OpenAiResponses, "gpt-6.1-terra", &["rule", "case"]),
        (OpenAi, "gpt-5.5", &[]),
        (OpenRouter, "qwen/qwen3", &[]),
        (Gemini, "gemini-3.5-flash", &[]),
    ] {
        let (server, client) = served(vendor, model).await;
        let call = String::generate(&client, ROW).system(long("rule"));
        call.example("A case", "b").await.unwrap();
        let call = String::generate(&client, long("row")).system("Short");
        call.example("A case", "b").await.unwrap();
        let requests = server.received();
        assert_eq!(marked(&requests[0].json()), expected, "{model}");
        let unmarked = requests[1].body.replace("prompt_cache_options", "");
        assert!(!unmarked.contains("cache"), "{model}");
    }
}

#[tokio::test]
async fn a_long_format_prompt_is_set_apart_from_the_rows_own_text() {
    let (server, client) = served(Anthropic, "claude-opus-5").await;
    let codes = (0..500)
        .map(|number| number.to_string())
        .chain(["a".into()]);
    let call = String::generate(&client, ROW).mode(Mode::Prompt);
    call.choices("", codes).await.unwrap();
    let body = server.received()[0].json();
    assert_eq!(marked(&body), [r#""a""#]);
    assert_eq!(
        body["messages"][0]["content"][1]["text"],
        format!("\n\n{ROW}")
    );
}

#[tokio::test]
async fn mistral_gets_one_key_for_each_long_prefix() {
    let (server, client) = served(Mistral, "mistral-large").await;
    for (system, row) in [
        (long("a"), "1"),
        (long("a"), "2"),
        (long("b"), "1"),
        ("c".into(), "1"),
    ] {
        String::generate(&client, row).system(system).await.unwrap();
    }
    let keys: Vec<_> = server
        .received()
        .iter()
        .map(|sent| sent.json()["prompt_cache_key"].clone())
        .collect();
    assert!(keys[0].is_string() && keys[0] == keys[1] && keys[0] != keys[2] && keys[3].is_null());
}

#[tokio::test]
async fn a_server_that_refuses_a_mark_is_sent_none() {
    let server = Server::keeping(|request, _| match request.body.contains("cache") {
        true => rejected(400, "system: Input should be a valid string"),
        false => whole(Anthropic, "7"),
    })
    .await;
    let client = crate::vendors::client(Anthropic, &server).system(long("rule"));
    for _ in 0..2 {
        u8::generate(&client, ROW).await.unwrap();
    }
    assert_eq!(server.received().len(), 3);
}
