//! Log-probabilities: asking for them, and matching them to the reply.

use crate::vendors::{ALL, body, client, events, frame, provider, rejected, whole};
use futures_util::StreamExt;
use serde_json::{Value, json};
use structout::chat::{Provider, Request, Stop};
use structout::{Event, Mode, Response, Structured};
use structout_providers::Vendor::{self, *};
use structout_tests::server::{Answer, Server};
use structout_tests::shared;

type Pair = (String, u8);
const TEXT: &str = r#"["日", 7]"#;

/// Each has the probability one half.
fn listed(pieces: &[&[u8]]) -> Value {
    let half = 0.5f64.ln();
    let token = |bytes: &&[u8]| {
        let text = String::from_utf8_lossy(bytes);
        json!({"token": text, "bytes": bytes, "logprob": half, "logProbability": half})
    };
    pieces.iter().map(token).collect()
}

fn usual() -> Value {
    listed(&[b"[", b"\"", b"\xe6\x97", b"\xa5", b"\"", b", ", b"7", b"]"])
}

fn with_tokens(vendor: Vendor, tokens: Value) -> Answer {
    let mut reply = body(vendor, TEXT, Stop::Done);
    match vendor {
        OpenAiResponses => reply["output"][1]["content"][0]["logprobs"] = tokens,
        Gemini => reply["candidates"][0]["logprobsResult"] = json!({"chosenCandidates": tokens}),
        Ollama => reply["logprobs"] = tokens,
        Anthropic => {}
        _ => reply["choices"][0]["logprobs"] = json!({"content": tokens}),
    }
    Answer::new(200, reply)
}

/// One in so many, for the string and for the number.
fn odds(full: &Response<Pair>) -> [Option<u32>; 2] {
    ["/0", "/1"].map(|pointer| {
        full.confidence(pointer)
            .map(|share| share.recip().round() as u32)
    })
}

async fn odds_from(vendor: Vendor, server: &Server) -> [Option<u32>; 2] {
    let call = Pair::generate(&client(vendor, server), "").confidence(true);
    odds(&call.attempts(1).response().await.unwrap())
}

#[tokio::test]
async fn each_vendor_that_gives_them_is_asked_and_no_other() {
    for vendor in ALL {
        let server = Server::replying([with_tokens(vendor, usual())]).await;
        let gives_them = !matches!(vendor, Anthropic | Groq | Mistral);
        let expected = [Some(16), Some(2)].map(|odds| odds.filter(|_| gives_them));
        assert_eq!(odds_from(vendor, &server).await, expected, "{vendor:?}");
        let is_asked = server.received()[0]
            .body
            .to_lowercase()
            .contains("logprobs");
        assert_eq!(is_asked, gives_them, "{vendor:?}");
    }
}

#[tokio::test]
async fn they_are_gathered_over_a_stream() {
    for vendor in [OpenAi, OpenAiResponses, Ollama] {
        let event = |token: &Value| match vendor {
            OpenAiResponses => json!({"type": "response.output_text.delta", "logprobs": [token]}),
            Ollama => json!({"logprobs": [token], "done": false}),
            _ => json!({"choices": [{"delta": {}, "logprobs": {"content": [token]}}]}),
        };
        let tokens = usual();
        let tokens = tokens.as_array().unwrap().iter();
        let tokens: String = tokens.map(|token| frame(vendor, &event(token))).collect();
        let (text, end) = events(vendor, TEXT);
        let server = Server::replying([Answer::new(200, text + &tokens + &end)]).await;
        let call = Pair::generate(&client(vendor, &server), "").confidence(true);
        let Some(Ok(Event::Done(full))) = call.stream().collect::<Vec<_>>().await.pop() else {
            panic!("{vendor:?}");
        };
        assert_eq!(odds(&full), [Some(16), Some(2)], "{vendor:?}");
    }
}

#[tokio::test]
async fn only_tokens_that_spell_the_reply_count() {
    let text = TEXT.as_bytes();
    let lost = "\u{fffd}".as_bytes();
    let mut unweighed = usual();
    unweighed[6]["logprob"] = Value::Null;
    let long_tail = [text, &[b'x'; 40]];
    for (tokens, expected) in [
        (
            listed(&[
                b"<think>",
                text,
                b"</think>```json\n",
                &text[..8],
                b"7]\n",
                b"```",
                b"",
            ]),
            [Some(2); 2],
        ),
        (
            listed(&[b"[\"", lost, lost, lost, b"\", ", b"7]"]),
            [Some(32), Some(2)],
        ),
        (listed(&[b"[\"", b"\", ", b"7]"]), [None; 2]),
        (listed(&[&text[..8], b"8]"]), [None; 2]),
        (listed(&long_tail), [None; 2]),
        (unweighed, [None; 2]),
        (json!([]), [None; 2]),
        (json!([7, {"bytes": [999, "a"]}]), [None; 2]),
        (json!(null), [None; 2]),
    ] {
        let server = Server::replying([with_tokens(LlamaServer, tokens.clone())]).await;
        assert_eq!(odds_from(LlamaServer, &server).await, expected, "{tokens}");
    }
}

#[tokio::test]
async fn a_reply_is_not_found_inside_the_token_that_ends_the_turn() {
    let mut reply = body(Vllm, "end", Stop::Done);
    let tokens = json!([{"token": "end", "logprob": -1}, {"token": "<|im_end|>", "logprob": 0}]);
    reply["choices"][0]["logprobs"] = json!({"content": tokens});
    let server = Server::replying([Answer::new(200, reply)]).await;
    let call = client(Vllm, &server).text("").confidence(true);
    assert_eq!(
        call.response().await.unwrap().confidence(""),
        Some((-1f64).exp())
    );
}

#[tokio::test]
async fn a_server_that_refuses_them_in_any_words_still_answers_and_is_not_asked_again() {
    for (vendor, status, message) in [
        (
            OpenAi,
            403,
            "You are not allowed to request logprobs from this model",
        ),
        (
            OpenAi,
            400,
            "logprobs are not supported with response_format",
        ),
        (Gemini, 400, "Logprobs is not enabled for this model"),
        (
            OpenRouter,
            404,
            "No endpoints found that can handle the requested parameters.",
        ),
        (Vllm, 500, "logprobs failed"),
        (Ollama, 400, "nope"),
        (Vllm, 501, "not implemented"),
        (LlamaServer, 400, "n_probs is not supported with a grammar"),
        (DeepSeek, 422, "bad body"),
    ] {
        let server = Server::keeping(move |request, _| {
            match request.body.to_lowercase().contains("logprobs") {
                true => rejected(status, message),
                false => whole(vendor, TEXT),
            }
        })
        .await;
        let client = client(vendor, &server).confidence(true).temperature(0.5);
        for _ in 0..2 {
            let full = Pair::generate(&client, "")
                .attempts(1)
                .response()
                .await
                .unwrap();
            assert_eq!(odds(&full), [None; 2]);
            assert!(full.mode == Mode::Native || vendor == DeepSeek);
        }
        let requests = server.received();
        assert!(
            requests.len() == 3 && requests[2].body.contains("temperature"),
            "{message}"
        );
    }
}

#[tokio::test]
async fn a_failure_for_another_cause_does_not_switch_them_off() {
    let bad = rejected(400, "The image is not valid");
    let server = Server::replying([bad.clone(), bad, with_tokens(OpenAi, usual())]).await;
    let client = client(OpenAi, &server).confidence(true);
    assert!(Pair::generate(&client, "").await.is_err());
    let full = Pair::generate(&client, "").response().await.unwrap();
    assert_eq!(odds(&full), [Some(16), Some(2)]);
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn recorded_tokens_spell_their_replies() {
    for (vendor, name, count) in [
        (LlamaServer, "llamacpp/logprobs", 12),
        (OpenRouter, "openrouter/logprobs-cost", 2),
        (Gemini, "vertex-gemini/logprobs", 1),
    ] {
        let file = shared(&format!("providers/more-recorded/{name}.json"));
        let recording: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let server =
            Server::replying([Answer::new(200, recording["body"].as_str().unwrap())]).await;
        let mut request = Request::new("");
        request.logprobs = true;
        let reply = provider(vendor, &server).complete(&request).await.unwrap();
        let spelled: String = reply.tokens.iter().map(|token| token.text()).collect();
        assert_eq!((spelled, reply.tokens.len()), (reply.text, count), "{name}");
    }
}
