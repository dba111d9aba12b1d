//! What counts as right, wrong, missed and spurious.
#![expect(dead_code, reason = "only the answers are scored")]

use crate::{Trip, counts, rows_of, run_of};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use structout::chat::{Reply, Scripted};
use structout::convert::{Csv, RuntimeSchema, Text};
use structout::eval::Labelled;
use structout::{Cache, Cited, Client, Error, ErrorKind, Price, Structured, Usage};

async fn counts_of<T: Structured + 'static>(label: Value, answer: Value) -> [usize; 4] {
    counts(run_of::<T>([(label, answer)]).await.scores())
}

#[derive(Structured)]
struct Line {
    name: String,
    count: Option<u32>,
    unit: Option<String>,
}

#[tokio::test]
async fn each_value_has_one_outcome_and_a_failed_call_misses_all() {
    let run = run_of::<Trip>([
        (
            json!({"city": "Oslo", "nights": 2}),
            json!({"city": "Oslo", "nights": 2}),
        ),
        (
            json!({"city": "Rome"}),
            json!({"city": "Bern", "nights": 1}),
        ),
        (
            json!({"city": "Lima", "nights": null}),
            json!({"city": null}),
        ),
        (json!({}), json!({"city": null, "nights": null})),
        (json!({"city": "Riga", "nights": 4}), json!({"nights": 400})),
    ])
    .await;
    let scores = run.scores();
    assert_eq!(counts(scores), [2, 1, 3, 1]);
    assert_eq!(
        [scores.precision(), scores.recall(), scores.f1()],
        [0.5, 2.0 / 6.0, 0.4]
    );
    assert_eq!(counts(run.field("/city").unwrap()), [1, 1, 2, 0]);
    assert_eq!(counts(run.field("/nights").unwrap()), [1, 0, 1, 1]);
    assert!(run.field("/cit").is_none());
    assert_eq!((run.whole_records(), run.attempts()), (2, 5));
    assert_eq!(Vec::from_iter(run.failures().map(|(row, _)| row.line)), [5]);
    let interval = scores.f1_interval();
    assert!(interval.low < 0.2 && interval.high > 0.7, "{interval}");
}

#[tokio::test]
async fn the_type_picks_the_comparison() {
    type Time = chrono::DateTime<chrono::FixedOffset>;
    let (right, wrong) = ([1, 0, 0, 0], [0, 1, 0, 0]);
    assert_eq!(counts_of::<f64>(json!(4500), json!(4.5e3)).await, right);
    assert_eq!(
        counts_of::<u64>(json!(u64::MAX), json!(u64::MAX - 1)).await,
        wrong
    );
    assert_eq!(
        counts_of::<String>(json!("Zoë  Li"), json!("Zoe\u{308}\nLi")).await,
        right
    );
    assert_eq!(
        counts_of::<String>(json!("5 mW"), json!("5 MW")).await,
        wrong
    );
    assert_eq!(counts_of::<String>(json!("a b"), json!("ab")).await, wrong);
    assert_eq!(counts_of::<Value>(json!("1"), json!(1)).await, wrong);
    let [noon, same] = ["2026-03-01T12:00:00Z", "2026-03-01T13:00:00+01:00"].map(Value::from);
    assert_eq!(counts_of::<Time>(noon.clone(), same.clone()).await, right);
    assert_eq!(counts_of::<String>(noon, same).await, wrong);
    assert_eq!(
        counts_of::<(u8, u8)>(json!([1, 2]), json!([2, 1])).await,
        [0, 2, 0, 0]
    );
    assert_eq!(
        counts_of::<Vec<u8>>(json!([1, 2, 2]), json!([2, 1, 1])).await,
        [2, 0, 1, 1]
    );
    let maps = (json!({"a": 1, "b/c": 2}), json!({"b/c": 3, "d": 1}));
    assert_eq!(
        counts_of::<BTreeMap<String, u8>>(maps.0, maps.1).await,
        [0, 1, 1, 1]
    );
}

#[tokio::test]
async fn the_fields_of_another_variant_are_never_right() {
    #[derive(Structured)]
    #[serde(tag = "kind")]
    enum Tagged {
        Buy { count: u8 },
        Sell { count: u8 },
    }
    #[derive(Structured)]
    enum Keyed {
        Buy { count: Option<u8> },
        Sell { count: Option<u8> },
        Hold,
    }
    let tagged = |kind, count| json!({"kind": kind, "count": count});
    assert_eq!(
        counts_of::<Tagged>(tagged("Buy", 1), tagged("Buy", 2)).await,
        [1, 1, 0, 0]
    );
    assert_eq!(
        counts_of::<Tagged>(tagged("Buy", 1), tagged("Sell", 1)).await,
        [0, 1, 1, 1]
    );
    assert_eq!(
        counts_of::<Keyed>(json!({"Buy": {}}), json!({"Sell": {}})).await,
        [0, 1, 0, 0]
    );
    assert_eq!(
        counts_of::<Keyed>(json!("Hold"), json!({"Buy": {"count": 1}})).await,
        [0, 1, 0, 1]
    );
    assert_eq!(
        counts_of::<Keyed>(json!("Hold"), json!("Hold")).await,
        [1, 0, 0, 0]
    );
}

#[tokio::test]
async fn a_quoted_type_gets_the_text_as_its_source_and_a_passage_is_not_scored() {
    let rows = Labelled::new([(
        "No pets. No dogs.",
        json!({"quote": "No pets", "value": false}),
    )])
    .unwrap();
    let model = Scripted::new([r#"{"quote": "No dogs", "value": false}"#]);
    let run = Cited::<bool>::batch(&Client::new(model.clone()))
        .evaluate(&rows)
        .await;
    assert_eq!(counts(run.unwrap().scores()), [1, 0, 0, 0]);
    assert!(model.requests()[0].source.is_some());
}

#[tokio::test]
async fn items_are_paired_by_their_best_match_over_all() {
    let line = |name, count, unit| json!({"name": name, "count": count, "unit": unit});
    // To give the first answer the first label, which fits it as well as the second, would lose a value.
    let label = json!([
        line("tea", 1, "box"),
        line("tea", 2, "bag"),
        line("oil", 9, "can")
    ]);
    let answer = json!([line("tea", 2, "box"), line("jam", 1, "box"), {"name": "egg"}]);
    let run = run_of::<Vec<Line>>([(label, answer)]).await;
    assert_eq!(counts(run.scores()), [4, 2, 3, 1]);
    assert_eq!(counts(run.field("/*/name").unwrap()), [1, 1, 1, 1]);
    let pointers = Vec::from_iter(run.mistakes().map(|mistake| &*mistake.pointer));
    assert_eq!(
        pointers,
        [
            "/0/unit", "/1/name", "/2/name", "/-/name", "/-/count", "/-/unit"
        ]
    );
}

#[tokio::test]
async fn long_lists_are_paired_whatever_their_order() {
    for len in [300, 3000] {
        let line =
            |number, count| json!({"name": format!("n{number}"), "count": count, "unit": "kg"});
        let label = Value::from_iter((0..len).map(|number| line(number, 1)));
        let answer = Value::from_iter((0..len).rev().map(|number| line(number, 2)));
        assert_eq!(
            counts_of::<Vec<Line>>(label, answer).await,
            [2 * len, len, 0, 0]
        );
    }
}

#[tokio::test]
async fn any_converter_with_a_schema_is_scored() {
    let rows = rows_of([json!([{"name": "tea", "count": 2}])]);
    let client = |reply| Client::new(Scripted::new([reply]));
    let csv = client("name,count,unit\n\"tea\",3,").batch(Csv::<Line>::new());
    assert_eq!(
        counts(csv.evaluate(&rows).await.unwrap().scores()),
        [1, 1, 0, 0]
    );
    let schema = RuntimeSchema::new(Vec::<Line>::SCHEMA).unwrap();
    let at_run_time = client(r#"[{"name": "tea", "count": 2.0}]"#).batch(schema);
    assert_eq!(
        counts(at_run_time.evaluate(&rows).await.unwrap().scores()),
        [2, 0, 0, 0]
    );
    crate::assert_refused(client("").batch(Text).evaluate(&rows).await, &["schema"]);
}

#[tokio::test]
async fn a_batch_that_stops_gives_its_error_and_no_scores() {
    let bad_key = || Error::new(ErrorKind::Auth, "bad key");
    let model = (0..200).fold(Scripted::default(), |model, _| model.then_fail(bad_key()));
    for count in [2, 100] {
        let rows = rows_of(vec![json!(1); count]);
        let outcome = u8::batch(&Client::new(model.clone())).evaluate(&rows).await;
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Auth, "{count}");
    }
}

#[tokio::test]
async fn a_cached_run_tells_what_it_once_cost() {
    let folder = tempfile::tempdir().unwrap();
    let reply = |text| Reply::new(text).with_usage(Usage::new(1000, 100));
    let client = Client::new(Scripted::new(["300", "1", "2"].map(reply)))
        .price(Price::per_million(1.0, 10.0))
        .cache(Cache::new(folder.path()));
    let rows = rows_of([json!(1), json!(2)]);
    let run = async || {
        u8::batch(&client)
            .concurrency(1)
            .evaluate(&rows)
            .await
            .unwrap()
    };
    let (first, second) = (run().await, run().await);
    assert_eq!(first.usage().cost(), Some(0.006));
    assert_eq!([first.paid_usage(), second.usage()], [first.usage(); 2]);
    assert_eq!(second.paid_usage().total_tokens(), 0);
    assert!(second.to_string().contains("0.006000 in all"), "{second}");
}

#[tokio::test]
async fn a_default_is_the_same_written_or_left_out_and_an_empty_value_can_differ_from_it() {
    let label = json!({"urgent": false, "count": 0.0, "tags": [], "limit": null, "public": false});
    let run = run_of::<crate::WithDefaults>([(label, json!({}))]).await;
    assert_eq!(
        Vec::from_iter(run.mistakes().map(|mistake| &*mistake.pointer)),
        ["/limit", "/public"]
    );
    let schema =
        json!({"type": "object", "properties": {"a": {"default": 5}, "b": {"type": "boolean"}}});
    let batch = crate::client_of([json!({"a": 5.0, "b": false})])
        .batch(RuntimeSchema::from_value(schema).unwrap());
    let run = batch.evaluate(&rows_of([json!({})])).await.unwrap();
    assert_eq!(
        Vec::from_iter(run.mistakes().map(|mistake| &*mistake.pointer)),
        ["/b"]
    );
}

#[tokio::test]
async fn positions_keys_and_untagged_variants_count_and_spellings_do_not() {
    #[derive(Structured)]
    #[serde(untagged)]
    enum Untagged {
        A { x: u8, a: u8 },
        B { x: u8, b: u8 },
    }
    let variants = (json!({"x": 1, "a": 2}), json!({"x": 1, "b": 2}));
    assert_eq!(
        counts_of::<Untagged>(variants.0, variants.1).await,
        [0, 0, 2, 2]
    );
    assert_eq!(
        counts_of::<[u8; 2]>(json!([1, 2]), json!([2, 1])).await,
        [0, 2, 0, 0]
    );
    type Groups = BTreeMap<String, Vec<u8>>;
    assert_eq!(
        counts_of::<Groups>(json!({"a": []}), json!({"b": []})).await,
        [0, 0, 1, 1]
    );
    assert_eq!(
        counts_of::<Vec<Trip>>(json!([]), json!([{"city": null}])).await,
        [0, 0, 0, 1]
    );
    let right = [1, 0, 0, 0];
    assert_eq!(
        counts_of::<chrono::NaiveTime>(json!("10:00:00"), json!("10:00:00.000")).await,
        right
    );
    assert_eq!(
        counts_of::<std::net::IpAddr>(json!("::1"), json!("0:0:0:0:0:0:0:1")).await,
        right
    );
}
