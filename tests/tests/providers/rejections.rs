//! What an error response is taken to mean.

use crate::transport::{ask, ok};
use crate::vendors::{client, provider, rejected, whole};
use serde_json::json;
use structout::{ErrorKind, Mode, Structured};
use structout_providers::Vendor::{OpenAi, OpenAiResponses};
use structout_tests::server::{Answer, Server};

#[tokio::test]
async fn a_passing_fault_leaves_native_output_on_whatever_its_words() {
    let page = r#"<html itemtype="http://www.schema.org/WebPage">context length</html>"#;
    let busy = "Requests to grammar-check have exceeded the limit on response_format";
    let mut faults = vec![Answer::new(500, page), Answer::new(502, page)];
    faults.extend([408, 429, 503, 529].map(|status| rejected(status, busy)));
    for code in [
        "overloaded_error",
        "429",
        "too_many_requests",
        "service_unavailable",
    ] {
        faults.push(Answer::new(
            200,
            json!({"error": {"code": code, "message": busy}}),
        ));
    }
    for fault in faults {
        let server = Server::replying([fault, ok()]).await;
        let response = bool::generate(&client(OpenAi, &server), "")
            .response()
            .await;
        assert_eq!(response.unwrap().mode, Mode::Native);
    }
}

#[tokio::test]
async fn a_lasting_fault_has_its_own_kind_and_is_sent_once() {
    let failed = |code: &str| {
        let error = json!({"code": code, "message": "No."});
        Answer::new(
            200,
            json!({"status": "failed", "error": error, "output": []}),
        )
    };
    let over_minute =
        json!({"error": {"code": "rate_limit_exceeded", "message": "Limit 6000, Requested 9000"}});
    for (answer, kind) in [
        (rejected(401, "No access to grammar-check"), ErrorKind::Auth),
        (rejected(403, "No access to grammar-check"), ErrorKind::Auth),
        (
            rejected(402, "No credit for grammar-check"),
            ErrorKind::Quota,
        ),
        (
            rejected(404, "No model grammar-check"),
            ErrorKind::BadRequest,
        ),
        (Answer::new(413, over_minute), ErrorKind::Quota),
        (
            rejected(429, "Request too large for m on tokens per min"),
            ErrorKind::Quota,
        ),
        (rejected(413, "Too large"), ErrorKind::ContextTooLong),
        (failed("bio_policy"), ErrorKind::Refused),
        (failed("misalignment_policy_violation"), ErrorKind::Refused),
        (failed("invalid_prompt"), ErrorKind::BadRequest),
        (failed("data_residency_mismatch"), ErrorKind::BadRequest),
        (failed("invalid_image"), ErrorKind::BadRequest),
        (failed("failed_to_download_image"), ErrorKind::BadRequest),
    ] {
        let server = Server::replying([answer, whole(OpenAiResponses, "true")]).await;
        let error = bool::generate(&client(OpenAiResponses, &server), "")
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), server.received().len()),
            (kind, 1),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_conflict_is_repeated_and_so_is_what_the_server_asks_to_have_again() {
    for fault in [
        rejected(409, "Locked"),
        rejected(400, "Odd").header("x-should-retry", "true"),
    ] {
        let server = Server::replying([fault, ok()]).await;
        assert_eq!(ask(provider(OpenAi, &server)).await.unwrap(), "true");
    }
    let server =
        Server::replying([rejected(500, "Odd").header("x-should-retry", "false"), ok()]).await;
    assert!(ask(provider(OpenAi, &server)).await.is_err());
}

#[tokio::test]
async fn a_servers_crash_over_a_grammar_costs_one_call_its_native_output() {
    let server = Server::replying([rejected(500, "grammar-check has crashed"), ok()]).await;
    let client = client(OpenAi, &server);
    for mode in [Mode::Prompt, Mode::Native] {
        assert_eq!(
            bool::generate(&client, "").response().await.unwrap().mode,
            mode
        );
    }
}
