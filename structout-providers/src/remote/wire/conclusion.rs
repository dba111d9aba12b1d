//! What a closed reply comes to: which of its texts is the answer, and whether it is complete.

use super::ask::{Ask, Form};
use super::assembly::Assembly;
use serde_json::Value;
use serde_json::value::RawValue;
use structout::chat::Stop;

/// Settles the stop of a reply whose server has given no reason, or whose model has called on a
/// tool that nobody offered.
pub(super) fn settle_stop(ask: &Ask<'_>, assembly: &mut Assembly) {
    if assembly.stop.is_none() {
        let may_omit_reason = ask.target.may_omit_reason && !assembly.is_from_ollama;
        let stop = if may_omit_reason {
            Stop::Unknown
        } else {
            Stop::Malformed
        };
        assembly.end_as(stop, "no finish reason");
    }
    if assembly.calls.is_tangled {
        assembly.end_as(Stop::Malformed, "tool calls whose arguments are mixed");
    }
    if assembly.stop == Some(Stop::Done) && is_blank(&assembly.text) {
        assembly.calls.close();
    }
    if let Some(name) = &assembly.calls.stranger
        && assembly.calls.arguments.is_empty()
    {
        let reason = format!("a call of the tool `{name}`, which was not offered");
        // Text beside such a call is likelier a remark on the way than the answer.
        let stop = if is_blank(&assembly.text) {
            Stop::Malformed
        } else {
            Stop::Unknown
        };
        assembly.end_as(stop, &reason);
    }
}

/// What was asked for: a tool's arguments, or text.
pub(super) fn answer<'a>(ask: &Ask<'_>, assembly: &'a Assembly) -> &'a str {
    if ask.offers_tool() {
        &assembly.calls.arguments
    } else {
        &assembly.text
    }
}

/// The answer of a model that has left its own place blank, and put it in another.
pub(super) fn misplaced_answer<'a>(ask: &Ask<'_>, assembly: &'a Assembly) -> Option<&'a str> {
    if !is_blank(answer(ask, assembly)) {
        return None;
    }
    let others = [&assembly.calls.arguments, &assembly.text];
    if let Some(other) = others.into_iter().find(|other| !is_blank(other)) {
        return Some(other);
    }
    // Some servers apply the grammar from the first token, and then take all of it for reasoning.
    let is_answer =
        assembly.stop == Some(Stop::Done) && is_constrained_value(&assembly.reasoning, ask.form);
    is_answer.then_some(&assembly.reasoning)
}

/// Whether all of the text is one value, of the sort that the form holds a model to.
fn is_constrained_value(text: &str, form: Form<'_>) -> bool {
    let Ok(value) = serde_json::from_str::<&RawValue>(text) else {
        return false;
    };
    let is_object = value.get().starts_with('{');
    match form {
        Form::Json => is_object,
        Form::Native(schema) => {
            let schema: Value = serde_json::from_str(&schema.json).unwrap_or_default();
            is_object || schema["type"] != "object"
        }
        Form::Text | Form::Tool(_) => false,
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
