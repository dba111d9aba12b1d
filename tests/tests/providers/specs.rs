//! `from_spec`. The environment belongs to a process, so each case runs this test in a new one.

use crate::vendors::whole;
use std::process::Command;
use structout::Client;
use structout_providers::{Vendor, from_spec};
use structout_tests::server::Server;

const TEST: &str = "specs::keys_and_addresses_come_from_the_environment";

async fn outcome(spec: &str, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", TEST, "--nocapture"])
        .env_clear()
        .env("SPEC", spec)
        .envs(variables.iter().copied());
    String::from_utf8(
        tokio::task::spawn_blocking(move || command.output())
            .await
            .unwrap()
            .unwrap()
            .stdout,
    )
    .unwrap()
}

#[tokio::test]
async fn keys_and_addresses_come_from_the_environment() {
    if let Ok(spec) = std::env::var("SPEC") {
        return println!(
            "{:?}",
            async { Client::new(from_spec(&spec)?).text("").await }.await
        );
    }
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
        let outcome = outcome(spec, &[("OPENAI_API_KEY", " ")]).await;
        assert!(
            outcome.contains("Err(Config: ") && outcome.contains(complaint),
            "{spec}: {outcome}"
        );
    }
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
        assert!(
            outcome(spec, &[(url_variable, &url), (key_variable, "key-1\n")])
                .await
                .contains(r#"Ok("Hello")"#),
            "{spec}"
        );
        let request = server.received().remove(0);
        assert!(
            request.json()["model"] == "a:b"
                && request
                    .headers
                    .values()
                    .any(|value| value.ends_with("key-1"))
        );
    }
}
