//! Resolves a closed reply's final stop reason, and which of its texts is the answer.

use super::reply_builder::ReplyBuilder;
use super::request::{OutputFormat, WireRequest};
use serde_json::Value;
use serde_json::value::RawValue;
use structout::chat::Stop;

/// Sets the stop of a reply that has no finish reason, has interleaved tool calls, or calls a tool
/// that was not offered.
pub(super) fn resolve_stop(wire_request: &WireRequest<'_>, builder: &mut ReplyBuilder) {
    if builder.stop.is_none() {
        let may_omit_reason = wire_request.target.may_omit_reason && !builder.is_from_ollama;
        let stop = if may_omit_reason {
            Stop::Unknown
        } else {
            Stop::Malformed
        };
        builder.end_as(stop, "no finish reason");
    }
    if builder.calls.is_interleaved {
        builder.end_as(Stop::Malformed, "tool calls whose arguments are mixed");
    }
    let lacks_call = builder.announces_call && builder.calls.bytes() == 0;
    if lacks_call && wire_request.request.may_call_tools() {
        builder.end_as(Stop::Malformed, "the server has lost a tool call");
    }
    if builder.stop == Some(Stop::Done) && is_blank(&builder.text) {
        builder.calls.close();
    }
    if let Some(name) = &builder.calls.unknown_tool
        && builder.calls.arguments.is_empty()
    {
        let reason = format!("a call of the tool `{name}`, which was not offered");
        // Text beside an unknown tool's call is more likely commentary than the answer.
        let stop = if is_blank(&builder.text) {
            Stop::Malformed
        } else {
            Stop::Unknown
        };
        builder.end_as(stop, &reason);
    }
}

/// The answer in the requested form: the tool's arguments, or the text.
pub(super) fn answer<'a>(wire_request: &WireRequest<'_>, builder: &'a ReplyBuilder) -> &'a str {
    if wire_request.offers_tool() {
        &builder.calls.arguments
    } else {
        &builder.text
    }
}

/// The answer of a model that has left the expected field blank, and answered in another field.
pub(super) fn misplaced_answer<'a>(
    wire_request: &WireRequest<'_>,
    builder: &'a ReplyBuilder,
) -> Option<&'a str> {
    if !is_blank(answer(wire_request, builder)) {
        return None;
    }
    let others = [&builder.calls.arguments, &builder.text];
    if let Some(other) = others.into_iter().find(|other| !is_blank(other)) {
        return Some(other);
    }
    // The reasoning may be the answer: some servers apply the grammar from the first token, and
    // then report all output as reasoning.
    let is_answer = builder.stop == Some(Stop::Done)
        && is_constrained_value(&builder.reasoning, wire_request.output_format);
    is_answer.then_some(&builder.reasoning)
}

/// Whether the whole text is a single JSON value of the kind that `output_format` demands.
fn is_constrained_value(text: &str, output_format: OutputFormat<'_>) -> bool {
    let Ok(value) = serde_json::from_str::<&RawValue>(text) else {
        return false;
    };
    let is_object = value.get().starts_with('{');
    match output_format {
        OutputFormat::Json => is_object,
        OutputFormat::Native(schema) => {
            let schema: Value = serde_json::from_str(&schema.json).unwrap_or_default();
            is_object || schema["type"] != "object"
        }
        OutputFormat::Text | OutputFormat::Tool(_) => false,
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
