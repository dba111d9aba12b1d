//! Thresholds, from runs to responses. The library's own tests simulate the promise.

use crate::{Trip, assert_refused, client_of, file_of, last_words, rows_of, run_of};
use serde_json::{Value, json};
use structout::chat::{Profile, Scripted};
use structout::eval::{Evaluation, Threshold, ThresholdError};
use structout::{Client, Dialect, Mode, Response, Structured};
use structout_tests::models::Model;

/// In each fourth row its votes disagree on the city, and the first is wrong. In each other eighth row, one
/// vote has nights.
fn client() -> Client {
    let model = Model::new(Dialect::Full, |request| {
        let number: u32 = last_words(request)
            .rsplit(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        let vote = request.seed.unwrap_or(0) as usize;
        let city = if number.is_multiple_of(4) {
            ["Bern", "Oslo", "Rome"][vote]
        } else {
            "Oslo"
        };
        let nights = (number % 8 == 1 && vote == 1).then_some(2);
        json!({"city": city, "nights": nights}).to_string()
    });
    model.client().votes(3)
}

async fn run(rows: usize) -> Evaluation {
    let label = |number| json!({"city": "Oslo", "nights": (number % 8 == 1).then_some(2)});
    let rows = rows_of((0..rows).map(label));
    Trip::batch(&client()).evaluate(&rows).await.unwrap()
}

async fn response(client: &Client, number: u32) -> Response<Trip> {
    Trip::generate(client, format!("Row {number}"))
        .response()
        .await
        .unwrap()
}

#[tokio::test]
async fn it_accepts_the_sure_values_and_absences_also_after_it_was_saved() {
    let (_folder, path) = file_of("");
    run(120).await.threshold(0.05).unwrap().save(&path).unwrap();
    let threshold = Threshold::open(&path).unwrap();
    assert_eq!(
        (threshold.confidence(), threshold.share_accepted()),
        (1.0, 0.75)
    );
    for (number, expected) in [(2, &[][..]), (4, &["/city"]), (9, &["/nights"])] {
        assert_eq!(
            threshold
                .unsure(&response(&client(), number).await)
                .unwrap(),
            expected
        );
    }
    assert_eq!(run(120).await.threshold(0.4).unwrap().share_accepted(), 1.0);
}

#[tokio::test]
async fn too_few_rows_say_how_many_it_would_take() {
    let error = run(20).await.threshold(0.05).unwrap_err();
    assert_eq!(
        error,
        ThresholdError::TooFewRows {
            rows: 20,
            needed: 60
        }
    );
    assert!(run(59).await.threshold(0.05).is_err() && run(60).await.threshold(0.05).is_ok());
}

#[tokio::test]
async fn other_causes_are_named() {
    let wrong = rows_of(vec![json!({"city": "Lima"}); 100]);
    let always_wrong = Trip::batch(&client()).evaluate(&wrong).await.unwrap();
    assert_eq!(
        always_wrong.threshold(0.05).unwrap_err(),
        ThresholdError::TooManyErrors
    );
    let too_few_to_say = Trip::batch(&client())
        .evaluate(&wrong.slice(..10))
        .await
        .unwrap();
    assert_eq!(
        too_few_to_say.threshold(0.05),
        Err(ThresholdError::TooFewRows {
            rows: 10,
            needed: 45
        })
    );
    let unrated = run_of::<u8>([(json!(1), json!(1))]).await;
    assert_eq!(
        unrated.threshold(0.05).unwrap_err(),
        ThresholdError::NoConfidence
    );
    for rate in [0.0, 5.0, f64::NAN] {
        assert!(matches!(
            unrated.threshold(rate),
            Err(ThresholdError::InvalidRate(_))
        ));
    }
}

#[tokio::test]
async fn it_refuses_a_response_of_another_origin() {
    let threshold = run(120).await.threshold(0.05).unwrap();
    let other_model =
        Scripted::new([r#"{"city": "Oslo"}"#; 3]).with_profile(Profile::new("model", "model-2"));
    for (client, why) in [
        (Client::new(other_model).votes(3), "model-2"),
        (client().votes(2), "votes"),
        (client().system("Be brief."), "settings"),
        (client().mode(Mode::Prompt), "settings"),
        (client_of([json!({})]), "no confidence"),
    ] {
        assert_refused(threshold.unsure(&response(&client, 2).await), &[why]);
    }
    let untyped = Value::generate(&client(), "Row 2")
        .response()
        .await
        .unwrap();
    assert_refused(threshold.unsure(&untyped), &["another type"]);
    let harmless = client().max_tokens(50).attempts(5);
    assert!(
        threshold
            .unsure(&response(&harmless, 2).await)
            .unwrap()
            .is_empty()
    );
}
