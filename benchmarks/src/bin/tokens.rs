//! The size of the format prompt, in o200k tokens.

use structout::Structured;
use structout_benchmarks::types::{Action, Actor, Invoice, Outline, Person, Ticket};

fn main() {
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    let tokens = |text: &str| tokenizer.encode_ordinary(text).len();
    let all = [
        (Actor::FORMAT, Actor::SCHEMA),
        (Person::FORMAT, Person::SCHEMA),
        (Ticket::FORMAT, Ticket::SCHEMA),
        (Invoice::FORMAT, Invoice::SCHEMA),
        (Outline::FORMAT, Outline::SCHEMA),
        (Action::FORMAT, Action::SCHEMA),
    ];
    let indented = |schema: &str| format!("{:#}", schema.parse::<serde_json::Value>().unwrap());
    println!(
        "FORMAT           {}",
        all.iter().map(|(format, _)| tokens(format)).sum::<usize>()
    );
    println!(
        "SCHEMA           {}",
        all.iter().map(|(_, schema)| tokens(schema)).sum::<usize>()
    );
    println!(
        "SCHEMA, indented {}",
        all.iter()
            .map(|(_, schema)| tokens(&indented(schema)))
            .sum::<usize>()
    );
}
