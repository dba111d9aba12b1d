//! No text makes a typed parse or a stream panic, every value that comes back is valid, and a
//! stream ends as a whole parse does.
#![no_main]

#[path = "../../tests/src/types.rs"]
#[allow(dead_code, reason = "the types are shared with the tests")]
mod types;

use futures_util::{FutureExt, StreamExt};
use serde_json::json;
use structout::chat::Scripted;
use structout::{Client, Event, ParseOptions, Structured};
use types::{
    Account, Action, Actor, Answer, Filters, Invoice, Outline, Person, Priority, Scores, Snippet,
    Ticket,
};

fn parses<T: Structured + serde::Serialize>(text: &str) {
    let parsed = T::parse_with(text, &ParseOptions::new());
    match &parsed {
        Ok(parsed) => {
            assert_eq!(
                json!(T::parse_strict(&json!(parsed.value).to_string()).unwrap()),
                json!(parsed.value)
            );
            assert_eq!(parsed.repairs.is_empty(), T::parse_strict(text).is_ok());
        }
        Err(error) => assert!(!error.violations().is_empty()),
    }
    let model = Scripted::new([text]).with_chunk_size(text.len() / 3);
    let client = Client::new(model).attempts(1).trust_prose(true);
    let is_done = T::generate(&client, "")
        .stream()
        .fold(false, async |_, event| matches!(event, Ok(Event::Done(_))));
    let may_decline = text.contains("ANSWER");
    assert!(may_decline || is_done.now_or_never() == Some(parsed.is_ok()));
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    macro_rules! each {
        ($($ty:ty),*) => { $(parses::<$ty>(text);)* };
    }
    each!(
        Account,
        Action,
        Answer,
        Filters,
        Invoice,
        Outline,
        Person,
        Priority,
        Scores,
        Snippet,
        Ticket,
        Vec<Actor>,
        Vec<String>,
        u32
    );
    let client = Client::new(Scripted::new([text]).with_chunk_size(7)).attempts(1);
    Vec::<Actor>::generate(&client, "")
        .trust_prose(true)
        .items()
        .count()
        .now_or_never()
        .unwrap();
});
