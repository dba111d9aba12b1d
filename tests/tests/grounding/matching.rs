//! What counts as being in the source.

use crate::{Quoted, span_of};
use chrono::NaiveDate;
use serde_json::Value;
use std::ops::Range;
use structout::{Structured, ViolationKind};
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

#[test]
fn a_fault_offers_the_nearest_passage() {
    let source =
        "Signed by John Smith. Invoice INV-2024-0017 for $4,500.00 is due on 3 March 2026.";
    let fault_of = |error: structout::ParseError| error.to_string();
    for (fault, nearest) in [
        (
            Quoted::<String>::parse_from(r#""John Carter""#, source).map(drop),
            "John Smith",
        ),
        (
            Quoted::<String>::parse_from(r#""INV-2024-0071""#, source).map(drop),
            "INV-2024-0017",
        ),
        (
            Quoted::<f64>::parse_from("4800", source).map(drop),
            "4,500.00",
        ),
        (
            Quoted::<NaiveDate>::parse_from(r#""2026-03-04""#, source).map(drop),
            "3 March 2026",
        ),
    ] {
        let fault = fault_of(fault.unwrap_err());
        assert!(
            fault
                .split("the nearest is")
                .nth(1)
                .unwrap()
                .contains(nearest),
            "{fault}"
        );
    }
    let fault = fault_of(Quoted::<String>::parse_from(r#""Quarry""#, source).unwrap_err());
    assert!(!fault.contains("nearest"), "{fault}");
}

#[test]
fn quotes_that_would_take_quadratic_time_are_refused() {
    let source = "a ".repeat(50_000);
    let quotes: Vec<_> = (1..400).map(|words| "a ".repeat(words)).collect();
    let reply = serde_json::to_string(&quotes).unwrap();
    let error = Quoted::<Vec<String>>::parse_from(&reply, &source).unwrap_err();
    assert_eq!(error.violations()[0].kind(), ViolationKind::Limit);
}

const PIECES: [&str; 44] = [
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
        if let Some(span) =
            span_of::<f64>(random.choice([1.0, -25.0, 0.5, 1500.0]).unwrap(), &source)
        {
            assert!(source[span].contains(char::is_numeric));
        }
    }
    assert!(found > 300, "{found}");
}
