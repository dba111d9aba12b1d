//! No schema and no reply make a run-time schema panic, and what it gives is valid as it stands.
//! The first line of the input is the schema, and the rest is the reply.
#![no_main]

use structout::ParseOptions;
use structout::convert::{Converter, RuntimeSchema};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (schema, reply) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(converter) = RuntimeSchema::new(schema) else {
        return;
    };
    let strict = ParseOptions::new().strict(true);
    let tolerant = converter.parse(reply, &ParseOptions::new());
    if let Ok(exact) = converter.parse(reply, &strict) {
        assert_eq!(tolerant.as_ref(), Ok(&exact));
    }
    match tolerant {
        Ok(parsed) => _ = converter.parse(&parsed.value.to_string(), &strict).unwrap(),
        Err(error) => assert!(!error.violations().is_empty()),
    }
});
