//! Deferred batches that go as their vendors' documents say.

use crate::detours::{Code, Item, codes, codes_in, items_with_a_fault};
use crate::{
    KEY, Place, client_of, deferred, error_of_all, numbers, outcomes, rows, up_to, values,
};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use structout::advisor::{Advisor, Next};
use structout::chat::{Reply, Request, Scripted};
use structout::{BoxFuture, Cache, Client, Error, ErrorKind, Message, Mode, Structured};
use structout_providers::{Remote, Vendor};
use structout_tests::jobs::{Asked, End, Fate, Mock, Step, VENDORS};
use structout_tests::section;
use structout_tests::{assert_private, shared};

fn reply(text: impl ToString) -> Fate {
    Fate::Reply(text.to_string())
}

#[tokio::test]
async fn each_row_gets_one_outcome_within_its_attempts_and_is_read_again() {
    let fate = |asked: &Asked| match (asked.number(), asked.earlier) {
        (1, 0) | (5, _) | (9, 1) => reply("many"),
        (2, 0) | (6, _) => Fate::Error(500, "The server has tripped"),
        (3, 0) | (9, 0 | 2) | (10, 0) => Fate::Expired,
        (4, 0 | 1) => Fate::Absent,
        (7, _) => Fate::Error(400, "The image is broken"),
        (8, _) => Fate::CutOff,
        (10, _) => reply("-1"),
        (number, _) => reply(number),
    };
    for vendor in VENDORS {
        let (mock, place) = (Mock::new(vendor, fate).await, Place::new());
        let first = outcomes(numbers(&mock, &place).run(rows(11))).await;
        for (index, outcome) in first[..5].iter().enumerate() {
            assert_eq!(
                outcome.as_ref().unwrap().value as usize,
                index,
                "{vendor:?}"
            );
        }
        let errors: Vec<_> = first[5..]
            .iter()
            .map(|outcome| outcome.as_ref().unwrap_err())
            .collect();
        assert_eq!(
            (errors[0].kind(), errors[0].attempts().len()),
            (ErrorKind::Invalid, 3)
        );
        assert_eq!(errors[1].message(), "The server has tripped");
        assert_eq!(errors[2].kind(), ErrorKind::BadRequest);
        assert_eq!(errors[3].kind(), ErrorKind::CutOff);
        assert!(errors[4].message().contains("expired"), "{}", errors[4]);
        assert_eq!(
            (errors[5].kind(), errors[5].violations().len()),
            (ErrorKind::Invalid, 1)
        );
        assert_eq!(mock.sizes(), [11, 8, 5], "{vendor:?}");
        let follow_up = mock.state().jobs[1].requests[0].clone();
        assert_eq!((follow_up.number(), &*follow_up.turns[1]), (1, "many"));

        let steps = mock.state().steps.len();
        let again = outcomes(numbers(&mock, &place).run(rows(11))).await;
        assert_eq!(json!(again), json!(first));
        assert_eq!(mock.state().steps.len(), steps);
        assert_private(&place.path(), KEY);
    }
}

#[derive(Debug, PartialEq, Structured)]
struct Routed {
    team: String,
}

#[tokio::test]
async fn rows_are_steered_and_checked_and_gemini_gets_no_schema() {
    let fate = |asked: &Asked| match asked.earlier {
        0 => reply(r#"{"team": "legal"}"#),
        1 => reply(r#"{"team": "sales"}"#),
        _ => reply(r#"{"team": "Billing"}"#),
    };
    for vendor in VENDORS {
        let (mock, place) = (Mock::new(vendor, fate).await, Place::new());
        let batch = Routed::batch(&client_of(&mock))
            .mode(Mode::Auto)
            .system("Route it.")
            .choices("/team", ["billing", "sales"])
            .example("A refund", json!({"team": "billing"}))
            .check(|routed| {
                (routed.team != "sales")
                    .then_some(())
                    .ok_or("they are away".into())
            });
        let results = outcomes(deferred(batch, &place.path()).run(["My invoice"])).await;
        let response = results[0].as_ref().unwrap();
        assert_eq!(response.value.team, "billing");
        let is_gemini = vendor == Vendor::Gemini;
        assert_eq!(response.mode == Mode::Prompt, is_gemini, "{vendor:?}");
        let last = mock.state().jobs[2].requests[0].body.to_string();
        assert_eq!(last.contains(r#""enum":["billing","sales"]"#), !is_gemini);
        for words in ["Route it.", "A refund", "they are away"] {
            assert!(last.contains(words), "{vendor:?}: {words}");
        }
    }
}

#[tokio::test]
async fn only_the_broken_parts_go_into_the_next_job() {
    let fate = |asked: &Asked| match asked.earlier {
        0 => reply(items_with_a_fault()),
        _ => reply(r#"{"/7/size": 7}"#),
    };
    let (mock, place) = (Mock::new(Vendor::OpenAi, fate).await, Place::new());
    let batch = deferred(Vec::<Item>::batch(&client_of(&mock)), &place.path());
    let items = values(batch.run(["List"])).await.remove(0);
    assert!(items.iter().map(|item| item.size).eq(0..40));
    assert_eq!(mock.sizes(), [1, 1]);
}

#[tokio::test]
async fn long_sources_are_cut_and_grounded_and_no_chunk_is_paid_twice() {
    let fate = |asked: &Asked| {
        let text = &asked.turns[0];
        let source = section(text, "source");
        if source.contains("K020") && asked.earlier == 0 {
            return reply(r#"[{"code": "K999"}]"#);
        }
        let most = if source.contains("K050") { 3 } else { 12 };
        codes_in(text, most).map_or(Fate::CutOff, Fate::Reply)
    };
    let (source, expected) = codes(100);
    for (chunk_chars, most_jobs) in [(500, 5), (usize::MAX, 12)] {
        let (mock, place) = (Mock::new(Vendor::Anthropic, fate).await, Place::new());
        let batch = Vec::<Code>::batch(&client_of(&mock)).chunk_chars(chunk_chars);
        let results = outcomes(deferred(batch, &place.path()).extract([&source])).await;
        let response = results[0].as_ref().unwrap();
        assert_eq!(response.value, expected);
        assert_eq!(&source[response.span("/20/code").unwrap()], "K020");
        // A reply that was paid for and never used would be missing from the usage.
        assert_eq!(response.usage.input_tokens as usize, 30 * mock.billed());
        assert!(mock.sizes().len() <= most_jobs, "{:?}", mock.sizes());
    }
}

#[derive(Debug, Structured)]
struct Parties {
    #[structured(quoted)]
    buyer: String,
    #[structured(quoted)]
    seller: String,
}

#[tokio::test]
async fn all_disputes_among_chunks_go_into_one_question() {
    let fate = |asked: &Asked| match section(&asked.turns[0], "source").contains("Alpha") {
        true => reply(r#"{"buyer": "Alpha", "seller": "Beta"}"#),
        false => reply(r#"{"buyer": "Gamma", "seller": "Delta"}"#),
    };
    let filler = "Nothing is said in this line of the contract.\n".repeat(6);
    let source = format!("Alpha buys from Beta.\n{filler}\nGamma buys from Delta.\n");
    let (mock, place) = (Mock::new(Vendor::OpenAi, fate).await, Place::new());
    let batch = Parties::batch(&client_of(&mock)).chunk_chars(220);
    let parties = values(deferred(batch, &place.path()).extract([&source])).await;
    assert_eq!((&*parties[0].buyer, &*parties[0].seller), ("Alpha", "Beta"));
    assert_eq!(mock.sizes(), [2, 1]);
}

#[tokio::test]
async fn a_refused_schema_or_parameter_is_left_out_of_the_next_job() {
    let fate = |asked: &Asked| {
        if asked.body.get("temperature").is_some() {
            Fate::Error(400, "Unsupported value: 'temperature' is not supported")
        } else if asked.body.get("response_format").is_some() {
            Fate::Error(400, "This model does not support response_format")
        } else {
            reply(asked.number())
        }
    };
    let (mock, place) = (Mock::new(Vendor::OpenAi, fate).await, Place::new());
    for _ in 0..2 {
        let batch = numbers(&mock, &place)
            .mode(Mode::Auto)
            .temperature(0.5)
            .attempts(1);
        assert_eq!(values(batch.run(rows(3))).await, up_to(3));
        assert_eq!(mock.billed(), 3);
    }
}

/// Its words differ each time, and it answers for itself after any error.
struct Restless(AtomicUsize);

impl Advisor for Restless {
    fn advise<'a>(
        &'a self,
        mut request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        request.system = Some(format!(
            "It is {} o'clock.",
            self.0.fetch_add(1, Ordering::SeqCst)
        ));
        Box::pin(async move { next.run(request).await.or(Ok(Reply::new("99"))) })
    }
}

#[tokio::test]
async fn an_advisor_never_sees_the_wait_and_may_change_its_words() {
    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    let batch = numbers(&mock, &place).advisor(Restless(0.into()));
    assert_eq!(values(batch.run(rows(3))).await, up_to(3));
    assert_eq!(mock.sizes(), [3]);
}

#[tokio::test]
async fn a_check_that_always_changes_its_mind_pays_no_more_than_the_attempts() {
    let fate = |_: &Asked| reply(items_with_a_fault().replace("700", "7"));
    let (mock, place) = (Mock::new(Vendor::OpenAi, fate).await, Place::new());
    let turn = AtomicUsize::new(0);
    let batch = Vec::<Item>::batch(&client_of(&mock)).check_async(move |_| {
        let path = format!("/{}/size", turn.fetch_add(1, Ordering::SeqCst));
        async move { vec![structout::Violation::new(path, "it is wrong")] }
    });
    let error = error_of_all(deferred(batch, &place.path()).run(["List"])).await;
    assert_eq!((error.kind(), mock.billed()), (ErrorKind::Invalid, 3));
    let of_one_reply = error.attempts()[0].reply.usage.total_tokens();
    assert_eq!(error.usage().total_tokens(), 3 * of_one_reply);
}

#[tokio::test]
async fn many_rows_and_large_ones_are_split_into_jobs() {
    let (mock, place) = (Mock::echoing(Vendor::Mistral).await, Place::new());
    assert_eq!(
        values(numbers(&mock, &place).run(rows(10_050))).await,
        up_to(10_050)
    );
    assert_eq!(mock.sizes(), [10_000, 50]);

    let (mock, place) = (Mock::echoing(Vendor::OpenAi).await, Place::new());
    let client = Client::new(crate::mishaps::Narrow::of(&mock, 4000)).mode(Mode::Prompt);
    let with_image =
        |(row, bytes)| Message::user(format!("Row {row}")).image("image/png", vec![0; bytes]);
    let prompts = [1000, 1000, 1000, 3000, 1000, 1000]
        .into_iter()
        .enumerate()
        .map(with_image);
    let results = outcomes(deferred(u32::batch(&client), &place.path()).run(prompts)).await;
    let has_failed: Vec<_> = results.iter().map(Result::is_err).collect();
    assert_eq!(has_failed, [false, false, false, true, false, false]);
    assert_eq!(mock.sizes(), [2, 2, 1]);
}

#[tokio::test]
async fn a_job_that_fails_or_expires_as_a_whole_is_one_attempt() {
    for vendor in [Vendor::OpenAi, Vendor::Gemini, Vendor::Mistral] {
        let (mock, place) = (Mock::echoing(vendor).await, Place::new());
        mock.state().ends = vec![End::Failed("model_mismatch"), End::Expired];
        let error = error_of_all(numbers(&mock, &place).attempts(2).run(rows(2))).await;
        assert!(error.message().contains("model_mismatch"), "{error}");
        assert_eq!(values(numbers(&mock, &place).run(rows(2))).await, up_to(2));
        assert_eq!(mock.sizes(), [2, 2, 2]);
    }
}

#[tokio::test]
async fn progress_is_shown_and_a_cancelled_run_keeps_what_is_paid() {
    for vendor in VENDORS {
        let (mock, place) = (Mock::echoing(vendor).await, Place::new());
        mock.state().polls = usize::MAX;
        let batch = numbers(&mock, &place).attempts(1);
        let (monitor, shown) = (batch.monitor(), Arc::new(Mutex::new(Vec::new())));
        let (canceller, log) = (monitor.clone(), shown.clone());
        let batch = batch.progress(move |progress| {
            let mut log = log.lock().unwrap();
            log.push(progress);
            if log.iter().filter(|progress| progress.jobs == 1).count() == 3 {
                canceller.cancel();
            }
        });
        let results = outcomes(batch.run(rows(6))).await;
        let kinds: Vec<_> = results
            .iter()
            .map(|result| result.as_ref().err().map(Error::kind))
            .collect();
        assert_eq!(kinds, [[None; 3], [Some(ErrorKind::Cancelled); 3]].concat());
        assert_eq!(mock.state().count(Step::Cancel), 1);

        let finished = if vendor == Vendor::Anthropic { 0 } else { 3 };
        let is_midway = |progress: &structout::BatchProgress| {
            (
                progress.total,
                progress.requests,
                progress.finished_requests,
            ) == (Some(6), 6, finished)
        };
        assert!(shown.lock().unwrap().iter().any(is_midway), "{vendor:?}");
        let last = monitor.progress();
        assert_eq!(
            (last.done, last.failed, last.jobs, last.usage.input_tokens),
            (6, 3, 0, 90)
        );

        mock.state().release();
        assert_eq!(
            values(numbers(&mock, &place).attempts(1).run(rows(6))).await,
            up_to(6)
        );
        assert_eq!(mock.billed(), 6);
    }
}

#[tokio::test]
async fn a_cache_spares_rows_their_job_and_keeps_what_jobs_give() {
    let (mock, cache) = (Mock::echoing(Vendor::Anthropic).await, Place::new());
    for count in [2, 5] {
        let place = Place::new();
        let batch = numbers(&mock, &place).cache(Cache::new(cache.path()));
        assert_eq!(values(batch.run(rows(count))).await, up_to(count as u32));
    }
    assert_eq!(mock.sizes(), [2, 3]);
    let client = client_of(&mock).cache(Cache::replay(cache.path()));
    assert_eq!(u32::generate(&client, "Row 4").await.unwrap(), 4);
}

#[tokio::test]
async fn a_provider_with_no_batch_api_says_so() {
    let place = Place::new();
    let server = structout_tests::server::Server::new(|_| {
        structout_tests::server::Answer::new(404, "404 page not found")
    });
    let server = server.await;
    let imitation = Remote::new(Vendor::OpenAi, "m").base_url(&server.url);
    let ollama = Remote::new(Vendor::Ollama, "m").base_url(&server.url);
    for client in [
        Client::new(Scripted::default()),
        Client::new(ollama),
        Client::new(imitation),
    ] {
        let error = error_of_all(deferred(u8::batch(&client), &place.path()).run(rows(2))).await;
        assert_eq!(
            (error.kind(), error.stopped_batch_at()),
            (ErrorKind::Config, Some(2))
        );
        assert!(error.message().contains("has no batch API"), "{error}");
    }
}

fn recorded(path: &str) -> String {
    let file = shared(&format!("providers/more-recorded/{path}.json"));
    let recording: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    recording["body"].as_str().unwrap().to_owned()
}

/// The ids are those of the run, and the lines of the two inline jobs are served as a file.
#[tokio::test]
#[ignore = "needs ../shared"]
async fn recorded_jobs_and_results_are_read() {
    use structout_tests::jobs::Mishap::After;
    let lines = |path| structout_tests::json_lines(&recorded(path)).collect::<Vec<_>>();
    let inline = |path, pointer| {
        let job: Value = serde_json::from_str(&recorded(path)).unwrap();
        job.pointer(pointer).unwrap().as_array().unwrap().clone()
    };
    let in_gemini = "/response/inlinedResponses/inlinedResponses";
    for (vendor, lines, ended) in [
        (
            Vendor::OpenAiResponses,
            lines("openai-batch/output"),
            "completed",
        ),
        (Vendor::Anthropic, lines("anthropic-batch/results"), "ended"),
        (
            Vendor::Mistral,
            inline("mistral-batch/success", "/outputs"),
            "success",
        ),
        (
            Vendor::Gemini,
            inline("gemini-batch/succeeded", in_gemini),
            "succeeded",
        ),
    ] {
        let mock = Mock::new(vendor, move |asked| {
            Fate::Line(lines[asked.number()].clone())
        })
        .await;
        let folder = format!("{vendor:?}")
            .to_lowercase()
            .replace("responses", "")
            + "-batch";
        let as_first_job = move |name: &str| {
            let mut job: Value =
                serde_json::from_str(&recorded(&format!("{folder}/{name}"))).unwrap();
            job["id"] = json!("job00000");
            job["name"] = json!("batches/job00000");
            for file in ["output_file", "output_file_id"] {
                job[file] = json!(job[file].is_string().then_some("job00000-output"));
            }
            job["response"] = json!({"responsesFile": "files/job00000-all"});
            Some(After(structout_tests::server::Answer::new(200, job)))
        };
        mock.state().mishaps = Box::new(move |step, earlier| match (step, earlier) {
            (Step::Create, _) | (Step::Poll, 0) => as_first_job("create"),
            (Step::Poll, _) => as_first_job(ended),
            _ => None,
        });
        let place = Place::new();
        let batch = client_of(&mock).batch(structout::convert::Text);
        let results = outcomes(deferred(batch, &place.path()).run(rows(2))).await;
        let [four, jupiter] = [0, 1].map(|index| results[index].as_ref().unwrap());
        assert_eq!(
            (&*four.value, jupiter.value.trim_end_matches('.')),
            ("4", "Jupiter")
        );
        assert!(four.usage.input_tokens > 0 && four.usage.estimated_tokens == 0);
        assert_eq!(mock.state().count(Step::Poll), 2, "{vendor:?}");
    }
}

#[tokio::test]
async fn a_rows_votes_share_a_job_and_a_folder_knows_its_pool() {
    use structout::eval::Labelled;
    let answered = AtomicUsize::new(0);
    let fate = move |_: &Asked| reply(answered.fetch_add(1, Ordering::Relaxed).min(1));
    let (mock, place) = (Mock::new(Vendor::OpenAi, fate).await, Place::new());
    let batch = |label: u32| {
        let pool = Labelled::new([("An example", label)]).unwrap();
        numbers(&mock, &place).votes(3).examples_from(&pool)
    };
    for _ in 0..2 {
        let full = outcomes(batch(5).run(rows(1))).await.remove(0).unwrap();
        assert_eq!((full.value, full.confidence("")), (1, Some(2.0 / 3.0)));
    }
    assert_eq!(mock.sizes(), [3]);
    assert_eq!(
        error_of_all(batch(6).run(rows(1))).await.kind(),
        ErrorKind::Config
    );
}
