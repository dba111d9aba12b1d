//! What single vendors do otherwise than their API's usual form, by their SDKs' sources.

use crate::specs::provider_in;
use crate::vendors::{KEY, body, client, provider, rejected, whole};
use serde_json::{Value, json};
use std::time::Duration;
use structout::chat::{Outlook, Provider, Stop};
use structout::{Client, Effort, ErrorKind, Mode, Structured};
use structout_providers::Vendor::{Anthropic, Gemini, OpenAi, OpenAiResponses, Vllm};
use structout_providers::{Remote, Vendor};
use structout_tests::server::{Answer, Server};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

fn model_at(vendor: Vendor, model: &str, server: &Server) -> Client {
    Client::new(
        Remote::new(vendor, model)
            .api_key(KEY)
            .base_url(&server.url),
    )
}

fn sent(server: &Server, pointer: &str) -> Vec<Value> {
    let at = |request: Value| request.pointer(pointer).cloned().unwrap_or_default();
    server
        .received()
        .iter()
        .map(|request| at(request.json()))
        .collect()
}

#[tokio::test]
async fn each_vendors_words_get_their_kind_and_outlook() {
    use ErrorKind::{BadRequest, ContextTooLong, Quota, RateLimit, UnsupportedMode};
    use Outlook::{Isolated, Lasting, Passing};
    for (status, words, kind, outlook) in [
        (
            400,
            "The provided model identifier is invalid.",
            BadRequest,
            Lasting,
        ),
        (
            400,
            "Invocation with on-demand throughput isn’t supported.",
            BadRequest,
            Lasting,
        ),
        (
            400,
            "The supported API model names are a and b",
            BadRequest,
            Lasting,
        ),
        (400, "Model not found: grok", BadRequest, Lasting),
        (400, "organization_on_hold", BadRequest, Lasting),
        (400, "inference_geo_required", BadRequest, Lasting),
        (400, "cmek_key_disabled", BadRequest, Lasting),
        (400, "FAILED_PRECONDITION", BadRequest, Lasting),
        (
            400,
            "\"auto\" tool choice requires a parser",
            UnsupportedMode,
            Lasting,
        ),
        (
            400,
            "The prompt is longer than the maximum model length",
            ContextTooLong,
            Isolated,
        ),
        (
            400,
            "prompt tokens exceed model maximum",
            ContextTooLong,
            Isolated,
        ),
        (
            400,
            "This model's maximum prompt length is 131072",
            ContextTooLong,
            Isolated,
        ),
        (429, "Too many tokens per day, please wait", Quota, Lasting),
        (
            503,
            "Try again later or on a different instance.",
            RateLimit,
            Passing,
        ),
    ] {
        let server = Server::replying([rejected(status, words)]).await;
        let call = u8::generate(&client(Vllm, &server), "Age?").mode(Mode::Tool);
        let error = call.await.unwrap_err();
        assert_eq!((error.kind(), error.outlook()), (kind, outlook), "{words}");
    }
}

#[tokio::test]
async fn a_thinking_model_on_ollama_is_not_taken_for_a_cut_prompt() {
    const THOUGHTS: usize = 2300;
    for (context, fits) in [(4096, true), (2048, false)] {
        let server = Server::keeping(move |request, _| {
            let json = request.json();
            let words = json["messages"][0]["content"].as_str().unwrap().split(' ');
            let thoughts = if json["max_tokens"] == 1 { 0 } else { THOUGHTS };
            let mut reply = body(OpenAi, r#"{"value": 7}"#, Stop::Done);
            reply["system_fingerprint"] = json!("fp_ollama");
            reply["choices"][0]["message"]["reasoning"] = json!("Hm.");
            let read = (words.count() + thoughts).min(context);
            reply["usage"] = json!({"prompt_tokens": read, "completion_tokens": 5});
            Answer::new(200, reply)
        })
        .await;
        let client = Client::new(provider(OpenAi, &server).extra_body("top_p", 1));
        let outcome = u8::generate(&client, "Age?").await;
        assert_eq!(outcome.is_ok(), fits, "{outcome:?}");
    }
}

#[tokio::test]
async fn bedrock_reads_each_sdks_variable_for_a_gateway() {
    let runtime = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME";
    for (model, variable, is_used) in [
        (
            "us.anthropic.claude-sonnet-5",
            "ANTHROPIC_BEDROCK_BASE_URL",
            true,
        ),
        (
            "anthropic.claude-sonnet-5",
            "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
            true,
        ),
        ("openai.gpt-5.6-luna", "AWS_BEDROCK_BASE_URL", true),
        ("us.openai.gpt-5.6-luna", "AWS_BEDROCK_BASE_URL", true),
        ("xai.grok-4", "AWS_BEDROCK_BASE_URL", true),
        ("anthropic.claude-sonnet-5", runtime, false),
        ("openai.gpt-5.6-luna", runtime, false),
    ] {
        let variables = [
            ("AWS_BEARER_TOKEN_BEDROCK", KEY),
            ("AWS_REGION", "us-east-1"),
            (variable, "http://localhost:9"),
        ];
        let profile = |count| {
            provider_in(&format!("bedrock:{model}"), &variables[..count])
                .unwrap()
                .profile()
        };
        assert_eq!(profile(2) != profile(3), is_used, "{model} {variable}");
    }
}

#[tokio::test]
async fn a_model_on_bedrock_is_found_under_either_path() {
    const OWN: &str = "/openai/v1/chat/completions";
    for (model, requests) in [
        ("xai.grok-4", 2),
        ("google.gemma-4-31b", 2),
        ("acme.new", 3),
    ] {
        let server = Server::keeping(|request, _| match &*request.path {
            OWN => whole(OpenAi, "Hello"),
            _ => rejected(400, "The model isn't supported on this route"),
        })
        .await;
        let client = model_at(Vendor::Bedrock, model, &server);
        for _ in 0..2 {
            client.text("Greet").await.unwrap();
        }
        assert_eq!(server.received().len(), requests, "{model}");
    }
}

#[tokio::test]
async fn gpt_is_told_not_to_cache_a_rows_own_text_unless_it_refuses_that() {
    const MODE: &str = "/prompt_cache_options/mode";
    for vendor in [OpenAi, OpenAiResponses] {
        let refusal = rejected(400, "Unknown parameter");
        let server = Server::replying([whole(vendor, "Hi"), refusal, whole(vendor, "Hi")]).await;
        let client = model_at(vendor, "gpt-5.6-luna", &server);
        for client in [
            &client,
            &client,
            &client,
            &model_at(vendor, "gpt-5.4", &server),
        ] {
            client.text("Greet").await.unwrap();
        }
        assert_eq!(
            json!(sent(&server, MODE)),
            json!(["explicit", "explicit", null, null, null])
        );
    }
}

#[tokio::test]
async fn vllm_enforces_what_its_grammars_can() {
    #[derive(Structured)]
    #[expect(dead_code)]
    struct Open {
        #[structured(range = 0.5..=1.5)]
        share: f64,
        extra: Value,
    }
    let server = Server::replying([whole(Vllm, r#"{"share": 1, "extra": [1]}"#)]).await;
    let response = Open::generate(&client(Vllm, &server), "Any")
        .response()
        .await;
    assert_eq!(response.unwrap().mode, Mode::Native);
    let bound = "/response_format/json_schema/schema/properties/share/maximum";
    assert_eq!(sent(&server, bound), [1.5]);
}

#[tokio::test]
async fn a_reply_that_has_filled_the_context_of_vllm_is_not_blamed_on_max_tokens() {
    let mut reply = body(Vllm, "[", Stop::CutOff);
    reply["usage"] = json!({"prompt_tokens": 900, "completion_tokens": 100});
    let server = Server::replying([Answer::new(200, reply)]).await;
    for (limit, is_to_blame) in [(100, true), (500, false)] {
        let call = client(Vllm, &server).text("Greet").max_tokens(limit);
        let error = call.await.unwrap_err();
        assert_eq!(
            error.message().contains("max_tokens"),
            is_to_blame,
            "{error}"
        );
    }
}

#[tokio::test]
async fn gemini_gets_the_next_level_if_it_refuses_our_substitute() {
    for (effort, levels) in [
        (Effort::Off, &["MINIMAL", "LOW", "LOW"][..]),
        (Effort::Max, &["XHIGH", "HIGH", "HIGH"]),
        (Effort::Minimal, &["MINIMAL", "MINIMAL"]),
    ] {
        let refusal = rejected(400, "This thinking level is not supported for this model.");
        let server = Server::replying([refusal, whole(Gemini, "Hi")]).await;
        let client = model_at(Gemini, "gemini-3.1-pro-preview", &server).reasoning_effort(effort);
        assert_eq!(
            client.text("Greet").await.is_ok(),
            effort != Effort::Minimal
        );
        client.text("Greet").await.unwrap();
        assert_eq!(
            sent(&server, "/generationConfig/thinkingConfig/thinkingLevel"),
            levels
        );
    }
}

#[tokio::test]
async fn claudes_thinking_budget_is_always_below_its_output_limit() {
    let server = Server::replying([whole(Anthropic, "Hi")]).await;
    let client = model_at(Anthropic, "claude-sonnet-4-5", &server).reasoning_effort(Effort::Low);
    for budget in [1024, 1025] {
        client.text("Greet").token_budget(budget).await.unwrap();
    }
    assert_eq!(
        json!(sent(&server, "/thinking/budget_tokens")),
        json!([null, 1024])
    );
}

#[tokio::test]
async fn a_tuned_gemini_is_reached_by_its_resources_name() {
    const ENDPOINT: &str = "projects/p-2/locations/us-central1/endpoints/7";
    for (vendor, model, path) in [
        (
            Gemini,
            "tunedModels/mine",
            "/v1beta/tunedModels/mine".to_owned(),
        ),
        (Vendor::Vertex, ENDPOINT, format!("/v1/{ENDPOINT}")),
        (
            Vendor::Vertex,
            "publishers/acme/models/m",
            "/v1/publishers/acme/models/m".to_owned(),
        ),
    ] {
        let server = Server::replying([whole(Gemini, "Hi")]).await;
        model_at(vendor, model, &server)
            .text("Greet")
            .await
            .unwrap();
        assert_eq!(server.received()[0].path, path + ":generateContent");
    }
}

#[test]
fn vertex_takes_no_gemini_key_from_the_environment_for_a_project() {
    let variables = [("GOOGLE_API_KEY", KEY), ("GOOGLE_CLOUD_PROJECT", "p-1")];
    let error = provider_in("vertex:gemini-3.1-pro-preview", &variables)
        .err()
        .unwrap();
    assert!(
        error.message().ends_with("GOOGLE_OAUTH_ACCESS_TOKEN"),
        "{error}"
    );
}

/// The server takes a megabyte every 40 ms, and then refuses the upload, which shows that all of it came.
#[tokio::test]
async fn an_upload_may_outlast_the_timeout_while_it_makes_progress() {
    const MEGABYTES: usize = 48;
    // The client sees no progress while the server drains the system's buffer, which may take all of the upload.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(1 << 18).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = socket.listen(1).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut connection, _) = listener.accept().await.unwrap();
        let mut megabyte = vec![0; 1 << 20];
        for _ in 0..MEGABYTES {
            connection.read_exact(&mut megabyte).await.unwrap();
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        let refusal = b"HTTP/1.1 400 No\r\ncontent-length: 0\r\n\r\n";
        connection.write_all(refusal).await.unwrap();
        while connection
            .read(&mut megabyte)
            .await
            .is_ok_and(|bytes| bytes > 0)
        {}
    });
    let remote = Remote::new(OpenAi, "m")
        .base_url(url)
        .timeout(Duration::from_secs(1));
    let folder = tempfile::tempdir().unwrap();
    let batch = u8::batch(&Client::new(remote)).deferred(folder.path());
    let prompts = vec!["a".repeat(1 << 20); MEGABYTES];
    let (_, result) = batch
        .patience(Duration::ZERO)
        .run(prompts)
        .next()
        .await
        .unwrap();
    let error = result.unwrap_err();
    assert_eq!(error.status(), Some(400), "{error}");
}
