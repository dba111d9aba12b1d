//! Extracts the terms of a lease from a text file, prints each with its line, and writes a page to review them on:
//!
//! ```text
//! cargo run --release --features local --example extract -- examples/data/lease.txt review.html
//! ```

use chrono::NaiveDate;
use indicatif::ProgressBar;
use std::error::Error;
use std::process::ExitCode;
use structout::Structured;

#[derive(Structured)]
#[structured(quoted)]
struct Lease {
    landlord: Option<String>,
    tenant: Option<String>,
    address: Option<String>,
    start_date: Option<NaiveDate>,
    monthly_rent: Option<f64>,
    notice_period: Option<String>,
}

impl Lease {
    /// Each field's name, and its value if it has one.
    fn terms(&self) -> [(&'static str, Option<String>); 6] {
        [
            ("landlord", self.landlord.clone()),
            ("tenant", self.tenant.clone()),
            ("address", self.address.clone()),
            ("start_date", self.start_date.map(|date| date.to_string())),
            (
                "monthly_rent",
                self.monthly_rent.map(|rent| rent.to_string()),
            ),
            ("notice_period", self.notice_period.clone()),
        ]
    }
}

fn line_at(text: &str, byte: usize) -> usize {
    text[..byte]
        .replace("\r\n", "\n")
        .split(['\n', '\r'])
        .count()
}

async fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let text = match arguments.next() {
        Some(path) => std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?,
        None => include_str!("data/lease.txt").to_owned(),
    };
    let page = arguments.next().unwrap_or_else(|| "review.html".into());

    let bar = ProgressBar::new(text.len() as u64);
    let outcome = Lease::extract(&structout_examples::client()?, &text)
        .chunk_chars(4000)
        .progress(|progress| bar.set_position(progress.done as u64))
        .response()
        .await;
    bar.finish_and_clear();
    let full = outcome?;

    std::fs::write(&page, full.review_html(&text)).map_err(|error| format!("{page}: {error}"))?;
    for (field, value) in full.value.terms() {
        match value.zip(full.span(&format!("/{field}"))) {
            Some((value, span)) => {
                println!("{field:<16} line {:<4} {value}", line_at(&text, span.start))
            }
            None => println!("{field:<16} not found"),
        }
    }
    println!("Each value is in the text. Whether it is in the right field, see {page}.");
    Ok(())
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = run().await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}
