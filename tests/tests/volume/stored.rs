//! Folders that a release has written, which every later one must open. They are never written again.

use crate::detours::{Code, Item, codes, codes_in};
use crate::mishaps::Narrow;
use crate::{Place, deferred, outcomes, values};
use serde_json::Value;
use std::fs;
use std::path::Path;
use structout::chat::{Profile, Scripted};
use structout::{Cache, Client, Effort, ErrorKind, Message, Mode, Structured};
use structout_providers::Vendor;
use structout_tests::jobs::{Asked, Fate, Mock, Step};
use structout_tests::{files_under, json_lines};

fn copy_of(name: &str) -> Place {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("data/stored")
        .join(name);
    let place = Place::new();
    for path in files_under(&stored) {
        let copy = place.path().join(path.strip_prefix(&stored).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(path, copy).unwrap();
    }
    place
}

fn client_of(mock: &Mock) -> Client {
    Client::new(Narrow::of(mock, u64::MAX)).mode(Mode::Prompt)
}

fn picture(text: &str) -> Message {
    Message::user(text).image("image/png", *b"not a picture")
}

#[tokio::test]
async fn a_cache_of_format_1_opens() {
    let place = copy_of("cache-1");
    let mut profile = Profile::new("vendor", "first")
        .with_address("here")
        .with_settings("these");
    profile.native = true;
    let client = Client::new(Scripted::default().with_profile(profile))
        .fallback(Scripted::default())
        .cache(Cache::replay(place.path()));

    let steered = client
        .text(picture("What is this?"))
        .system("Be brief.")
        .max_tokens(50);
    let steered = steered
        .temperature(0.5)
        .seed(7)
        .reasoning_effort(Effort::Low);
    assert_eq!(steered.await.unwrap(), "Noise");

    let retried = u8::generate(&client, "How old?").confidence(true);
    let retried = retried.response().await.unwrap();
    assert_eq!((retried.value, retried.confidence("")), (30, Some(0.5)));

    let fallen_back = String::generate(&client, "Which team?").choices("", ["billing", "sales"]);
    assert_eq!(
        fallen_back.example("A refund", "billing").await.unwrap(),
        "sales"
    );
}

#[tokio::test]
async fn a_finished_batch_of_format_1_opens() {
    let (mock, place) = (
        Mock::echoing(Vendor::Anthropic).await,
        copy_of("deferred-1/finished"),
    );
    let batch = Vec::<Item>::batch(&client_of(&mock))
        .system("List them.")
        .temperature(0.5);
    let texts = ["Row 0", "Row 1", "Row 2"].map(Message::user);
    let prompts = texts.into_iter().chain([picture("Row 3")]);
    let results = outcomes(deferred(batch, &place.path()).run(prompts)).await;
    let [empty, mended, expired] = [0, 1, 2].map(|index| results[index].as_ref().unwrap());
    assert!(empty.value.is_empty() && expired.value.is_empty());
    assert_eq!((mended.value[7].size, mended.usage.input_tokens), (7, 60));
    assert_eq!(
        results[3].as_ref().unwrap_err().kind(),
        ErrorKind::BadRequest
    );
    assert!(mock.state().steps.is_empty());
}

/// `vendor.jsonl` is the input of the job that each run has left at the vendor.
#[tokio::test]
async fn unfinished_batches_of_format_1_carry_on() {
    let fate = |asked: &Asked| Fate::Reply(codes_in(&asked.turns[0], usize::MAX).unwrap());
    for name in ["deferred-1/creating", "deferred-1/running"] {
        let (mock, place) = (Mock::new(Vendor::OpenAi, fate).await, copy_of(name));
        let read = |file| fs::read_to_string(place.path().join(file)).unwrap();
        let record: Value = serde_json::from_str(&read("jobs/000001.json")).unwrap();
        let label = record["content"]["contents"]["label"].as_str().unwrap();
        let lines: Vec<_> = json_lines(&read("vendor.jsonl")).collect();
        mock.state().add_job(label.to_owned(), &lines);

        let (source, expected) = codes(6);
        let batch = Vec::<Code>::batch(&client_of(&mock)).chunk_chars(200);
        let found = values(deferred(batch, &place.path()).extract([source])).await;
        assert_eq!(
            (found, mock.state().count(Step::Create)),
            (vec![expected], 0)
        );
    }
}
