//! What a closed reply comes to: which of its texts is the answer, and whether it is complete.

use super::ask::{Ask, Form};
use super::assembly::Assembly;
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
    if assembly.stop == Some(Stop::Done) {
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
    let is_constrained = matches!(ask.form, Form::Native(_) | Form::Json);
    let is_whole_value = is_constrained
        && assembly.stop == Some(Stop::Done)
        && serde_json::from_str::<&RawValue>(&assembly.reasoning).is_ok();
    is_whole_value.then_some(&assembly.reasoning)
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
