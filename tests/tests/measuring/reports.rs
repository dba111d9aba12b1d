//! The table, the JSON and the page.

use crate::{Trip, client_of};
use serde_json::{Value, json};
use structout::Structured;
use structout::eval::{Evaluation, Labelled};

async fn run() -> Evaluation {
    let rows = [
        ("To <b>Oslo</b>", json!({"city": "Oslo", "nights": 2})),
        ("To Rome", json!({"city": "Rome", "nights": 3})),
    ];
    let wrong = json!({"city": "<script>", "nights": 2});
    let answers = [wrong.clone(), json!({"nights": 2}), wrong];
    let client = client_of(answers.into_iter().chain(vec![rows[1].1.clone(); 3]));
    let batch = Trip::batch(&client).votes(3).concurrency(1);
    batch.evaluate(&Labelled::new(rows).unwrap()).await.unwrap()
}

#[tokio::test]
async fn the_table_has_the_worst_field_first() {
    let table = run().await.to_string();
    let names = Vec::from_iter(
        table
            .lines()
            .take(4)
            .filter_map(|line| line.split(' ').next()),
    );
    assert_eq!(names, ["field", "/city", "/nights", "all"]);
    assert!(
        table.contains("whole records   1 of 2: 0.50 (0."),
        "{table}"
    );
}

#[tokio::test]
async fn the_json_has_intervals_mistakes_and_the_curve() {
    let report: Value = serde_json::from_str(&run().await.to_json()).unwrap();
    assert_eq!(report["scores"]["f1"]["value"], 0.75);
    assert!(report["fields"]["/city"]["recall"]["high"].as_f64() > Some(0.5));
    let mistake = json!({
        "row": {"line": 1, "id": null}, "pointer": "/city", "kind": "wrong",
        "label": "Oslo", "answer": "<script>", "confidence": 2.0 / 3.0,
    });
    assert_eq!(report["mistakes"], json!([mistake]));
    let point = |confidence, share, rate| json!({"confidence": confidence, "share_accepted": share, "error_rate": rate});
    assert_eq!(
        report["curve"],
        json!([point(1.0, 0.75, 0.0), point(2.0 / 3.0, 1.0, 0.25)])
    );
}

#[tokio::test]
async fn the_page_shows_each_mistake_as_text_beside_its_label() {
    let page = run().await.to_html();
    assert!(page.contains("<td>&quot;Oslo&quot;</td><td>&quot;&lt;script&gt;&quot;</td>"));
    assert!(page.contains("To &lt;b&gt;Oslo") && page.contains("<polyline"));
    assert!(!page.contains("<script") && !page.contains("To Rome"));
}
