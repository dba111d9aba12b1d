//! Extracts a lease or the head of an invoice from a file of any format, prints each value with its place, and
//! writes a page to review them on:
//!
//! ```text
//! cargo run --features local --example extract -- examples/data/lease.txt review.html
//! cargo run --features local --example extract -- --invoice examples/data/invoice.pdf review.html
//! ```

#![expect(dead_code, reason = "the values are printed by their spans")]

use chrono::NaiveDate;
use indicatif::ProgressBar;
use std::error::Error;
use std::process::ExitCode;
use structout::Structured;
use structout_documents::Document;

const LEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data/lease.txt");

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

#[derive(Structured)]
#[structured(quoted)]
struct Invoice {
    number: Option<String>,
    date: Option<NaiveDate>,
    seller: Option<String>,
    buyer: Option<String>,
    total: Option<f64>,
    iban: Option<String>,
}

async fn extract<T: Structured + 'static>(
    document: &Document,
    page: &str,
) -> Result<(), Box<dyn Error>> {
    let bar = ProgressBar::new(document.text().len() as u64);
    let outcome = T::extract(&structout_examples::client()?, document)
        .chunk_chars(4000)
        .progress(|progress| bar.set_position(progress.done as u64))
        .response()
        .await;
    bar.finish_and_clear();
    let full = outcome?;

    std::fs::write(page, document.review_html(&full))
        .map_err(|error| format!("{page}: {error}"))?;
    for (pointer, span) in full.spans() {
        let mut place = document
            .place(span.clone())
            .map(|place| place.to_string())
            .unwrap_or_default();
        if let Some(region) = document.regions(span.clone()).first() {
            place += &format!(" {:.0?}", region.bounds);
        }
        let written = document.text()[span].replace('\n', " ");
        println!("{pointer:<22} {place:<28} {written}");
    }
    for omission in document.omissions() {
        println!("Left out of the text: {omission}.");
    }
    println!("Each value is in the file. Whether it is in the right field, see {page}.");
    Ok(())
}

async fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let is_invoice = arguments.next_if_eq("--invoice").is_some();
    let document = Document::open(arguments.next().unwrap_or_else(|| LEASE.into()))?;
    let page = arguments.next().unwrap_or_else(|| "review.html".into());
    match is_invoice {
        true => extract::<Invoice>(&document, &page).await,
        false => extract::<Lease>(&document, &page).await,
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = run().await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}
