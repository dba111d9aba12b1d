//! Retries and limits.

use crate::vendors::{body, provider, whole};
use futures_util::FutureExt;
use serde_json::json;
use std::time::{Duration, Instant};
use structout::chat::{Provider, Request, Stop};
use structout::{Client, Error, ErrorKind, Structured};
use structout_providers::{Remote, Vendor, reqwest};
use structout_tests::server::{Answer, Ending, Server};

pub async fn ask(provider: Remote) -> Result<String, Error> {
    Ok(provider.complete(&Request::new("Hello")).await?.text)
}

pub fn ok() -> Answer {
    whole(Vendor::OpenAi, "true")
}

#[tokio::test]
async fn passing_faults_are_retried_on_a_budget_of_their_own() {
    let faults = [408, 429, 500, 529].map(|status| Answer::new(status, "<html>"));
    let server = Server::replying(
        faults
            .into_iter()
            .chain([ok().ending(Ending::Dropped), ok()]),
    )
    .await;
    let response = bool::generate(&Client::new(provider(Vendor::OpenAi, &server)), "")
        .attempts(1)
        .response()
        .await
        .unwrap();
    assert_eq!((response.attempts.len(), server.received().len()), (1, 6));

    let server = Server::replying([Answer::new(503, "busy").header("x-request-id", "req_1")]).await;
    let error = ask(provider(Vendor::OpenAi, &server).retries(2))
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), &*error.to_string(), server.received().len()),
        (ErrorKind::Unavailable, "busy (HTTP 503, request req_1)", 3)
    );
}

#[tokio::test]
async fn lasting_faults_are_not_retried() {
    for (status, error, kind) in [
        (401, json!({"message": "no"}), ErrorKind::Auth),
        (
            429,
            json!({"message": "no", "type": "insufficient_quota"}),
            ErrorKind::Quota,
        ),
        (
            429,
            json!({"message": "no", "details": {"error_code": "enforced_spend_limit_reached"}}),
            ErrorKind::Quota,
        ),
        (402, json!({"message": "no"}), ErrorKind::Quota),
        (
            400,
            json!({"message": "no", "code": "content_filter"}),
            ErrorKind::Refused,
        ),
        (
            400,
            json!({"message": "no", "type": "exceed_context_size_error"}),
            ErrorKind::ContextTooLong,
        ),
        (404, json!("no"), ErrorKind::BadRequest),
    ] {
        let server = Server::replying([Answer::new(status, json!({"error": error}))]).await;
        let error = ask(provider(Vendor::OpenAi, &server)).await.unwrap_err();
        assert_eq!(
            (
                error.kind(),
                error.message(),
                error.status(),
                server.received().len()
            ),
            (kind, "no", Some(status), 1)
        );
    }
}

#[tokio::test]
async fn retry_after_is_obeyed_in_each_form_up_to_a_cap() {
    let limited = || Answer::new(429, "slow down");
    let gemini = |delay| {
        Answer::new(
            429,
            json!({"error": {"code": 429, "details": [{"retryDelay": delay}]}}),
        )
    };
    for answer in [
        limited().header("retry-after-ms", "200"),
        limited()
            .header("retry-after", "0.2")
            .header("retry-after-ms", "0"),
        gemini("0.2s"),
    ] {
        let (server, start) = (Server::replying([answer, ok()]).await, Instant::now());
        ask(provider(Vendor::OpenAi, &server)).await.unwrap();
        assert!(start.elapsed() >= Duration::from_millis(200));
    }
    for answer in [
        limited().header("retry-after", "61"),
        limited().header("retry-after", "1e99"),
        limited().header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
        gemini("3600s"),
    ] {
        let server = Server::replying([answer, ok()]).await;
        let error = ask(provider(Vendor::OpenAi, &server)).await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::RateLimit && error.message().contains("asks to wait"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_429_holds_back_the_clients_other_calls() {
    let server =
        Server::replying([Answer::new(429, "").header("retry-after-ms", "300"), ok()]).await;
    let (client, start) = (
        Client::new(provider(Vendor::OpenAi, &server).retries(0)),
        Instant::now(),
    );
    assert_eq!(
        client.text("").await.unwrap_err().kind(),
        ErrorKind::RateLimit
    );
    client.clone().text("").await.unwrap();
    assert!(start.elapsed() >= Duration::from_millis(300));
}

#[tokio::test]
async fn a_trickle_meets_the_limit_on_the_whole_call() {
    let server = Server::replying([Answer {
        pause: Duration::from_millis(20),
        ..ok().in_pieces(1)
    }])
    .await;
    let error = ask(provider(Vendor::OpenAi, &server).timeout(Duration::from_millis(100)))
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Timeout, "no complete reply within 100ms")
    );
}

#[tokio::test]
async fn an_oversized_body_is_refused_while_it_is_read() {
    let server = Server::replying([Answer::new(200, " ".repeat(33 << 20))
        .in_pieces(1 << 20)
        .ending(Ending::Stalled)])
    .await;
    let error = ask(provider(Vendor::OpenAi, &server)).await.unwrap_err();
    assert_eq!(
        error.message(),
        "the response is larger than the limit of 33554432 bytes"
    );
}

#[tokio::test]
async fn a_body_that_is_no_reply_is_an_error() {
    for body in ["<html>", "{}", "[]", "null", r#"{"choices": []}"#] {
        let server = Server::replying([Answer::new(200, body)]).await;
        assert_eq!(
            ask(provider(Vendor::OpenAi, &server))
                .await
                .unwrap_err()
                .kind(),
            ErrorKind::BadResponse,
            "{body}"
        );
    }
}

#[tokio::test]
async fn users_add_a_client_headers_and_body_fields() {
    let server = Server::replying([whole(Vendor::Ollama, "")]).await;
    let client = reqwest::Client::builder().default_headers(
        [("x-own".parse().unwrap(), "1".parse().unwrap())]
            .into_iter()
            .collect(),
    );
    let remote = provider(Vendor::Ollama, &server)
        .http_client(client)
        .header("x-tenant", "a");
    ask(remote
        .extra_body("options", json!({"num_ctx": 8192}))
        .extra_body("shift", ()))
    .await
    .unwrap();
    let (request, json) = (&server.received()[0], server.received()[0].json());
    assert_eq!(
        (&*request.headers["x-own"], &*request.headers["x-tenant"]),
        ("1", "a")
    );
    assert_eq!(
        (&json["options"], &json["truncate"], json.get("shift")),
        (
            &json!({"repeat_penalty": 1, "num_ctx": 8192}),
            &json!(false),
            None
        )
    );
}

#[tokio::test]
async fn a_models_name_stays_one_segment_of_the_url() {
    let server = Server::replying([whole(Vendor::Gemini, "")]).await;
    ask(Remote::new(Vendor::Gemini, "../a?b#c").base_url(format!("{}/gateway/", server.url)))
        .await
        .unwrap();
    assert_eq!(
        server.received()[0].path,
        "/gateway/v1beta/models/..%2Fa%3Fb%23c:generateContent"
    );
}

#[tokio::test]
async fn a_tools_arguments_keep_their_digits() {
    let reply = body(Vendor::Anthropic, "", Stop::Done).to_string();
    let reply = reply.replace(
        r#""type":"text""#,
        r#""type":"tool_use","name":"answer","input":{"value":340282366920938463463374607431768211455}"#,
    );
    let server = Server::replying([Answer::new(200, reply)]).await;
    let value = u128::generate(&Client::new(provider(Vendor::Anthropic, &server)), "")
        .mode(structout::Mode::Tool)
        .await;
    assert_eq!(value.unwrap(), u128::MAX);
}

#[tokio::test]
async fn behind_another_address_only_openais_own_models_get_its_parameters() {
    for (model, limit, has_format) in [
        ("gpt-5-mini", "max_completion_tokens", false),
        ("gpt-oss:20b", "max_tokens", true),
    ] {
        let server = Server::replying([ok()]).await;
        bool::generate(
            &Client::new(Remote::new(Vendor::OpenAi, model).base_url(&server.url)),
            "",
        )
        .max_tokens(7)
        .await
        .unwrap();
        let request = server.received().remove(0);
        assert_eq!(
            (
                &request.json()[limit],
                request.body.contains("of this type")
            ),
            (&json!(7), has_format)
        );
    }
}

#[tokio::test]
async fn a_long_retry_after_spares_the_server_the_other_calls() {
    let server = Server::replying([Answer::new(429, "").header("retry-after", "120"), ok()]).await;
    let client = Client::new(provider(Vendor::OpenAi, &server));
    for _ in 0..3 {
        assert_eq!(
            client.text("").await.unwrap_err().kind(),
            ErrorKind::RateLimit
        );
    }
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn the_time_limit_spans_a_calls_attempts() {
    let server = Server::replying([Answer {
        pause: Duration::from_millis(200),
        ..whole(Vendor::OpenAi, "maybe")
    }])
    .await;
    let client = Client::new(provider(Vendor::OpenAi, &server).timeout(Duration::from_millis(500)));
    assert_eq!(
        bool::generate(&client, "")
            .attempts(9)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Timeout
    );
}

#[tokio::test]
async fn a_users_words_in_an_error_do_not_decide_its_kind() {
    let refusal = json!({"error": {"message": "Invalid schema: 'credit_balance' and 'context_length' are wrong"}});
    let failed = json!({"status": "failed", "instructions": "Fix the grammar", "error": {"code": "server_error"}, "usage": {"input_tokens": 9}, "output": []});
    let server = Server::replying([
        Answer::new(400, refusal),
        Answer::new(200, failed),
        whole(Vendor::OpenAiResponses, "true"),
    ])
    .await;
    let response = bool::generate(&Client::new(provider(Vendor::OpenAiResponses, &server)), "")
        .response()
        .await
        .unwrap();
    assert_eq!(
        (response.mode, response.usage.input_tokens),
        (structout::Mode::Prompt, 9 + 30)
    );
}

#[tokio::test]
async fn two_messages_stay_two_values() {
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": "4"}]});
    let server = Server::replying([Answer::new(
        200,
        json!({"status": "completed", "error": {}, "output": [message, message]}),
    )])
    .await;
    assert_eq!(
        u8::generate(&Client::new(provider(Vendor::OpenAiResponses, &server)), "")
            .await
            .unwrap(),
        4
    );
}

#[tokio::test]
async fn a_huge_retry_after_is_tested_again_within_minutes() {
    let year = Answer::new(429, "").header("retry-after", "31536000");
    let server = Server::replying([year.clone(), year, ok()]).await;
    let client = Client::new(provider(Vendor::OpenAi, &server));
    for requests in [1, 2] {
        for _ in 0..3 {
            assert_eq!(
                client.text("").await.unwrap_err().kind(),
                ErrorKind::RateLimit
            );
        }
        assert_eq!(server.received().len(), requests);
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(181)).await;
        tokio::time::resume();
    }
    for _ in 0..2 {
        assert_eq!(client.text("").await.unwrap(), "true");
    }
}

#[tokio::test]
async fn silence_ends_an_unstreamed_call_early_only_if_the_user_says_so() {
    for (idle, message) in [
        (None, "no complete reply within 600s"),
        (Some(400), "the server sent nothing for 400s"),
    ] {
        let server = Server::replying([Answer {
            delay: Duration::from_secs(9999),
            ..ok()
        }])
        .await;
        let mut remote = provider(Vendor::OpenAi, &server);
        if let Some(seconds) = idle {
            remote = remote.idle_timeout(Duration::from_secs(seconds));
        }
        let call = tokio::spawn(ask(remote));
        while server.received().is_empty() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        tokio::time::pause();
        let error = call.await.unwrap().unwrap_err();
        tokio::time::resume();
        assert!(error.message().ends_with(message), "{error}");
    }
}

#[test]
fn a_call_outside_tokio_is_an_error() {
    let remote = Remote::new(Vendor::OpenAi, "m").base_url("http://127.0.0.1:0");
    let error = ask(remote).now_or_never().unwrap().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.message().contains("tokio"), "{error}");
}
