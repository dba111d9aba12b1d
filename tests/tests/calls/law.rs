//! A call returns what the model gave as its answer, and nothing else.

use crate::{BAD, GOOD, capable, script};
use serde_json::{Value, json};
use structout::advisor::{Advisor, Next};
use structout::chat::{Reply, Request, Scripted};
use structout::convert::{List, Map};
use structout::{
    BoxFuture, Client, Dialect, Error, ErrorKind, Message, Mode, Response, Structured,
    ViolationKind,
};
use structout_tests::cases::{self, Case, Expect};
use structout_tests::types::Actor;

const DECLINES: &str = "NO_ANSWER: the text does not say";

/// The first reply is the case's. Asked again, the model declines.
async fn first_reply_of(case: &Case) -> (Result<Value, Error>, Scripted) {
    let model = script([&*case.reply, DECLINES]);
    (case.call(&Client::new(model.clone())).await, model)
}

fn assert_none(failures: &[String]) {
    let count = failures.len();
    assert!(failures.is_empty(), "{count}:\n{}", failures.join("\n"));
}

#[tokio::test]
async fn no_call_returns_a_wrong_value() {
    let mut failures = Vec::new();
    for case in cases::all() {
        match first_reply_of(&case).await.0 {
            Ok(value) if case.allows(&value) => {}
            Err(error) if error.kind() == ErrorKind::Refused => {}
            other => failures.push(format!("{}: {:?} gave {other:?}", case.id, case.reply)),
        }
    }
    assert_none(&failures);
}

#[test]
fn parse_is_fooled_only_by_meaning() {
    let mut failures = Vec::new();
    for case in cases::traps().iter().filter(|case| !case.by_meaning) {
        if let Ok(parsed) = case.parse()
            && !case.allows(&parsed.value)
        {
            failures.push(format!(
                "{}: {:?} gave {}",
                case.id, case.reply, parsed.value
            ));
        }
    }
    assert_none(&failures);
}

#[tokio::test]
async fn a_plain_answer_is_read_at_once_or_when_it_is_given_again() {
    let mut failures = Vec::new();
    for case in cases::all() {
        if case.expect != Expect::Value {
            continue;
        }
        let client = Client::new(script([&*case.reply, &case.reply])).attempts(2);
        let outcome = case.call(&client).await;
        if !outcome.as_ref().is_ok_and(|value| case.allows(value)) {
            failures.push(format!("{}: {:?} gave {outcome:?}", case.id, case.reply));
        }
    }
    assert_none(&failures);
}

#[tokio::test]
async fn a_reading_that_loses_nothing_costs_one_call_and_any_other_two() {
    let mut failures = Vec::new();
    for case in cases::traps() {
        let Some(is_free) = case.free.filter(|_| case.expect == Expect::Value) else {
            continue;
        };
        let calls = first_reply_of(&case).await.1.requests().len();
        if is_free != (calls == 1) {
            failures.push(format!("{}: {:?} took {calls}", case.id, case.reply));
        }
    }
    assert_none(&failures);
}

async fn ask(replies: &[&str]) -> (Result<Response<Actor>, Error>, Scripted) {
    let model = script(replies.iter().copied());
    let outcome = Actor::generate(&Client::new(model.clone()), "").response();
    (outcome.await, model)
}

fn last_question(model: &Scripted) -> String {
    let mut request = model.requests().pop().unwrap();
    request.messages.pop().unwrap().text
}

#[tokio::test]
async fn a_bare_fenced_reasoned_or_announced_answer_costs_one_call() {
    for reply in [
        GOOD.to_owned(),
        format!("```json\n{GOOD}\n```"),
        format!("<think>Is it Zed? No.</think>\n{GOOD}"),
        format!("Here is the JSON:\n\n```json\n{GOOD}\n```"),
        format!("{{\"result\": {GOOD}}}"),
    ] {
        let response = ask(&[&reply]).await.0.unwrap();
        assert_eq!(response.value.name, "Ada", "{reply}");
    }
}

#[tokio::test]
async fn the_second_question_shows_what_was_dropped_and_offers_a_way_out() {
    let (outcome, model) = ask(&[&format!("Ein Beispiel wäre:\n{GOOD}"), DECLINES]).await;
    let question = last_question(&model);
    assert!(question.contains("`Ein Beispiel wäre:`"), "{question}");
    assert!(question.contains("NO_ANSWER: <reason>"), "{question}");

    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused);
    assert!(
        error.message().ends_with("the text does not say"),
        "{error}"
    );
    let first = &error.attempts()[0];
    assert_eq!(first.violations[0].kind(), ViolationKind::Doubtful);
}

#[tokio::test]
async fn a_reply_with_no_value_gets_the_way_out_too() {
    let (outcome, model) = ask(&["Lo siento, no puedo ayudar.", GOOD]).await;
    assert!(outcome.is_ok());
    assert!(last_question(&model).contains("NO_ANSWER: <reason>"));
}

#[tokio::test]
async fn a_doubtful_value_is_taken_when_it_comes_alone_or_comes_again() {
    let doubtful = format!("Voici :\n{GOOD}");
    let reworded = "Comme dit :\n{'movies': ['Arc'], 'name': 'Ada'}";
    for second in [GOOD, reworded] {
        let response = ask(&[&doubtful, second]).await.0.unwrap();
        assert_eq!(response.attempts.len(), 2, "{second}");
    }
}

#[tokio::test]
async fn a_value_that_stays_in_doubt_fails_the_call() {
    let replies = ["Ada", "Bo", "Cy"].map(|name| format!("Voici :\n{}", GOOD.replace("Ada", name)));
    let error = ask(&replies.each_ref().map(String::as_str))
        .await
        .0
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert_eq!(error.attempts().len(), 3);

    let once = Client::new(script([&*replies[0]])).attempts(1);
    assert!(Actor::generate(&once, "").await.is_err());
}

#[tokio::test]
async fn a_value_is_not_confirmed_by_a_reply_that_was_never_asked_about_it() {
    let doubtful = format!("Voici :\n{GOOD}");
    let (outcome, _) = ask(&[&doubtful, BAD, &doubtful]).await;
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Invalid);
}

#[tokio::test]
async fn trusting_prose_turns_the_second_question_off() {
    let reply = format!("Voici :\n{GOOD}");
    let trusting = Client::new(script([&*reply])).trust_prose(true);
    let response = Actor::generate(&trusting, "").response().await.unwrap();
    assert!(response.repairs[0].kind().is_doubtful());

    let client = Client::new(script([&*reply]));
    assert!(Actor::generate(&client, "").trust_prose(true).await.is_ok());
}

#[tokio::test]
async fn no_answer_is_understood_at_once_and_in_any_format() {
    let replies = [
        "NO_ANSWER: too blurred",
        "**NO_ANSWER:** too blurred",
        "```\nNO_ANSWER: too blurred\n```",
        "<think>Hm.</think>\nNO\\_ANSWER: too blurred",
        "\"NO_ANSWER: too blurred\"",
        "[\"NO_ANSWER: too blurred\"]",
        "{\"NO_ANSWER\": \"too blurred\"}",
    ];
    let types = [
        "Actor",
        "String",
        "Vec<String>",
        "List",
        "Map",
        "Csv<Row>",
        "Yaml<Filters>",
    ];
    for name in types {
        let line = json!({"id": name, "type": name, "reply": "", "expect": "refuse"});
        let case = cases::read(&line.to_string()).remove(0);
        for reply in replies {
            let outcome = case.call(&Client::new(script([reply]))).await;
            let said = outcome.map_err(|error| (error.kind(), error.message().to_owned()));
            let refusal = (ErrorKind::Refused, "the model refused: too blurred".into());
            assert_eq!(said, Err(refusal), "{name}: {reply}");
        }
    }
}

#[tokio::test]
async fn the_mark_may_be_data() {
    #[derive(Debug, PartialEq, Structured)]
    #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
    enum PhoneCall {
        Busy,
        NoAnswer,
    }
    let client = Client::new(script(["\"NO_ANSWER\""]));
    assert_eq!(
        PhoneCall::generate(&client, "").await.unwrap(),
        PhoneCall::NoAnswer
    );

    let (outcome, _) = ask(&[&GOOD.replace("Arc", "NO_ANSWER: The Movie")]).await;
    assert_eq!(outcome.unwrap().value.movies, ["NO_ANSWER: The Movie"]);
}

#[tokio::test]
async fn a_list_is_asked_for_in_quotes_and_natively_where_it_can_be() {
    let model = script([r#"{"value": ["a, b", "c"]}"#]).with_profile(capable(Dialect::OpenAi));
    let response = Client::new(model).call(List, "").response().await.unwrap();
    assert_eq!(response.value, ["a, b", "c"]);
    assert_eq!(response.mode, Mode::Native);
}

#[tokio::test]
async fn the_users_own_use_of_the_mark_does_not_hide_ours() {
    let label = Client::new(script(["\"NO_ANSWER\""])).system("Say NO_ANSWER, BUSY or OK");
    assert_eq!(String::generate(&label, "").await.unwrap(), "NO_ANSWER");

    let declined = GOOD.replace("Ada", "NO_ANSWER: not in the log");
    let client = Client::new(script(["I cannot tell.", &declined]));
    let error = Actor::generate(&client, "10:15 NO ANSWER")
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused);
}

#[tokio::test]
async fn null_does_not_confirm_absence() {
    let replies = ["Voici :\n{\"id\": 1}", "Ou :\n{\"id\": 1, \"owner\": null}"];
    let client = Client::new(script(replies)).attempts(2);
    assert!(client.call(Map::new(), "").await.is_err());
}

#[tokio::test]
async fn a_strict_call_offers_the_way_out() {
    let model = script(["I can't help with that.", GOOD]);
    let client = Client::new(model.clone()).strict(true);
    Actor::generate(&client, "").await.unwrap();
    assert!(last_question(&model).contains("NO_ANSWER: <reason>"));
}

#[tokio::test]
async fn a_users_own_retry_puts_the_second_question_too() {
    struct Twice;
    impl Advisor for Twice {
        fn advise<'a>(
            &'a self,
            mut request: Request,
            next: Next<'a>,
        ) -> BoxFuture<'a, Result<Reply, Error>> {
            Box::pin(async move {
                let first = next.run(request.clone()).await?;
                request.messages.push(Message::assistant(first.text));
                request.messages.push(Message::user("Again."));
                next.run(request).await
            })
        }

        fn retries(&self) -> bool {
            true
        }
    }
    let doubtful = format!("Voici :\n{GOOD}");
    let model = script([&*doubtful; 2]);
    Actor::generate(&Client::new(model.clone()).advisor(Twice), "")
        .await
        .unwrap();
    assert!(last_question(&model).contains("NO_ANSWER: <reason>"));
}

#[tokio::test]
async fn an_object_with_none_of_an_open_schemas_keys_is_asked_about() {
    let schema = r#"{"type": "object", "properties": {"city": {"type": "string"}}}"#;
    let ask = async |replies: [&str; 2]| {
        let converter = structout::convert::RuntimeSchema::new(schema).unwrap();
        Client::new(Scripted::new(replies))
            .call(converter, "")
            .await
    };
    let error = ask([r#"{"error": "no data"}"#, "NO_ANSWER: no data"]).await;
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Refused);

    let other = r#"{"town":"Bergen"}"#;
    assert_eq!(ask([other, other]).await.unwrap().to_string(), other);
    for plain in ["{}", r#"{"city":"Bergen","rain":true}"#] {
        assert_eq!(ask([plain, ""]).await.unwrap().to_string(), plain);
    }
}
