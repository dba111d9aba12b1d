//! Size and depth.

use serde_json::Value;
use structout::convert::{Converter, Csv};
use structout::{ParseOptions, Structured, ViolationKind};
use structout_tests::types::{Outline, Row};

fn outline(depth: usize) -> String {
    r#"{"title": "t", "children": ["#.repeat(depth) + &"]}".repeat(depth)
}

#[test]
fn depth_has_a_stated_and_adjustable_limit() {
    assert!(
        Outline::parse(&outline(128)).is_ok()
            && Outline::parse(&format!("So: {}", outline(128))).is_ok()
    );
    for text in [outline(129), "[".repeat(100_000)] {
        assert_eq!(
            Outline::parse(&text).unwrap_err().to_string(),
            "expected at most 256 levels of nesting, got more"
        );
        assert_eq!(
            Outline::parse_strict(&text).unwrap_err().to_string(),
            "expected at most 256 levels of nesting, got more"
        );
        assert!(structout::repair(&text).is_err());
    }
    assert!(Outline::parse_with(&outline(129), &ParseOptions::new().max_depth(300)).is_ok());
    assert!(Outline::parse_with(&outline(3), &ParseOptions::new().max_depth(5)).is_err());
}

#[test]
fn size_has_a_stated_and_adjustable_limit() {
    let string = |len: usize| format!("\"{}\"", "x".repeat(len - 2));
    assert!(String::parse(&string(32 << 20)).is_ok());
    assert_eq!(
        String::parse(&string((32 << 20) + 1))
            .unwrap_err()
            .to_string(),
        "expected at most 33554432 bytes, got 33554433"
    );
    assert!(Value::parse_with("[1, 2]", &ParseOptions::new().max_bytes(5)).is_err());
}

#[test]
fn violations_are_bounded() {
    let error = Vec::<bool>::parse(&format!("[{}0]", "0,".repeat(50_000))).unwrap_err();
    assert_eq!(error.violations().len(), 10_000);
}

/// Trying each variant afresh at each level would take 2^100 steps.
#[test]
fn nested_untagged_enums_are_decided_once() {
    #[derive(Debug, Structured)]
    #[serde(untagged)]
    #[expect(dead_code)]
    enum Expression {
        Not { of: Box<Expression>, not: bool },
        Minus { of: Box<Expression>, minus: bool },
        Many(Vec<Expression>),
        Same(Box<Expression>),
        Leaf(u8),
    }
    let nest = |leaf| r#"{"of": "#.repeat(100) + leaf + &r#", "minus": true}"#.repeat(100);
    assert!(Expression::parse(&nest("1")).is_ok() && Expression::parse(&nest("\"1\"")).is_ok());
    assert!(Expression::parse(&nest("-1")).is_err());
}

#[test]
fn json_inside_a_string_counts_towards_the_depth() {
    let inside = Value::from(format!("[{}]", outline(2)));
    let reply = format!(r#"{{"title": "t", "children": {inside}}}"#);
    let parse = |depth| Outline::parse_with(&reply, &ParseOptions::new().max_depth(depth));
    assert!(parse(6).is_ok());
    assert_eq!(
        parse(5).unwrap_err().violations()[0].kind(),
        ViolationKind::Limit
    );
}

/// Going over the header for each row would take 10^10 steps.
#[test]
fn a_padded_csv_header_is_worked_out_once() {
    let reply = format!(
        "item,amount{}\n{}",
        ",".repeat(100_000),
        "\"a\",1\n".repeat(100_000)
    );
    let rows = Csv::<Row>::new().parse(&reply, &ParseOptions::new());
    assert_eq!(rows.unwrap().value.len(), 100_000);
}
