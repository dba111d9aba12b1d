//! The model-written and model-labelled replies in `data/replies.jsonl`.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    pub r#type: String,
    pub reply: String,
    pub expect: Expect,
    #[serde(default)]
    pub value: Value,
    /// Places that the error must name.
    #[serde(default)]
    pub paths: Vec<String>,
}

#[derive(Deserialize, PartialEq, Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Value,
    Refuse,
    /// The value or an error, and nothing else.
    Either,
}

pub fn all() -> Vec<Case> {
    include_str!("../data/replies.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Evaluates `$body` with `$T` as the type of that name.
#[macro_export]
macro_rules! with_type {
    ($name:expr, $T:ident => $body:expr) => {{
        use $crate::types::*;
        $crate::with_type!(@ $name, $T, $body,
            Actor, Person, Priority, Ticket, Invoice, Action, Answer, Snippet, Outline, Filters, Scores, Account,
            Vec<Actor>, Vec<String>, u32, bool)
    }};
    (@ $name:expr, $T:ident, $body:expr, $($ty:ty),*) => {
        match $name {
            $(name if name == stringify!($ty).replace(' ', "") => {
                type $T = $ty;
                $body
            })*
            name => panic!("no type {name}"),
        }
    };
}
