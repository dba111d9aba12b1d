//! Ollama behind `openai:`, as a mock that cuts prompts the ways that its versions do.

use crate::vendors::{body, client, provider};
use serde_json::{Value, json};
use structout::chat::Stop;
use structout::{Client, ErrorKind, Message};
use structout_providers::Vendor::{self, OpenAi, OpenAiResponses};
use structout_tests::server::{Answer, Received, Server};

/// No power of two, so that no count gives a cut away.
const CONTEXT: usize = 3000;
const REPLY_TOKENS: usize = 100;

#[derive(Clone, Copy)]
struct Mock {
    /// What is left of a message that is too long by itself.
    cuts_to: usize,
    own_api: OwnApi,
}

#[derive(Clone, Copy, Debug)]
enum OwnApi {
    Hidden,
    /// It cuts prompts whatever it is told.
    Old,
    Current,
}

/// A token for each word and each digit.
fn sizes(request: &Value) -> Vec<usize> {
    let messages = request.get("messages").unwrap_or(&request["input"]);
    let size = |message: &Value| {
        let text = message["content"].as_str().unwrap();
        text.split_whitespace().count() + text.matches(char::is_numeric).count()
    };
    messages.as_array().unwrap().iter().map(size).collect()
}

impl Mock {
    fn answer(self, request: &Received) -> Answer {
        match (self.own_api, request.path.as_str()) {
            (OwnApi::Hidden, "/api/chat") => return Answer::new(503, "no such route"),
            (OwnApi::Old, "/api/version") => return Answer::new(200, json!({"version": "0.9.6"})),
            (_, "/api/version") => return Answer::new(200, json!({"version": "0.24.0"})),
            _ => {}
        }
        let mut sizes = sizes(&request.json());
        let is_too_long = |sizes: &[usize]| sizes.iter().sum::<usize>() > CONTEXT;
        let is_own = request.path == "/api/chat";
        if is_own && matches!(self.own_api, OwnApi::Current) && is_too_long(&sizes) {
            return Answer::new(
                400,
                json!({"error": "the input exceeds the context length"}),
            );
        }
        while sizes.len() > 1 && is_too_long(&sizes) {
            sizes.remove(0);
        }
        let read = if is_too_long(&sizes) {
            self.cuts_to
        } else {
            sizes.iter().sum()
        };
        let mut reply;
        if is_own {
            reply = body(Vendor::Ollama, "Hello", Stop::Done);
            reply["prompt_eval_count"] = json!(read);
        } else if request.path == "/v1/responses" {
            reply = body(OpenAiResponses, "Hello", Stop::Done);
            reply["id"] = json!("resp_40034");
            reply["truncation"] = json!("disabled");
            reply["usage"] = json!({"input_tokens": read, "output_tokens": REPLY_TOKENS});
        } else {
            reply = body(OpenAi, "Hello", Stop::Done);
            reply["system_fingerprint"] = json!("fp_ollama");
            reply["usage"] = json!({"prompt_tokens": read, "completion_tokens": REPLY_TOKENS});
        }
        Answer::new(200, reply)
    }

    async fn start(self) -> Server {
        Server::keeping(move |request, _| self.answer(request)).await
    }
}

fn paths(server: &Server) -> Vec<String> {
    server
        .received()
        .into_iter()
        .map(|request| request.path)
        .collect()
}

#[tokio::test]
async fn a_prompt_is_refused_if_and_only_if_it_was_cut() {
    let words = |count| Message::user("w ".repeat(count));
    let digits = |count| Message::user("1".repeat(count));
    let prompts = [
        (vec![words(2048)], true),
        (vec![words(2050)], true),
        (vec![words(9), Message::assistant("Yes"), words(2000)], true),
        (vec![digits(5000)], false),
        (
            vec![words(9), Message::assistant("Yes"), digits(2995)],
            false,
        ),
    ];
    for vendor in [OpenAi, OpenAiResponses] {
        for (cuts_to, own_api) in [
            (CONTEXT, OwnApi::Current),
            (CONTEXT, OwnApi::Old),
            (CONTEXT, OwnApi::Hidden),
            (CONTEXT / 2 + 2, OwnApi::Hidden),
        ] {
            let server = Mock { cuts_to, own_api }.start().await;
            for (index, (prompt, fits)) in prompts.iter().enumerate() {
                let outcome = client(vendor, &server).text(prompt.clone()).await;
                let expected = if *fits {
                    Ok("Hello".to_owned())
                } else {
                    Err(ErrorKind::ContextTooLong)
                };
                assert_eq!(
                    outcome.map_err(|error| error.kind()),
                    expected,
                    "{vendor:?}, {own_api:?}, {cuts_to}, {index}"
                );
            }
        }
    }
}

#[tokio::test]
async fn a_reply_that_pushed_the_prompt_out_is_refused() {
    let server = Mock {
        cuts_to: CONTEXT,
        own_api: OwnApi::Hidden,
    }
    .start()
    .await;
    let prompt = "w ".repeat(CONTEXT - REPLY_TOKENS / 2);
    let error = client(OpenAi, &server).text(prompt).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContextTooLong);
}

#[tokio::test]
async fn once_it_is_known_ollama_is_asked_on_its_own_api() {
    let server = Mock {
        cuts_to: CONTEXT,
        own_api: OwnApi::Current,
    }
    .start()
    .await;
    let client = client(OpenAi, &server);
    for _ in 0..2 {
        client.text("Hi").await.unwrap();
    }
    assert_eq!(
        paths(&server),
        ["/v1/chat/completions", "/api/chat", "/api/chat"]
    );
    assert_eq!(server.received()[2].json()["truncate"], false);
}

#[tokio::test]
async fn a_users_own_fields_keep_a_request_on_the_api_that_reads_them() {
    let server = Mock {
        cuts_to: CONTEXT,
        own_api: OwnApi::Current,
    }
    .start()
    .await;
    let client = Client::new(provider(OpenAi, &server).extra_body("seed", 7));
    client.text("Hi").await.unwrap();
    let error = client.text("1".repeat(5000)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContextTooLong);
    assert_eq!(paths(&server), ["/v1/chat/completions"; 3]);
}
