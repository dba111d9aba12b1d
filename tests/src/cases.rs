//! The model-written and model-labelled replies in `data`.

use crate::same_json;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use structout::convert::{Converter, Csv, List, Map, RuntimeSchema, Yaml};
use structout::{Client, Error, ParseError, ParseOptions, Parsed};

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    /// A type or a converter. A case with a `schema` has none.
    #[serde(default)]
    pub r#type: String,
    pub schema: Option<Value>,
    pub reply: String,
    pub expect: Expect,
    #[serde(default)]
    pub value: Value,
    /// Places that the error must name.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Only the sense of the words gives it away, so `parse` may be fooled.
    #[serde(default)]
    pub by_meaning: bool,
    /// Whether reading it loses nothing, where that has been labelled.
    pub free: Option<bool>,
}

#[derive(Deserialize, PartialEq, Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Value,
    Refuse,
    /// The value or an error, and nothing else.
    Either,
}

/// Slips of syntax and spelling, for derived types.
pub fn slips() -> Vec<Case> {
    read(include_str!("../data/replies.jsonl"))
}

/// Valid values that are not the answer, beside answers in the same dress.
pub fn traps() -> Vec<Case> {
    let files = [
        include_str!("../data/traps.jsonl"),
        include_str!("../data/more-traps.jsonl"),
        include_str!("../data/runtime-schema.jsonl"),
    ];
    files.into_iter().flat_map(read).collect()
}

pub fn all() -> Vec<Case> {
    slips().into_iter().chain(traps()).collect()
}

pub fn read(lines: &str) -> Vec<Case> {
    let case = |line| serde_json::from_str(line).unwrap();
    lines.lines().map(case).collect()
}

/// Evaluates `$body` with `$T` as the type of that name.
#[macro_export]
macro_rules! with_type {
    ($name:expr, $T:ident => $body:expr) => {{
        use $crate::types::*;
        $crate::with_type!(@ $name, $T, $body,
            Actor, Person, Priority, Ticket, Invoice, Action, Answer, Snippet, Outline, Filters,
            Scores, Account, Verdict, Vec<Actor>, Vec<String>, Vec<u32>, Vec<Vec<u32>>, String, u32,
            bool)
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

/// Evaluates `$body` with `$converter` as the converter of a case.
macro_rules! with_converter {
    ($case:expr, $converter:ident => $body:expr) => {{
        use crate::types::{Actor, Contact, Filters, Row, Snippet, Ticket};
        with_converter!(@ $case, $converter, $body,
            "" => RuntimeSchema::from_value(&$case.schema).unwrap(),
            "List" => List,
            "Map" => Map::new(),
            "Csv<Actor>" => Csv::<Actor>::new(),
            "Csv<Contact>" => Csv::<Contact>::new(),
            "Csv<Row>" => Csv::<Row>::new(),
            "Yaml<Actor>" => Yaml::<Actor>::new(),
            "Yaml<Filters>" => Yaml::<Filters>::new(),
            "Yaml<Snippet>" => Yaml::<Snippet>::new(),
            "Yaml<Ticket>" => Yaml::<Ticket>::new(),
            "Yaml<Vec<String>>" => Yaml::<Vec<String>>::new())
    }};
    (@ $case:expr, $converter:ident, $body:expr, $($name:literal => $make:expr),*) => {
        match $case.r#type.as_str() {
            $($name => {
                let $converter = $make;
                $body
            })*
            name => with_type!(name, T => {
                let $converter = structout::convert::Json::<T>::new();
                $body
            }),
        }
    };
}

impl Case {
    pub fn parse(&self) -> Result<Parsed<Value>, ParseError> {
        with_converter!(self, converter => {
            let parsed = converter.parse(&self.reply, &ParseOptions::new())?;
            Ok(parsed.map(to_json))
        })
    }

    /// Asks the client's model for a value of the case's type.
    pub async fn call(&self, client: &Client) -> Result<Value, Error> {
        with_converter!(self, converter => client.call(converter, "").await.map(to_json))
    }

    /// Whether a result may hold this value.
    pub fn allows(&self, value: &Value) -> bool {
        self.expect != Expect::Refuse && same_json(value, &self.value)
    }

    /// Whether the type is one that `with_type!` knows.
    pub fn is_typed_json(&self) -> bool {
        let converters = ["List", "Map", "Csv<", "Yaml<"];
        let is_converter = converters.iter().any(|name| self.r#type.starts_with(name));
        self.schema.is_none() && !is_converter
    }
}

fn to_json(value: impl Serialize) -> Value {
    json!(value)
}
