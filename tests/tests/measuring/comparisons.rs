//! Two runs on the same rows.

use crate::{Trip, client_of, run_of};
use serde_json::json;
use std::ops::Range;
use structout::Structured;
use structout::eval::{Evaluation, Labelled};

/// A run on 40 rows, with a wrong city and a wrong number of nights in these.
async fn run(wrong_cities: Range<usize>, wrong_nights: Range<usize>) -> Evaluation {
    let row = |number| {
        let city = if wrong_cities.contains(&number) {
            "Bern"
        } else {
            "Oslo"
        };
        let nights = u8::from(wrong_nights.contains(&number));
        (
            json!({"city": "Oslo", "nights": 0}),
            json!({"city": city, "nights": nights}),
        )
    };
    run_of::<Trip>((0..40).map(row)).await
}

#[tokio::test]
async fn a_real_gain_is_told_from_chance_and_broken_rows_are_named() {
    let before = run(0..20, 0..0).await;
    let gain = run(19..21, 0..0).await.compare(&before);
    assert!(gain.is_gain() && !gain.is_regression(), "{gain}");
    assert!((gain.f1_change() - 18.0 / 80.0).abs() < 1e-9);
    assert_eq!((gain.fixed().len(), gain.broken().len()), (19, 1));
    assert!(gain.to_string().ends_with("1: line 21"), "{gain}");

    for noise in [
        run(3..22, 0..0).await.compare(&before),
        before.compare(&before),
    ] {
        assert!(!noise.is_gain(), "{noise}");
        noise.assert_no_regression();
    }
}

#[tokio::test]
#[should_panic(expected = "/nights")]
async fn a_field_that_breaks_fails_a_test_although_another_makes_up_for_it() {
    let change = run(0..0, 0..15).await.compare(&run(0..15, 0..0).await);
    assert_eq!(change.f1_change(), 0.0);
    change.assert_no_regression();
}

#[tokio::test]
#[should_panic(expected = "no row in common")]
async fn runs_on_other_rows_pass_no_test() {
    let rows = Labelled::new([("Another text", json!({}))]).unwrap();
    let other = Trip::batch(&client_of([json!({})])).evaluate(&rows).await;
    other
        .unwrap()
        .compare(&run(0..0, 0..0).await)
        .assert_no_regression();
}
