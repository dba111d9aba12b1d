//! What becomes of values that are neither quoted strings nor lists of them, in chunks.

use crate::ledger::{Entry, LAYOUTS, Ledger, Reader, entries_in};
use serde_json::{Value, json};
use structout::{ErrorKind, Structured};

const FILLER: &str = "Both sides agree to this. ";

#[tokio::test]
async fn the_lists_in_a_variant_are_joined_whichever_candidate_wins() {
    #[derive(Debug, Structured)]
    #[serde(tag = "kind")]
    enum Document {
        Book {
            title: Option<String>,
            entries: Vec<Entry>,
        },
        Other,
    }
    let ledger = Ledger::new(100, LAYOUTS[0]);
    for opening in ["", "First words\n"] {
        let text = format!("{opening}{}Last words", ledger.text);
        let model = Reader::new(usize::MAX, |source| {
            let title = ["Last words", "First words"]
                .into_iter()
                .find(|title| source.contains(title));
            json!({"kind": "Book", "title": title, "entries": if source.contains("[…]") { json!([]) } else { entries_in(source) }})
        });
        let document = Document::extract(&model.client(), &text)
            .chunk_chars(600)
            .await
            .unwrap();
        let Document::Book {
            title: found,
            entries,
        } = document
        else {
            panic!()
        };
        assert_eq!(found.as_deref(), Some("Last words"));
        assert!(entries == ledger.entries);
    }
}

#[tokio::test]
async fn an_item_with_no_quote_counts_once_in_an_overlap() {
    #[derive(Debug, PartialEq, Structured)]
    struct Task {
        title: String,
        #[structured(quoted)]
        hour: Option<u32>,
    }
    #[derive(Debug, PartialEq, Structured)]
    struct Plan {
        tasks: Vec<Task>,
        titles: Vec<String>,
    }
    let plan_in = |source: &str| {
        let title = |line: &str| line.split(' ').next().map(str::to_uppercase);
        let task = |line: &str| json!({"title": title(line), "hour": line.split(" at ").nth(1)});
        json!({"tasks": Value::from_iter(source.lines().map(task)), "titles": Value::from_iter(source.lines().map(title))})
    };
    let line = |n| {
        if n % 4 == 0 {
            format!("t{n} at {n}\n")
        } else {
            format!("t{n} whenever\n")
        }
    };
    let text: String = (1..120).map(line).collect();
    let client = Reader::new(usize::MAX, plan_in).client();
    let whole = Plan::extract(&client, &text).await.unwrap();
    for chars in [150, 233, 400] {
        assert_eq!(
            Plan::extract(&client, &text)
                .chunk_chars(chars)
                .await
                .unwrap(),
            whole
        );
    }
}

#[tokio::test]
async fn a_hollow_struct_is_absent_and_a_hollow_variant_is_not() {
    #[derive(Debug, PartialEq, Structured)]
    struct Party {
        name: String,
    }
    #[derive(Debug, PartialEq, Structured)]
    enum Status {
        Cancelled { reason: Option<String> },
    }
    #[derive(Debug, PartialEq, Structured)]
    struct Deal {
        guarantor: Option<Party>,
        status: Option<Status>,
    }
    let model = Reader::new(
        300,
        |_| json!({"guarantor": {"name": null}, "status": {"Cancelled": {"reason": null}}}),
    );
    let deal = Deal::extract(&model.client(), FILLER.repeat(40))
        .await
        .unwrap();
    assert_eq!(
        (deal.guarantor, deal.status),
        (None, Some(Status::Cancelled { reason: None }))
    );
}

#[tokio::test]
async fn a_flag_in_dispute_is_never_settled_without_its_chunks() {
    let text = format!("{}Pets are welcome.", FILLER.repeat(40));
    let says = |source: &str| json!(source.contains("welcome"));
    assert!(
        bool::extract(&Reader::new(700, says).client(), &text)
            .chunk_chars(300)
            .await
            .unwrap()
    );
    let error = bool::extract(&Reader::new(300, says).client(), &text)
        .chunk_chars(300)
        .await
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::ContextTooLong && error.message().contains("Cited"),
        "{error}"
    );
}

#[tokio::test]
async fn summaries_are_put_together_by_the_model() {
    let model = Reader::replying(300, |source, request| {
        let question = &request.messages[0].text;
        let parts = question
            .lines()
            .filter_map(|line| line.strip_prefix("- \"It has ")?.strip_suffix('"'));
        let count = parts
            .map(|count| count.parse::<usize>().unwrap())
            .max()
            .unwrap_or(source.len());
        Ok(json!(format!("It has {count}")).to_string().into())
    });
    let full = String::extract(&model.client(), FILLER.repeat(40))
        .response()
        .await
        .unwrap();
    let longest = full
        .attempts
        .iter()
        .filter_map(|attempt| attempt.answer.as_deref())
        .max_by_key(|json| (json.len(), *json));
    assert_eq!(Some(&*json!(full.value).to_string()), longest);
    assert!(full.attempts.len() > 4);
}
