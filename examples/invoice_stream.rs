//! An invoice that fills in as the model writes it. An argument replaces the prompt.

use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use structout::{Event, Partial, Structured};

#[derive(Debug, Structured)]
#[expect(dead_code, reason = "the value is only printed")]
struct Invoice {
    #[structured(pattern = "^INV-[0-9]{1,6}$")]
    number: String,
    customer: String,
    #[structured(len = 1..=5)]
    lines: Vec<Line>,
}

#[derive(Debug, Structured)]
#[expect(dead_code, reason = "the value is only printed")]
struct Line {
    item: String,
    quantity: u16,
    price: f64,
}

fn draw(invoice: &Partial<Invoice>) -> String {
    fn cell(value: &Option<impl Display>) -> String {
        value.as_ref().map_or("…".into(), ToString::to_string)
    }
    let lines = invoice.lines.iter().flatten().map(|line| {
        format!(
            "\n{:>4} × {:<24} {:>8}",
            cell(&line.quantity),
            cell(&line.item),
            cell(&line.price)
        )
    });
    format!(
        "Invoice {} for {}{}",
        cell(&invoice.number),
        cell(&invoice.customer),
        String::from_iter(lines)
    )
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = structout_examples::client()?;
    let prompt = structout_examples::prompt_or(
        r#"Extract the invoice from this text: Invoice INV-2041 for the customer "Harbour Cafe": 2 "Oak shelf" at 59.5 and 6 "Brass hinge" at 4.25."#,
    );

    let screen = ProgressBar::no_length().with_style(ProgressStyle::with_template("{msg}")?);
    let mut events = Invoice::generate(&client, prompt).stream();
    while let Some(event) = events.next().await {
        match event? {
            Event::Partial(invoice) => screen.set_message(draw(&invoice)),
            Event::Retry(why) => screen.set_message(format!("Starting again: {why}")),
            Event::Done(response) => {
                screen.finish();
                println!("\n{:#?}", response.value);
            }
        }
    }
    Ok(())
}
