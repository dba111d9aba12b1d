//! Quoted values: finding and placing them, calls with a source, chunks, and the review page.

mod calls;
mod chunks;
mod law;
mod leaks;
mod ledger;
mod long_sources;
mod matching;
mod merging;
mod page;
mod placing;
mod references;
mod rows;
mod types;

use serde_json::json;
use std::ops::Range;
use structout::Structured;

#[derive(Debug, PartialEq, Structured)]
#[structured(quoted)]
struct Quoted<T>(T);

/// Where the source has a value, if it does.
fn span_of<T: Structured>(value: impl serde::Serialize, source: &str) -> Option<Range<usize>> {
    match Quoted::<T>::parse_from(&json!(value).to_string(), source) {
        Ok(parsed) => Some(parsed.span("").unwrap()),
        Err(error) => {
            let kinds: Vec<_> = error
                .violations()
                .iter()
                .map(|fault| fault.kind())
                .collect();
            assert_eq!(kinds, [structout::ViolationKind::NotInSource], "{error}");
            None
        }
    }
}
