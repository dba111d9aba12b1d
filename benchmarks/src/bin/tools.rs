//! What an update and a tool's step cost, on a provider that answers at once.

use serde::{Deserialize, Serialize};
use structout::chat::{Reply, Scripted};
use structout::{Client, Structured, block_on};
use structout_benchmarks::race;

#[derive(Serialize, Deserialize, Structured)]
struct Order {
    lines: Vec<Line>,
}

#[derive(Serialize, Deserialize, Structured)]
struct Line {
    #[serde(skip)]
    key: usize,
    item: String,
    quantity: u32,
}

#[derive(Structured)]
struct FindLine {
    key: usize,
}

const CHANGES: &str = r#"{"changes": [{"set": "/lines/17/quantity", "value": 4}, {"set": "/lines/142/item", "value": "Oak shelf"}]}"#;

fn order(rows: usize) -> Order {
    let line = |key| Line {
        key,
        item: format!("Brass hinge, size {key}"),
        quantity: 1,
    };
    Order {
        lines: (0..rows).map(line).collect(),
    }
}

fn updates() {
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    let tokens = |text: &str| tokenizer.encode_ordinary(text).len();
    for rows in [200, 2000, 20_000] {
        let order = order(rows);
        let model = Scripted::new([CHANGES]);
        block_on(Client::new(model.clone()).update(&order, "Two changes.")).unwrap();
        let messages = model.requests().remove(0).messages;
        let read: usize = messages.iter().map(|message| tokens(&message.text)).sum();
        let record = tokens(&serde_json::to_string(&order).unwrap());
        let [update, round_trip] = race([
            &|| {
                let client = Client::new(Scripted::new([CHANGES]));
                let new = block_on(client.update(&order, "Two changes."));
                new.is_ok_and(|new| new.lines[17].quantity == 4 && new.lines[17].key == 17)
            },
            &|| serde_json::from_str::<Order>(&serde_json::to_string(&order).unwrap()).is_ok(),
        ]);
        let written = tokens(CHANGES);
        println!(
            "{rows} rows of {record} tokens: {read} read, {written} written, {update:.2?} (serde's round trip: {round_trip:.2?})"
        );
    }
}

fn steps() {
    let call = |steps: usize| {
        let find = |key| Reply::tool_call("find_line", format!(r#"{{"key": {key}}}"#));
        let client = Client::new(Scripted::new((0..steps).map(find)).then("true"));
        let tool = |call: FindLine| async move { Ok::<_, String>(call.key) };
        block_on(bool::generate(&client, "Is it there?").tool(tool)).is_ok()
    };
    let [none, one, eight] = race([&|| call(0), &|| call(1), &|| call(8)]);
    println!(
        "a call with a tool: {none:.1?} with no step, {one:.1?} with one, {eight:.1?} with eight"
    );
}

fn main() {
    updates();
    steps();
}
