//! Tool loops on the wire, from recordings of real ones and from servers of our own.

use crate::vendors::{ALL, KEY, call_of, ended_by, provider, rejected, whole};
use serde_json::{Value, json};
use structout::chat::{Outlook, Provider};
use structout::convert::{Json, RuntimeSchema};
use structout::{Client, ErrorKind, Response, Structured, TextEvent, Tool};
use structout_providers::{Remote, Vendor};
use structout_tests::server::{Answer, Server};
use structout_tests::shared;

#[derive(Structured)]
struct FindOrder {
    id: u64,
}

async fn find_order(call: FindOrder) -> Result<String, String> {
    Ok(format!("parcel {}", call.id))
}

#[derive(Debug, Structured)]
struct Status {
    is_sent: bool,
}

const SENT: &str = r#"{"is_sent": true}"#;

fn calling(vendor: Vendor, id: impl serde::Serialize) -> Answer {
    let mut reply = call_of(vendor, "find_order", &json!({"id": id}));
    // OpenAI and Mistral have no such field, and what a server gives goes back to it.
    let message = reply
        .pointer_mut("/choices/0/message")
        .and_then(Value::as_object_mut);
    message.map(|message| message.remove("reasoning"));
    Answer::new(200, reply)
}

fn has_schema(body: &Value) -> bool {
    let places = [
        "/response_format",
        "/text/format",
        "/output_config/format",
        "/generationConfig/responseMimeType",
        "/format",
    ];
    places.iter().any(|place| body.pointer(place).is_some())
}

#[tokio::test]
async fn a_server_that_may_silence_tools_never_gets_a_schema_beside_them() {
    for vendor in ALL.into_iter().filter(|vendor| *vendor != Vendor::Azure) {
        let server = Server::replying([
            calling(vendor, u64::MAX - 1),
            whole(vendor, "It is sent."),
            whole(vendor, SENT),
        ])
        .await;
        let call = Status::generate(&Client::new(provider(vendor, &server)), "Is it sent?");
        assert!(call.tool(find_order).await.unwrap().is_sent, "{vendor:?}");
        let [first, second, last] = &server.received()[..] else {
            panic!("{vendor:?}")
        };
        assert!(
            first.body.contains("find_order")
                && !has_schema(&first.json())
                && !has_schema(&second.json())
        );
        assert_eq!(
            second.body.matches("18446744073709551614").count(),
            2,
            "{}",
            second.body
        );
        assert_eq!(
            last.json()["tools"].is_array(),
            vendor == Vendor::Anthropic,
            "{vendor:?}"
        );
        assert!(
            has_schema(&last.json()) || vendor == Vendor::DeepSeek,
            "{vendor:?}"
        );
    }
}

#[test]
fn only_the_makers_own_models_take_both() {
    for (vendor, model, url, takes_both) in [
        (Vendor::OpenAi, "gpt-6.1-terra", None, true),
        (
            Vendor::OpenAi,
            "gpt-6.1-terra",
            Some("http://127.0.0.1:1"),
            false,
        ),
        (
            Vendor::Azure,
            "my-deployment",
            Some("http://127.0.0.1:1"),
            true,
        ),
        (Vendor::Azure, "llama-4", Some("http://127.0.0.1:1"), false),
        (Vendor::Anthropic, "claude-sonnet-4-6", None, true),
        (
            Vendor::Anthropic,
            "qwen3",
            Some("http://127.0.0.1:1"),
            false,
        ),
        (Vendor::Gemini, "gemini-3-flash-preview", None, true),
        (Vendor::Gemini, "gemini-2.5-pro", None, false),
        (Vendor::OpenRouter, "openai/gpt-4o", None, false),
    ] {
        let provider = url
            .into_iter()
            .fold(Remote::new(vendor, model), Remote::base_url);
        assert_eq!(
            provider.profile().native_with_tools,
            takes_both,
            "{vendor:?} {model}"
        );
    }
}

#[tokio::test]
async fn a_repeated_request_runs_nothing_again_and_a_key_reaches_no_function() {
    let vendor = Vendor::Groq;
    let ask = async |answers: Vec<Answer>| {
        let server = Server::replying(answers).await;
        let call = Status::generate(&Client::new(provider(vendor, &server)), "Is it sent?");
        call.tool(find_order).response().await
    };
    let failed = json!({"error": {"failed_generation": r#"{"name": "find_order", "arguments": {"id": 2}}"#}});
    let answers = vec![
        Answer::new(400, failed),
        calling(vendor, 1),
        rejected(503, "busy"),
        whole(vendor, SENT),
    ];
    let runs = ask(answers).await.unwrap().tool_runs().to_vec();
    assert_eq!(
        Vec::from_iter(runs.iter().map(|run| &*run.arguments)),
        [r#"{"id":1}"#]
    );

    let leak = calling(vendor, KEY);
    let error = ask(vec![leak]).await.unwrap_err();
    assert!(error.kind() == ErrorKind::BadResponse && !json!(error).to_string().contains(KEY));

    let error = ask(vec![rejected(500, "tools param requires --jinja flag")])
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.outlook()),
        (ErrorKind::BadRequest, Outlook::Lasting)
    );
}

#[tokio::test]
async fn a_lost_call_is_asked_for_again_and_repaired_arguments_go_back() {
    let vendor = Vendor::Vllm;
    let lost = ended_by(vendor, "Looking it up.", "tool_calls".into());
    let mut sloppy = call_of(vendor, "find_order", &json!({}));
    sloppy["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = "{'id': 7}".into();
    let answers = [
        calling(vendor, 1),
        lost,
        Answer::new(200, sloppy),
        whole(vendor, SENT),
    ];
    let server = Server::replying(answers).await;
    let call = Status::generate(&Client::new(provider(vendor, &server)), "Is it sent?");
    assert_eq!(
        call.tool(find_order)
            .response()
            .await
            .unwrap()
            .tool_runs()
            .len(),
        2
    );
    let last = server.received()[3].json();
    let turn = last["messages"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .nth(1)
        .unwrap();
    let arguments = turn["tool_calls"][0]["function"]["arguments"]
        .as_str()
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(arguments).unwrap(),
        json!({"id": 7})
    );
}

#[tokio::test]
async fn streamed_calls_are_read_in_the_shapes_that_gateways_send() {
    let chat = |calls: &[Value]| {
        let delta = |call| json!({"choices": [{"delta": {"tool_calls": [call]}}]});
        let end = json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]});
        Vec::from_iter(calls.iter().map(delta).chain([end]))
    };
    let named =
        |arguments: &str| json!({"function": {"name": "find_order", "arguments": arguments}});
    let block = json!({"type": "tool_use", "id": "a", "name": "find_order", "input": {"id": 1}});
    let filled_start = vec![
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ];
    for (vendor, events, expected) in [
        (
            Vendor::Vllm,
            chat(&[named(r#"{"id":1}"#), named(r#"{"id":2}"#)]),
            &["parcel 1", "parcel 2"][..],
        ),
        (
            Vendor::Vllm,
            chat(&[
                named("{}"),
                json!({"function": {"arguments": r#"{"id":1}"#}}),
            ]),
            &["parcel 1"],
        ),
        (Vendor::Anthropic, filled_start, &["parcel 1"]),
    ] {
        let body = String::from_iter(events.iter().map(|event| format!("data: {event}\n\n")));
        let stream = Answer::new(200, body).header("content-type", "text/event-stream");
        let server = Server::replying([stream, whole(vendor, "Done.")]).await;
        let tool = Tool::new("find_order", "", Json::new(), find_order);
        let full = replay(Client::new(provider(vendor, &server)), vec![tool], true).await;
        let results = full
            .tool_runs()
            .iter()
            .map(|run| run.result.as_deref().unwrap());
        assert_eq!(Vec::from_iter(results), expected);
    }
}

fn assert_passes_schema(file: &str, body: &Value) {
    let schema = std::fs::read(shared(&format!("providers/requests/{file}.schema.json"))).unwrap();
    let validator = jsonschema::validator_for(&serde_json::from_slice(&schema).unwrap()).unwrap();
    validator
        .validate(body)
        .unwrap_or_else(|error| panic!("{file}: {error} in {body}"));
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn each_request_of_a_loop_that_runs_out_of_steps_passes_the_vendors_schema() {
    for (vendor, model, file, none) in [
        (
            Vendor::Azure,
            "gpt-6.1-terra",
            "openai-chat",
            Some("/tool_choice"),
        ),
        (
            Vendor::OpenAiResponses,
            "gpt-6.1-terra",
            "openai-responses",
            None,
        ),
        (
            Vendor::Anthropic,
            "claude-sonnet-4-6",
            "anthropic",
            Some("/tool_choice/type"),
        ),
        (
            Vendor::Gemini,
            "gemini-3-flash",
            "gemini",
            Some("/toolConfig/functionCallingConfig/mode"),
        ),
        (Vendor::Mistral, "mistral-small", "mistral", None),
        (Vendor::Ollama, "granite4", "ollama", None),
    ] {
        let invalid = calling(vendor, -1);
        let server = Server::replying([invalid, calling(vendor, 1), whole(vendor, SENT)]).await;
        let client = Client::new(
            Remote::new(vendor, model)
                .api_key(KEY)
                .base_url(&server.url),
        );
        Status::generate(&client, "Is it sent?")
            .tool(find_order)
            .max_steps(2)
            .await
            .unwrap();
        let bodies = Vec::from_iter(server.received().iter().map(|request| request.json()));
        bodies
            .iter()
            .for_each(|body| assert_passes_schema(file, body));
        if let Some(place) = none {
            assert!(has_schema(&bodies[0]) && bodies[0]["tools"] == bodies[2]["tools"]);
            assert!(
                bodies[2]
                    .pointer(place)
                    .unwrap()
                    .as_str()
                    .unwrap()
                    .eq_ignore_ascii_case("none")
            );
        }
    }
}

/// Each recorded loop: its vendor, the file of its request schema, and the calls that it makes.
const LOOPS: [(&str, Vendor, Option<&str>, usize); 12] = [
    (
        "anthropic/native-after-tool",
        Vendor::Anthropic,
        Some("anthropic-2023-06-01"),
        1,
    ),
    (
        "anthropic/thinking-stream",
        Vendor::Anthropic,
        Some("anthropic-2023-06-01"),
        1,
    ),
    (
        "gemini/native-after-tool-stream",
        Vendor::Gemini,
        Some("gemini"),
        1,
    ),
    ("gemini/tool-error", Vendor::Gemini, Some("gemini"), 2),
    ("mistral/parallel", Vendor::Mistral, Some("mistral"), 2),
    (
        "ollama/thinking-answer-tool",
        Vendor::Ollama,
        Some("ollama"),
        2,
    ),
    (
        "openai-chat/native-after-tool",
        Vendor::Azure,
        Some("openai-chat"),
        1,
    ),
    (
        "openai-chat/parallel-stream-answer-tool",
        Vendor::Azure,
        Some("openai-chat"),
        4,
    ),
    (
        "openai-compatible/deepseek-reasoning",
        Vendor::DeepSeek,
        None,
        3,
    ),
    (
        "openai-compatible/openrouter-reasoning-stream",
        Vendor::OpenRouter,
        None,
        1,
    ),
    (
        "openai-responses/commentary-stream",
        Vendor::OpenAiResponses,
        Some("openai-responses"),
        1,
    ),
    (
        "openai-responses/reasoning-parallel",
        Vendor::OpenAiResponses,
        Some("openai-responses"),
        2,
    ),
];

fn turns_of(name: &str) -> Vec<Value> {
    let read = |turn| {
        std::fs::read(shared(&format!(
            "providers/tool-recorded/{name}-{turn}.json"
        )))
        .ok()
    };
    (1..)
        .map_while(read)
        .map(|bytes| serde_json::from_slice(&bytes).unwrap())
        .collect()
}

/// A tool for each that the recording's last request has, with the recorded schema.
fn tools_of(body: &Value) -> Vec<Tool<'static>> {
    let tools = body["tools"][0]
        .get("functionDeclarations")
        .unwrap_or(&body["tools"]);
    let tool = |tool: &Value| {
        let tool = tool.get("function").unwrap_or(tool);
        let keys = [
            "parameters",
            "input_schema",
            "parameters_json_schema",
            "parametersJsonSchema",
        ];
        let schema = RuntimeSchema::from_value(keys.iter().find_map(|key| tool.get(key)).unwrap());
        let name = tool["name"].as_str().unwrap();
        Tool::new(name, "A tool.", schema.unwrap(), |_: Value| async {
            Ok::<_, String>("done")
        })
    };
    tools.as_array().unwrap().iter().map(tool).collect()
}

/// The reasoning, signatures and ids in a request, in order.
fn state_in(json: &Value, found: &mut Vec<(String, String)>) {
    const KEYS: [&str; 9] = [
        "signature",
        "thinking",
        "thoughtSignature",
        "encrypted_content",
        "reasoning_content",
        "phase",
        "call_id",
        "tool_call_id",
        "tool_use_id",
    ];
    for (key, value) in json.as_object().into_iter().flatten() {
        match value.as_str() {
            // One recorded client has sent its signatures back in the other alphabet of base64.
            Some(text) if KEYS.contains(&&**key) => {
                found.push((key.clone(), text.replace('+', "-").replace('/', "_")))
            }
            _ => state_in(value, found),
        }
    }
    json.as_array()
        .into_iter()
        .flatten()
        .for_each(|item| state_in(item, found));
}

async fn replay(client: Client, tools: Vec<Tool<'static>>, is_streamed: bool) -> Response<String> {
    let call = client.text("Go.").tools(tools);
    if !is_streamed {
        return call.response().await.unwrap();
    }
    let mut events = call.stream();
    loop {
        if let TextEvent::Done(full) = events.next().await.unwrap().unwrap() {
            return full;
        }
    }
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn each_recorded_loop_is_replayed_and_its_state_goes_back_as_it_came() {
    for (name, vendor, schema, calls) in LOOPS {
        let turns = turns_of(name);
        let answer = |turn: &Value| {
            let kind = turn["headers"]["content-type"].as_str().unwrap();
            Answer::new(200, turn["body"].as_str().unwrap())
                .header("content-type", kind)
                .in_pieces(97)
        };
        // Two loops end in a call of the recorded client's own tool for answers.
        let server =
            Server::replying(turns.iter().map(answer).chain([whole(vendor, "Done.")])).await;
        let recorded = &turns.last().unwrap()["request"]["body"];
        let model = recorded["model"]
            .as_str()
            .unwrap_or("gemini-3-flash-preview");
        let client = Client::new(
            Remote::new(vendor, model)
                .api_key(KEY)
                .base_url(&server.url),
        );
        let is_streamed = turns[0]["headers"]["content-type"]
            .as_str()
            .unwrap()
            .contains("event-stream");
        let full = replay(client, tools_of(recorded), is_streamed).await;

        assert_eq!(
            full.tool_runs().len(),
            calls,
            "{name}: {:?}",
            full.tool_runs()
        );
        assert!(
            full.tool_runs().iter().all(|run| run.has_run),
            "{name}: {:?}",
            full.tool_runs()
        );
        assert!(!full.value.is_empty(), "{name}");
        let sent = Vec::from_iter(server.received().iter().map(|request| request.json()));
        for body in &sent {
            schema.inspect(|file| assert_passes_schema(file, body));
        }
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        state_in(&sent[turns.len() - 1], &mut ours);
        state_in(recorded, &mut theirs);
        // One recorded client has made up a turn of its own.
        theirs.retain(|(_, text)| !text.is_empty() && !text.starts_with("auto_load"));
        let lacking = Vec::from_iter(theirs.iter().filter(|entry| !ours.contains(entry)));
        assert!(lacking.is_empty(), "{name} lacks {lacking:?}");
    }
}
