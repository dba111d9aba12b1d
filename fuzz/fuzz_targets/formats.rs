//! No text makes `List`, `Csv` or `Yaml` panic, a span lies in the reply, and a call takes no value
//! that `parse` refuses or doubts.
#![no_main]

#[path = "../../tests/src/types.rs"]
#[allow(dead_code, reason = "the types are shared with the tests")]
mod types;

use futures_util::FutureExt;
use serde::Serialize;
use serde_json::{Value, json};
use structout::chat::Scripted;
use structout::convert::{Converter, Csv, List, Yaml};
use structout::{Client, ParseOptions, Repair, Violation};
use types::{Actor, Contact, Row, Ticket};

fn reads<C: Converter<Output: Serialize>>(converter: C, text: &str) {
    let parsed = converter.parse(text, &ParseOptions::new());
    let spans: Vec<_> = match &parsed {
        Ok(parsed) => parsed.repairs.iter().filter_map(Repair::span).collect(),
        Err(error) => error
            .violations()
            .iter()
            .filter_map(Violation::span)
            .collect(),
    };
    for span in spans {
        assert!(text.get(span.clone()).is_some(), "{span:?}");
    }
    let client = Client::new(Scripted::new([text])).attempts(1);
    let call = client.call(converter, "").into_future();
    if let Ok(value) = call.now_or_never().unwrap() {
        let parsed = parsed.unwrap();
        assert!(!parsed.repairs.iter().any(Repair::is_doubtful));
        assert_eq!(json!(value), json!(parsed.value));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    reads(List, text);
    reads(Csv::<Row>::new(), text);
    reads(Csv::<Contact>::new(), text);
    reads(Csv::<Actor>::new(), text);
    reads(Yaml::<Ticket>::new(), text);
    reads(Yaml::<Vec<String>>::new(), text);
    reads(Yaml::<Value>::new(), text);
});
