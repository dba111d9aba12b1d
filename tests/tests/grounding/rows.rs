//! The quotes of a list's items are held to the rows of the source.

use serde_json::{Value, json};
use structout::chat::Scripted;
use structout::{Cited, Client, RepairKind, Structured, ViolationKind};

#[derive(Debug, Structured)]
#[structured(quoted)]
#[expect(dead_code)]
struct Row {
    text: String,
    amount: f64,
}

fn reply(rows: &[(&str, u32)]) -> String {
    let rows = rows
        .iter()
        .map(|(text, amount)| json!({"text": text, "amount": amount}));
    Value::from_iter(rows).to_string()
}

fn is_doubtful(rows: &[(&str, u32)], source: &str) -> bool {
    let parsed = Vec::<Row>::parse_from(&reply(rows), source).unwrap();
    parsed
        .repairs
        .iter()
        .any(|repair| repair.kind() == RepairKind::CrossedRows)
}

#[test]
fn a_list_has_no_more_copies_of_an_item_than_the_source() {
    let source = "Parking 20.00\nParking 20.00\nTotal 40.00";
    assert!(!is_doubtful(&[("Parking", 20); 2], source));
    let error = Vec::<Row>::parse_from(&reply(&[("Parking", 20); 3]), source).unwrap_err();
    let [fault] = error.violations() else {
        panic!("{error}")
    };
    assert_eq!(
        (fault.kind(), fault.path()),
        (ViolationKind::Duplicate, "/2")
    );

    assert!(is_doubtful(
        &[("Parking", 20); 3],
        &format!("{source}\nToll 20.00")
    ));
    assert!(!is_doubtful(&[("Ann", 5); 3], "Ann\n5\n5\n5"));
}

#[tokio::test]
async fn a_bare_quote_that_the_model_repeats_counts_once() {
    let model = Scripted::new([r#"["tea", "jam", "tea"]"#]);
    let call = crate::Quoted::<Vec<String>>::extract(&Client::new(model), "tea and jam");
    let full = call.response().await.unwrap();
    assert_eq!(full.value.0, ["tea", "jam"]);
    assert_eq!(
        (full.attempts.len(), full.repairs[0].kind()),
        (1, RepairKind::RepeatedQuote)
    );

    let model = Scripted::new([(); 3].map(|()| reply(&[("Tea", 5); 2])));
    assert!(
        Vec::<Row>::extract(&Client::new(model), "Tea 5")
            .await
            .is_err()
    );
}

#[tokio::test]
async fn a_stream_hands_over_no_copy_too_many() {
    let client = Client::new(Scripted::new([reply(&[("Parking", 20); 3])])).trust_prose(true);
    let mut items = Vec::<Row>::extract(&client, "Parking 20\nParking 20").items();
    let mut outcomes = Vec::new();
    while let Some(item) = items.next().await {
        outcomes.push(item.is_ok());
    }
    assert_eq!(outcomes, [true, true, false]);
}

#[test]
fn items_that_run_into_each_others_rows_are_doubtful() {
    let table = "Ann 10\nBob 20\nCy 30\nDee 40\nEd 50";
    for rows in [
        &[("Ann", 20), ("Bob", 30), ("Cy", 40), ("Dee", 50)][..],
        &[("Bob", 10), ("Cy", 20), ("Dee", 30), ("Ed", 40)],
        &[("Ann", 20), ("Bob", 10), ("Cy", 30)],
        &[("Ann", 20), ("Bob", 20), ("Cy", 30)],
    ] {
        assert!(is_doubtful(rows, table), "{rows:?}");
    }
    let right = [("Ann", 10), ("Bob", 20), ("Cy", 30)];
    for source in [
        table,
        "Ann\n10\nBob\n20\nCy\n30",
        "Ann, Bob and Cy paid 10, 20 and 30.",
        "Ann paid 10, and Bob paid\n20. Cy paid 30.",
    ] {
        assert!(!is_doubtful(&right, source), "{source}");
    }
    assert!(!is_doubtful(&[("Ann", 10), ("Ann", 20)], "Ann 10\n    20"));
}

#[tokio::test]
async fn a_transposed_table_passes_once_the_model_confirms_it() {
    let rows = reply(&[("Ann", 10), ("Bob", 20)]);
    let model = Scripted::new([&*rows; 2]);
    let call = Vec::<Row>::extract(&Client::new(model.clone()), "Name Ann Bob\nPaid 10 20");
    assert_eq!(call.await.unwrap().len(), 2);
    assert!(
        model.requests()[1].messages[2]
            .text
            .contains("values from several rows")
    );
}

#[tokio::test]
async fn spans_are_listed_in_the_order_of_the_type() {
    #[derive(Structured)]
    #[expect(dead_code)]
    struct Bill {
        #[structured(quoted)]
        vendor: String,
        note: String,
        rows: Vec<Row>,
        is_paid: Cited<bool>,
    }
    let names: Vec<_> = (0..11).map(|row| format!("Item{row}")).collect();
    let rows = names
        .iter()
        .zip(100..)
        .map(|(text, amount)| json!({"amount": amount, "text": text}));
    let lines = names
        .iter()
        .zip(100..)
        .map(|(text, amount)| format!("{text} {amount}\n"));
    let source = format!("Paid.\n{}Acme", String::from_iter(lines));
    let reply = json!({"is_paid": {"quote": "Paid", "value": true}, "note": "", "rows": Value::from_iter(rows), "vendor": "Acme"});

    let client = Client::new(Scripted::new([reply.to_string()]));
    let full = Bill::extract(&client, &source).response().await.unwrap();
    let spans: Vec<_> = full.spans().collect();
    let of_rows =
        (0..11).flat_map(|row| [format!("/rows/{row}/text"), format!("/rows/{row}/amount")]);
    let expected = ["/vendor".to_owned()]
        .into_iter()
        .chain(of_rows)
        .chain(["/is_paid/quote".to_owned()]);
    assert!(
        spans
            .iter()
            .map(|(pointer, _)| pointer.clone())
            .eq(expected)
    );
    assert!(
        spans
            .iter()
            .all(|(pointer, span)| full.span(pointer).as_ref() == Some(span))
    );
    let parsed = Bill::parse_from(&reply.to_string(), &source).unwrap();
    assert!(parsed.spans().eq(spans));
}
