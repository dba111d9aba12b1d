//! Numbers, dates and lists of records on the default model.

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};
use structout::eval::Labelled;
use structout::{Client, ErrorKind, Structured};
use structout_providers::Local;

pub const NAME: &str = "ibm-granite/granite-4.0-350m";

fn client() -> Client {
    static MODEL: LazyLock<Arc<Local>> = LazyLock::new(|| Arc::new(Local::new(NAME)));
    Client::new(MODEL.clone()).attempts(1)
}

async fn extracted<T: Structured + Serialize + 'static>(source: &str) -> Value {
    json!(T::extract(&client(), source).await.unwrap())
}

#[derive(Debug, Serialize, Structured)]
#[structured(quoted)]
struct Payment {
    amount: f64,
    date: Option<NaiveDate>,
    discount: Option<f64>,
}

#[derive(Serialize, Structured)]
#[structured(quoted)]
struct Line {
    name: String,
    quantity: u32,
    price: f64,
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn numbers_and_dates_are_read_in_any_notation_and_absent_ones_stay_null() {
    for source in [
        "Payment 1 of the year: the amount of 1.433,40 EUR was paid on 25.03.2024.",
        "Payment 1 of the year: the amount of $1,433.40 was paid on March 25, 2024.",
    ] {
        let expected = json!({"amount": 1433.4, "date": "2024-03-25", "discount": null});
        assert_eq!(extracted::<Payment>(source).await, expected, "{source}");
    }
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn a_required_value_that_the_source_lacks_is_an_error() {
    let source = "Thank you for your letter. Call us on extension 204.";
    let error = Payment::extract(&client(), source).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    assert!(error.message().contains("`Option`"), "{error}");
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn each_row_of_a_table_is_one_item() {
    let rows = [
        ("Oak chair", 4, 85.5),
        ("Desk lamp", 2, 19.9),
        ("Oak chair", 4, 85.5),
        ("Wool rug", 1, 240.0),
        ("Book shelf", 3, 61.25),
    ];
    let mut source = "| Name | Quantity | Price |\n| --- | --- | --- |\n".to_owned();
    for (name, quantity, price) in rows {
        source += &format!("| {name} | {quantity} | {price:.2} |\n");
    }
    source += "\nDelivery takes 5 days.";
    let line =
        |(name, quantity, price)| json!({"name": name, "quantity": quantity, "price": price});
    assert_eq!(extracted::<Vec<Line>>(&source).await, json!(rows.map(line)));
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn lists_of_other_shapes_keep_to_their_types() {
    #[derive(Serialize, Structured)]
    #[structured(quoted)]
    struct Trip {
        cities: Vec<String>,
        #[structured(len = ..=2)]
        first_cities: Vec<String>,
        nights: Vec<u8>,
        stays: Vec<Stay>,
    }
    #[derive(Serialize, Structured)]
    struct Stay {
        #[structured(quoted)]
        city: String,
        is_in_europe: bool,
    }
    let trip = extracted::<Trip>("We stay 3 nights in Lisbon, 4 in Madrid and 2 in Cairo.").await;
    assert_eq!(trip["cities"], json!(["Lisbon", "Madrid", "Cairo"]));
    assert_eq!(trip["first_cities"][0], "Lisbon");
    assert_eq!(trip["nights"], json!([3, 4, 2]));
    let stays = trip["stays"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(stays.map(|stay| stay["city"].clone())),
        trip["cities"]
    );
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn it_follows_a_pool_and_its_votes_differ_where_it_must_guess() {
    let pool = Labelled::new([
        ("My parcel has not arrived", "X1"),
        ("The parcel came late", "X1"),
        ("I was charged twice", "Y2"),
        ("Why was my card charged?", "Y2"),
    ]);
    let rows = Labelled::new([
        ("Where is my parcel?", "X1"),
        ("You charged me too much", "Y2"),
    ]);
    let batch = String::batch(&client()).choices("", ["X1", "Y2"]);
    let batch = batch.examples_from(&pool.unwrap()).confidence(true);
    let run = batch.evaluate(&rows.unwrap()).await.unwrap();
    assert_eq!(run.whole_records(), 2, "{run}");

    let guess = String::generate(&client(), "Invent a name for a cat.").votes(5);
    let full = guess.response().await.unwrap();
    assert!(
        full.confidence("").is_some_and(|share| share < 1.0),
        "{full:?}"
    );
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn a_name_is_not_cut_at_a_quote_mark_within_it() {
    #[derive(Serialize, Structured)]
    #[structured(quoted)]
    struct Lease {
        tenant: String,
        rent: f64,
    }
    let lease = extracted::<Lease>("Tenant: Joe \"Red\" Smith\nMonthly rent: 900").await;
    assert_eq!(lease, json!({"tenant": "Joe \"Red\" Smith", "rent": 900.0}));
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn answers_come_from_tools() {
    structout_tests::tools::assert_answers_come_from_tools(&client()).await;
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn a_tools_arguments_keep_their_letters() {
    /// Books a room.
    #[derive(Structured)]
    struct BookRoom {
        guests: Vec<String>,
    }
    let book = |call: BookRoom| async move { Ok::<_, String>(call.guests) };
    let call = bool::generate(&client(), "Book a room for Zoë and Bob.");
    let full = call.tool(book).response().await.unwrap();
    assert_eq!(
        full.tool_runs()[0].result.as_deref(),
        Ok(r#"["Zoë","Bob"]"#)
    );
}
