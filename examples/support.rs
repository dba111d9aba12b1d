//! A support agent that looks an order up before it answers:
//!
//! ```text
//! cargo run --features local --example support -- "Where is my order 1042?"
//! ```

use serde::Serialize;
use structout::{Error, Structured};

/// Gives the status of an order, by its number.
#[derive(Structured)]
struct FindOrder {
    #[structured(range = 1..)]
    number: u32,
}

/// Gives how many of a product are in stock.
#[derive(Structured)]
struct CheckStock {
    product: String,
}

#[derive(Serialize)]
struct Order {
    status: &'static str,
    carrier: &'static str,
}

#[derive(Debug, Structured)]
#[expect(dead_code, reason = "it is only printed")]
struct Answer {
    /// One sentence for the customer.
    reply: String,
}

async fn find_order(call: FindOrder) -> Result<Order, String> {
    match call.number {
        1042 => Ok(Order {
            status: "shipped",
            carrier: "Northwind Freight",
        }),
        other => Err(format!("there is no order {other}")),
    }
}

async fn check_stock(call: CheckStock) -> Result<u32, &'static str> {
    match call.product.to_lowercase().contains("kettle") {
        true => Ok(17),
        false => Err("we do not sell that"),
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = structout_examples::client()?;
    let question = structout_examples::prompt_or("Where is my order 1042?");
    let call = Answer::generate(&client, question)
        .tool(find_order)
        .tool(check_stock);
    let full = call.response().await?;
    for run in full.tool_runs() {
        println!("{}({}) gave {:?}", run.name, run.arguments, run.result);
    }
    println!("{:?}", full.value);
    Ok(())
}
