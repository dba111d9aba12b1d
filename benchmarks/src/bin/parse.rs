//! Time to parse and validate, and time on awkward text.

use serde_json::Value;
use structout::convert::{Converter, Csv, List, Yaml};
use structout::{ParseOptions, Structured};
use structout_benchmarks::types::{Actor, Invoice, Row};
use structout_benchmarks::{PlainInvoice, invoice, race};

fn main() {
    let validator =
        jsonschema::validator_for(&serde_json::from_str(Invoice::SCHEMA).unwrap()).unwrap();
    for bytes in [1000, 100_000] {
        let clean = invoice(bytes);
        let messy = format!(
            "Here is the invoice that you asked for:\n\n```json\n{}\n```\n\nTell me if anything is missing.",
            clean.replace('}', ",}")
        );
        let times = race([
            &|| serde_json::from_str::<PlainInvoice>(&clean).is_ok(),
            &|| Invoice::parse(&clean).is_ok(),
            &|| {
                serde_json::from_str::<Value>(&clean).is_ok_and(|value| {
                    validator.is_valid(&value)
                        && serde_json::from_value::<PlainInvoice>(value).is_ok()
                })
            },
            &|| Invoice::parse(&messy).is_ok(),
            &|| {
                llm_json::loads(&messy, &Default::default())
                    .is_ok_and(|value| serde_json::from_value::<PlainInvoice>(value).is_ok())
            },
        ]);
        println!("{} bytes", clean.len());
        let names = [
            "serde_json",
            "structout",
            "Value + jsonschema",
            "structout, messy",
            "llm_json, messy",
        ];
        for (name, time) in names.iter().zip(times) {
            println!(
                "  {name:<20} {time:>10.2?} {:>6.2} times",
                time.div_duration_f64(times[0])
            );
        }
    }

    println!("1 MB of one piece, slowest of four types, `repair`, `List`, `Csv` and `Yaml`");
    let options = ParseOptions::new();
    for piece in [
        "[",
        "{ ",
        "[1] ",
        "<think>",
        "</think>",
        "\"",
        "\"a\n",
        "{\"a",
        "['",
        "“",
        "{} ",
        "{\"a\":1} ",
        "a: 1\n",
        "```\n",
        "1\n",
        "[a,",
        "- a\n",
        "a, b\n\n",
    ] {
        let text = piece.repeat(1_000_000 / piece.len());
        let times = race([
            &|| finishes(Actor::parse(&text)),
            &|| finishes(Vec::<Actor>::parse(&text)),
            &|| finishes(Vec::<u32>::parse(&text)),
            &|| finishes(Value::parse(&text)),
            &|| finishes(structout::repair(&text)),
            &|| finishes(List.parse(&text, &options)),
            &|| finishes(Csv::<Row>::new().parse(&text, &options)),
            &|| finishes(Yaml::<Actor>::new().parse(&text, &options)),
        ]);
        println!(
            "  {:<14} {:>8.1?}  {times:.0?}",
            format!("{piece:?}"),
            times.iter().max().unwrap()
        );
    }
}

/// Either outcome will do.
fn finishes<T>(outcome: T) -> bool {
    std::hint::black_box(outcome);
    true
}
