//! What a deferred batch pays for, counts and leaves at the vendor when things go wrong.

use crate::{Place, client_of, deferred, error_of_all, numbers, rows, up_to, values};
use serde_json::json;
use std::fs;
use std::time::Duration;
use structout::chat::Stop;
use structout::{Client, ErrorKind, Mode, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::bodies::body;
use structout_tests::jobs::{Asked, End, Fate, Mishap, Mock, Step, VENDORS};
use structout_tests::server::{Answer, Ending};

const SHORT: Duration = Duration::from_millis(60);

fn dropped() -> Answer {
    Answer::new(200, r#"{"id"#).ending(Ending::Dropped)
}

#[tokio::test]
async fn a_job_that_is_slow_to_show_in_the_list_is_not_made_again() {
    for vendor in VENDORS {
        let (mock, place) = (Mock::echoing(vendor).await, Place::new());
        let none = json!({"data": []});
        mock.state().mishaps = Box::new(move |step, earlier| match (step, earlier) {
            (Step::Create, 0) => Some(Mishap::After(dropped())),
            (Step::List, ..60) => Some(Mishap::Before(Answer::new(200, &none))),
            _ => None,
        });
        assert_eq!(values(numbers(&mock, &place).run(rows(3))).await, up_to(3));
        assert_eq!(mock.sizes(), [3], "{vendor:?}");
    }
}

#[tokio::test]
async fn a_job_that_stays_in_doubt_stops_the_batch_until_the_user_gives_it_up() {
    for vendor in VENDORS {
        let (mock, place) = (Mock::echoing(vendor).await, Place::new());
        mock.state().mishaps = Box::new(|step, earlier| {
            (step == Step::Create && earlier == 0).then(|| Mishap::Before(Answer::new(503, "")))
        });
        let record = place.path().join("jobs/000001.json");
        for _ in 0..2 {
            let error = error_of_all(numbers(&mock, &place).patience(SHORT).run(rows(3))).await;
            assert!(
                error.message().contains(record.to_str().unwrap()),
                "{error}"
            );
            assert_eq!(mock.state().count(Step::Create), 1);
        }
        fs::remove_file(record).unwrap();
        assert_eq!(values(numbers(&mock, &place).run(rows(3))).await, up_to(3));
    }
}

#[tokio::test]
async fn an_unreadable_line_costs_its_own_row_and_does_not_look_free() {
    const LIMIT: usize = 2000;
    let damages: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |line| line[..line.len() - 20].to_vec(),
        |line| [&line[..], b"\xff"].concat(),
        |line| [&line[..], &[b' '; LIMIT]].concat(),
        |_| b"\xff\xfe".to_vec(),
    ];
    for vendor in VENDORS {
        for damage in damages {
            let (mock, place) = (Mock::echoing(vendor).await, Place::new());
            mock.state().damage = Some(damage);
            let remote = Remote::new(vendor, "model-1").max_body_bytes(LIMIT);
            let client = Client::new(remote.base_url(&mock.server.url)).mode(Mode::Prompt);
            let batch = deferred(u32::batch(&client), &place.path());
            let monitor = batch.monitor();
            assert_eq!(values(batch.run(rows(4))).await, up_to(4));
            assert_eq!(mock.sizes(), [4, 1], "{vendor:?}");
            let usage = monitor.progress().usage;
            assert_eq!(
                usage.estimated_tokens * 5,
                usage.total_tokens(),
                "{vendor:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_reply_that_counts_no_tokens_is_estimated_beside_those_that_do() {
    let fate = |asked: &Asked| {
        let mut reply = body(Vendor::OpenAi, &asked.number().to_string(), Stop::Done);
        if asked.number() == 1 {
            reply["usage"].take();
        }
        Fate::Line(json!({"response": {"status_code": 200, "body": reply}}))
    };
    let (mock, place) = (Mock::new(Vendor::OpenAi, fate).await, Place::new());
    let batch = numbers(&mock, &place);
    let monitor = batch.monitor();
    assert_eq!(values(batch.run(rows(2))).await, up_to(2));
    let usage = monitor.progress().usage;
    assert!(usage.estimated_tokens > 0 && usage.estimated_tokens * 2 == usage.total_tokens());
}

#[tokio::test]
async fn a_damaged_list_of_ids_is_an_error_and_nothing_is_sent() {
    let damages: [fn(&str) -> String; 4] = [
        |ids| ids.split_inclusive('\n').take(2).collect(),
        |ids| ids[..ids.len() - 3].to_owned(),
        |ids| ids.replacen("-0-", "-9-", 1),
        |_| String::new(),
    ];
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    values(numbers(&mock, &place).run(rows(4))).await;
    fs::remove_file(place.path().join("jobs/000001.jsonl")).unwrap();
    let path = place.path().join("jobs/000001.ids");
    let whole = fs::read_to_string(&path).unwrap();
    for damage in damages {
        fs::write(&path, damage(&whole)).unwrap();
        let error = error_of_all(numbers(&mock, &place).run(rows(4))).await;
        assert!(error.message().contains("000001.ids is damaged"), "{error}");
    }
    fs::write(&path, whole.replace('\n', "\r\n")).unwrap();
    assert_eq!(values(numbers(&mock, &place).run(rows(4))).await, up_to(4));
    assert_eq!(mock.sizes(), [4]);
}

#[tokio::test]
async fn a_job_that_fails_for_good_stops_the_batch_with_its_cause_and_costs_no_attempt() {
    for vendor in [Vendor::OpenAi, Vendor::Mistral, Vendor::Gemini] {
        for code in ["model_not_found", "words_of_tomorrow"] {
            let (mock, place) = (Mock::echoing(vendor).await, Place::new());
            mock.state().ends = vec![End::Failed(code)];
            let error = error_of_all(numbers(&mock, &place).run(rows(2))).await;
            assert_eq!(error.kind(), ErrorKind::BadRequest, "{vendor:?}");
            assert!(error.message().contains(code) && error.stopped_batch_at().is_some());
            assert_eq!(mock.sizes(), [2]);
            let again = numbers(&mock, &place).attempts(1);
            assert_eq!(values(again.run(rows(2))).await, up_to(2));
        }
        let (mock, place) = (Mock::echoing(vendor).await, Place::new());
        mock.state().ends = vec![End::Failed("server_error")];
        assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
    }
}

#[tokio::test]
async fn no_upload_stays_after_a_job_has_ended_or_was_refused() {
    for vendor in VENDORS {
        for status in [413, 400] {
            let (mock, place) = (Mock::echoing(vendor).await, Place::new());
            mock.state().mishaps = Box::new(move |step, earlier| {
                let is_refused = step == Step::Create && earlier == 0;
                is_refused.then(|| Mishap::Before(Answer::new(status, "")))
            });
            let results = crate::outcomes(numbers(&mock, &place).run(rows(4))).await;
            assert_eq!(results[0].is_ok(), status == 413);
            assert_eq!(mock.state().uploads_left(), 0, "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn an_upload_that_cannot_be_deleted_now_is_deleted_by_the_next_run() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    mock.state().mishaps = Box::new(|step, earlier| {
        (step == Step::Delete && earlier < 3).then(|| Mishap::Before(Answer::new(503, "")))
    });
    for left in [1, 0, 0] {
        assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
        assert_eq!(mock.state().uploads_left(), left);
    }
    assert_eq!(mock.state().count(Step::Delete), 4);
}

#[tokio::test]
async fn results_that_have_expired_are_called_so() {
    let archived = json!({"id": "job00000", "processing_status": "ended", "archived_at": "2030-01-01T00:00:00Z"});
    for (vendor, failing, answer) in [
        (Vendor::Mistral, Step::Download, Answer::new(404, "")),
        (Vendor::Anthropic, Step::Poll, Answer::new(200, archived)),
    ] {
        let (mock, place) = (Mock::echoing(vendor).await, Place::new());
        mock.state().mishaps =
            Box::new(move |step, _| (step == failing).then(|| Mishap::Before(answer.clone())));
        let batch = deferred(u32::batch(&client_of(&mock)), &place.path());
        let error = error_of_all(batch.run(rows(2))).await;
        assert!(error.message().contains("have expired"), "{error}");
        assert_eq!(mock.sizes(), [2]);
    }
}
