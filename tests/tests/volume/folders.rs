//! A deferred batch's folder: whose it is, and what damage does.

use crate::{Place, client_of, deferred, error_of_all, numbers, rows, up_to, values};
use std::fs;
use structout::{Client, ErrorKind, Mode, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::jobs::{Mishap, Mock, Step};
use structout_tests::server::Answer;

async fn finished() -> (Mock, Place) {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    assert_eq!(values(numbers(&mock, &place).run(rows(3))).await, up_to(3));
    (mock, place)
}

#[tokio::test]
async fn another_batch_in_the_same_folder_is_an_error_that_names_the_difference() {
    let (mock, place) = finished().await;
    let steps = mock.state().steps.len();
    let usual = || numbers(&mock, &place);
    let at = |vendor, model| {
        let client = Client::new(Remote::new(vendor, model).base_url(&mock.server.url));
        deferred(u32::batch(&client.mode(Mode::Prompt)), &place.path())
    };
    let of_other_type = deferred(u8::batch(&client_of(&mock)), &place.path());
    let elsewhere = Mock::echoing(Vendor::OpenAi).await;
    for (error, words) in [
        (
            error_of_all(numbers(&elsewhere, &place).run(rows(3))).await,
            "another address",
        ),
        (
            error_of_all(usual().run(rows(4))).await,
            "other prompts, 3 and not 4",
        ),
        (
            error_of_all(usual().run(["Row 1", "Row 0", "Row 2"])).await,
            "other prompts",
        ),
        (
            error_of_all(usual().extract(rows(3))).await,
            "other prompts",
        ),
        (
            error_of_all(of_other_type.run(rows(3))).await,
            "another type",
        ),
        (
            error_of_all(at(Vendor::OpenAi, "m").run(rows(3))).await,
            "another model, openai:model-1",
        ),
        (
            error_of_all(at(Vendor::OpenAiResponses, "model-1").run(rows(3))).await,
            "other settings",
        ),
        (
            error_of_all(usual().system("Be brief.").run(rows(3))).await,
            "other settings",
        ),
        (
            error_of_all(usual().example("Row 5", 5).run(rows(3))).await,
            "other settings",
        ),
    ] {
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.message().contains(words), "{error}");
    }
    assert_eq!(values(usual().attempts(9).run(rows(3))).await, up_to(3));
    assert_eq!(mock.state().steps.len(), steps);
}

#[tokio::test]
async fn a_folder_in_which_no_job_was_made_is_free() {
    let (mock, place) = (Mock::echoing(Vendor::Gemini).await, Place::new());
    assert!(values(numbers(&mock, &place).run(rows(0))).await.is_empty());
    let unknown_model = || Some(Mishap::Before(Answer::new(404, "No such model")));
    mock.state().mishaps = Box::new(move |step, earlier| {
        unknown_model().filter(|_| (step, earlier) == (Step::Create, 0))
    });
    error_of_all(numbers(&mock, &place).run(rows(1))).await;
    assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
}

#[tokio::test]
async fn two_batches_cannot_run_in_one_folder_at_once() {
    let (mock, place) = finished().await;
    let mut first = numbers(&mock, &place).run(rows(3));
    assert!(first.next().await.unwrap().1.is_ok());
    let error = error_of_all(numbers(&mock, &place).run(rows(3))).await;
    assert!(
        error.message().contains("another batch is running"),
        "{error}"
    );
}

#[tokio::test]
async fn damaged_results_are_fetched_again() {
    let (mock, place) = finished().await;
    let path = place.path().join("jobs/000001.jsonl");
    let whole = fs::read_to_string(&path).unwrap();
    let edited = whole.replace(r#"\"content\":\"1\""#, r#"\"content\":\"7\""#);
    assert_ne!(edited, whole);
    for (text, downloads) in [
        (&*whole.replace('\n', "\r\n"), 1),
        (&edited, 2),
        (&whole[..99], 3),
    ] {
        fs::write(&path, text).unwrap();
        assert_eq!(values(numbers(&mock, &place).run(rows(3))).await, up_to(3));
        assert_eq!(mock.state().count(Step::Download), downloads);
    }
    assert_eq!(mock.sizes(), [3]);
}

#[tokio::test]
async fn a_damaged_record_or_a_later_format_is_an_error_and_nothing_is_sent() {
    let (mock, place) = finished().await;
    for name in ["batch.json", "jobs/000001.json"] {
        let path = place.path().join(name);
        let whole = fs::read_to_string(&path).unwrap();
        let later = whole.replace("\"format\": 1", "\"format\": 2");
        for (text, words) in [(&whole[..40], "is damaged"), (&later, "a later structout")] {
            fs::write(&path, text).unwrap();
            let error = error_of_all(numbers(&mock, &place).run(rows(3))).await;
            assert!(
                error.message().contains(name) && error.message().contains(words),
                "{error}"
            );
        }
        fs::write(&path, whole).unwrap();
    }
    assert_eq!(mock.sizes(), [3]);
}
