//! Attempts, feedback, usage, budgets and fallbacks.

use crate::{BAD, GOOD, script};
use std::sync::atomic::{AtomicUsize, Ordering};
use structout::chat::{Reply, Role, Scripted, Stop};
use structout::convert::List;
use structout::{Client, Error, ErrorKind, Message, Structured, Template, Usage};
use structout_tests::paths;
use structout_tests::types::Actor;

#[tokio::test]
async fn a_failed_reply_goes_back_with_all_its_violations_and_history_does_not_grow() {
    let model = script([BAD, "{}", GOOD]);
    let response = Actor::generate(&Client::new(model.clone()), "Who?")
        .response()
        .await
        .unwrap();
    assert_eq!(
        (
            &*response.value.name,
            response.attempts.len(),
            response.usage
        ),
        ("Ada", 3, Usage::new(300, 60))
    );

    let requests = model.requests();
    assert_eq!(
        requests[0].messages,
        [Message::user(format!("{}\n\nWho?", Actor::FORMAT))]
    );
    assert_eq!(requests[1].messages[1], Message::assistant(BAD));
    let feedback = &requests[1].messages[2].text;
    assert!(
        feedback.contains("/name: expected a string")
            && feedback.contains("/movies: expected an array, got a string")
    );
    assert_eq!(
        (requests[2].messages.len(), &*requests[2].messages[1].text),
        (3, "{}")
    );
}

#[tokio::test]
async fn when_attempts_run_out_the_error_holds_each_reply_and_the_usage() {
    let error = Actor::generate(&Client::new(script([BAD, "no", BAD, GOOD])), "")
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.usage()),
        (ErrorKind::Invalid, Usage::new(300, 60))
    );
    let seen: Vec<_> = error
        .attempts()
        .iter()
        .map(|attempt| (&*attempt.reply.text, paths(&attempt.violations)))
        .collect();
    assert_eq!(
        seen,
        [
            (BAD, vec!["/name", "/movies"]),
            ("no", vec![""]),
            (BAD, vec!["/name", "/movies"])
        ]
    );
    assert!(
        error
            .to_string()
            .starts_with("the model gave no valid reply in 3 attempts: /name: "),
        "{error}"
    );
}

#[tokio::test]
async fn feedback_is_bounded_and_an_empty_reply_is_not_sent_back() {
    let huge = format!("[{}0]", "0,".repeat(100_000));
    let model = script([&*huge, " \n", "[]"]);
    Vec::<bool>::generate(&Client::new(model.clone()), "")
        .await
        .unwrap();
    let requests = model.requests();
    assert!(
        requests[1]
            .messages
            .iter()
            .map(|message| message.text.len())
            .sum::<usize>()
            < 25_000
    );
    assert!(requests[1].messages[2].text.contains(" more\n"));
    assert!(
        matches!(&requests[2].messages[..], [only] if only.role == Role::User && only.text.contains("an empty reply"))
    );
}

#[tokio::test]
async fn a_cut_off_reply_and_a_refusal_are_errors_of_their_own_and_end_the_call() {
    for (stop, kind) in [
        (Stop::CutOff, ErrorKind::CutOff),
        (Stop::Refused, ErrorKind::Refused),
    ] {
        let model = script([BAD])
            .then(
                Reply::new(GOOD)
                    .with_stop(stop)
                    .with_usage(Usage::new(1, 2)),
            )
            .then(GOOD);
        let error = Actor::generate(&Client::new(model), "").await.unwrap_err();
        assert_eq!(
            (error.kind(), error.attempts().len(), error.usage()),
            (kind, 2, Usage::new(101, 22))
        );
    }
}

#[tokio::test]
async fn a_reply_that_the_provider_calls_malformed_is_retried() {
    let model = Scripted::new([Reply::new(GOOD).with_stop(Stop::Malformed), GOOD.into()]);
    assert_eq!(
        Actor::generate(&Client::new(model), "")
            .response()
            .await
            .unwrap()
            .attempts
            .len(),
        2
    );
}

#[tokio::test]
async fn a_repairable_reply_costs_one_call_unless_the_call_or_client_is_strict() {
    let fenced = format!("```json\n{GOOD}\n```");
    for (client_is_strict, call_is_strict, attempts) in [
        (false, None, 1),
        (true, None, 2),
        (false, Some(true), 2),
        (true, Some(false), 1),
    ] {
        let client = Client::new(script([&*fenced, GOOD])).strict(client_is_strict);
        let call = call_is_strict
            .into_iter()
            .fold(Actor::generate(&client, ""), |call, strict| {
                call.strict(strict)
            });
        let response = call.response().await.unwrap();
        assert_eq!(
            (response.attempts.len(), response.repairs.len()),
            (attempts, 2 - attempts)
        );
    }
}

#[tokio::test]
async fn a_check_may_borrow_is_fed_back_and_runs_once_a_reply() {
    let (model, source, runs) = (
        script([&*GOOD.replace("Ada", "Bo"), GOOD]),
        String::from("Ada in Arc"),
        AtomicUsize::new(0),
    );
    let call = Actor::generate(&Client::new(model.clone()), &source).check(|actor| {
        runs.fetch_add(1, Ordering::SeqCst);
        if source.contains(&actor.name) {
            Ok(())
        } else {
            Err(format!("{} is not in the text", actor.name))
        }
    });
    assert_eq!(
        (&*call.await.unwrap().name, runs.load(Ordering::SeqCst)),
        ("Ada", 2)
    );
    assert!(
        model.requests()[1].messages[2]
            .text
            .contains("Bo is not in the text")
    );
}

#[tokio::test]
async fn a_call_overrides_the_clients_defaults_and_leaves_them_alone() {
    let model = script([BAD, GOOD, "plain"]);
    let client = Client::new(model.clone())
        .system("client")
        .attempts(1)
        .max_tokens(50);
    let conversation = [
        Message::user("a"),
        Message::assistant("b"),
        Message::user("c"),
    ];
    Actor::generate(&client, conversation)
        .system("call")
        .attempts(2)
        .temperature(0.5)
        .await
        .unwrap();
    assert_eq!(client.text("Hello").await.unwrap(), "plain");
    let [first, _, text] = &model.requests()[..] else {
        panic!()
    };
    assert_eq!(
        (
            first.system.as_deref(),
            first.temperature,
            first.max_tokens,
            first.messages.len()
        ),
        (Some("call"), Some(0.5), Some(50), 3)
    );
    assert_eq!(
        (
            text.system.as_deref(),
            text.temperature,
            &*text.messages[0].text
        ),
        (Some("client"), None, "Hello")
    );
}

#[tokio::test]
async fn futures_are_send_even_if_the_value_is_not() {
    let call = std::rc::Rc::<str>::generate(&Client::new(script(["\"a\""])), "").response();
    assert_eq!(
        tokio::spawn(async { call.await.unwrap().value.len() })
            .await
            .unwrap(),
        1
    );
}

#[tokio::test]
async fn any_converter_gets_retries_and_a_templates_slot() {
    let model = script(["a; b", r#"["a", "b"]"#]);
    let prompt = Template::new("<{format}> {what}")
        .render([("what", "Letters")])
        .unwrap();
    assert_eq!(
        Client::new(model.clone()).call(List, prompt).await.unwrap(),
        ["a", "b"]
    );
    let first = &model.requests()[0].messages[0].text;
    assert!(first.starts_with("<Answer only") && first.ends_with("> Letters"));
}

#[tokio::test]
async fn a_token_budget_spans_the_attempts() {
    let model = script([BAD, BAD, GOOD]);
    let error = Actor::generate(&Client::new(model.clone()), "")
        .token_budget(300)
        .await
        .unwrap_err();
    assert_eq!(
        (
            error.kind(),
            error.usage().total_tokens(),
            error.violations().len()
        ),
        (ErrorKind::Budget, 240, 2)
    );
    assert_eq!(
        model
            .requests()
            .iter()
            .map(|request| request.max_tokens)
            .collect::<Vec<_>>(),
        [Some(300), Some(80)]
    );

    let cut = Scripted::new([Reply::new("{").with_stop(Stop::CutOff)]);
    assert_eq!(
        Actor::generate(&Client::new(cut), "")
            .token_budget(5)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Budget
    );
}

#[tokio::test]
async fn a_fallback_takes_over_after_an_outage_or_exhausted_attempts() {
    let down = || Scripted::default().then_fail(Error::new(ErrorKind::Unavailable, "down"));
    let last = script([GOOD]);
    let client = Client::new(down())
        .fallback(script([BAD, BAD]))
        .fallback(last.clone())
        .attempts(2);
    let response = Actor::generate(&client, "").response().await.unwrap();
    assert_eq!(
        (
            response.attempts.len(),
            response.usage,
            last.requests()[0].messages.len()
        ),
        (3, Usage::new(300, 60), 1)
    );

    let refuses = Scripted::new([Reply::new("").with_stop(Stop::Refused)]);
    assert_eq!(
        Actor::generate(&Client::new(refuses).fallback(script([GOOD])), "")
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Refused
    );
}
