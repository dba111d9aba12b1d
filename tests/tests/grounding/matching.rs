//! What counts as being in the source.

use crate::{Quoted, span_of};
use chrono::NaiveDate;
use serde_json::Value;
use std::ops::Range;
use structout::chat::Scripted;
use structout::{Client, Structured, ViolationKind};
use structout_tests::json_lines;

/// The cases that get another span than their label, or none.
fn misses(cases: &str, find: impl Fn(&Value, &str) -> Option<Range<usize>>) -> Vec<String> {
    let miss = |case: Value| {
        let source = case["source"].as_str().unwrap();
        let expected = case["expect"].as_str().map(|text| {
            let start = case["start"].as_u64().unwrap() as usize;
            start..start + text.len()
        });
        let found = find(&case, source);
        let written = found.clone().map(|span| &source[span]);
        (found != expected).then(|| format!("{case} gave {written:?}"))
    };
    json_lines(cases).filter_map(miss).collect()
}

#[test]
fn each_model_labelled_quote_has_its_span_or_none() {
    let find = |case: &Value, source: &str| span_of::<String>(&case["quote"], source);
    let misses = misses(include_str!("../../data/quotes.jsonl"), find);
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn each_model_labelled_number_and_date_has_its_span_or_none() {
    let find = |case: &Value, source: &str| match case["kind"].as_str() {
        Some("date") => span_of::<NaiveDate>(&case["value"], source),
        _ => span_of::<f64>(&case["value"], source),
    };
    let misses = misses(include_str!("../../data/quoted-values.jsonl"), find);
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_change_of_meaning_is_never_forgiven() {
    for (source, quote) in [
        ("an output of 5 mW", "5 MW"),
        ("a 20 mM solution", "20 mm"),
        ("a board 5' long", "5\" long"),
        ("an area of 5 m²", "5 m"),
        ("about 10⁻² bar", "10-2 bar"),
        ("a loss of -$20", "$20"),
        ("pages 10-20", "-20"),
        ("We can't sign.", "We can"),
        ("they re-sign today", "resign"),
        ("one exam-\nple", "exam"),
        ("grade A overall", "A*"),
        ("take 5 * 3 units", "5 3"),
        ("a price of 4\u{202f}500", "500"),
        ("items 1, 500 and 2", "1,500"),
        ("add .5 g", "5 g"),
        ("part AB123C", "AB123"),
        ("a - b", "-"),
    ] {
        assert_eq!(
            span_of::<String>(quote, source),
            None,
            "{quote} in {source}"
        );
    }
}

#[test]
fn a_scale_in_words_and_a_loss_in_parentheses_are_notations() {
    for (source, value, written) in [
        ("sales of $4.5 million", 4_500_000.0, Some("4.5 million")),
        ("sales of $4.5M", 4_500_000.0, Some("4.5M")),
        ("a wall of 4.5m", 4_500_000.0, None),
        ("net (1,200.00) this year", -1200.0, Some("(1,200.00)")),
        ("within thirty (30) days", -30.0, None),
    ] {
        let span = span_of::<f64>(value, source);
        assert_eq!(span.map(|span| &source[span]), written, "{source}");
    }
}

/// The feedback that a model gets for this reply.
async fn feedback_for<T: Structured + 'static>(reply: &str, source: &str) -> String {
    let model = Scripted::new([reply; 2]);
    let call = Quoted::<T>::extract(&Client::new(model.clone()), source);
    assert!(call.attempts(2).await.is_err());
    model.requests()[1].messages[2].text.clone()
}

#[tokio::test]
async fn feedback_offers_the_nearest_passage() {
    let source =
        "Signed by John Smith. Invoice INV-2024-0017 for $4,500.00 is due on 3 March 2026.";
    for (feedback, nearest) in [
        (
            feedback_for::<String>(r#""John Carter""#, source).await,
            "John Smith",
        ),
        (
            feedback_for::<String>(r#""INV-2024-0071""#, source).await,
            "INV-2024-0017",
        ),
        (feedback_for::<f64>("4800", source).await, "4,500.00"),
        (
            feedback_for::<NaiveDate>(r#""2026-03-04""#, source).await,
            "3 March 2026",
        ),
    ] {
        let (_, hint) = feedback.split_once("the nearest is").unwrap();
        assert!(hint.contains(nearest), "{feedback}");
    }
    for feedback in [
        feedback_for::<String>(r#""Quarry""#, source).await,
        feedback_for::<f64>("-4500", source).await,
    ] {
        assert!(!feedback.contains("nearest"), "{feedback}");
    }
}

#[derive(Structured)]
#[structured(quoted)]
#[expect(dead_code)]
struct Fields {
    text: Option<String>,
    number: Option<f64>,
    date: Option<NaiveDate>,
    #[serde(default)]
    rows: Vec<Row>,
}

#[derive(Structured)]
#[structured(quoted)]
#[expect(dead_code)]
struct Row {
    text: String,
    number: f64,
}

/// A span may differ from its label at the edges, by a sign or a unit.
#[test]
fn each_model_labelled_value_of_an_invoice_or_statement_has_its_place_or_none() {
    let miss = |case: Value| {
        let source = case["source"].as_str().unwrap();
        let parsed = Fields::parse_from(&case["reply"].to_string(), source).ok();
        let found = parsed.and_then(|parsed| parsed.span(case["pointer"].as_str().unwrap()));
        let core = |start: usize, text: &str| {
            let from_core = text.trim_start_matches(|c: char| !c.is_alphanumeric());
            let core = from_core.trim_end_matches(|c: char| !c.is_alphanumeric());
            (start + text.len() - from_core.len(), core.to_owned())
        };
        let expected = case["expect"].as_str().map(|text| {
            let start = case["start"].as_u64().map(|start| start as usize);
            core(start.or(source.find(text)).unwrap(), text)
        });
        let got = found.map(|span| core(span.start, &source[span]));
        (got != expected).then(|| format!("{} in {source:?} gave {got:?}", case["reply"]))
    };
    let cases = json_lines(include_str!("../../data/notations.jsonl"));
    let misses: Vec<_> = cases.filter_map(miss).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn quotes_that_would_take_quadratic_time_are_refused() {
    let source = "a ".repeat(50_000);
    let quotes: Vec<_> = (1..400).map(|words| "a ".repeat(words)).collect();
    let reply = serde_json::to_string(&quotes).unwrap();
    let error = Quoted::<Vec<String>>::parse_from(&reply, &source).unwrap_err();
    assert_eq!(error.violations()[0].kind(), ViolationKind::Limit);
}

const PIECES: [&str; 72] = [
    "a",
    "Word",
    "ß",
    "İ",
    "ﬁ",
    "é",
    "e\u{301}",
    "\u{301}",
    "1",
    "25",
    "500",
    "²",
    "½",
    "５",
    ".",
    ",",
    "-",
    "–",
    "−",
    "\u{ad}",
    "\u{200d}",
    " ",
    " ",
    " ",
    "\n",
    "\r\n",
    "\u{a0}",
    "*",
    "**",
    "_",
    "'",
    "\"",
    "$",
    "東",
    "京",
    "。",
    "ที่",
    "김",
    "은",
    "👩‍🔬",
    "e",
    "May",
    "/",
    "\\",
    "&amp;",
    "&#",
    ";",
    "> ",
    "<br>",
    "</tr>",
    "<tr>",
    "|",
    "\u{c}",
    "Page 3",
    "(",
    ")",
    "€",
    "EUR",
    "万",
    "億",
    "年",
    "月",
    "日",
    "令和",
    "十",
    "2026",
    "03",
    ":",
    "@",
    "+",
    "△",
    "٣",
];

pub fn awkward_text(random: &mut fastrand::Rng, most: usize) -> String {
    let len = random.usize(1..most);
    (0..len)
        .map(|_| PIECES[random.usize(..PIECES.len())])
        .collect()
}

#[test]
fn a_span_is_whole_characters_and_is_found_again_as_written() {
    let mut random = fastrand::Rng::with_seed(14);
    let mut found = 0;
    for _ in 0..20_000 {
        let source = format!("x {}", awkward_text(&mut random, 12));
        let quote = awkward_text(&mut random, 3);
        if let Some(span) = span_of::<String>(&quote, &source) {
            found += 1;
            let written = &source[span];
            assert!(
                span_of::<String>(written, &source).is_some(),
                "{written:?} in {source:?}"
            );
        }
        if let Some(span) = span_of::<NaiveDate>("2026-03-25", &source) {
            assert!(source[span].contains("25"));
        }
        if let Some(span) =
            span_of::<f64>(random.choice([1.0, -25.0, 0.5, 1500.0]).unwrap(), &source)
        {
            assert!(source[span].contains(char::is_numeric));
        }
    }
    assert!(found > 300, "{found}");
}

#[test]
fn two_fields_may_share_a_code_and_one_may_not_take_a_piece() {
    #[derive(structout::Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct Bill {
        series: Option<String>,
        number: String,
    }
    let source = "Grt Ltd, a non-smoker. Bill GRT-082, after GRT-081-B and FV/7.";
    let spans = |series: Option<&str>, number: &str| {
        let reply = serde_json::json!({"series": series, "number": number}).to_string();
        let parsed = <Bill as structout::Structured>::parse_from(&reply, source).ok()?;
        Some(Vec::from_iter(parsed.spans().map(|(_, span)| span)))
    };
    assert_eq!(spans(Some("GRT"), "082"), Some(vec![28..31, 32..35]));
    assert_eq!(spans(Some("FV"), "7"), Some(vec![57..59, 60..61]));
    for (series, number) in [
        (None, "082"),
        (Some("GRT"), "081"),
        (Some("Bill"), "082"),
        (Some("non"), "smoker"),
    ] {
        assert_eq!(spans(series, number), None, "{series:?} {number}");
    }
}
