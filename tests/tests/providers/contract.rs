//! What every provider must do alike.

use crate::vendors::{ALL, KEY, MODEL, body, events, provider, request_id, streamed, whole};
use futures_util::StreamExt;
use serde_json::{Value, json};
use std::time::Duration;
use structout::chat::{Chunk, Provider, Request, Stop};
use structout::{Client, Error, ErrorKind, Event, Message, Mode, Response, Structured};
use structout_providers::Vendor;
use structout_tests::server::{Answer, Ending, Received, Server};
use structout_tests::shared;
use structout_tests::types::{Actor, Invoice};

const GOOD: &str = r#"{"name": "Zoë 😀", "movies": ["A\"\u00e9"]}"#;

async fn stream_to_end(client: &Client) -> Result<Response<Actor>, Error> {
    match Actor::generate(client, "Who?")
        .stream()
        .collect::<Vec<_>>()
        .await
        .pop()
        .unwrap()?
    {
        Event::Done(response) => Ok(response),
        other => panic!("the stream ended in {other:?}"),
    }
}

#[tokio::test]
async fn a_call_retries_and_usage_means_the_same() {
    for vendor in ALL {
        let server =
            Server::replying([whole(vendor, ""), whole(vendor, "{}"), whole(vendor, GOOD)]).await;
        let response = Actor::generate(&Client::new(provider(vendor, &server)), "Who?")
            .response()
            .await
            .unwrap();
        let usage = response.usage;
        let details = if vendor == Vendor::Ollama {
            (0, 0)
        } else {
            (30, 15)
        };
        assert_eq!(
            (
                &*response.value.name,
                usage.input_tokens,
                usage.output_tokens
            ),
            ("Zoë 😀", 90, 36),
            "{vendor:?}"
        );
        assert_eq!(
            (usage.cached_tokens, usage.reasoning_tokens),
            details,
            "{vendor:?}"
        );
        assert_eq!(
            response.mode,
            if vendor == Vendor::DeepSeek {
                Mode::Prompt
            } else {
                Mode::Native
            }
        );

        let [first, after_empty, _] = &server.received()[..] else {
            panic!()
        };
        assert!(
            first.headers.values().any(|value| value.ends_with(KEY))
                && !first.path.contains(KEY)
                && !first.body.contains(KEY)
        );
        assert!(!first.body.contains("temperature") && !first.body.contains("top_p"));
        assert!(
            !after_empty.body.contains(r#""assistant""#)
                && !after_empty.body.contains(r#""role":"model""#),
            "{vendor:?}"
        );
        let sees_schema = matches!(vendor, Vendor::Anthropic | Vendor::Azure);
        assert_eq!(
            first.body.contains("of this type"),
            !sees_schema,
            "{vendor:?}"
        );
    }
}

#[tokio::test]
async fn requests_go_to_the_vendors_path_with_properties_in_order() {
    for vendor in ALL {
        let server = Server::replying([whole(vendor, GOOD)]).await;
        Actor::generate(&Client::new(provider(vendor, &server)), "")
            .await
            .unwrap();
        let request = server.received().remove(0);
        let path = match vendor {
            Vendor::OpenAiResponses => "/v1/responses",
            Vendor::Anthropic => "/v1/messages",
            Vendor::Gemini => "/v1beta/models/model-1:generateContent",
            Vendor::Ollama => "/api/chat",
            Vendor::Azure | Vendor::Groq => "/openai/v1/chat/completions",
            Vendor::DeepSeek => "/chat/completions",
            _ => "/v1/chat/completions",
        };
        assert_eq!(request.path, path);
        assert!(
            vendor == Vendor::DeepSeek
                || request
                    .body
                    .contains(r#""properties":{"name":{"type":"string"},"movies":"#),
            "{}",
            request.body
        );
    }
}

#[tokio::test]
async fn a_cut_off_reply_is_refused_whatever_it_holds() {
    for vendor in ALL {
        let server = Server::replying([Answer::new(200, body(vendor, GOOD, Stop::CutOff))]).await;
        let error = Actor::generate(&Client::new(provider(vendor, &server)), "")
            .await
            .unwrap_err();
        assert_eq!(
            (
                error.kind(),
                error.usage().output_tokens,
                server.received().len()
            ),
            (ErrorKind::CutOff, 12, 1),
            "{vendor:?}"
        );
    }
}

#[tokio::test]
async fn a_stream_gives_the_same_wherever_its_bytes_split() {
    for vendor in ALL {
        let answers = [whole(vendor, GOOD)]
            .into_iter()
            .chain([1, 2, 7, 1000].map(|size| streamed(vendor, GOOD).in_pieces(size)));
        let server = Server::replying(answers).await;
        let client = Client::new(provider(vendor, &server));
        let expected = Actor::generate(&client, "").response().await.unwrap();
        assert_eq!(expected.value.name, "Zoë 😀", "{vendor:?}");
        assert_eq!(expected.value.movies, ["A\"é"], "{vendor:?}");
        for _ in 0..4 {
            let found = stream_to_end(&client).await.unwrap();
            assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn a_reply_names_its_model_and_request() {
    for vendor in ALL {
        let server = Server::replying([whole(vendor, GOOD), streamed(vendor, GOOD)]).await;
        let client = Client::new(provider(vendor, &server));
        let at_once = Actor::generate(&client, "").response().await.unwrap();
        let in_pieces = stream_to_end(&client).await.unwrap();
        for response in [at_once, in_pieces] {
            let reply = &response.attempts[0].reply;
            assert_eq!(reply.model.as_deref(), Some(MODEL), "{vendor:?}");
            let id = reply.request_id.as_deref();
            assert_eq!(id, request_id(vendor), "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn a_streams_origin_comes_once_just_before_its_end() {
    for vendor in ALL {
        let server = Server::replying([streamed(vendor, "A")]).await;
        let remote = provider(vendor, &server);
        let request = Request::new("");
        let chunks: Vec<_> = remote.stream(&request).collect().await;
        let is_in_order = matches!(
            chunks[..],
            [
                Ok(Chunk::Text(_)),
                Ok(Chunk::Origin { .. }),
                Ok(Chunk::End { .. })
            ]
        );
        assert!(is_in_order, "{vendor:?}: {chunks:?}");
    }
}

#[tokio::test]
async fn azures_header_names_the_model_behind_a_deployment() {
    let vendor = Vendor::Azure;
    let answer = whole(vendor, GOOD).header("x-ms-served-model", "gpt-5-2025-08-07");
    let server = Server::replying([answer]).await;
    let remote = provider(vendor, &server);
    let reply = remote.complete(&Request::new("")).await.unwrap();
    assert_eq!(reply.model.as_deref(), Some("gpt-5-2025-08-07"));
}

#[tokio::test]
async fn the_model_and_the_request_id_are_redacted_and_bounded() {
    let vendor = Vendor::OpenAi;
    let echo = format!("{KEY} {}", "x".repeat(5000));
    let mut json = body(vendor, GOOD, Stop::Done);
    json["model"] = json!(echo);
    let server = Server::replying([Answer::new(200, json).header("x-request-id", &echo)]).await;
    let remote = provider(vendor, &server);
    let reply = remote.complete(&Request::new("")).await.unwrap();
    for name in [reply.model.unwrap(), reply.request_id.unwrap()] {
        assert!(name.starts_with("[redacted] xxx"), "{name}");
        assert_eq!(name.len(), 256);
    }
}

#[tokio::test]
async fn a_stream_that_fails_stalls_or_ends_early_is_an_error() {
    for vendor in ALL {
        let (pieces, _) = events(vendor, GOOD);
        let error = json!({
            "type": "error",
            "error": {"type": "overloaded_error", "message": "Overloaded"},
        });
        let failure = if vendor == Vendor::Ollama {
            "{\"error\": \"Overloaded\"}\n".into()
        } else {
            format!("event: error\ndata: {error}\n\n")
        };
        for (answer, kind) in [
            (Answer::new(200, &pieces), ErrorKind::Unavailable),
            (
                Answer::new(200, &pieces[..pieces.len() - 9]),
                ErrorKind::Unavailable,
            ),
            (
                Answer::new(200, &pieces).ending(Ending::Dropped),
                ErrorKind::Unavailable,
            ),
            (
                Answer::new(200, pieces.clone() + &failure),
                ErrorKind::Unavailable,
            ),
            (
                Answer::new(200, &pieces).ending(Ending::Stalled),
                ErrorKind::Timeout,
            ),
        ] {
            let idle = Duration::from_millis(if answer.ending == Ending::Stalled {
                150
            } else {
                60_000
            });
            let server = Server::replying([answer]).await;
            let error = stream_to_end(&Client::new(provider(vendor, &server).idle_timeout(idle)))
                .await
                .unwrap_err();
            assert_eq!(
                (error.kind(), server.received().len()),
                (kind, 1),
                "{vendor:?}: {error}"
            );
        }
    }
}

#[tokio::test]
async fn dropping_a_stream_ends_the_request() {
    for vendor in ALL {
        let server =
            Server::replying([Answer::new(200, events(vendor, GOOD).0).ending(Ending::Stalled)])
                .await;
        let client = Client::new(provider(vendor, &server));
        assert!(matches!(
            Actor::generate(&client, "").stream().next().await,
            Some(Ok(Event::Partial(_)))
        ));
        let hung_up = async {
            while server.abandoned() == 0 {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(30), hung_up)
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn a_refused_schema_falls_back_to_the_prompt() {
    for vendor in ALL.into_iter().filter(|vendor| *vendor != Vendor::DeepSeek) {
        let refusal = match vendor {
            Vendor::Ollama => Answer::new(500, json!({"error": "invalid JSON schema in format"})),
            _ => Answer::new(
                400,
                json!({"error": {"message": "Invalid schema for response_format 'Actor'"}}),
            ),
        };
        let server = Server::replying([refusal, whole(vendor, GOOD)]).await;
        let response = Actor::generate(&Client::new(provider(vendor, &server)), "")
            .attempts(1)
            .response()
            .await
            .unwrap();
        assert_eq!(
            (response.mode, server.received().len()),
            (Mode::Prompt, 2),
            "{vendor:?}"
        );
    }
}

#[tokio::test]
async fn attachments_are_sent_or_refused_by_name() {
    for vendor in ALL {
        let takes_pdf_as = if vendor == Vendor::Azure {
            Vendor::OpenAiResponses
        } else {
            vendor
        };
        let server = Server::replying([whole(vendor, GOOD), whole(takes_pdf_as, GOOD)]).await;
        let client = Client::new(provider(vendor, &server));
        Actor::generate(&client, Message::user("Who?").image("image/png", *b"png"))
            .await
            .unwrap();
        assert!(server.received()[0].body.contains("cG5n"), "{vendor:?}");
        match Actor::generate(&client, Message::user("Who?").pdf(*b"pdf")).await {
            Ok(_) => assert!(server.received()[1].body.contains("cGRm"), "{vendor:?}"),
            Err(error) => assert!(
                error.message().contains("cannot take a PDF") && server.received().len() == 1,
                "{error}"
            ),
        }
    }
}

/// A request for each mode, whole and streamed, with every setting and a retry.
async fn every_request(vendor: Vendor) -> Vec<Received> {
    let server =
        Server::replying([whole(vendor, "{}").header("content-type", "application/json")]).await;
    // A model of this name is sent marks for the prompt cache.
    let remote = structout_providers::Remote::new(vendor, "gpt-6").base_url(&server.url);
    let client = Client::new(remote).attempts(2);
    let image = Message::user("Read it").image("image/png", *b"png");
    let rich = [
        Message::user("Hello"),
        Message::assistant("Hello"),
        // Azure has PDFs on the Responses API, whose schema is checked apart.
        if matches!(vendor, Vendor::Ollama | Vendor::Azure) {
            image
        } else {
            image.pdf(*b"pdf")
        },
    ];
    for mode in [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt] {
        _ = Vec::<Invoice>::generate(&client, "Read it")
            .mode(mode)
            .await;
        _ = Vec::<String>::generate(&client, "Read it")
            .mode(mode)
            .system("Be exact. ".repeat(300))
            .choices("/*", ["a", "b"])
            .example("A", ["a"])
            .reasoning_effort(structout::Effort::High)
            .seed(7)
            .confidence(true)
            .await;
        Invoice::generate(&client, rich.clone())
            .mode(mode)
            .system("Be exact")
            .max_tokens(9)
            .temperature(0.5)
            .stream()
            .count()
            .await;
    }
    server.received()
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn every_request_passes_the_vendors_schema() {
    for (vendor, file) in [
        (Vendor::OpenAi, "openai-chat"),
        (Vendor::Azure, "openai-chat"),
        (Vendor::OpenAiResponses, "openai-responses"),
        (Vendor::Anthropic, "anthropic-2023-06-01"),
        (Vendor::Gemini, "gemini"),
        (Vendor::Mistral, "mistral"),
        (Vendor::Ollama, "ollama"),
    ] {
        let schema: Value = serde_json::from_slice(
            &std::fs::read(shared(&format!("providers/requests/{file}.schema.json"))).unwrap(),
        )
        .unwrap();
        let (validator, requests) = (
            jsonschema::validator_for(&schema).unwrap(),
            every_request(vendor).await,
        );
        assert!(requests.len() >= 12, "{vendor:?}");
        for request in requests {
            validator
                .validate(&request.json())
                .unwrap_or_else(|error| panic!("{vendor:?}: {error} in {}", request.body));
        }
    }
}
