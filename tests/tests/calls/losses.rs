//! No retry, repair or default loses or changes what the model said.

use serde::Serialize;
use serde_json::{Value, json};
use structout::chat::Scripted;
use structout::{Client, Error, ErrorKind, Structured};

#[derive(Debug, PartialEq, Serialize, Structured)]
struct Row {
    id: usize,
    #[serde(default)]
    sku: String,
    count: u8,
}

/// The rows with these ids, of which those below `broken` have a bad count.
fn rows(ids: impl IntoIterator<Item = usize>, broken: usize) -> String {
    let row = |id| json!({"id": id, "sku": format!("SKU-{id}"), "count": if id < broken { 300 } else { 1 }});
    Value::from_iter(ids.into_iter().map(row)).to_string()
}

async fn count_after(replies: &[&String]) -> (Result<usize, ErrorKind>, Scripted) {
    let model = Scripted::new(replies.iter().map(|reply| reply.as_str()));
    let outcome = Vec::<Row>::generate(&Client::new(model.clone()), "List them.").await;
    (
        outcome
            .map(|rows| rows.len())
            .map_err(|error: Error| error.kind()),
        model,
    )
}

#[tokio::test]
async fn only_the_corrected_rows_never_replace_the_answer() {
    for (all, broken) in [(10, 1), (100, 2), (100, 30)] {
        let (first, corrected) = (rows(0..all, broken), rows(0..broken, 0));
        let (twice, _) = count_after(&[&first, &corrected, &corrected]).await;
        assert_eq!(twice, Err(ErrorKind::Invalid), "{all}");
        let (whole, _) = count_after(&[&first, &corrected, &rows(0..all, 0)]).await;
        assert_eq!(whole, Ok(all));
    }
    let still_broken = [&rows(0..10, 1), &rows(0..1, 1), &rows(0..1, 0)];
    assert_eq!(count_after(&still_broken).await.0, Err(ErrorKind::Invalid));
}

#[tokio::test]
async fn sound_rows_are_dropped_only_once_the_model_confirms_it() {
    for (all, kept) in [(10, 9), (100, 92), (100, 99)] {
        let (first, fewer) = (rows(0..all, 1), rows(0..kept, 0));
        let (restored, model) = count_after(&[&first, &fewer, &rows(0..all, 0)]).await;
        assert_eq!(restored, Ok(all));
        let question = model.requests().remove(2).messages.pop().unwrap().text;
        assert!(question.contains(&format!("SKU-{kept}")), "{question}");
        assert_eq!(count_after(&[&first, &fewer, &fewer]).await.0, Ok(kept));
    }
}

#[tokio::test]
async fn a_retry_may_drop_a_broken_row_and_edit_or_move_a_sound_one() {
    let edited = rows(0..10, 0).replace("SKU-5", "SKU-five");
    for (second, count) in [
        (rows(1..10, 0), 9),
        (edited, 10),
        (rows((0..10).rev(), 0), 10),
    ] {
        assert_eq!(count_after(&[&rows(0..10, 1), &second]).await.0, Ok(count));
    }
}

#[tokio::test]
async fn only_the_corrected_field_does_not_replace_the_others() {
    #[derive(Structured)]
    struct Person {
        name: Option<String>,
        age: Option<u8>,
    }
    let replies = [
        r#"{"name": "Ada", "age": 300}"#,
        r#"{"age": 30}"#,
        r#"{"name": "Ada", "age": 30}"#,
    ];
    let person = Person::generate(&Client::new(Scripted::new(replies)), "Who?")
        .await
        .unwrap();
    assert_eq!(
        (person.name.as_deref(), person.age),
        (Some("Ada"), Some(30))
    );
}

#[tokio::test]
async fn a_choice_is_never_another_word_or_unit_or_a_default() {
    let allowed = ["MUG-1", "5 MW", "resign", "InProgress"];
    for (member, expected) in [
        (r#""sku": "mug 1","#, Some("MUG-1")),
        (r#""sku": "5MW","#, Some("5 MW")),
        (r#""sku": "in_progress","#, Some("InProgress")),
        (r#""sku": "5 mW","#, None),
        (r#""sku": "re-sign","#, None),
        (r#""sku": null,"#, None),
        ("", None),
    ] {
        let reply = format!(r#"[{{"id": 1, {member} "count": 1}}]"#);
        let call = || {
            let client = Client::new(Scripted::new([&*reply; 3])).trust_prose(true);
            Vec::<Row>::generate(&client, "List them.").choices("/*/sku", allowed)
        };
        let whole = call().await.ok().map(|mut rows| rows.remove(0).sku);
        let streamed = call().items().next().await.unwrap().ok().map(|row| row.sku);
        assert_eq!(
            [whole.as_deref(), streamed.as_deref()],
            [expected; 2],
            "{member}"
        );
    }
}

#[test]
fn a_fenced_answer_is_refused_if_a_later_sentence_has_another() {
    let reply =
        "```json\n{\"id\": 4, \"count\": 10}\n```\nWith interest that is {id: 4, count: 11,}";
    assert!(Row::parse(reply).is_err());
    assert!(Row::parse(&reply.replace("11", "10")).is_ok());
}

#[tokio::test]
async fn no_other_row_stands_in_for_a_lost_one() {
    let row = |id: usize, sku: &str, count: u32| json!({"id": id, "sku": sku, "count": count});
    let first = json!([row(1, "a", 1), row(2, "a", 1), row(3, "a", 300)]).to_string();
    for second in [
        json!([row(1, "a", 1), row(3, "a", 1)]),
        json!([row(1, "a", 1), row(1, "a", 1), row(3, "a", 1)]),
        json!([row(1, "a", 1), row(9, "a", 1), row(3, "a", 1)]),
    ] {
        let (count, _) = count_after(&[&first, &second.to_string(), &rows(0..0, 0)]).await;
        assert_eq!(count, Err(ErrorKind::Invalid), "{second}");
    }
}

#[tokio::test]
async fn the_rest_of_a_list_that_broke_off_does_not_replace_it() {
    let start = rows(0..2, 0).replace(']', "");
    for first in [
        format!(r#"{start}, {{"sku": "SK"#),
        format!("{start}, ...]"),
    ] {
        let (count, _) = count_after(&[&first, &rows(2..3, 0), &rows(0..3, 0)]).await;
        assert_eq!(count, Ok(3), "{first}");
    }
}
