//! `from_spec`, with an environment of each case's own.

use crate::vendors::whole;
use structout::chat::Provider;
use structout::{Client, Error, ErrorKind};
use structout_providers::{Vendor, from_spec_with};
use structout_tests::server::Server;

fn provider_in(spec: &str, variables: &[(&str, &str)]) -> Result<Box<dyn Provider>, Error> {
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
