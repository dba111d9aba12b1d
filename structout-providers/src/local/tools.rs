//! The syntax of tools that Granite, SmolLM3 and Qwen share: each call is JSON between two tags.

use super::error::inference_error;
use super::vocabulary::Vocabulary;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use structout::Error;
use structout::chat::{ToolCall, ToolDefinition};

pub(super) const OPENER: &str = "<tool_call>";
pub(super) const CLOSER: &str = "</tool_call>";

/// A tool as the prompt shows it.
pub(super) fn definition(tool: &ToolDefinition) -> String {
    format!(
        r#"{{"type": "function", "function": {{"name": {}, "description": {}, "parameters": {}}}}}"#,
        json!(tool.name),
        json!(tool.description),
        spaced(&tool.parameters)
    )
}

/// Compact JSON with a space after each separator, as the models have seen their tools in training.
fn spaced(json: &str) -> String {
    let mut text = String::new();
    let (mut is_in_string, mut is_escaped) = (false, false);
    for c in json.chars() {
        text.push(c);
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if !is_in_string && matches!(c, ',' | ':') {
            text.push(' ');
        }
    }
    text
}

/// An earlier call as the model wrote it, with `escape` applied to all but the tags.
pub(super) fn written(call: &ToolCall, escape: impl Fn(&str) -> String) -> String {
    let json = format!(
        r#"{{"name": {}, "arguments": {}}}"#,
        json!(call.name),
        call.arguments
    );
    format!("{OPENER}\n{}\n{CLOSER}", escape(&json))
}

/// The Lark grammar of what stands between the tags. `schema_of` gives each tool's grammar of arguments.
pub(super) fn grammar(
    tools: &[ToolDefinition],
    schema_of: impl Fn(&ToolDefinition) -> Value,
) -> String {
    let choices = Vec::from_iter((0..tools.len()).map(|number| format!("call{number}")));
    let (start, end) = (json!("\n{\"name\": \""), json!("}\n"));
    let mut lark = format!("start: {start} ({}) {end}\n", choices.join(" | "));
    for (number, tool) in tools.iter().enumerate() {
        let head = json!(format!("{}\", \"arguments\": ", tool.name));
        lark += &format!("call{number}: {head} arguments{number}\n");
        lark += &format!("arguments{number}: %json {}\n", schema_of(tool));
    }
    lark
}

/// The call that a text of the [`grammar`] makes.
pub(super) fn call_in(json: &[u8]) -> Result<ToolCall, Error> {
    let fields: HashMap<&str, &RawValue> = serde_json::from_slice(json).map_err(inference_error)?;
    let field = |key| fields.get(key).map_or("", |value| value.get());
    let name: String = serde_json::from_str(field("name")).map_err(inference_error)?;
    Ok(ToolCall::new(name, field("arguments")))
}

/// The tokens that may stand for one which opens an escape. Models have seen letters as `\u00eb` in calls,
/// and get the digits wrong. They copy the letter itself well.
pub(super) struct Letters<'a> {
    /// The bytes of the token before its `\u`.
    start: &'a [u8],
    /// The first one and two bytes of each character of the context that is not ASCII.
    known: HashSet<Vec<u8>>,
}

impl<'a> Letters<'a> {
    pub fn in_place_of(token: u32, context: &[u32], vocabulary: &'a Vocabulary) -> Option<Self> {
        const FIRST_LEAD_BYTE: u8 = 0xc0;
        let start = vocabulary.bytes(token).strip_suffix(b"\\u")?;
        let text = Vec::from_iter(
            context
                .iter()
                .flat_map(|token| vocabulary.bytes(*token))
                .copied(),
        );
        let letters = text.windows(2).filter(|pair| pair[0] >= FIRST_LEAD_BYTE);
        let known = letters
            .flat_map(|pair| [pair[..1].to_vec(), pair.to_vec()])
            .collect();
        (!start.ends_with(b"\\")).then_some(Self { start, known })
    }

    pub fn has(&self, token: &[u8]) -> bool {
        let rest = token.strip_prefix(self.start).unwrap_or_default();
        self.known.contains(&rest[..rest.len().min(2)])
    }
}
