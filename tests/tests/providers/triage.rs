//! The triage example, as a program that is killed and run again.

use crate::vendors::{rejected, whole};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use structout_providers::Vendor;
use structout_tests::json_lines;
use structout_tests::server::{Answer, Server};

struct Desk {
    folder: tempfile::TempDir,
    server: Server,
}

impl Desk {
    async fn answering(answer: Answer) -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            server: Server::replying([answer]).await,
        }
    }

    async fn new() -> Self {
        let answer = whole(Vendor::OpenAi, r#"{"team": "billing", "urgent": false}"#);
        Self::answering(Answer {
            delay: Duration::from_millis(5),
            ..answer
        })
        .await
    }

    fn output(&self) -> PathBuf {
        self.folder.path().join("out.jsonl")
    }

    fn command(&self, tickets: &[Value]) -> Command {
        let input = self.folder.path().join("in.jsonl");
        let lines: String = tickets
            .iter()
            .map(|ticket| format!("{ticket}\r\n"))
            .collect();
        std::fs::write(&input, lines).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_triage-example"));
        command
            .args([input, self.output()])
            .env_clear()
            .env("STRUCTOUT_MODEL", "openai:m")
            .env("OPENAI_BASE_URL", &self.server.url)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    fn run(&self, tickets: &[Value]) -> bool {
        self.command(tickets).status().unwrap().success()
    }

    fn assert_one_result_each(&self, tickets: &[Value]) {
        let identities = |rows: &[Value]| {
            let mut all: Vec<_> = rows
                .iter()
                .map(|row| format!("{} {}", row["id"], row["text"]))
                .collect();
            all.sort();
            all
        };
        let output = std::fs::read_to_string(self.output()).unwrap();
        assert_eq!(
            identities(&Vec::from_iter(json_lines(&output))),
            identities(tickets)
        );
    }
}

fn tickets(count: usize) -> Vec<Value> {
    let ticket = |number| match number % 4 {
        0 => json!({"text": "Alike, with no id: é"}),
        1 => json!({"id": "shared", "text": format!("Text {number}")}),
        _ => json!({"id": number, "text": "Alike"}),
    };
    (0..count).map(ticket).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn it_resumes_by_content_wherever_a_ticket_now_stands() {
    let desk = Desk::new().await;
    let mut tickets = tickets(9);
    assert!(desk.run(&tickets[3..]));
    tickets.reverse();
    assert!(desk.run(&tickets));
    desk.assert_one_result_each(&tickets);
    assert_eq!(desk.server.received().len(), 9);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_survives_being_killed_again_and_again() {
    let desk = Desk::new().await;
    let tickets = tickets(200);
    for requests in [1, 7, 30, 31, 90, 170] {
        let mut child = desk.command(&tickets).spawn().unwrap();
        while desk.server.received().len() < requests && child.try_wait().unwrap().is_none() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert!(desk.run(&tickets));
    desk.assert_one_result_each(&tickets);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_mends_its_own_file_wherever_that_was_cut() {
    let desk = Desk::new().await;
    let tickets = tickets(1);
    assert!(desk.run(&tickets));
    let whole = std::fs::read(desk.output()).unwrap();
    for length in 0..whole.len() {
        std::fs::write(desk.output(), &whole[..length]).unwrap();
        assert!(desk.run(&tickets), "{length}");
        assert_eq!(std::fs::read(desk.output()).unwrap(), whole, "{length}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn it_leaves_a_file_that_is_not_its_own() {
    let desk = Desk::new().await;
    for content in [
        r#"{"a": 1}"#,
        r#"{"id": 1, "text": "a"#,
        "{\"line\": 1}\n{",
        "{\n",
        "Notes",
    ] {
        std::fs::write(desk.output(), content).unwrap();
        assert!(!desk.run(&tickets(2)), "{content}");
        assert_eq!(std::fs::read_to_string(desk.output()).unwrap(), content);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn it_stops_at_a_bad_key() {
    let desk = Desk::answering(rejected(401, "Bad key")).await;
    assert!(!desk.run(&tickets(200)));
    assert!(desk.server.received().len() <= 4);
}
