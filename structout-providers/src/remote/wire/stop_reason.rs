//! What a closed reply comes to: which of its texts is the answer, and whether it is complete.

use super::reply_builder::ReplyBuilder;
use super::request::{OutputFormat, WireRequest};
use serde_json::Value;
use serde_json::value::RawValue;
use structout::chat::Stop;

/// Settles the stop of a reply whose server has given no reason, or whose model has called on a
/// tool that nobody offered.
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
    if builder.stop == Some(Stop::Done) && is_blank(&builder.text) {
        builder.calls.close();
    }
    if let Some(name) = &builder.calls.unknown_tool
        && builder.calls.arguments.is_empty()
    {
        let reason = format!("a call of the tool `{name}`, which was not offered");
        // Text beside such a call is likelier a remark on the way than the answer.
        let stop = if is_blank(&builder.text) {
            Stop::Malformed
        } else {
            Stop::Unknown
        };
        builder.end_as(stop, &reason);
    }
}

/// What was asked for: a tool's arguments, or text.
pub(super) fn answer<'a>(wire_request: &WireRequest<'_>, builder: &'a ReplyBuilder) -> &'a str {
    if wire_request.offers_tool() {
        &builder.calls.arguments
    } else {
        &builder.text
    }
}

/// The answer of a model that has left its own place blank, and put it in another.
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
    // Some servers apply the grammar from the first token, and then take all of it for reasoning.
    let is_answer = builder.stop == Some(Stop::Done)
        && is_constrained_value(&builder.reasoning, wire_request.output_format);
    is_answer.then_some(&builder.reasoning)
}

/// Whether all of the text is one value, of the sort that the form holds a model to.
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
