//! The source's text goes to the model, and nowhere else.

use futures_util::StreamExt;
use serde::Serialize;
use serde_json::json;
use structout::advisor::{Advisor, Next, Retry};
use structout::chat::{Reply, Request, Scripted, Usage};
use structout::{BoxFuture, Client, Error, ErrorKind, Event, PublicEvent, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::server::{Answer, Server};

const SOURCE: &str = "Please send the invoice to billing@harbor-mills.test today.";
const SECRET: &str = "harbor-mills";
const NEAR_MISS: &str = r#"{"order": "send the invoice to person0@example.com"}"#;
const RIGHT: &str = r#"{"order": "send the invoice"}"#;

#[derive(Debug, Serialize, Structured)]
struct Mail {
    #[structured(quoted)]
    order: String,
}

struct Mask;

impl Advisor for Mask {
    fn advise<'a>(
        &'a self,
        mut request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        for message in &mut request.messages {
            message.text = message.text.replace(
                "to billing@harbor-mills.test today",
                "to person0@example.com today",
            );
        }
        next.run(request)
    }
}

#[tokio::test]
async fn what_an_advisor_has_masked_is_in_no_hint_and_no_schema() {
    for retries_outside in [false, true] {
        let line = json!({"message": {"content": NEAR_MISS}, "done": true, "done_reason": "stop"});
        let server = Server::replying([(); 3].map(|()| Answer::new(200, &line))).await;
        let mut client = Client::new(Remote::new(Vendor::Ollama, "model").base_url(&server.url));
        if retries_outside {
            client = client.advisor(Retry::new());
        }
        let error = Mail::extract(&client.advisor(Mask), SOURCE)
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), error.attempts().len()),
            (ErrorKind::Invalid, 3)
        );
        let sent: String = server
            .received()
            .into_iter()
            .map(|request| request.body)
            .collect();
        assert!(sent.contains("person0") && !sent.contains(SECRET), "{sent}");
    }
}

#[tokio::test]
async fn a_hint_is_in_the_feedback_alone() {
    let model = Scripted::new([NEAR_MISS, RIGHT, NEAR_MISS]);
    let client = Client::new(model.clone());
    let full = Mail::extract(&client, SOURCE).response().await.unwrap();
    let error = Mail::extract(&client, SOURCE)
        .attempts(1)
        .await
        .unwrap_err();
    let parse_error = Mail::parse_from(NEAR_MISS, SOURCE).unwrap_err();
    let requests = model.requests();
    assert!(requests[1].messages[2].text.contains(SECRET));

    let serialized = json!([full, error, parse_error]);
    let shown = format!(
        "{full:?} {error} {error:?} {parse_error:?} {serialized} {requests:?} {:?}",
        full.conversation()
    );
    assert!(
        shown.contains("person0") && !shown.contains(SECRET),
        "{shown}"
    );
}

#[tokio::test]
async fn a_servers_error_does_not_echo_the_source() {
    let echo = Error::new(
        ErrorKind::BadRequest,
        format!("bad input: {:?}", &SOURCE[7..50]),
    );
    let model = Scripted::default().then_fail(echo.with_source(std::io::Error::other(SOURCE)));
    let error = Mail::extract(&Client::new(model), SOURCE)
        .await
        .unwrap_err();
    assert_eq!(error.message(), r#"bad input: "[source text]""#);
    assert!(std::error::Error::source(&error).is_none());
}

#[tokio::test]
async fn a_public_event_has_the_data_alone() {
    let paid = |text| Reply::new(text).with_usage(Usage::new(100, 20));
    let client = Client::new(Scripted::new(["no", RIGHT].map(paid)).with_chunk_size(100));
    let mut sent = Vec::new();
    for _ in 0..2 {
        let events = Mail::extract(&client, SOURCE).stream();
        let public =
            events.map(|event| json!(event.map_or_else(PublicEvent::from, Event::into_public)));
        sent.extend(public.collect::<Vec<_>>().await);
    }
    let mail = json!({"order": "send the invoice"});
    let expected =
        json!([{"retry": "invalid"}, {"partial": mail}, {"done": mail}, {"error": "config"}]);
    assert_eq!(json!(sent), expected);
}

#[test]
fn the_review_page_knows_its_source_and_shows_bidi_controls() {
    let parsed = Mail::parse_from(r#"{"order": "4500"}"#, "Rent is 4500.").unwrap();
    let page = parsed.review_html("Rent is 9999.");
    assert!(page.contains("This is not the text") && !page.contains("<mark"));

    let source = "Pay \u{202e}1500\u{202c} now";
    let page = Mail::parse_from(r#"{"order": "1500"}"#, source)
        .unwrap()
        .review_html(source);
    assert!(page.contains("⟨U+202E⟩") && !page.contains(['\u{202e}', '\u{202c}']));
}
