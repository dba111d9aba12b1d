//! Asking only for the broken parts of a large answer.

use crate::cache::Cache;
use crate::confidence::{per_mille, weighed};
use crate::{capable, script};
use futures_util::StreamExt;
use serde::Serialize;
use serde_json::{Value, json};
use structout::advisor::Retry;
use structout::chat::{Output, Reply, Scripted, Stop};
use structout::convert::{Csv, RuntimeSchema};
use structout::{
    Client, Dialect, Error, ErrorKind, Event, Mode, RepairKind, Structured, Violation,
};
use structout_tests::models::asked_parts;
use structout_tests::paths;
use structout_tests::types::Action;

#[derive(Debug, PartialEq, Serialize, Structured)]
struct Line {
    sku: String,
    #[structured(range = 1..=99)]
    count: u8,
}

const PATCH: &str = r#"{"/17/count": 18, "/142/count": 44}"#;

fn right() -> Value {
    let line = |index| json!({"sku": format!("S{index}"), "count": index % 99 + 1});
    (0..200).map(line).collect()
}

fn with(edits: &[(&str, Value)]) -> String {
    let mut lines = right();
    for (pointer, value) in edits {
        *lines.pointer_mut(pointer).unwrap() = value.clone();
    }
    lines.to_string()
}

fn two_bad() -> String {
    with(&[("/17/count", json!(0)), ("/142/count", json!("many"))])
}

/// The outcome, and the parts that each retry has asked for.
async fn run(replies: &[&str]) -> (Result<Value, Error>, Vec<Vec<String>>) {
    let model = script(replies.iter().copied());
    let call = Vec::<Line>::generate(&Client::new(model.clone()), "");
    let outcome = call.attempts(replies.len()).await.map(|lines| json!(lines));
    (
        outcome,
        model.requests()[1..].iter().map(asked_parts).collect(),
    )
}

#[tokio::test]
async fn two_bad_rows_in_200_cost_two_values_in_every_mode() {
    let wrapped = |json: &str| format!(r#"{{"value": {json}}}"#);
    for (mode, first, patch) in [
        (Mode::Prompt, two_bad(), format!("```json\n{PATCH}\n```")),
        (Mode::Json, wrapped(&two_bad()), wrapped(PATCH)),
        (Mode::Native, wrapped(&two_bad()), PATCH.into()),
        (Mode::Tool, wrapped(&two_bad()), wrapped(PATCH)),
    ] {
        let model = script([&*first, &patch]).with_profile(capable(Dialect::OpenAi));
        let call = Vec::<Line>::generate(&Client::new(model.clone()), "").mode(mode);
        let full = call.response().await.unwrap();
        assert_eq!(json!(full.value), right());
        assert_eq!(full.attempts[1].reply.text, patch);
        let saved = full.attempts[1].answer.as_ref().unwrap();
        assert_eq!(Vec::<Line>::parse_strict(saved).unwrap(), full.value);
        assert_eq!(full.conversation()[1].text, *saved);

        let retry = model.requests().remove(1);
        let feedback = &retry.messages[2].text;
        assert!(
            feedback.contains("- /142/count: expected an integer"),
            "{feedback}"
        );
        assert!(feedback.contains(r#""S142""#) && !feedback.contains(r#""S141""#));
        assert!(!feedback.contains("whole answer"));
        if let Output::Native(schema) | Output::Tool(schema) = &retry.output {
            let schema = serde_json::from_str(&schema.json).unwrap();
            let fits =
                |text: &str| jsonschema::is_valid(&schema, &serde_json::from_str(text).unwrap());
            assert!(fits(&patch) && !fits(&patch.replace("44", "0")) && !fits(&first));
        }
    }
}

#[tokio::test]
async fn a_small_answer_many_faults_or_a_fault_of_the_whole_get_the_whole_asked_for() {
    let all_bad = json!(vec![json!({"sku": "S", "count": 0}); 200]).to_string();
    let cut = two_bad().replace("]", "");
    let small = r#"[{"sku": "S", "count": 0}]"#;
    for first in [small, &all_bad, &cut] {
        let (outcome, asked) = run(&[first, &right().to_string()]).await;
        assert!(outcome.is_ok() && asked[0].is_empty(), "{first}");
    }
}

#[tokio::test]
async fn nothing_that_is_in_doubt_is_kept() {
    let unknown_key = two_bad().replace(r#""S3""#, r#""S3", "wrong": true"#);
    let comment = two_bad().replace(r#""S3""#, r#""S3" /* a guess */"#);
    let example = format!("I cannot read it. It might be:\n{}", two_bad());
    let rivals = format!("{}\n{}", two_bad(), with(&[("/0/count", json!(0))]));
    for first in [unknown_key, comment, example, rivals] {
        let (outcome, asked) = run(&[&first, PATCH]).await;
        assert!(outcome.is_err() && asked[0].is_empty(), "{first}");
    }
    let unfinished = Reply::new(two_bad()).with_stop(Stop::Malformed);
    let client = Client::new(Scripted::new([unfinished]).then(PATCH)).attempts(2);
    assert!(Vec::<Line>::generate(&client, "").await.is_err());
}

#[tokio::test]
async fn an_item_that_may_stand_for_several_rows_is_not_made_into_one() {
    let rows = right().to_string();
    let open = rows.trim_end_matches(']');
    let row = r#"{"sku": "A", "count": 1}"#;
    for item in [
        r#""and 120 more rows""#,
        "null",
        r#"{"more": "120 rows are left out"}"#,
        r#"{"sku": "...", "count": "..."}"#,
        r#"{"sku": "A", "count": 1, "sku": "B", "count": 2}"#,
        &format!("[{row}, {row}]"),
    ] {
        for first in [
            format!("{open}, {item}]"),
            format!("{open}, {item}, {row}]"),
        ] {
            let (_, asked) = run(&[&first, &rows]).await;
            assert!(asked[0].is_empty(), "{item}: {asked:?}");
        }
    }
    let (_, asked) = run(&[&format!(r#"{open}, {{"sku": "and so on"}}]"#), &rows]).await;
    assert!(asked[0].is_empty());
    let (_, asked) = run(&[&with(&[("/199/count", json!(0))]), &rows]).await;
    assert_eq!(asked[0], ["/199/count"]);
}

#[tokio::test]
async fn a_whole_answer_is_told_by_its_rows_and_not_by_its_length() {
    #[derive(Debug, Structured)]
    struct Report {
        body: Option<String>,
        lines: Vec<Line>,
    }
    let body = "word ".repeat(1200);
    let line = |count| json!({"sku": "S", "count": count});
    let first = json!({"body": body, "lines": [line(1), line(0)]}).to_string();
    let after = |second: Value| {
        let client = Client::new(script([&*first, &second.to_string()])).attempts(2);
        Report::generate(&client, "")
    };
    assert!(
        after(json!({"body": body, "lines": [line(2)]}))
            .await
            .is_err()
    );
    assert!(after(json!({"lines": [line(1), line(2)]})).await.is_err());
    let report = after(json!({"body": "Short", "lines": [line(1), line(2)]}))
        .await
        .unwrap();
    assert_eq!(
        (report.body.unwrap(), report.lines.len()),
        ("Short".into(), 2)
    );
}

#[tokio::test]
async fn giving_up_on_a_value_is_not_null() {
    let mut prices = vec![json!({"item": "tin", "price": 1}); 90];
    prices[7]["price"] = json!("12 or 13");
    #[derive(Debug, Structured)]
    #[expect(dead_code)]
    struct Offer {
        item: String,
        price: Option<f64>,
    }
    let model = script([&*json!(prices).to_string(), r#"{"/7/price": "NO_ANSWER"}"#]);
    let call = Vec::<Offer>::generate(&Client::new(model.clone()), "").attempts(2);
    assert_eq!(paths(call.await.unwrap_err().violations()), ["/7/price"]);
    assert!(!model.requests()[1].messages[2].text.contains("null"));
}

#[tokio::test]
async fn a_checks_index_into_a_set_names_no_part() {
    let names: Vec<_> = (0..200)
        .rev()
        .map(|index| format!("name{index:03}"))
        .collect();
    let model = script([&*json!(names).to_string()]);
    let call = std::collections::BTreeSet::<String>::generate(&Client::new(model.clone()), "");
    _ = call
        .check_async(|_| async { vec![Violation::new("/0", "unknown")] })
        .await;
    assert!(asked_parts(&model.requests()[1]).is_empty());
}

#[tokio::test]
async fn a_whole_new_answer_is_taken_too() {
    let mut shorter = right();
    shorter.as_array_mut().unwrap().remove(17);
    shorter[3]["count"] = json!(77);
    let (outcome, _) = run(&[&two_bad(), &shorter.to_string()]).await;
    assert_eq!(outcome.unwrap(), shorter);
}

#[tokio::test]
async fn any_other_reply_changes_nothing_and_the_whole_is_asked_for() {
    let only_the_rows = json!([right()[17], right()[142]]).to_string();
    let one_row = right()[17].to_string();
    let chatty = format!("Perhaps:\n{PATCH}\nBut I made those up.");
    for second in [
        &*only_the_rows,
        &one_row,
        &chatty,
        "[]",
        "{}",
        "I cannot.",
        r#"[{"sku": "NO_ANSWER: torn", "count": 1}]"#,
        r#"{"/17/count": 18, "/142/count": 44, "/5/count": 1}"#,
        r#"{"/17/count": 18, "/142/count": 44, "/17/count": 19}"#,
        r#"{"/17/count": 18, "/142/count": 4"#,
        r#"{"/17/count": 18, "/142/count": 44"#,
    ] {
        let error = run(&[&two_bad(), second]).await.0.unwrap_err();
        assert_eq!(
            paths(error.violations()),
            ["/17/count", "/142/count"],
            "{second}"
        );
        assert_eq!(error.last_value().unwrap().to_string(), two_bad());

        let (outcome, asked) = run(&[&two_bad(), second, &right().to_string()]).await;
        assert!(
            outcome.unwrap() == right() && asked[1].is_empty(),
            "{second}"
        );
    }
}

#[tokio::test]
async fn a_part_that_the_model_does_not_give_keeps_its_fault() {
    let bare = with(&[("/17/count", json!(0))]).replace(r#""S142""#, "I do not know");
    for second in [
        r#"{"/17/count": 18}"#,
        r#"{"/17/count": 18, "/142/sku": "NO_ANSWER"}"#,
    ] {
        let (outcome, asked) = run(&[&bare, second]).await;
        assert_eq!(asked[0], ["/142/sku", "/17/count"]);
        assert_eq!(paths(outcome.unwrap_err().violations()), ["/142/sku"]);
    }
}

#[tokio::test]
async fn a_refusal_or_a_cut_off_ends_the_call() {
    for (second, kind) in [
        (
            Reply::new("NO_ANSWER: the scan is torn"),
            ErrorKind::Refused,
        ),
        (Reply::new(PATCH).with_stop(Stop::CutOff), ErrorKind::CutOff),
    ] {
        let client = Client::new(script([&*two_bad()]).then(second));
        assert_eq!(
            Vec::<Line>::generate(&client, "").await.unwrap_err().kind(),
            kind
        );
    }
}

#[tokio::test]
async fn parts_are_asked_for_again_only_while_the_faults_get_fewer() {
    let one_left = r#"{"/17/count": "18", "/142/count": 100}"#;
    let replies = [
        &*two_bad(),
        one_left,
        r#"{"/142/count": 0}"#,
        &right().to_string(),
    ];
    let (outcome, asked) = run(&replies).await;
    assert!(outcome.is_ok());
    assert_eq!(asked[1..], [vec!["/142/count"], vec![]]);

    let client = Client::new(script([&*two_bad(), one_left, r#"{'/142/count': 44}"#]));
    let full = Vec::<Line>::generate(&client, "").response().await.unwrap();
    assert_eq!(json!(full.value), right());
    let kinds: Vec<_> = full.repairs.iter().map(|repair| repair.kind()).collect();
    assert_eq!(kinds, [RepairKind::Scalar, RepairKind::Quotes]);
}

#[tokio::test]
async fn a_missing_field_is_added_and_a_wrong_key_or_tag_takes_its_row() {
    let first = with(&[
        ("/3", json!({"sku": "S3"})),
        ("/9", json!({"sku": "S9", "amount": 10})),
    ]);
    let patch = r#"{ "/3/count": 4, "/9": {"sku": "S9", "count": 10}}"#;
    assert_eq!(run(&[&first, patch]).await.0.unwrap(), right());

    let mut actions = vec![json!({"type": "reply", "text": "Thank you"}); 50];
    actions[7] = json!({"type": "find", "query": "ferries"});
    let patch = r#"{"/7": {"type": "search", "query": "ferries"}}"#;
    let client = Client::new(script([&*json!(actions).to_string(), patch]));
    let mended = Vec::<Action>::generate(&client, "").await.unwrap();
    assert!(matches!(&mended[7], Action::Search { query } if query == "ferries"));
}

#[tokio::test]
async fn the_whole_is_validated_again_with_its_choices_and_checks() {
    let skus = (0..200).map(|index| format!("S{index}"));
    let first = with(&[("/8/sku", json!("X8"))]);
    let model = script([&*first, r#"{"/8/sku": "s7"}"#, &right().to_string()]);
    let call = Vec::<Line>::generate(&Client::new(model.clone()), "").choices("/*/sku", skus);
    let repeats = |lines: &Vec<Line>| {
        let fault = (lines[8].sku == lines[7].sku).then(|| Violation::new("/8/sku", "a repeat"));
        async { Vec::from_iter(fault) }
    };
    let full = call.check_async(repeats).response().await.unwrap();
    assert_eq!(
        full.attempts[1].violations[0].to_string(),
        "/8/sku: a repeat"
    );

    let model = script([&*with(&[("/8/sku", json!("S7"))]), r#"{"/8/sku": "S8"}"#]);
    let call = Vec::<Line>::generate(&Client::new(model), "").check_async(repeats);
    assert_eq!(json!(call.await.unwrap()), right());
}

#[tokio::test]
async fn tables_and_run_time_schemas_are_mended_too() {
    let count = |index| if index == 17 { 0 } else { index % 99 + 1 };
    let rows: String = (0..200)
        .map(|index| format!("S{index},{}\n", count(index)))
        .collect();
    let client = Client::new(script([
        &*format!("sku,count\n{rows}"),
        r#"{"/17/count": 18}"#,
    ]));
    assert_eq!(
        json!(client.call(Csv::<Line>::new(), "").await.unwrap()),
        right()
    );

    let schema = RuntimeSchema::new(Vec::<Line>::SCHEMA).unwrap();
    let client = Client::new(script([&*two_bad(), PATCH]));
    assert_eq!(client.call(schema, "").await.unwrap(), right());
}

#[tokio::test]
async fn a_stream_shows_the_mended_answer_and_never_the_parts() {
    let call = || Vec::<Line>::generate(&Client::new(script([&*two_bad(), PATCH])), "");
    let events: Vec<_> = call().stream().map(Result::unwrap).collect().await;
    let [
        ..,
        Event::Retry(why),
        Event::Partial(partial),
        Event::Done(full),
    ] = &events[..]
    else {
        panic!("{:?}", events.last());
    };
    assert_eq!(why.last_value().unwrap()[17]["count"], 0);
    assert_eq!((json!(partial), json!(full.value)), (right(), right()));
    let items: Vec<_> = call().items().map(Result::unwrap).collect().await;
    assert_eq!(json!(items), right());
}

#[tokio::test]
async fn a_cache_on_either_side_of_the_retry_gives_the_mended_answer_again() {
    let first = format!(r#"{{"value": {}}}"#, two_bad());
    let client = || Client::new(script([&*first, PATCH]).with_profile(capable(Dialect::OpenAi)));
    let outside = client().advisor(Cache::default());
    let inside = client().advisor(Retry::new()).advisor(Cache::default());
    for client in [&outside, &outside, &inside, &inside] {
        assert_eq!(
            json!(Vec::<Line>::generate(client, "").await.unwrap()),
            right()
        );
    }
}

#[tokio::test]
async fn a_server_that_refuses_the_schema_of_the_parts_is_asked_for_the_whole() {
    let refusal = Error::new(ErrorKind::UnsupportedSchema, "no").with_status(400);
    let model = script([&*two_bad()])
        .then_fail(refusal)
        .then(right().to_string());
    let client = Client::new(model.clone().with_profile(capable(Dialect::Ollama))).attempts(2);
    let full = Vec::<Line>::generate(&client, "").response().await.unwrap();
    let requests = model.requests();
    assert_eq!(
        (full.mode, &requests[2].output),
        (Mode::Native, &requests[0].output)
    );
}

#[tokio::test]
async fn each_value_keeps_the_confidence_of_the_reply_that_gave_it() {
    let first = with(&[("/17/count", json!(777))]);
    let first = first
        .replace("777", "|777@0.1|")
        .replace(r#""S17""#, r#"|"S17"@0.5|"#);
    let model = Scripted::new([weighed(&first), weighed(r#"{"/17/@0.9|count": |18@0.8|}"#)]);
    let call = Vec::<Line>::generate(&Client::new(model), "").confidence(true);
    let full = call.response().await.unwrap();
    let shares = ["/17/count", "/17/sku", "/17", "/16", ""].map(|at| per_mille(&full, at));
    assert_eq!(shares, [800, 500, 400, 1000, 400].map(Some));
}
