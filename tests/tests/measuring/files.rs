//! Files of labels and of results.

use crate::{Trip, assert_refused, client_of, counts, file_of, run_of};
use serde_json::json;
use structout::chat::Scripted;
use structout::convert::Json;
use structout::eval::{Evaluation, Labelled};
use structout::{Client, Error, Structured};

const OSLO: &str = r#"{"id": 7, "text": "To Oslo", "value": {"city": "Oslo"}, "note": 1}"#;
const ROME: &str = r#"{"id": "r", "text": "To Rome", "value": {"city": "Rome"}}"#;

fn rows(content: impl AsRef<[u8]>) -> Result<Labelled, Error> {
    let (_folder, path) = file_of(content);
    Labelled::open(path)
}

fn scored(results: &str, rows: &Labelled) -> Result<Evaluation, Error> {
    let (_folder, path) = file_of(results);
    Evaluation::open(path, Json::<Trip>::new(), rows)
}

#[tokio::test]
async fn labels_are_read_as_people_write_them_and_keep_their_lines() {
    let rows = rows(format!("\u{feff}{OSLO}\r\n\r\n  {ROME}  \r\n \r\n")).unwrap();
    let client = client_of([json!({"city": "Bern"})]);
    let run = Trip::batch(&client)
        .evaluate(&rows.slice(1..))
        .await
        .unwrap();
    assert_eq!(run.mistakes().next().unwrap().row.to_string(), "line 3 (r)");
}

#[test]
fn a_broken_line_is_named() {
    for (line, why) in [
        (&br#"{"text": "a", "value": "#[..], "EOF"),
        (br#"{"text": "a"}"#, "`value`"),
        (br#"{"text": " ", "value": 1}"#, "empty"),
        (
            br#"{"id": "7", "text": "a", "value": 1}"#,
            "line 1 has the id `7`",
        ),
        (br#"{"id": [], "text": "a", "value": 1}"#, "`id`"),
        (br#"[null, "a", 1]"#, "object"),
        (b"{\"text\": \"\xe9\", \"value\": 1}", "UTF-8"),
    ] {
        assert_refused(
            rows([OSLO.as_bytes(), b"\n\n", line].concat()),
            &["rows.jsonl, line 3", why],
        );
    }
}

#[tokio::test]
async fn a_bad_label_or_a_row_that_is_an_example_is_named_before_anything_is_sent() {
    let model = Scripted::default();
    let batch = || Trip::batch(&Client::new(model.clone()));
    let good = rows(format!("{OSLO}\n{ROME}")).unwrap();
    for (value, why) in [
        (r#"{"nights": -1}"#, "/nights"),
        (r#"{"town": "x"}"#, "town"),
    ] {
        let bad = rows(format!("\n{{\"text\": \"a\", \"value\": {value}}}")).unwrap();
        assert_refused(batch().evaluate(&bad).await, &["line 2", why]);
        assert_refused(
            batch().examples_from(&bad).evaluate(&good).await,
            &["line 2", why],
        );
    }
    assert_refused(
        batch().choices("/city", ["Oslo"]).evaluate(&good).await,
        &["line 2", "Rome"],
    );
    let pool = Labelled::new([("x", json!({})), ("to  ROME", json!({}))]).unwrap();
    assert_refused(
        batch().examples_from(&pool).evaluate(&good).await,
        &["line 2", "row 2"],
    );
    assert_refused(
        batch().example("To Rome", json!({})).evaluate(&good).await,
        &["line 2", "example 1"],
    );
    assert_refused(batch().evaluate(&good.slice(5..)).await, &["no rows"]);
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn saved_results_give_the_same_report_and_follow_corrected_labels() {
    let labels = [json!({"city": "Oslo"}), json!({"city": "Rome"}), json!({})];
    let answers = [
        json!({"city": "Oslo"}),
        json!({"city": "Bern"}),
        json!("what"),
    ];
    let run = run_of::<Trip>(labels.clone().into_iter().zip(answers)).await;
    let (_folder, path) = file_of("earlier");
    run.save(&path).unwrap();
    let open =
        |labels| Evaluation::open(&path, Json::<Trip>::new(), &crate::rows_of(labels)).unwrap();
    assert_eq!(open(labels.to_vec()).to_json(), run.to_json());
    let corrected = open(vec![json!({"city": "Oslo"}), json!({"city": "Bern"})]);
    assert_eq!(corrected.whole_records(), 2);
}

#[test]
fn another_programs_results_are_matched_by_id_text_or_position() {
    let rows = rows(format!("{OSLO}\n{ROME}")).unwrap();
    for results in [
        r#"{"id": "r", "error": {"code": 500}}
           {"id": "7", "value": {"city": "Oslo"}}"#,
        r#"{"text": "To Rome", "value": {"city": 5, "nights": 999}}
           {"text": "To Oslo", "value": {"city": "Oslo"}, "error": null}"#,
        r#"{"value": {"city": "Oslo"}}
           {"error": "none"}"#,
    ] {
        let run = scored(results, &rows).unwrap();
        assert_eq!(
            (counts(run.scores()), run.failures().count()),
            ([1, 0, 1, 0], 1),
            "{results}"
        );
    }
    assert_refused(
        scored(r#"{"id": 7, "value": {}}"#, &rows),
        &["line 2", "no result"],
    );
    assert_refused(
        scored(r#"{"value": {}}"#, &rows),
        &["line 1", "1 lines for 2 rows"],
    );
    assert_refused(
        scored(r#"{"id": 7, "answer": {}}"#, &rows),
        &["line 1", "neither"],
    );
}

#[tokio::test]
async fn a_result_for_a_text_that_has_changed_is_refused() {
    let run = Trip::batch(&client_of([json!({})]))
        .evaluate(&rows(OSLO).unwrap())
        .await;
    let (_folder, path) = file_of("");
    run.unwrap().save(&path).unwrap();
    let saved = std::fs::read_to_string(path).unwrap();
    assert!(scored(&saved, &rows(OSLO).unwrap()).is_ok() && !saved.contains("To Oslo"));
    let changed = rows(OSLO.replace("To Oslo", "From Oslo")).unwrap();
    for results in [&saved, OSLO] {
        assert_refused(scored(results, &changed), &["line 1", "another text"]);
    }
}
