//! Which constraints each dialect enforces. The others move into the description.

use super::pattern::MAX_GRAMMAR_REPEATS;
use super::{Dialect, pattern};
use crate::schema::Json;

const OPENAI_FORMATS: [&str; 9] = [
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
];

/// The limit on a numeric bound that is sent, since grammar builders hold bounds in floats or 64-bit
/// integers.
const MAX_GRAMMAR_BOUND: f64 = 1e15;

impl Dialect {
    /// The value to send for a constraint on a value of JSON type `kind`, if the dialect takes it.
    pub(super) fn enforces(self, keyword: &str, value: &Json, kind: &str) -> Option<Json> {
        if self == Self::OpenAiCompatible {
            let for_openai = Self::OpenAi.enforces(keyword, value, kind)?;
            return Self::Ollama.enforces(keyword, &for_openai, kind);
        }
        let size = value.as_number().map_or(f64::INFINITY, f64::abs);
        let text = value.as_str().unwrap_or_default();
        let is_bound = matches!(
            keyword,
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum"
        );
        let is_count = matches!(keyword, "minLength" | "maxLength" | "minItems" | "maxItems");
        let is_small_bound = is_bound && size < MAX_GRAMMAR_BOUND;
        let takes = match (self, keyword) {
            (Self::Ollama, "pattern") => return pattern::for_llama(text).map(Json::String),
            (Self::Anthropic, "pattern") => pattern::is_simple(text),
            (Self::OpenAi | Self::Mistral | Self::Local | Self::Vllm, "pattern") => {
                pattern::is_regular(text)
            }

            (Self::OpenAi, "format") => OPENAI_FORMATS.contains(&text),
            (Self::Anthropic | Self::Local | Self::Vllm, "format") => {
                OPENAI_FORMATS.contains(&text) || text == "uri"
            }
            (Self::Gemini, "format") => matches!(text, "date-time" | "date" | "time"),
            (Self::Ollama, "format") => matches!(text, "date-time" | "date" | "uuid"),

            (Self::OpenAi, _) => is_bound || is_count || keyword == "multipleOf",
            (Self::Mistral, _) => is_bound || is_count,
            (Self::Anthropic, _) => keyword == "minItems" && size <= 1.0,
            // `maxItems` is the usual cause of Gemini's "too many states".
            (Self::Gemini, _) => matches!(keyword, "minimum" | "maximum" | "minItems"),
            (Self::Ollama, _) => {
                let is_small_integer_bound = is_small_bound && kind == "integer";
                let is_small_count = is_count && size <= MAX_GRAMMAR_REPEATS;
                is_small_integer_bound || is_small_count
            }
            (Self::Local | Self::Vllm, _) => is_small_bound || is_count || keyword == "multipleOf",
            (Self::Full | Self::OpenAiCompatible, _) => true,
        };
        takes.then(|| value.clone())
    }
}
