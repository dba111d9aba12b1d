//! Deferred batches whose vendor fails, loses replies or has no room.

use crate::{KEY, Place, deferred, error_of_all, numbers, outcomes, rows, up_to, values};
use serde_json::json;
use std::time::Duration;
use structout::chat::jobs::{BatchApi, Found, Line, Order, Outcome, Size, Status};
use structout::chat::{Profile, Provider, Reply, Request};
use structout::{BoxFuture, BoxStream, Client, Error, ErrorKind, Mode, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::assert_private;
use structout_tests::jobs::{Asked, End, Fate, Mishap, Mock, Step, VENDORS};
use structout_tests::server::{Answer, Ending};

fn rejected(status: u16, message: &str) -> Answer {
    Answer::new(status, json!({"error": {"message": message}}))
}

fn dropped() -> Answer {
    Answer::new(200, r#"{"id"#).ending(Ending::Dropped)
}

#[tokio::test]
async fn a_failure_of_any_step_before_or_after_it_is_done_pays_for_nothing_twice() {
    let mishaps: [fn() -> Mishap; 6] = [
        || Mishap::After(rejected(529, "Busy")),
        || Mishap::Before(rejected(529, "Busy")),
        || Mishap::Before(rejected(429, "Slow down")),
        || Mishap::After(rejected(502, "Bad gateway")),
        || Mishap::After(dropped()),
        || Mishap::After(rejected(408, "Too slow")),
    ];
    for vendor in VENDORS {
        for mishap in mishaps {
            let (mock, place) = (Mock::echoing(vendor).await, Place::new());
            mock.state().mishaps = Box::new(move |_, earlier| (earlier == 0).then(mishap));
            let batch = numbers(&mock, &place).attempts(1);
            assert_eq!(values(batch.run(rows(3))).await, up_to(3));
            assert_eq!(mock.sizes(), [3], "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn a_lost_job_is_told_from_those_of_others_of_the_same_size() {
    for vendor in VENDORS {
        for is_created in [true, false] {
            let mock = Mock::echoing(vendor).await;
            mock.state().mishaps = Box::new(move |step, earlier| match (step, earlier) {
                (Step::Create, 0) if is_created => Some(Mishap::After(dropped())),
                (Step::Create, 0) => Some(Mishap::Before(dropped())),
                _ => None,
            });
            let place = Place::new();
            let impatient = numbers(&mock, &place).patience(Duration::ZERO);
            let error = error_of_all(impatient.run(rows(2))).await;
            assert!(error.message().contains("000001.json"), "{error}");

            for _ in 0..5 {
                let other_place = Place::new();
                let others = numbers(&mock, &other_place);
                assert_eq!(values(others.run(["Row 8", "Row 9"])).await, [8, 9]);
            }
            if !is_created {
                let batch = numbers(&mock, &place).patience(Duration::from_millis(50));
                error_of_all(batch.run(rows(2))).await;
                std::fs::remove_file(place.path().join("jobs/000001.json")).unwrap();
            }
            assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
            assert_eq!(mock.billed(), 12, "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn a_page_that_is_no_list_of_jobs_is_not_taken_for_an_empty_one() {
    for vendor in VENDORS {
        let (mock, place) = (Mock::echoing(vendor).await, Place::new());
        mock.state().mishaps = Box::new(|step, earlier| match (step, earlier) {
            (Step::Create, 0) => Some(Mishap::After(Answer::new(200, "<html>"))),
            (Step::List, 1..12) => Some(Mishap::Before(Answer::new(200, "<html>"))),
            _ => None,
        });
        assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
        assert_eq!(mock.sizes(), [2], "{vendor:?}");
    }
}

#[tokio::test]
async fn files_that_come_late_are_waited_for() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    let early = json!({"status": "completed", "request_counts": {"completed": 2}});
    mock.state().mishaps = Box::new(move |step, earlier| match (step, earlier) {
        (Step::Create, 0) => Some(Mishap::Before(rejected(400, "Cannot find file file-0"))),
        (Step::Poll, ..15) => Some(Mishap::Before(Answer::new(200, &early))),
        _ => None,
    });
    assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
    assert_eq!(mock.sizes(), [2]);
}

#[tokio::test]
async fn jobs_shrink_to_the_accounts_queue_at_no_cost_in_attempts() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    mock.state().queue = 7;
    let batch = numbers(&mock, &place).attempts(1);
    assert_eq!(values(batch.run(rows(40))).await, up_to(40));
    assert_eq!(mock.billed(), 40);

    let place = Place::new();
    mock.state().queue = 0;
    let error = error_of_all(
        numbers(&mock, &place)
            .patience(Duration::from_millis(50))
            .run(rows(5)),
    )
    .await;
    assert_eq!(error.kind(), ErrorKind::RateLimit);
}

#[tokio::test]
async fn a_fault_of_the_account_is_reported_without_the_key_and_the_next_run_goes_on() {
    const ECHO: &str = "Incorrect API key provided:\nsk-test-0123456789abcdefghij";
    for vendor in VENDORS {
        let fate = |asked: &Asked| match asked.earlier {
            0 => Fate::Error(401, ECHO),
            _ => Fate::Reply(asked.number().to_string()),
        };
        let (mock, place) = (Mock::new(vendor, fate).await, Place::new());
        mock.state().mishaps = Box::new(|step, earlier| {
            (step == Step::Create && earlier == 0).then(|| Mishap::Before(rejected(401, ECHO)))
        });
        let run = || numbers(&mock, &place).attempts(1).run(rows(2));
        for _ in ["for the job", "for its rows"] {
            let error = error_of_all(run()).await;
            assert_eq!(error.kind(), ErrorKind::Auth, "{vendor:?}");
            assert!(!json!(error).to_string().contains(KEY));
        }
        assert_eq!(values(run()).await, up_to(2));
        assert_private(&place.path(), KEY);
    }
}

#[tokio::test]
async fn a_reply_that_holds_the_key_is_neither_stored_nor_returned() {
    let mock = Mock::new(Vendor::OpenAi, |_| Fate::Reply(format!("\"{KEY}\""))).await;
    let remote = || Remote::new(Vendor::OpenAi, "m").base_url(&mock.server.url);
    let in_header = remote().header("Authorization", format!("Bearer {KEY}"));
    for provider in [
        remote().api_key(KEY),
        in_header,
        remote().header("x-virtual-key", KEY),
    ] {
        let place = Place::new();
        let batch = deferred(String::batch(&Client::new(provider)), &place.path());
        let error = error_of_all(batch.run(rows(1))).await;
        assert!(error.message().contains("withheld"), "{error}");
        assert_private(&place.path(), KEY);
    }
}

#[tokio::test]
async fn a_job_that_someone_else_cancels_is_not_sent_again_in_that_run() {
    let fate = |asked: &Asked| match (asked.number(), asked.earlier) {
        (1, 0) => Fate::Cancelled,
        (number, _) => Fate::Reply(number.to_string()),
    };
    for vendor in VENDORS {
        let (mock, place) = (Mock::new(vendor, fate).await, Place::new());
        mock.state().ends = vec![End::Cancelled];
        let results = outcomes(numbers(&mock, &place).run(rows(2))).await;
        assert!(results[0].is_ok());
        assert_eq!(
            results[1].as_ref().unwrap_err().kind(),
            ErrorKind::Cancelled
        );
        assert_eq!(mock.sizes(), [2]);
    }
}

#[tokio::test]
async fn a_job_that_failed_for_want_of_credit_stops_the_run_and_costs_no_attempt() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    mock.state().ends = vec![End::Failed("insufficient_quota")];
    let client = Client::new(Narrow::of(&mock, u64::MAX)).mode(Mode::Prompt);
    let run = || {
        deferred(u32::batch(&client), &place.path())
            .attempts(1)
            .run(rows(2))
    };
    assert_eq!(error_of_all(run()).await.kind(), ErrorKind::Quota);
    assert_eq!(values(run()).await, up_to(2));
}

#[tokio::test]
async fn a_download_that_is_empty_or_short_is_fetched_again() {
    for vendor in VENDORS {
        for wrong in ["", "<html>\n</html>", r#"{"custom_id": "another", "key": "#] {
            let (mock, place) = (Mock::echoing(vendor).await, Place::new());
            mock.state().mishaps = Box::new(move |step, earlier| match (step, earlier) {
                (Step::Create, 0) => Some(Mishap::After(dropped())),
                (Step::Download, ..4) => Some(Mishap::Before(Answer::new(200, wrong))),
                _ => None,
            });
            assert_eq!(values(numbers(&mock, &place).run(rows(3))).await, up_to(3));
            assert_eq!(mock.sizes(), [3], "{vendor:?}");
        }
    }
}

#[tokio::test]
async fn a_vendor_that_counts_more_replies_than_it_has_is_believed_no_longer_than_twice() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    let boast = json!({"status": "completed", "output_file_id": "job00000-output", "request_counts": {"completed": 9}});
    mock.state().mishaps = Box::new(move |step, _| {
        (step == Step::Poll).then(|| Mishap::After(Answer::new(200, &boast)))
    });
    assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
    assert_eq!(mock.state().count(Step::Download), 2);
}

#[tokio::test]
async fn a_job_that_is_never_taken_is_halved() {
    for (status, refusals) in [(413, 3), (429, 30)] {
        let (mock, place) = (Mock::echoing(Vendor::Gemini).await, Place::new());
        mock.state().mishaps = Box::new(move |step, earlier| {
            let is_refused = step == Step::Create && earlier < refusals;
            is_refused.then(|| Mishap::Before(rejected(status, "No room")))
        });
        mock.state().polls = 2;
        assert_eq!(
            values(numbers(&mock, &place).run(rows(16))).await,
            up_to(16)
        );
        assert_eq!((mock.sizes()[0], mock.billed()), (2, 16));
    }
}

#[tokio::test]
async fn small_jobs_grow_again_once_the_queue_has_room() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    mock.state().queue = 2;
    let mut results = numbers(&mock, &place).run(rows(64));
    while let Some((_, result)) = results.next().await {
        result.unwrap();
        mock.state().queue = usize::MAX;
    }
    let state = mock.state();
    let taken = state.jobs.iter().filter(|job| job.end == End::Done);
    assert!(taken.map(|job| job.requests.len()).max() >= Some(8));
}

#[tokio::test]
async fn a_cancellation_while_a_draft_waits_still_gives_the_rows_that_are_paid() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    let client = Client::new(Narrow::of(&mock, 500)).mode(Mode::Prompt);
    let batch = deferred(u32::batch(&client), &place.path());
    let monitor = batch.monitor();
    mock.state().mishaps = Box::new(move |step, earlier| {
        if monitor.progress().usage.input_tokens > 0 {
            monitor.cancel();
        }
        (step == Step::Create && earlier > 0).then(|| Mishap::Before(rejected(429, "Slow down")))
    });
    let results = outcomes(batch.run(rows(6))).await;
    let paid = results.iter().filter(|result| result.is_ok()).count();
    assert!((1..6).contains(&paid) && paid == mock.billed(), "{paid}");
}

#[tokio::test]
async fn a_cancellation_is_repeated_until_it_arrives_or_says_that_it_cannot() {
    for is_lost in [false, true] {
        let (mock, place) = (Mock::echoing(Vendor::Anthropic).await, Place::new());
        mock.state().polls = usize::MAX;
        let batch = numbers(&mock, &place);
        let monitor = batch.monitor();
        mock.state().mishaps = Box::new(move |step, earlier| match (step, earlier) {
            (Step::Create, _) if is_lost => Some(Mishap::After(dropped())),
            (Step::Cancel, 0) => Some(Mishap::Before(rejected(504, "Too slow"))),
            (Step::Poll, _) => {
                monitor.cancel();
                None
            }
            _ => None,
        });
        let last = outcomes(batch.run(rows(2))).await.remove(1).unwrap_err();
        assert_eq!(last.kind(), ErrorKind::Cancelled);
        assert_eq!(last.message().contains("cannot be told"), is_lost);
        assert_eq!(
            mock.state().count(Step::Cancel),
            if is_lost { 0 } else { 2 }
        );
    }
}

/// A provider of a user's own, whose jobs take only so many bytes.
pub struct Narrow(Remote, u64);

impl Narrow {
    pub fn of(mock: &Mock, bytes: u64) -> Self {
        let remote = Remote::new(mock.vendor, "model-1");
        Self(remote.api_key(KEY).base_url(&mock.server.url), bytes)
    }

    fn api(&self) -> &dyn BatchApi {
        self.0.batch_api().unwrap()
    }
}

impl Provider for Narrow {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        self.0.complete(request)
    }

    fn batch_api(&self) -> Option<&dyn BatchApi> {
        Some(self)
    }
}

impl BatchApi for Narrow {
    fn profile(&self) -> Profile {
        self.api().profile().with_address("the same at any port")
    }

    fn limits(&self) -> Size {
        Size {
            bytes: self.1,
            ..self.api().limits()
        }
    }

    fn encode(&self, id: &str, request: &Request, earlier: &[Outcome]) -> Result<String, Error> {
        self.api().encode(id, request, earlier)
    }

    fn decode(
        &self,
        request: &Request,
        earlier: &[Outcome],
        outcome: &Outcome,
    ) -> Result<Reply, Error> {
        self.api().decode(request, earlier, outcome)
    }

    fn prepare<'a>(&'a self, order: Order<'a>) -> BoxFuture<'a, Result<String, Error>> {
        assert_eq!(order.input.metadata().unwrap().len(), order.size.bytes);
        assert!(order.size.bytes <= self.1);
        self.api().prepare(order)
    }

    fn create<'a>(
        &'a self,
        order: Order<'a>,
        ticket: &'a str,
    ) -> BoxFuture<'a, Result<String, Error>> {
        self.api().create(order, ticket)
    }

    fn delete_upload<'a>(&'a self, ticket: &'a str) -> BoxFuture<'a, Result<(), Error>> {
        self.api().delete_upload(ticket)
    }

    fn find<'a>(
        &'a self,
        order: Order<'a>,
        ticket: &'a str,
    ) -> BoxFuture<'a, Result<Found, Error>> {
        self.api().find(order, ticket)
    }

    fn status<'a>(&'a self, job: &'a str) -> BoxFuture<'a, Result<Status, Error>> {
        self.api().status(job)
    }

    fn results<'a>(&'a self, file: &'a str) -> BoxStream<'a, Result<Line, Error>> {
        self.api().results(file)
    }

    fn cancel<'a>(&'a self, job: &'a str) -> BoxFuture<'a, Result<(), Error>> {
        self.api().cancel(job)
    }
}
