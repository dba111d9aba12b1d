//! Only a reply that the model has finished, and has given as its answer, becomes a value.

use crate::vendors::{ALL, body, call_of, client, ended_by, events, frame, provider};
use futures_util::StreamExt;
use serde_json::{Value, json};
use structout::chat::Stop;
use structout::{Client, Error, ErrorKind, Event, Mode, Structured, TextEvent};
use structout_providers::Vendor::{self, Anthropic, Gemini, Groq, OpenAi, OpenAiResponses};
use structout_tests::server::{Answer, Ending, Server};
use structout_tests::types::{Actor, Filters};
use structout_tests::{cases, json_lines};

const ACTOR: &str = r#"{"name": "Ada", "movies": []}"#;

async fn streamed_text(vendor: Vendor, answer: Answer) -> Result<String, Error> {
    let server = Server::replying([answer]).await;
    let client = Client::new(provider(vendor, &server).retries(0)).attempts(1);
    let mut events: Vec<_> = client.text("").stream().collect().await;
    match events.pop().unwrap()? {
        TextEvent::Done(response) => Ok(response.value),
        other => panic!("the stream ended in {other:?}"),
    }
}

#[tokio::test]
async fn each_reported_body_gives_its_value_or_none() {
    for mut line in json_lines(include_str!("../../data/bodies.jsonl")) {
        line["reply"] = json!("");
        let case = cases::read(&line.to_string()).remove(0);
        let server = Server::replying([Answer::new(200, &line["body"])]).await;
        match case.call(&client(OpenAi, &server)).await {
            Ok(value) => assert!(case.allows(&value), "{}: {value}", case.id),
            Err(error) => assert_eq!(line["expect"], "refuse", "{}: {error}", case.id),
        }
    }
}

#[tokio::test]
async fn a_reason_that_means_failure_is_one_whatever_the_text() {
    for (reason, kind) in [
        ("repetition", ErrorKind::Invalid),
        ("network_error", ErrorKind::Invalid),
        ("sensitive", ErrorKind::Refused),
        ("model_context_window_exceeded", ErrorKind::CutOff),
        ("model_length", ErrorKind::CutOff),
    ] {
        for vendor in [OpenAi, Anthropic] {
            let server = Server::replying([ended_by(vendor, ACTOR, json!(reason))]).await;
            let error = Actor::generate(&client(vendor, &server), "")
                .await
                .unwrap_err();
            let message = error.to_string();
            assert_eq!(error.kind(), kind, "{message}");
            assert!(
                message.contains(reason) && !message.contains("max_tokens"),
                "{message}"
            );
        }
    }
}

#[tokio::test]
async fn after_an_unknown_reason_only_json_that_the_model_closed_counts() {
    for vendor in ALL {
        let ask = async |text: &str| {
            let server = Server::replying([ended_by(vendor, text, json!("new_reason"))]).await;
            Vec::<Actor>::generate(&client(vendor, &server), "")
                .mode(Mode::Prompt)
                .await
        };
        for closed in [
            format!("[{ACTOR}]"),
            format!("<think>Hm.</think>```json\n[{ACTOR}]\n```"),
        ] {
            assert_eq!(ask(&closed).await.unwrap().len(), 1, "{vendor:?}");
        }
        for open in [
            format!("{ACTOR}\n"),
            format!("{ACTOR}\n{ACTOR}"),
            format!("[{ACTOR}"),
        ] {
            let error = ask(&open).await.unwrap_err();
            assert!(
                error.to_string().contains("new_reason"),
                "{vendor:?}: {error}"
            );
        }
        let server = Server::replying([ended_by(vendor, "12", json!("new_reason"))]).await;
        let client = client(vendor, &server).mode(Mode::Prompt);
        assert!(u32::generate(&client, "").await.is_err(), "{vendor:?}");
        assert!(client.text("").await.is_err(), "{vendor:?}");
    }
}

#[tokio::test]
async fn a_missing_reason_is_forgiven_only_where_servers_omit_it() {
    let may_omit = [
        OpenAi,
        OpenAiResponses,
        Vendor::OpenRouter,
        Vendor::Vllm,
        Vendor::LlamaServer,
    ];
    for vendor in ALL {
        let server = Server::replying([ended_by(vendor, ACTOR, Value::Null)]).await;
        let outcome = Actor::generate(&client(vendor, &server), "").await;
        assert_eq!(outcome.is_ok(), may_omit.contains(&vendor), "{vendor:?}");

        let server = Server::replying([ended_by(vendor, "Once upon", Value::Null)]).await;
        let error = client(vendor, &server).text("").await.unwrap_err();
        assert!(
            error.to_string().contains("no finish reason"),
            "{vendor:?}: {error}"
        );
    }
    let done_early = events(OpenAi, "Once upon").0 + "data: [DONE]\n\n";
    let error = streamed_text(OpenAi, Answer::new(200, done_early))
        .await
        .unwrap_err();
    assert!(error.to_string().contains("no finish reason"), "{error}");
}

#[tokio::test]
async fn a_stand_ins_response_with_text_and_a_usage_of_zero_was_abandoned() {
    let mut reply = body(OpenAiResponses, "1000", Stop::Done);
    reply["usage"] = json!({"input_tokens": 0, "output_tokens": 0});
    let server = Server::replying([Answer::new(200, reply)]).await;
    let error = client(OpenAiResponses, &server).text("").await.unwrap_err();
    assert_eq!(error.attempts()[0].reply.stop, Stop::Malformed);
}

#[tokio::test]
async fn a_later_stop_does_not_undo_a_cut() {
    let (pieces, end) = events(OpenAi, "Once upon");
    let cut = frame(
        OpenAi,
        &json!({"choices": [{"delta": {}, "finish_reason": "length"}]}),
    );
    let error = streamed_text(OpenAi, Answer::new(200, pieces + &cut + &end))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CutOff);
}

#[tokio::test]
async fn an_error_inside_a_stream_is_seen_in_each_form() {
    let bare = "{\n  \"error\": {\n    \"code\": 429,\n    \"message\": \"Slow down\"\n  }\n}\n";
    for (vendor, fault, kind, message) in [
        (
            OpenAi,
            "event: error\ndata: {\"message\": \"Gone\"}\n\n",
            ErrorKind::Unavailable,
            "Gone",
        ),
        (
            Anthropic,
            "event: error\ndata: Overloaded\n\n",
            ErrorKind::Unavailable,
            "Overloaded",
        ),
        (
            Groq,
            "data: {\"x_groq\": {\"error\": \"over capacity\"}}\n\n",
            ErrorKind::Unavailable,
            "over capacity",
        ),
        (
            OpenAi,
            "error: {\"message\": \"Gone\"}\n\n",
            ErrorKind::Unavailable,
            "Gone",
        ),
        (
            OpenAi,
            "event: error\n{\"message\": \"Gone\"}\n\n",
            ErrorKind::Unavailable,
            "Gone",
        ),
        (
            OpenAi,
            "event: error\n\n",
            ErrorKind::Unavailable,
            "the server reports an error",
        ),
        (Gemini, bare, ErrorKind::RateLimit, "Slow down"),
    ] {
        let (pieces, end) = events(vendor, "12");
        let up_to_fault = pieces + fault;
        for answer in [
            Answer::new(200, &up_to_fault),
            Answer::new(200, &up_to_fault).ending(Ending::Dropped),
            Answer::new(200, up_to_fault.clone() + &end).in_pieces(3),
        ] {
            let error = streamed_text(vendor, answer).await.unwrap_err();
            assert_eq!((error.kind(), error.message()), (kind, message));
        }
    }
}

#[tokio::test]
async fn arguments_count_only_for_the_tool_that_was_named() {
    for vendor in ALL {
        let arguments = json!({"city": "Bergen"});
        let server =
            Server::replying([Answer::new(200, call_of(vendor, "get_weather", &arguments))]).await;
        let stranger = client(vendor, &server);
        assert!(stranger.text("").await.is_err(), "{vendor:?}");
        let mode = if vendor == Vendor::Ollama {
            Mode::Native
        } else {
            Mode::Tool
        };
        for mode in [mode, Mode::Prompt] {
            let error = Filters::generate(&stranger, "")
                .mode(mode)
                .await
                .unwrap_err();
            assert!(
                error.to_string().contains("get_weather"),
                "{vendor:?}: {error}"
            );
        }

        let server =
            Server::replying([Answer::new(200, call_of(vendor, "Filters", &arguments))]).await;
        let filters = Filters::generate(&client(vendor, &server), "")
            .mode(mode)
            .await
            .unwrap();
        assert_eq!(filters.city.as_deref(), Some("Bergen"), "{vendor:?}");
    }
}

/// The city that a stream of calls gives. Each delta has an index, a name and a piece of arguments.
async fn streamed_city(deltas: &[(u8, &str, &str)]) -> Result<Option<String>, Error> {
    let mut stream = String::new();
    for (index, name, arguments) in deltas {
        let call = json!({"index": index, "function": {"name": name, "arguments": arguments}});
        stream += &frame(
            OpenAi,
            &json!({"choices": [{"delta": {"tool_calls": [call]}}]}),
        );
    }
    let server = Server::replying([Answer::new(200, stream + &events(OpenAi, "").1)]).await;
    let call = Filters::generate(&client(OpenAi, &server), "").mode(Mode::Tool);
    let mut events: Vec<_> = call.stream().collect().await;
    let Event::Done(response) = events.pop().unwrap()? else {
        panic!("{events:?}");
    };
    Ok(response.value.city)
}

#[tokio::test]
async fn a_stream_keeps_its_calls_apart() {
    let oslo = r#"{"city": "Oslo"}"#;
    let bergen = r#"{"city": "Bergen"}"#;
    let interleaved = [
        (0, "Filters", &oslo[..12]),
        (1, "get_weather", bergen),
        (0, "", &oslo[12..]),
        (1, "", " "),
    ];
    let counting_pieces = [(0, "Filters", ""), (1, "", oslo)];
    for deltas in [&interleaved[..], &counting_pieces] {
        assert_eq!(
            streamed_city(deltas).await.unwrap().as_deref(),
            Some("Oslo")
        );
    }
    let two_answers = [
        (0, "Filters", ""),
        (1, "Filters", ""),
        (0, "", oslo),
        (1, "", bergen),
    ];
    assert!(streamed_city(&two_answers).await.is_err());
}

#[tokio::test]
async fn an_empty_call_does_not_replace_an_answer_in_the_text() {
    let mut reply = body(OpenAi, r#"{"city": "Oslo"}"#, Stop::Done);
    reply["choices"][0]["message"]["tool_calls"] = json!([{"function": {"name": "Filters"}}]);
    let server = Server::replying([Answer::new(200, reply)]).await;
    let filters = Filters::generate(&client(OpenAi, &server), "")
        .mode(Mode::Tool)
        .await;
    assert_eq!(filters.unwrap().city.as_deref(), Some("Oslo"));
}

#[tokio::test]
async fn a_sign_of_an_unfinished_reply_outweighs_a_normal_finish_reason() {
    for (vendor, place, field, sign) in [
        (
            OpenAi,
            "/choices/0",
            "native_finish_reason",
            json!("model_context_window_exceeded"),
        ),
        (
            OpenAi,
            "/choices/0/message",
            "function_call",
            json!({"name": "search"}),
        ),
        (OpenAiResponses, "/output/1", "status", json!("incomplete")),
        (
            OpenAiResponses,
            "",
            "incomplete_details",
            json!({"reason": "max_output_tokens"}),
        ),
    ] {
        let mut reply = body(vendor, "Let me", Stop::Done);
        reply.pointer_mut(place).unwrap()[field] = sign;
        let server = Server::replying([Answer::new(200, reply)]).await;
        assert!(client(vendor, &server).text("").await.is_err(), "{field}");
    }
}

#[tokio::test]
async fn text_after_a_finish_reason_needs_one_of_its_own() {
    let chunk = |text, reason: Value| {
        frame(
            OpenAi,
            &json!({"choices": [{"delta": {"content": text}, "finish_reason": reason}]}),
        )
    };
    let cut = chunk("1", json!("stop")) + &chunk("2", Value::Null);
    assert!(streamed_text(OpenAi, Answer::new(200, cut)).await.is_err());

    let whole = chunk("1", json!("null")) + "[keepalive]\n\n" + &chunk("2", json!("stop"));
    assert_eq!(
        streamed_text(OpenAi, Answer::new(200, whole))
            .await
            .unwrap(),
        "12"
    );
}

#[tokio::test]
async fn reasoning_is_the_answer_only_if_all_of_it_is_the_constrained_value() {
    let draft = format!("Perhaps {ACTOR}");
    for (field, reasoning, mode, stop, is_taken) in [
        ("reasoning", ACTOR, Mode::Native, Stop::Done, true),
        ("reasoning_content", ACTOR, Mode::Json, Stop::Done, true),
        ("reasoning", "[9]", Mode::Native, Stop::Done, false),
        ("reasoning", &draft, Mode::Native, Stop::Done, false),
        ("reasoning", ACTOR, Mode::Prompt, Stop::Done, false),
        ("reasoning", ACTOR, Mode::Native, Stop::CutOff, false),
    ] {
        let mut reply = body(OpenAi, "", stop);
        reply["choices"][0]["message"][field] = json!(reasoning);
        let server = Server::replying([Answer::new(200, reply)]).await;
        let outcome = Actor::generate(&client(OpenAi, &server), "")
            .mode(mode)
            .await;
        assert_eq!(outcome.is_ok(), is_taken, "{reasoning} in {mode:?}");
    }
}

#[tokio::test]
async fn ollamas_thinking_may_be_the_answer_too() {
    let mut reply = body(Vendor::Ollama, "", Stop::Done);
    reply["message"]["thinking"] = json!(ACTOR);
    let server = Server::replying([Answer::new(200, reply)]).await;
    let actor = Actor::generate(&client(Vendor::Ollama, &server), "").await;
    assert_eq!(actor.unwrap().name, "Ada");
}
