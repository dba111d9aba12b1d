//! Whether the model wrote its reply to the end.

use crate::answer::Reading;
use crate::chat::{Error, ErrorKind, Reply, Stop};
use crate::report::{RepairKind, Violation, ViolationKind, excerpt};
use serde::de::IgnoredAny;

const MAX_REASON_BYTES: usize = 100;

/// The error for a stop after which a retry would not help.
pub(crate) fn final_error(reply: &Reply) -> Option<Error> {
    let error = match (reply.stop, reason_of(reply)) {
        (Stop::CutOff, None) => Error::new(
            ErrorKind::CutOff,
            "the reply was cut off at the output limit: raise `max_tokens`, ask for less, or send less if the context is full",
        ),
        (Stop::CutOff, Some(reason)) => Error::new(
            ErrorKind::CutOff,
            format_args!("the reply was cut off ({reason}): send less, or ask for less"),
        ),
        (Stop::Refused, Some(reason)) => refused(&format!("blocked for {reason}")),
        (Stop::Refused, None) => refused(reply.text.trim()),
        (Stop::Done | Stop::Malformed | Stop::Unknown, _) => return None,
    };
    Some(error)
}

pub(crate) fn refused(reason: &str) -> Error {
    if reason.is_empty() {
        return Error::new(ErrorKind::Refused, "the model refused");
    }
    Error::new(
        ErrorKind::Refused,
        format_args!("the model refused: {}", excerpt(reason, 400)),
    )
}

/// The fault of a reply that may be incomplete, however valid it looks.
pub(crate) fn incomplete(reply: &Reply, reading: &Reading) -> Option<Violation> {
    let what = match reply.stop {
        _ if !reply.tool_calls.is_empty() => {
            "the reply calls a tool, where it must give the answer"
        }
        Stop::Done => return None,
        Stop::Unknown if is_closed_by_model(reply, reading) => return None,
        Stop::Unknown => "the provider does not say that the reply is complete",
        _ => "the provider reports that the reply is malformed or incomplete",
    };
    let words = match reason_of(reply) {
        Some(reason) => format!("{what} ({reason})"),
        None => what.to_owned(),
    };
    Some(Violation::worded(ViolationKind::Incomplete, words))
}

fn reason_of(reply: &Reply) -> Option<String> {
    let reason = reply.stop_reason.as_deref()?;
    Some(excerpt(reason, MAX_REASON_BYTES).into_owned())
}

/// Whether the answer is one JSON object or array with its own last bracket, so that no more of it
/// can have been coming.
fn is_closed_by_model(reply: &Reply, reading: &Reading) -> bool {
    let may_go_on = |kind: RepairKind| {
        let is_cut = kind.may_hide_loss() && !kind.is_doubtful();
        is_cut || matches!(kind, RepairKind::MissingList | RepairKind::MissingBraces)
    };
    let mut repairs = reading.outcome.iter().flatten();
    if repairs.any(|repair| may_go_on(repair.kind)) {
        return false;
    }
    let start = reading.decoded.as_ref().map_or(0, |decoded| decoded.start);
    let from_answer = reply.text.get(start..).unwrap_or_default();
    let json = from_answer.trim().trim_end_matches('`');
    json.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(json).is_ok()
}
