//! A partial is `Clone` and `Serialize` where its leaves are, under the names of the wire.

use crate::catalog::Tree;
use serde::Serialize;
use serde_json::{Value, json};
use structout::chat::Scripted;
use structout::{Client, Event, Partial, Structured};
use structout_tests::types::{Action, Invoice, Outline};

/// A clone of the last partial, as JSON.
async fn last_shown<T: Structured>(unfinished: &str) -> Value
where
    Partial<T>: Clone + Serialize,
{
    let client = Client::new(Scripted::new([unfinished]).with_chunk_size(1)).attempts(1);
    let mut events = T::generate(&client, "").stream();
    let mut last = None;
    while let Some(Ok(Event::Partial(partial))) = events.next().await {
        last = Some(partial.clone());
    }
    json!(last.unwrap())
}

#[tokio::test]
async fn fields_have_their_wire_names_and_unseen_ones_are_left_out() {
    assert_eq!(
        last_shown::<Invoice>(r#"{"invoiceNumber": "INV-1", "lines": [{"unitPrice": 2.5, "#).await,
        json!({"invoiceNumber": "INV-1", "lines": [{"unitPrice": 2.5}]})
    );
    assert_eq!(
        last_shown::<Action>(r#"{"type": "escalate", "reason": "la"#).await,
        json!({"type": "escalate", "reason": "la"})
    );
}

#[tokio::test]
async fn flattened_fields_and_each_kind_of_tag_keep_their_form() {
    #[derive(Structured)]
    struct Order {
        #[serde(flatten)]
        buyer: Buyer,
        pay: Vec<Pay>,
        ship: Ship,
    }
    #[derive(Structured)]
    #[expect(dead_code)]
    struct Buyer {
        name: String,
    }
    #[derive(Structured)]
    #[expect(dead_code)]
    enum Pay {
        Cash,
        Card(String),
        Split(u8, u8),
    }
    #[derive(Structured)]
    #[serde(tag = "by", content = "to")]
    enum Ship {
        Post(Buyer),
    }
    let text = r#"{"name": "a", "pay": ["Cash", {"Card": "b"}, {"Split": [1, 2]}], "ship": {"by": "Post", "to": {"name": "c"#;
    let whole: Value = serde_json::from_str(&format!("{text}\"}}}}}}")).unwrap();
    assert_eq!(last_shown::<Order>(text).await, whole);
}

#[tokio::test]
async fn a_type_may_hold_itself() {
    assert_eq!(
        last_shown::<Outline>(r#"{"title": "a", "children": [{"title": "b"#).await,
        json!({"title": "a", "children": [{"title": "b"}]})
    );
    assert_eq!(
        last_shown::<Tree<u8>>(r#"{"value": 1, "next": {"value": 2, "#).await,
        json!({"value": 1, "next": {"value": 2}})
    );
}

#[test]
fn types_whose_partials_have_neither_trait_still_derive() {
    #[derive(Structured)]
    enum Leaf {
        Only,
    }
    #[derive(Structured)]
    enum Expression {
        Block(Vec<Statement>),
        Leaf(Leaf),
    }
    #[derive(Structured)]
    struct Statement(Expression);
    #[derive(Structured)]
    enum Pattern {
        Guarded(Vec<(Expression, Pattern)>),
        Leaves(Vec<(Leaf, Pattern)>),
    }
    assert!(Pattern::parse(r#"{"Guarded": [[{"Leaf": "Only"}, {"Leaves": []}]]}"#).is_ok());
}
