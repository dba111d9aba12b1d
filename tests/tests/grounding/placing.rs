//! Which of several equal places a value gets.

use crate::Quoted;
use serde::Serialize;
use serde_json::{Value, json};
use structout::Structured;
use structout_tests::{json_lines, shared};

#[derive(Debug, Structured)]
#[structured(quoted)]
#[expect(dead_code)]
struct Dose {
    name: String,
    dose: String,
}

/// The source with each value's span in brackets, numbered by its position in `pointers`.
fn marked<T: Structured>(answer: Value, source: &str, pointers: &[&str]) -> String {
    let parsed = T::parse_from(&answer.to_string(), source).unwrap();
    let mut spans: Vec<_> = pointers
        .iter()
        .map(|pointer| parsed.span(pointer).unwrap())
        .enumerate()
        .collect();
    spans.sort_by_key(|(_, span)| std::cmp::Reverse(span.start));
    let mut text = source.to_owned();
    for (number, span) in spans {
        text.insert_str(span.start, &format!("[{number}]"));
    }
    text
}

fn doses(rows: &[(&str, &str)], source: &str) -> String {
    let answer = rows
        .iter()
        .map(|(name, dose)| json!({"name": name, "dose": dose}))
        .collect();
    let pointers: Vec<_> = (0..rows.len()).map(|row| format!("/{row}/dose")).collect();
    marked::<Vec<Dose>>(
        answer,
        source,
        &Vec::from_iter(pointers.iter().map(String::as_str)),
    )
}

#[test]
fn equal_items_take_their_occurrences_in_turn() {
    let words = |answer, source| marked::<Quoted<Vec<String>>>(answer, source, &["/0", "/1", "/2"]);
    assert_eq!(
        words(json!(["tea", "tea", "tea"]), "tea, Tea, tea"),
        "[0]tea, [1]Tea, [2]tea"
    );
    assert_eq!(
        words(json!(["milk", "tea", "jam"]), "tea, milk, tea, jam"),
        "tea, [0]milk, [1]tea, [2]jam"
    );
    // One item out of order does not move the rest.
    assert_eq!(
        words(json!(["jam", "tea", "tea"]), "tea, tea, jam"),
        "[1]tea, [2]tea, [0]jam"
    );
}

#[test]
fn a_common_quote_goes_to_its_own_record() {
    let rows = [("Ann", "5 mg"), ("Bob", "5 mg")];
    for expected in [
        "Cy got 5 mg. Ann was then given [0]5 mg. Bob was at last given [1]5 mg.",
        "Dose: [0]5 mg\nGiven on the ward to: Ann\nDose: [1]5 mg\nGiven on the ward to: Bob",
        "Name: Ann\nWard: 2\nThe dose given was: [0]5 mg\nName: Bob\nWard: 2\nThe dose given was: [1]5 mg",
        "Bob took [1]5mg, as planned. Ann took [0]5 mg. The limit is 5 mg.",
        "Ann and Bob each got [1][0]5 mg. The limit is 5 mg.",
    ] {
        let source = expected.replace("[0]", "").replace("[1]", "");
        assert_eq!(doses(&rows, &source), expected);
    }
}

#[test]
fn a_record_whose_quotes_are_all_common_stands_where_they_meet() {
    let source = "Ann got 7 mg. Bob got 5 mg. Ann got 5 mg. Bob got 7 mg.";
    assert_eq!(
        doses(&[("Ann", "5 mg")], source),
        "Ann got 7 mg. Bob got 5 mg. Ann got [0]5 mg. Bob got 7 mg."
    );
}

#[test]
fn an_inner_list_stays_with_its_item() {
    #[derive(Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct Order {
        id: u32,
        goods: Vec<String>,
    }
    let source = "Order 1: tea, jam.\nOrder 2: tea, oil.\nOrder 3: jam, tea.";
    let answer = json!([{"id": 2, "goods": ["tea"]}, {"id": 3, "goods": ["jam", "tea"]}]);
    assert_eq!(
        marked::<Vec<Order>>(answer, source, &["/0/goods/0", "/1/goods/0", "/1/goods/1"]),
        "Order 1: tea, jam.\nOrder 2: [0]tea, oil.\nOrder 3: [1]jam, [2]tea."
    );
}

#[derive(Serialize, Structured)]
struct Entity {
    kind: String,
    #[structured(quoted)]
    text: String,
}

/// Gives the labels of each text as a model's answer. Those that are refused count as missed.
fn share_on_own_span(file: &str) -> f64 {
    let (mut right, mut all) = (0, 0);
    for row in json_lines(&std::fs::read_to_string(shared(file)).unwrap()) {
        let source = row["text"].as_str().unwrap();
        let mut labels = row["entities"].as_array().unwrap().clone();
        all += labels.len();
        let parse = |labels: &[Value]| {
            let entities: Vec<_> = labels
                .iter()
                .map(|label| json!({"kind": label["kind"], "text": label["text"]}))
                .collect();
            Vec::<Entity>::parse_from(&json!(entities).to_string(), source)
        };
        if let Err(error) = parse(&labels) {
            for fault in error.violations().iter().rev() {
                labels.remove(fault.path().split('/').nth(1).unwrap().parse().unwrap());
            }
        }
        let parsed = parse(&labels).unwrap();
        for (index, label) in labels.iter().enumerate() {
            let span = parsed.span(&format!("/{index}/text")).unwrap();
            right += usize::from(label["start"] == span.start && label["end"] == span.end);
        }
    }
    println!("{file}: {right} of {all}");
    right as f64 / all as f64
}

#[test]
#[ignore = "reads the labelled sets"]
fn labelled_entities_land_on_their_own_spans() {
    assert!(share_on_own_span("labelled/wlp.jsonl") >= 0.95);
    assert!(share_on_own_span("labelled/sofc.jsonl") >= 0.75);
}

#[test]
fn a_value_that_its_row_has_twice_is_placed_in_the_column_of_its_field() {
    #[derive(structout::Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct Line {
        name: String,
        sum: u32,
    }
    let source = "| Name | Price | Qty | Amount |\n|---|---|---|---|\n| Oak | 30 | 2 | 60 |\n| Van | 95 | 1 | 95 |";
    for (oak, van_at) in [(60, source.rfind("95")), (30, source.find("95"))] {
        let reply = format!(r#"[{{"name": "Oak", "sum": {oak}}}, {{"name": "Van", "sum": 95}}]"#);
        let parsed = <Vec<Line> as structout::Structured>::parse_from(&reply, source).unwrap();
        assert_eq!(parsed.span("/1/sum").map(|span| span.start), van_at);
    }
}
