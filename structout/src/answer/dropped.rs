//! The text that a reply holds beside its answer, and whether dropping it loses anything.

use super::layout::is_only_closers;
use crate::draft::{Draft, Segment, SegmentKind, Target, Value};
use crate::report::{Repair, RepairKind, Span};
use crate::words::{self, cues};

/// The repairs for dropping all but `answer`. Each kind is listed once, except that prose is listed for
/// each side.
pub(super) fn repairs(draft: &Draft<'_>, answer: &Value, target: &Target<'_>) -> Vec<Repair> {
    let mut repairs = Vec::new();
    for side in [draft.before(answer), draft.after(answer)] {
        let mut lost: Option<Span> = None;
        for segment in side {
            let kind = kind_of(draft, segment, answer, target);
            if kind.is_doubtful() {
                lost.get_or_insert(segment.span.clone()).end = segment.span.end;
            } else if !repairs.iter().any(|repair: &Repair| repair.kind == kind) {
                repairs.push(Repair::of_whole(kind, Some(segment.span.clone())));
            }
        }
        if lost.is_some() {
            repairs.push(Repair::of_whole(RepairKind::SurroundingText, lost));
        }
    }
    // A form feed is white space to `trim_ascii`, but not to JSON.
    let trimmed = draft.reply.trim_matches([' ', '\t', '\n', '\r']);
    let has_only_emphasis = repairs.is_empty() && trimmed.len() > answer.span.len();
    if has_only_emphasis {
        repairs.push(Repair::of_whole(RepairKind::Framing, None));
    }
    repairs
}

/// Whether everything before the value can be dropped without a doubtful repair.
pub(super) fn is_plainly_led(draft: &Draft<'_>, value: &Value, target: &Target<'_>) -> bool {
    let is_doubtful = |segment| kind_of(draft, segment, value, target).is_doubtful();
    !draft.before(value).iter().any(is_doubtful)
}

fn kind_of(
    draft: &Draft<'_>,
    segment: &Segment,
    answer: &Value,
    target: &Target<'_>,
) -> RepairKind {
    let text = draft.text(segment);
    let is_before = segment.span.start < answer.span.start;
    match segment.kind {
        // Reasoning that follows the answer may take it back.
        SegmentKind::Reasoning if is_before => RepairKind::Reasoning,
        SegmentKind::Fence { is_listed: true } | SegmentKind::Tag { is_listed: true } => {
            RepairKind::Framing
        }
        SegmentKind::Value if text == &draft.reply[answer.span.clone()] => {
            RepairKind::RepeatedAnswer
        }
        SegmentKind::Prose | SegmentKind::Value => {
            let is_opening = is_before && words::is_opening(text, &target.is_name);
            let is_extra_closer = !is_before && is_only_closers(text);
            let is_rule = text.len() >= 3 && text.chars().all(|c| c == '-');
            if is_opening || is_extra_closer || is_rule {
                RepairKind::Framing
            } else {
                RepairKind::SurroundingText
            }
        }
        _ => RepairKind::SurroundingText,
    }
}

/// The prose that, by a cue, says that the value is an example or takes it back.
pub(super) fn disowning<'t>(draft: &Draft<'t>, answer: &Value) -> Option<&'t str> {
    let is_text = |segment: &&Segment| segment.is_content();
    let introduction = draft.before(answer).iter().rfind(is_text);
    let disclaimer = introduction
        .map(|segment| draft.text(segment))
        .filter(|text| cues::disclaims(text));
    let mut sequel = draft
        .after(answer)
        .iter()
        .filter(is_text)
        .map(|segment| draft.text(segment));
    let is_retraction = |text: &&str| !text.starts_with(['{', '[', '"']) && cues::retracts(text);
    disclaimer.or_else(|| sequel.find(is_retraction))
}
