//! Bedrock, Vertex AI and Claude on Azure, and tokens that expire.

use crate::specs::provider_in;
use crate::vendors::{KEY, rejected, streamed, whole};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use structout::chat::{Outlook, Profile, Provider};
use structout::{Client, ErrorKind, Mode, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::server::{Answer, Server};
use structout_tests::shared;

const PROJECT: &str = "/v1/projects/p-1/locations/europe-west4/publishers";

/// A spec, the API that it speaks, its path, and the header for its key.
fn routes() -> [(&'static str, Vendor, String, &'static str); 9] {
    let messages = "/anthropic/v1/messages";
    let gemini = format!("{PROJECT}/google/models/gemini-3-pro:generateContent");
    let claude = format!("{PROJECT}/anthropic/models/claude-opus-4-5@20251101:rawPredict");
    [
        (
            "bedrock:us.anthropic.claude-sonnet-5",
            Vendor::Anthropic,
            messages,
            "x-api-key",
        ),
        (
            "bedrock:anthropic.claude-haiku-4-5-20251001-v1:0",
            Vendor::Anthropic,
            messages,
            "x-api-key",
        ),
        (
            "bedrock:anthropic.claude-sonnet-5",
            Vendor::Anthropic,
            messages,
            "authorization",
        ),
        (
            "bedrock:openai.gpt-5.6-luna",
            Vendor::OpenAiResponses,
            "/openai/v1/responses",
            "authorization",
        ),
        (
            "bedrock:openai.gpt-oss-120b",
            Vendor::OpenAi,
            "/v1/chat/completions",
            "authorization",
        ),
        (
            "bedrock:openai.gpt-oss-120b-1:0",
            Vendor::OpenAi,
            "/openai/v1/chat/completions",
            "authorization",
        ),
        (
            "vertex:gemini-3-pro",
            Vendor::Gemini,
            &gemini,
            "authorization",
        ),
        (
            "vertex:claude-opus-4-5@20251101",
            Vendor::Anthropic,
            &claude,
            "authorization",
        ),
        (
            "azure-anthropic:my-deployment",
            Vendor::Anthropic,
            messages,
            "x-api-key",
        ),
    ]
    .map(|(spec, api, path, header)| (spec, api, path.to_owned(), header))
}

fn client_at(spec: &str, server: &Server) -> Client {
    let variables = [
        ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", &*server.url),
        ("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", &server.url),
        ("AWS_BEDROCK_BASE_URL", &server.url),
        ("GOOGLE_VERTEX_BASE_URL", &server.url),
        (
            "ANTHROPIC_FOUNDRY_BASE_URL",
            &format!("{}/anthropic/", server.url),
        ),
        ("AWS_BEARER_TOKEN_BEDROCK", KEY),
        ("GOOGLE_OAUTH_ACCESS_TOKEN", KEY),
        ("ANTHROPIC_FOUNDRY_API_KEY", KEY),
        ("GOOGLE_CLOUD_PROJECT", "p-1"),
        ("GOOGLE_CLOUD_LOCATION", "europe-west4"),
    ];
    Client::new(provider_in(spec, &variables).unwrap())
}

#[tokio::test]
async fn the_models_name_chooses_the_api() {
    for (spec, api, path, header) in routes() {
        let server = Server::replying([whole(api, "Hello"), streamed(api, "Hello")]).await;
        let client = client_at(spec, &server);
        assert_eq!(client.text("Greet").await.unwrap(), "Hello", "{spec}");
        let mut events = client.text("Greet").stream();
        while let Some(event) = events.next().await {
            event.unwrap();
        }
        let [plain, stream] = &server.received()[..] else {
            panic!("{spec} was not sent twice");
        };
        assert_eq!(plain.path, path);
        let with_key: Vec<_> = plain
            .headers
            .iter()
            .filter(|(_, value)| value.contains(KEY))
            .collect();
        assert!(
            matches!(with_key[..], [(name, _)] if name == header),
            "{spec}"
        );
        if path.ends_with(":rawPredict") {
            assert_eq!(stream.path, path.replace(":raw", ":streamRaw"));
            let body = stream.json();
            assert_eq!(
                (&body["model"], &body["stream"]),
                (&Value::Null, &json!(true))
            );
            assert_eq!(body["anthropic_version"], "vertex-2023-10-16");
        } else if api != Vendor::Gemini {
            assert_eq!(plain.json()["model"], spec.split_once(':').unwrap().1);
        }
    }
}

#[tokio::test]
async fn vertex_has_an_express_mode_for_a_key_alone() {
    let server = Server::replying([whole(Vendor::Gemini, "Hello")]).await;
    let variables = [
        ("GOOGLE_VERTEX_BASE_URL", &*server.url),
        ("GOOGLE_API_KEY", KEY),
    ];
    let client = Client::new(provider_in("vertex:gemini-3-pro", &variables).unwrap());
    client.text("Greet").await.unwrap();
    let sent = &server.received()[0];
    assert_eq!(
        sent.path,
        "/v1/publishers/google/models/gemini-3-pro:generateContent"
    );
    assert_eq!(sent.headers["x-goog-api-key"], KEY);
}

/// A profile holds its provider's address, so nothing need be sent to compare two.
#[test]
fn a_region_or_a_resource_gives_the_clouds_own_address() {
    let profile_of = |spec, more: &[(&str, &str)]| -> Profile {
        let mut variables = vec![("GOOGLE_CLOUD_PROJECT", "p-1")];
        let keys = [
            "AWS_BEARER_TOKEN_BEDROCK",
            "GOOGLE_OAUTH_ACCESS_TOKEN",
            "ANTHROPIC_FOUNDRY_API_KEY",
        ];
        variables.extend(keys.map(|name| (name, KEY)));
        variables.extend(more);
        provider_in(spec, &variables).unwrap().profile()
    };
    let bedrock = ["AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"];
    let vertex = ["GOOGLE_CLOUD_LOCATION", "GOOGLE_VERTEX_BASE_URL"];
    let azure = ["ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"];
    for (spec, [place_name, url_name], place, host) in [
        (
            "bedrock:eu.anthropic.claude-sonnet-5",
            bedrock,
            "eu-west-1",
            "bedrock-runtime.eu-west-1.amazonaws.com",
        ),
        (
            "bedrock:global.openai.gpt-5.6-luna",
            bedrock,
            "eu-west-1",
            "bedrock-runtime.eu-west-1.amazonaws.com",
        ),
        (
            "bedrock:openai.gpt-5.6-luna",
            ["AWS_DEFAULT_REGION", "AWS_BEDROCK_BASE_URL"],
            "US-EAST-1",
            "bedrock-mantle.us-east-1.api.aws",
        ),
        (
            "vertex:gemini-3-pro",
            vertex,
            "",
            "aiplatform.googleapis.com",
        ),
        (
            "vertex:gemini-3-pro",
            vertex,
            "eu",
            "aiplatform.eu.rep.googleapis.com",
        ),
        (
            "vertex:claude-sonnet-5",
            vertex,
            "us-east5",
            "us-east5-aiplatform.googleapis.com",
        ),
        (
            "azure-anthropic:d",
            azure,
            "team-1",
            "team-1.services.ai.azure.com",
        ),
    ] {
        let at = |url| profile_of(spec, &[(place_name, place), (url_name, url)]);
        let url = format!("https://{host}");
        assert_eq!(at(""), at(&url), "{host}");
        assert_ne!(at(""), at("https://example.com"));
    }
}

#[test]
fn an_error_names_what_a_cloud_lacks() {
    let region = |name| [("AWS_REGION", name)];
    for (spec, variables, complaint) in [
        ("bedrock:m", &[][..], "AWS_REGION"),
        (
            "bedrock:m",
            &region("us-east-1"),
            "AWS_BEARER_TOKEN_BEDROCK",
        ),
        (
            "bedrock:m",
            &region("example.com/"),
            "letters, digits and hyphens",
        ),
        ("vertex:gemini-3-pro", &[], "GOOGLE_API_KEY"),
        (
            "vertex:gemini-3-pro",
            &[("GOOGLE_CLOUD_LOCATION", "eu")],
            "GOOGLE_CLOUD_PROJECT",
        ),
        ("vertex:claude-sonnet-5", &[], "GOOGLE_CLOUD_PROJECT"),
        ("azure-anthropic:d", &[], "ANTHROPIC_FOUNDRY_RESOURCE"),
    ] {
        let error = provider_in(spec, variables).err().unwrap();
        assert!(error.message().contains(complaint), "{spec}: {error}");
    }
}

#[tokio::test]
async fn a_cloud_that_refuses_native_output_is_asked_by_the_prompt() {
    let on_vertex =
        "Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated";
    for (spec, refusal) in [
        (
            "bedrock:us.anthropic.claude-opus-5",
            json!({"message": "output_config.format: Extra inputs are not permitted"}),
        ),
        (
            "vertex:claude-opus-5",
            json!([{"error": {"code": 400, "message": on_vertex, "status": "FAILED_PRECONDITION"}}]),
        ),
    ] {
        let server = Server::new(move |request| match request.json().get("output_config") {
            Some(_) => Answer::new(400, &refusal),
            None => whole(Vendor::Anthropic, "7"),
        })
        .await;
        let response = u8::generate(&client_at(spec, &server), "Age?")
            .response()
            .await
            .unwrap();
        assert_eq!((response.value, response.mode), (7, Mode::Prompt), "{spec}");
    }
}

fn token(number: usize) -> String {
    format!("ya29-{number}-zyxwvutsrqponmlkjihgfedcba")
}

/// The tokens with these numbers cannot be had.
fn with_tokens(server: &Server, failing: &'static [usize]) -> Client {
    let count = Arc::new(AtomicUsize::new(0));
    let provider = Remote::new(Vendor::Vertex, "gemini-3-pro")
        .project("p/1")
        .base_url(&server.url)
        .backoff(Duration::from_millis(1), Duration::from_millis(1))
        .token_source(move || {
            let number = count.fetch_add(1, Ordering::SeqCst);
            async move {
                tokio::task::yield_now().await;
                match failing.contains(&number) {
                    true => Err("no login".into()),
                    false => Ok(token(number)),
                }
            }
        });
    Client::new(provider)
}

#[tokio::test]
async fn a_token_is_asked_for_before_each_request_and_one_lost_renewal_is_borne() {
    let answers = [
        rejected(503, "Busy"),
        whole(Vendor::Gemini, "many"),
        whole(Vendor::Gemini, "7"),
    ];
    let server = Server::replying(answers).await;
    assert_eq!(
        u8::generate(&with_tokens(&server, &[2]), "Age?")
            .await
            .unwrap(),
        7
    );
    let sent = server.received();
    let tokens: Vec<_> = sent
        .iter()
        .map(|request| &request.headers["authorization"])
        .collect();
    assert_eq!(
        tokens,
        [0, 1, 3]
            .map(|number| format!("Bearer {}", token(number)))
            .each_ref()
    );
    assert!(
        sent[0]
            .path
            .starts_with("/v1/projects/p%2F1/locations/global/")
    );
}

#[tokio::test]
async fn a_source_that_has_never_worked_is_a_lasting_error() {
    let server = Server::replying([whole(Vendor::Gemini, "7")]).await;
    let error = with_tokens(&server, &[0]).text("Greet").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outlook()),
        (ErrorKind::Auth, Outlook::Lasting)
    );
    assert!(error.message().contains("no login") && server.received().is_empty());
}

#[tokio::test]
async fn a_token_is_as_secret_as_a_key() {
    let echo = format!("The token {} has expired", token(0));
    for answer in [rejected(401, &echo), whole(Vendor::Gemini, &echo)] {
        let server = Server::replying([answer]).await;
        let error = with_tokens(&server, &[]).text("Greet").await.unwrap_err();
        assert!(!json!(error).to_string().contains("zyxwvu"), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn recorded_replies_of_the_clouds_and_a_routers_cost_are_read() {
    for (name, spec, cost) in [
        (
            "bedrock-mantle/native",
            "bedrock:openai.gpt-5.6-luna",
            false,
        ),
        ("vertex-gemini/logprobs", "vertex:gemini-2.5-flash", false),
        ("openrouter/logprobs-cost", "bedrock:any.model", true),
    ] {
        let file = std::fs::read(shared(&format!("providers/more-recorded/{name}.json")));
        let recording: Value = serde_json::from_slice(&file.unwrap()).unwrap();
        let server =
            Server::replying([Answer::new(200, recording["body"].as_str().unwrap())]).await;
        let response = client_at(spec, &server)
            .text("Ask")
            .response()
            .await
            .unwrap();
        assert!(
            !response.value.is_empty() && response.usage.estimated_tokens == 0,
            "{name}"
        );
        assert_eq!(response.cost() > Some(0.0), cost, "{name}");
        let last_segment = |path: &str| path.rsplit('/').next().unwrap().to_owned();
        let recorded_path = recording["request"]["path"].as_str().unwrap();
        assert_eq!(
            last_segment(&server.received()[0].path),
            last_segment(recorded_path)
        );
    }
}
