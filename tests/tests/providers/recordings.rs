//! Real exchanges that other projects recorded, replayed on loopback.

use crate::vendors::provider;
use serde_json::Value;
use structout::chat::{Output, Provider, Reply, Request, Scripted, Stop};
use structout::{Client, Error, Mode, Structured};
use structout_providers::Vendor;
use structout_tests::server::{Answer, Server};
use structout_tests::shared;

/// A request that asks for the same kind of output as the recorded one.
async fn request_like(recorded: &Value) -> Request {
    let mut profile = structout::chat::Profile::new("", "");
    profile.native = true;
    profile.tool = true;
    let model = Scripted::default().with_profile(profile);
    let is_forced = recorded["tool_choice"].is_object()
        || recorded["tool_choice"] == "required"
        || recorded["toolConfig"].is_object();
    _ = bool::generate(&Client::new(model.clone()), "")
        .mode(if is_forced { Mode::Tool } else { Mode::Native })
        .await;
    let mut request = model.requests().remove(0);
    let (Output::Native(schema) | Output::Tool(schema)) = &mut request.output else {
        panic!("{:?} has no schema", request.output);
    };
    let places = [
        "/tool_choice/name",
        "/tool_choice/function/name",
        "/tools/0/name",
        "/tools/0/function/name",
        "/tools/0/functionDeclarations/0/name",
    ];
    if let Some(name) = places
        .iter()
        .find_map(|place| recorded.pointer(place)?.as_str())
    {
        schema.name = name.to_owned();
    }
    request
}

async fn replay(recording: &Value, piece_size: usize) -> Result<Reply, Error> {
    let path = recording["request"]["path"].as_str().unwrap();
    let sent = &recording["request"]["body"];
    let vendor = match path {
        _ if path.contains("/responses") => Vendor::OpenAiResponses,
        _ if path.contains("/messages") => Vendor::Anthropic,
        _ if path.contains("enerateContent") => Vendor::Gemini,
        "/api/chat" => Vendor::Ollama,
        _ => Vendor::OpenAi,
    };
    let answer = Answer::new(
        recording["status"].as_u64().unwrap() as u16,
        recording["body"].as_str().unwrap(),
    )
    .in_pieces(piece_size);
    let headers = recording["headers"].as_object().unwrap().iter();
    let server = Server::replying([headers.fold(answer, |answer, (name, value)| {
        answer.header(name, value.as_str().unwrap())
    })])
    .await;
    let provider = provider(vendor, &server).retries(0);
    let request = request_like(sent).await;
    if sent["stream"] == true || path.contains("stream") {
        Reply::from_chunks(provider.stream(&request)).await
    } else {
        provider.complete(&request).await
    }
}

/// Facts about an outcome that are no copy of the recording: its text is only measured.
fn summary(outcome: Result<Reply, Error>) -> String {
    match outcome {
        Ok(Reply {
            text, stop, usage, ..
        }) => {
            let kind = if serde_json::from_str::<Value>(&text).is_ok() {
                "json"
            } else {
                "text"
            };
            let checksum = text.bytes().fold(0u32, |sum, byte| {
                sum.wrapping_mul(31).wrapping_add(byte.into())
            });
            let tokens = [
                usage.input_tokens,
                usage.cached_tokens,
                usage.output_tokens,
                usage.reasoning_tokens,
            ];
            format!("{stop:?} {kind} {} {checksum:08x} {tokens:?}", text.len())
        }
        Err(error) => format!("{:?} {}", error.kind(), error.status().unwrap_or(200)),
    }
}

/// The name of each recording, and the summary that it must give.
fn listed() -> Vec<(&'static str, &'static str)> {
    let lines = include_str!("../../data/recordings.txt").lines();
    let entries = lines.filter(|line| !line.starts_with('#'));
    entries.map(|line| line.split_once(' ').unwrap()).collect()
}

fn load(name: &str) -> Value {
    let file = shared(&format!("providers/recorded/{name}.json"));
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn no_recorded_answer_needs_a_second_call() {
    let mut answers = 0;
    for (name, _) in listed() {
        let Ok(reply) = replay(&load(name), usize::MAX).await else {
            continue;
        };
        if reply.stop != Stop::Done || Value::parse(&reply.text).is_err() {
            continue;
        }
        let client = Client::new(Scripted::new([reply])).attempts(1);
        let outcome = Value::generate(&client, "").await;
        assert!(outcome.is_ok(), "{name}: {outcome:?}");
        answers += 1;
    }
    assert_eq!(answers, 39);
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn every_recording_gives_its_text_stop_reason_and_usage_or_its_error() {
    assert_eq!(listed().len(), 94);
    let mut failures = Vec::new();
    for (name, expected) in listed() {
        let recording = load(name);
        for piece_size in [usize::MAX, 5] {
            let found = summary(replay(&recording, piece_size).await);
            failures
                .extend((found != expected).then(|| format!("{name}: {found}, not {expected}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
