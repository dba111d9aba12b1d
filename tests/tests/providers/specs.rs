//! `from_spec`, with an environment of each case's own.

use crate::vendors::whole;
use std::collections::HashMap;
use structout::chat::Provider;
use structout::{Client, Error, ErrorKind};
use structout_providers::{Vendor, from_spec_with};
use structout_tests::server::Server;

pub fn provider_in(spec: &str, variables: &[(&str, &str)]) -> Result<Box<dyn Provider>, Error> {
    let env = |wanted: &str| {
        let &(_, value) = variables.iter().find(|(name, _)| *name == wanted)?;
        Some(value.to_owned())
    };
    from_spec_with(spec, &env)
}

#[test]
fn an_error_names_what_is_missing() {
    for (spec, complaint) in [
        ("openai:m", "OPENAI_API_KEY"),
        ("openai-responses:m", "OPENAI_API_KEY"),
        ("anthropic:m", "ANTHROPIC_API_KEY"),
        ("gemini:m", "GEMINI_API_KEY"),
        ("mistral:m", "MISTRAL_API_KEY"),
        ("azure:m", "AZURE_OPENAI_ENDPOINT"),
        ("groq:m", "GROQ_API_KEY"),
        ("gpt-5", "vendor:name"),
        ("ollama:", "vendor:name"),
    ] {
        // A blank variable counts as missing.
        let Err(error) = provider_in(spec, &[("OPENAI_API_KEY", " ")]) else {
            panic!("{spec} gave a provider");
        };
        assert_eq!(error.kind(), ErrorKind::Config, "{spec}");
        assert!(error.message().contains(complaint), "{spec}: {error}");
    }
}

#[tokio::test]
async fn keys_and_addresses_come_from_the_environment() {
    for (vendor, spec, url_variable, key_variable) in [
        (
            Vendor::OpenAi,
            "openai:a:b",
            "OPENAI_BASE_URL",
            "OPENAI_API_KEY",
        ),
        (
            Vendor::Anthropic,
            "Anthropic: a:b",
            "ANTHROPIC_BASE_URL",
            "ANTHROPIC_API_KEY",
        ),
        (
            Vendor::Mistral,
            "mistral:a:b",
            "MISTRAL_BASE_URL",
            "MISTRAL_API_KEY",
        ),
        (
            Vendor::Ollama,
            "ollama:a:b",
            "OLLAMA_HOST",
            "OLLAMA_API_KEY",
        ),
    ] {
        let server = Server::replying([whole(vendor, "Hello")]).await;
        let url = match vendor {
            Vendor::OpenAi => format!("{}/v1/", server.url),
            Vendor::Ollama => server.url.replace("http://", ""),
            _ => server.url.clone(),
        };
        let variables = [(url_variable, url.as_str()), (key_variable, "key-1\n")];
        let client = Client::new(provider_in(spec, &variables).unwrap());
        assert_eq!(client.text("").await.unwrap(), "Hello", "{spec}");

        let request = server.received().remove(0);
        assert_eq!(request.json()["model"], "a:b", "{spec}");
        let has_key = request
            .headers
            .values()
            .any(|value| value.ends_with("key-1"));
        assert!(has_key, "{spec}");
    }
}

/// The headers of a request that is made with these variables, and with the server's address in `url_variable`.
async fn headers_with(
    vendor: Vendor,
    spec: &str,
    url_variable: &str,
    variables: &[(&str, &str)],
) -> HashMap<String, String> {
    let server = Server::replying([whole(vendor, "Hello")]).await;
    let all = [&[(url_variable, server.url.as_str())], variables].concat();
    let client = Client::new(provider_in(spec, &all).unwrap());
    client.text("").await.unwrap();
    server.received().remove(0).headers
}

#[tokio::test]
async fn geminis_official_variables_win() {
    let elsewhere = Server::replying([whole(Vendor::Gemini, "Hello")]).await;
    let variables = [
        ("GEMINI_BASE_URL", elsewhere.url.as_str()),
        ("GEMINI_API_KEY", "second"),
        ("GOOGLE_API_KEY", "first"),
    ];
    let headers = headers_with(
        Vendor::Gemini,
        "gemini:m",
        "GOOGLE_GEMINI_BASE_URL",
        &variables,
    )
    .await;
    assert_eq!(headers["x-goog-api-key"], "first");
    assert_eq!(elsewhere.received().len(), 0);
}

#[tokio::test]
async fn tokens_and_accounts_are_read_as_the_sdks_read_them() {
    let anthropic = async |variables| {
        headers_with(
            Vendor::Anthropic,
            "anthropic:m",
            "ANTHROPIC_BASE_URL",
            variables,
        )
        .await
    };
    let headers = anthropic(&[("ANTHROPIC_AUTH_TOKEN", "t")]).await;
    assert_eq!(headers["authorization"], "Bearer t");
    assert_eq!(headers.get("x-api-key"), None);
    let headers = anthropic(&[("ANTHROPIC_AUTH_TOKEN", "t"), ("ANTHROPIC_API_KEY", "k")]).await;
    assert_eq!(headers["x-api-key"], "k");
    assert_eq!(headers.get("authorization"), None);

    let variables = [
        ("AZURE_OPENAI_AD_TOKEN", "t"),
        ("AZURE_OPENAI_API_KEY", "k"),
    ];
    let headers = headers_with(
        Vendor::Azure,
        "azure:m",
        "AZURE_OPENAI_ENDPOINT",
        &variables,
    )
    .await;
    assert_eq!(headers["authorization"], "Bearer t");
    assert_eq!(headers.get("api-key"), None);

    let variables = [("OPENAI_ORG_ID", "o"), ("OPENAI_PROJECT_ID", "p")];
    for (vendor, spec) in [
        (Vendor::OpenAi, "openai:m"),
        (Vendor::OpenAiResponses, "openai-responses:m"),
    ] {
        let headers = headers_with(vendor, spec, "OPENAI_BASE_URL", &variables).await;
        assert_eq!(headers["openai-organization"], "o");
        assert_eq!(headers["openai-project"], "p");
    }
}
