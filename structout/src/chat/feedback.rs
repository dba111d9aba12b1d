//! Feedback: the retry request that follows an invalid or doubtful reply.

use super::frame::HINT_OPENING;
use super::message::{Message, Role, add_words};
use super::patch::PatchTarget;
use super::reply::Reply;
use super::request::{Output, Request};
use crate::read::json_string;
use crate::report::{ParseError, Span, Violation, ViolationKind, excerpt};
use std::fmt::Write;
use std::sync::Arc;

const MAX_ECHO_BYTES: usize = 16 * 1024;
const MAX_FEEDBACK_BYTES: usize = 8 * 1024;
const MAX_VIOLATION_BYTES: usize = 1024;
const MAX_HINT_BYTES: usize = 500;

const FAULTS_HEADING: &str = "Your reply has these faults:\n";

/// The offer of `NO_ANSWER`. Without this line, a model that has declined would be pushed to invent a value.
const NO_ANSWER_OFFER: &str = "If you have no answer, write NO_ANSWER: <reason>";

/// What a patch request adds to a retry: its target, its output format and its instruction.
pub(crate) struct PatchRequest {
    pub patch_target: PatchTarget,
    pub output: Output,
    /// The text that follows the list of faults.
    pub instruction: String,
}

/// Gives the text at some bytes of the source, if the model may be shown it.
pub(crate) type Passages<'a> = &'a dyn Fn(&Span) -> Option<&'a str>;

pub(crate) fn fault_list(error: &ParseError, passages: Passages<'_>) -> String {
    FAULTS_HEADING.to_owned() + &list_of_faults(error, passages)
}

/// A line for each fault, as far as there is room.
pub(crate) fn list_of_faults(error: &ParseError, passages: Passages<'_>) -> String {
    let violations = error.violations();
    let mut text = String::new();
    for (index, violation) in violations.iter().enumerate() {
        if FAULTS_HEADING.len() + text.len() > MAX_FEEDBACK_BYTES - 2 * MAX_VIOLATION_BYTES {
            _ = writeln!(text, "- and {} more", violations.len() - index);
            break;
        }
        let line = violation.to_string() + &hint(violation, passages).unwrap_or_default();
        _ = writeln!(text, "- {}", excerpt(&line, MAX_VIOLATION_BYTES));
    }
    text
}

fn hint(violation: &Violation, passages: Passages<'_>) -> Option<String> {
    let passage = passages(violation.nearest.0.as_ref()?)?;
    Some(format!(
        "{HINT_OPENING}{})",
        json_string(&excerpt(passage, MAX_HINT_BYTES))
    ))
}

/// A user's own feedback, with a line for each hint.
pub(crate) fn with_hints(
    mut feedback: String,
    error: &ParseError,
    passages: Passages<'_>,
) -> String {
    for violation in error.violations() {
        if let Some(hint) = hint(violation, passages) {
            feedback.extend(["\n", violation.path(), &hint]);
        }
    }
    feedback
}

/// The default feedback for an error.
pub(crate) fn feedback(error: &ParseError, passages: Passages<'_>) -> String {
    let text = fault_list(error, passages);
    let is_only_doubt = error
        .violations()
        .iter()
        .all(|violation| violation.kind() == ViolationKind::Doubtful);
    if is_only_doubt {
        // A small model follows the last line best.
        return text
            + NO_ANSWER_OFFER
            + "\nOtherwise, answer only with the data and no other text.";
    }
    text + "Write the whole answer again, corrected, and nothing else."
}

/// The retry request: the first request, the failed reply and the feedback, so that the history does not
/// grow.
pub(crate) fn follow_up(
    mut request: Request,
    failed: &Reply,
    error: &ParseError,
    feedback: &str,
) -> Request {
    // Several vendors reject an empty turn.
    let echo = excerpt(failed.text.trim(), MAX_ECHO_BYTES);
    if !echo.is_empty() {
        request.messages.push(Message::assistant(echo));
    }
    let mut words = excerpt(feedback, MAX_FEEDBACK_BYTES).into_owned();
    if error.may_be_refusal && !words.contains(NO_ANSWER_OFFER) {
        words.extend(["\n", NO_ANSWER_OFFER]);
    }
    add_words(&mut request.messages, &words);
    request
}

pub(crate) fn with_no_answer_offer(words: &str) -> String {
    [words, NO_ANSWER_OFFER].join("\n")
}

/// Like [`follow_up`], but asks only for the broken parts.
pub(crate) fn follow_up_for_parts(
    first: Request,
    failed: &Reply,
    error: &ParseError,
    faults: &str,
    parts: PatchRequest,
) -> Request {
    let mut request = follow_up(first, failed, error, faults.trim_end());
    if let Some(last) = request.messages.last_mut() {
        last.text.extend(["\n", &parts.instruction]);
    }
    request.output = parts.output;
    request.patch_target = Some(Arc::new(parts.patch_target));
    request
}

/// Whether the request is a follow-up that offers `NO_ANSWER`. If a user's advisor has worded the
/// follow-up, the offer is added here. A request that is only resent is no follow-up.
pub(crate) fn ensure_no_answer_offer(
    request: &mut Request,
    failed: &Reply,
    error: &ParseError,
) -> bool {
    let Some((last, earlier)) = request.messages.split_last_mut() else {
        return false;
    };
    if last.text.contains(NO_ANSWER_OFFER) {
        return true;
    }
    let echoes_reply = earlier
        .last()
        .is_some_and(|turn| turn.text.trim() == failed.text.trim());
    let names_fault = |fault: &Violation| last.text.contains(&fault.to_string());
    let follows_up = echoes_reply || error.violations().first().is_some_and(names_fault);
    let is_due = follows_up && error.may_be_refusal && last.role == Role::User;
    if is_due {
        last.text.extend(["\n", NO_ANSWER_OFFER]);
    }
    is_due
}
