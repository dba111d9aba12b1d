//! No schema, pointer or reply makes a steered call panic, or return a value that breaks the schema
//! or the choices. The lines of the input are the schema, the pointer, an example, one row, and a
//! second reply. The first reply is the example many times, and then that row.
#![no_main]

use futures_util::FutureExt;
use serde_json::{Value, json};
use structout::Dialect::{Anthropic, Full, Ollama, OpenAi};
use structout::chat::{Profile, Reply, Scripted, Token};
use structout::convert::{Converter, RuntimeSchema};
use structout::{Client, ParseOptions};

const CHOICES: [&str; 2] = ["a", "B c"];

fn weighed(text: &str) -> Reply {
    Reply::new(text).with_tokens(text.chars().map(|c| Token::new(c, -0.1)))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lines: Vec<_> = text.splitn(5, '\n').collect();
    let [schema, pointer, example, row, second] = lines[..] else {
        return;
    };
    let (Ok(converter), Ok(example)) = (RuntimeSchema::new(schema), example.parse::<Value>())
    else {
        return;
    };
    let sound = format!("{example},");
    let first = format!("[{}{row}]", sound.repeat(4 + 1100 / sound.len()));
    for dialect in [OpenAi, Anthropic, Ollama, Full] {
        let mut profile = Profile::new("fuzz", "fuzz");
        profile.dialect = dialect;
        profile.native = true;
        let model = Scripted::new([weighed(&first), weighed(second)]).with_profile(profile);
        let call = Client::new(model).call(&converter, "").confidence(true);
        let call = call
            .choices(pointer, CHOICES)
            .example("A", json!([example]));
        match call.attempts(2).response().now_or_never().unwrap() {
            Ok(full) => {
                let strict = ParseOptions::new().strict(true);
                converter.parse(&full.value.to_string(), &strict).unwrap();
                for index in 0..full.value.as_array().map_or(0, Vec::len) {
                    let place = pointer.replace("/*/", &format!("/{index}/"));
                    let chosen = full.value.pointer(&place).and_then(Value::as_str);
                    assert!(chosen.is_none_or(|text| CHOICES.contains(&text)));
                    assert!(full.confidence(&place).is_none_or(|share| share <= 1.0));
                }
            }
            Err(error) => _ = error.last_value(),
        }
    }
});
