//! Telling a reply in which the model has tried to call a tool, and failed. A server that does not know the
//! model's syntax for calls leaves them in the text.

use crate::chat::{Reply, Stop};
use crate::report::{ParseError, Violation, ViolationKind};
use crate::value::AnswerNode;
use serde::de::IgnoredAny;

const KEYS_OF_ARGUMENTS: [&str; 4] = ["arguments", "parameters", "args", "input"];

/// Whether the turn is known to be whole. Without a finish reason, each call must show its own end.
pub(super) fn are_calls_complete(reply: &Reply) -> bool {
    match reply.stop {
        Stop::Done => true,
        Stop::Unknown => reply.tool_calls.iter().all(|call| is_json(&call.arguments)),
        _ => false,
    }
}

/// Whether a text is plainly a call, although it may be a valid answer for a free-form type.
pub(super) fn is_call_in_text(text: &str, names: &[&str]) -> bool {
    const MAX_DEPTH: usize = 64;
    let is_call = |json: AnswerNode| {
        let name = json.part("name").and_then(AnswerNode::as_str);
        let has_arguments = KEYS_OF_ARGUMENTS.iter().any(|key| json.part(key).is_some());
        has_arguments && name.is_some_and(|name| names.contains(&name))
    };
    let looks_so = names.iter().any(|name| looks_like_call(text, name));
    looks_so
        && (text.contains("<tool_call>")
            || AnswerNode::parse(text.trim(), MAX_DEPTH).is_some_and(is_call))
}

/// Whether a text that is no valid answer has a tool's name as a call would.
pub(super) fn looks_like_call(text: &str, name: &str) -> bool {
    let has_quoted = |word: &str| text.contains(&format!("\"{word}\""));
    if KEYS_OF_ARGUMENTS.into_iter().any(has_quoted) && has_quoted(name) {
        return true;
    }
    let is_in_call_syntax = |(start, _): (usize, &str)| {
        let before = text[..start].chars().next_back();
        let after = text[start + name.len()..].chars().next();
        matches!(before, Some('=' | '>' | '.')) || matches!(after, Some('(' | '{' | '[' | '<'))
    };
    text.match_indices(name).any(is_in_call_syntax) && !is_json(text)
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

pub(super) fn broken_call(reply: &Reply) -> ParseError {
    let words = match (reply.stop, &reply.stop_reason) {
        (Stop::Done, _) if reply.text.trim().is_empty() => "the reply is empty".to_owned(),
        (Stop::Done, _) => {
            "the model wrote a tool call as text, which the server has not read as one".to_owned()
        }
        (_, Some(reason)) => format!("the tool call is malformed or incomplete ({reason})"),
        (_, None) => "the tool call is malformed or incomplete".to_owned(),
    };
    Violation::worded(ViolationKind::Incomplete, words).into()
}
