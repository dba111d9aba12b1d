//! Keys and prompts go only where the user has sent them.

use crate::transport::{ask, ok};
use crate::vendors::{ALL, KEY, client, ended_by, provider, streamed, whole};
use futures_util::StreamExt;
use serde_json::json;
use structout::chat::{Chunk, Provider, Request};
use structout::{Client, ErrorKind, Structured};
use structout_providers::{Vendor, reqwest};
use structout_tests::server::{Answer, Server};

const TOKEN: &str = "tok-9876543210zyxwvutsrq";

#[tokio::test]
async fn a_key_never_shows() {
    let echo = json!({"error": {"message": format!("Bad key {KEY}, or {}, or tenant-secret", &KEY[..20])}, "request_id": KEY});
    let server = Server::replying([Answer::new(401, echo), Answer::new(200, KEY)]).await;
    let remote = provider(Vendor::Anthropic, &server).header("x-tenant", "tenant-secret");
    let mut shown = format!("{remote:?}");
    let client = Client::new(remote);
    for error in [
        client.text("").await,
        client.text("").await,
        ask(provider(Vendor::Gemini, &server).api_key(format!("{KEY}\nx"))).await,
    ] {
        shown += &format!("{client:?} {:?}", error.unwrap_err());
    }
    assert!(
        !shown.contains("0123456789")
            && !shown.contains("tenant-secret")
            && shown.contains("Bad key [redacted]"),
        "{shown}"
    );
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let other = Server::replying([ok()]).await;
    for status in [302, 307] {
        let server =
            Server::replying([Answer::new(status, "").header("location", &other.url)]).await;
        let error = ask(provider(Vendor::Azure, &server).http_client(reqwest::Client::builder()))
            .await
            .unwrap_err();
        assert_eq!((error.status(), other.received().len()), (Some(status), 0));
    }
    let server = Server::replying([Answer::new(307, "").header("location", "/moved"), ok()]).await;
    assert_eq!(ask(provider(Vendor::Azure, &server)).await.unwrap(), "true");
}

#[tokio::test]
async fn a_reply_that_holds_the_key_is_withheld() {
    let server = Server::replying([whole(Vendor::OpenAi, &format!("\"{KEY}\""))]).await;
    let error = u8::generate(&Client::new(provider(Vendor::OpenAi, &server)), "")
        .await
        .unwrap_err();
    assert!(!format!("{error:?} {:?}", error.attempts()).contains(KEY));
}

#[tokio::test]
async fn a_reply_that_holds_any_other_credential_is_withheld() {
    let server = Server::replying([whole(Vendor::OpenAi, &format!("It is {TOKEN}."))]).await;
    let remote = || provider(Vendor::OpenAi, &server);
    for remote in [
        remote().header("authorization", format!("Basic {TOKEN}")),
        remote().header("x-tenant", TOKEN),
        remote().base_url(format!("{}?sig={TOKEN}", server.url)),
        remote().base_url(server.url.replace("//", &format!("//user:{TOKEN}@"))),
    ] {
        let error = ask(remote).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadResponse);
        assert!(!format!("{error:?}").contains(TOKEN));
    }
}

#[tokio::test]
async fn a_model_may_repeat_a_headers_value_that_the_prompt_holds() {
    let site = "https://shop.example.com";
    let server = Server::replying([whole(Vendor::OpenAi, site)]).await;
    let client = Client::new(provider(Vendor::OpenAi, &server).header("http-referer", site));
    assert_eq!(client.text(format!("Repeat {site}")).await.unwrap(), site);
}

#[tokio::test]
async fn a_stream_holds_back_what_may_become_a_key() {
    for vendor in ALL {
        for (text, shown) in [
            (format!("Is {KEY}"), "Is "),
            ("sk-te é sk-".to_owned(), "sk-te é sk-"),
        ] {
            let server = Server::replying([streamed(vendor, &text)]).await;
            let remote = provider(vendor, &server);
            let request = Request::new("");
            let mut chunks = remote.stream(&request);
            let mut seen = String::new();
            while let Some(Ok(Chunk::Text(piece))) = chunks.next().await {
                seen += &piece;
            }
            assert_eq!(seen, shown, "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn a_reply_that_is_cut_inside_a_key_does_not_show_it() {
    let cut = format!("Is {}", &KEY[..KEY.len() - 1]);
    let server = Server::replying([ended_by(Vendor::OpenAi, &cut, json!("length"))]).await;
    let error = client(Vendor::OpenAi, &server).text("").await.unwrap_err();
    assert_eq!(error.attempts()[0].reply.text, "Is [redacted]");
}

/// The next test runs this one again, with a proxy in its environment.
#[tokio::test]
async fn a_server_on_this_host_is_reached() {
    let server = Server::replying([whole(Vendor::Ollama, "Hello")]).await;
    for host in ["127.0.0.1", "localhost", "0.0.0.0"] {
        let remote =
            provider(Vendor::Ollama, &server).base_url(server.url.replace("127.0.0.1", host));
        assert_eq!(ask(remote).await.unwrap(), "Hello");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn prompts_for_this_host_do_not_go_to_a_proxy() {
    let proxy = Server::replying([Answer::new(400, "")]).await;
    let run = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "secrets::a_server_on_this_host_is_reached"])
        .env_clear()
        .env("HTTP_PROXY", &proxy.url)
        .output()
        .unwrap();
    assert_eq!(proxy.received().len(), 0);
    let report = String::from_utf8_lossy(&run.stdout);
    assert!(report.contains(" 1 passed"), "{report}");
}
