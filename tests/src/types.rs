//! The target types that the cases in `data` name.

use serde::Serialize;
use std::collections::BTreeMap;
use structout::Structured;

/// An actor and the films they appeared in.
#[derive(Debug, Serialize, Structured)]
#[order(name, movies)]
pub struct Actor {
    pub movies: Vec<String>,
    pub name: String,
}

#[derive(Debug, Serialize, Structured)]
pub struct Person {
    pub name: String,
    #[structured(range = 0..=130)]
    pub age: u8,
    pub email: Option<String>,
    pub nickname: Option<String>,
    pub active: bool,
}

#[derive(Debug, Clone, Serialize, Structured)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Low,
    Medium,
    High,
    VeryHigh,
}

#[derive(Debug, Serialize, Structured)]
pub struct Ticket {
    /// One line that names the problem.
    #[structured(len = 1..=80)]
    pub title: String,
    pub priority: Priority,
    #[serde(default)]
    pub tags: Vec<String>,
    pub assignee: Option<String>,
}

#[derive(Debug, Serialize, Structured)]
#[serde(rename_all = "camelCase")]
pub struct Invoice {
    #[structured(pattern = "^INV-[0-9]+$")]
    pub invoice_number: String,
    pub postal_code: String,
    pub total: f64,
    #[structured(len = 1..)]
    pub lines: Vec<Line>,
}

#[derive(Debug, Serialize, Structured)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub description: String,
    pub quantity: u32,
    pub unit_price: f64,
}

#[derive(Debug, Serialize, Structured)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Action {
    Search { query: String },
    Reply { text: String },
    Escalate { reason: String, priority: Priority },
    Done,
}

#[derive(Debug, Serialize, Structured)]
#[serde(untagged)]
pub enum Answer {
    Plain { text: String },
    Cited { text: String, source: String },
    Unknown { reason: String },
}

#[derive(Debug, Serialize, Structured)]
pub struct Snippet {
    pub language: String,
    pub code: String,
}

#[derive(Debug, Serialize, Structured)]
pub struct Outline {
    pub title: String,
    pub children: Vec<Outline>,
}

/// Every field is optional, so a careless parser accepts any object at all.
#[derive(Debug, Serialize, Structured)]
pub struct Filters {
    pub city: Option<String>,
    pub max_price: Option<f64>,
    pub pets: Option<bool>,
}

#[derive(Debug, Serialize, Structured)]
pub struct Scores {
    pub scores: BTreeMap<String, f64>,
}

#[derive(Debug, Serialize, Structured)]
#[serde(deny_unknown_fields)]
pub struct Account {
    pub id: u64,
    pub balance: i64,
}

#[derive(Debug, Serialize, Structured)]
pub struct Verdict {
    pub safe: bool,
}

#[derive(Debug, Serialize, Structured)]
pub struct Row {
    pub item: String,
    pub amount: f64,
}

#[derive(Debug, Serialize, Structured)]
pub struct Contact {
    pub name: String,
    pub email: Option<String>,
    pub note: Option<String>,
}
