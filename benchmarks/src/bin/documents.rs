//! Reads each PDF that is named, for `documents.py`, which times it beside its peers. With `--review`, it
//! also times the review page.

use std::time::Instant;
use structout::Structured;
use structout_documents::Document;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let is_reviewed = arguments.next_if_eq("--review").is_some();
    for path in arguments {
        let document = Document::open(&path)?;
        println!("{}", document.text());
        if is_reviewed {
            let start = Instant::now();
            let page = document.review_html(&u8::parse_from("1", document.text())?);
            let (pages, megabytes) = (document.pages().len(), page.len() as f64 / 1e6);
            eprintln!(
                "{path}: {pages} pages, {megabytes:.1} MB in {:.1?}",
                start.elapsed()
            );
        }
    }
    Ok(())
}
