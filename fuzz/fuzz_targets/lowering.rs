//! No schema makes lowering panic or give other than JSON, and no reply is lifted to an invalid value.
//! The first line of the input is the schema, and the rest is the reply.
#![no_main]

use futures_util::FutureExt;
use serde::de::IgnoredAny;
use structout::Dialect::{Anthropic, Gemini, Mistral, Ollama, OpenAi, OpenAiCompatible};
use structout::chat::{Output, Profile, Scripted};
use structout::convert::{Converter, RuntimeSchema};
use structout::{Client, Mode, ParseOptions};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (schema, reply) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(converter) = RuntimeSchema::new(schema) else {
        return;
    };
    for dialect in [OpenAi, OpenAiCompatible, Anthropic, Gemini, Mistral, Ollama] {
        let mut profile = Profile::new("fuzz", "fuzz");
        profile.dialect = dialect;
        profile.native = true;
        let model = Scripted::new([reply]).with_profile(profile);
        let client = Client::new(model.clone()).mode(Mode::Native).attempts(1);
        let outcome = client.call(&converter, "").into_future().now_or_never();
        for request in model.requests() {
            let Output::Native(lowered) = &request.output else {
                panic!("the request is not native");
            };
            serde_json::from_str::<IgnoredAny>(&lowered.json).unwrap();
        }
        if let Ok(value) = outcome.unwrap() {
            let strict = ParseOptions::new().strict(true);
            converter.parse(&value.to_string(), &strict).unwrap();
        }
    }
});
