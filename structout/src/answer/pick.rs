//! Picks the answer: the first value that stands apart and decodes, unless the rest of the reply
//! contradicts it.

use super::candidate::{Candidate, DecodeMode, Fitter, answer_of};
use super::declined::starts_with_mark;
use super::dropped;
use super::format::{Decoder, Syntax};
use super::layout::{Layout, Placement};
use super::reading::{DecodedTree, Reading, lossless};
use crate::decode::Style;
use crate::draft::{Draft, Form, Segment, SegmentKind, Target, Value, ValueError};
use crate::read::{Fault, NodeKind, ReadError};
use crate::report::{ParseError, Repair, RepairKind, ViolationKind, excerpt};
use crate::scope::{Detail, Scope};
use crate::value::Answer;
use std::cell::OnceCell;

pub(super) fn pick(
    draft: Draft<'_>,
    target: &Target<'_>,
    syntax: &dyn Syntax,
    decoder: Decoder<'_>,
    scope: &Scope,
) -> Reading {
    let layout = Layout {
        draft: &draft,
        target,
    };
    let picker = Picker {
        placements: placements(&layout),
        layout,
        fitter: Fitter::new(&draft, target, decoder, scope),
        syntax,
        scope,
    };
    let Picked {
        mut reading,
        mode,
        start,
    } = match picker.pick() {
        Ok(picked) => picked,
        Err(refusal) => return *refusal,
    };
    if scope.detail >= Detail::Answer {
        let document = draft.document;
        reading.decoded = Some(DecodedTree {
            document,
            mode,
            start,
            text: None,
        });
    }
    reading
}

/// The placement of each value. A clearly delimited value demotes those that may be notes to mentions.
fn placements(layout: &Layout<'_>) -> Vec<Placement> {
    let values = &layout.draft.values;
    let mut all: Vec<_> = values.iter().map(|value| layout.placement(value)).collect();
    let is_firm = |(value, placement): (&Value, &Placement)| {
        let is_framed = value.fence.is_some()
            || matches!(value.form, Form::Bracketed | Form::Rows | Form::Lines);
        *placement == Placement::Apart && is_framed && layout.has_wanted_kind(value)
    };
    if all.contains(&Placement::Loose) && values.iter().zip(&all).any(is_firm) {
        for placement in all
            .iter_mut()
            .filter(|placement| **placement == Placement::Loose)
        {
            *placement = Placement::Mention;
        }
    }
    all
}

struct Picked {
    reading: Reading,
    mode: DecodeMode,
    start: usize,
}

/// A reading with no value. It is boxed to keep the success path fast.
type Refusal = Box<Reading>;

fn refusal(kind: ViolationKind, expected: &str, found: impl std::fmt::Display) -> Refusal {
    Box::new(
        ParseError::mismatch(kind, expected, found)
            .perhaps_refusal()
            .into(),
    )
}

struct Picker<'a> {
    layout: Layout<'a>,
    placements: Vec<Placement>,
    fitter: Fitter<'a>,
    syntax: &'a dyn Syntax,
    scope: &'a Scope,
}

impl<'a> Picker<'a> {
    fn pick(&self) -> Result<Picked, Refusal> {
        let draft = self.layout.draft;
        let is_too_deep = |value: &&Value| value.halt() == Some(Fault::TooDeep.into());
        if let Some(value) = draft.values.iter().find(is_too_deep) {
            return Err(self.explain(value));
        }
        if starts_with_mark(draft) {
            return Err(refusal(
                ViolationKind::NoAnswer,
                "an answer",
                "word that there is none",
            ));
        }
        let first = self
            .apart()
            .find_map(|value| Some((value, self.valid_fit(value)?)));
        let Some((answer, fit)) = first else {
            return Err(self.explain_absence());
        };
        self.check_rivals(answer, &fit)?;
        if let Some(prose) = dropped::disowning(draft, answer) {
            let found = format!("a value beside the words {:?}", excerpt(prose, 80));
            return Err(refusal(ViolationKind::Ambiguous, "the answer alone", found));
        }
        self.accept(answer, fit)
    }

    fn all(&self) -> impl Iterator<Item = (&'a Value, Placement)> {
        self.layout
            .draft
            .values
            .iter()
            .zip(self.placements.iter().copied())
    }

    fn apart(&self) -> impl Iterator<Item = &'a Value> {
        let apart = self
            .all()
            .filter(|(_, placement)| *placement != Placement::Mention);
        apart.map(|(value, _)| value)
    }

    /// The value's candidate, if it decodes. A value that ends between two members is left to the
    /// decoder, which knows whether a member is missing.
    fn valid_fit(&self, value: &Value) -> Option<Candidate<'a>> {
        if value.flaw.is_some() && value.halt() != Some(ReadError::CUT) {
            return None;
        }
        Some(self.fitter.fit(value)).filter(|fit| fit.is_valid)
    }

    /// The candidate of a competing value, if it decodes. Members without braces may be complete
    /// although their sentence goes on.
    fn rival_fit(&self, value: &Value) -> Option<Candidate<'a>> {
        if value.form == Form::Braceless && value.halt() == Some(Fault::AfterMember.into()) {
            return Some(self.fitter.fit(value)).filter(|fit| fit.is_valid);
        }
        self.valid_fit(value)
    }

    /// Refuses the reply if another value in it is a different answer, or a failed attempt at an answer.
    fn check_rivals(&self, answer: &Value, fit: &Candidate<'a>) -> Result<(), Refusal> {
        let layout = &self.layout;
        let text = |value: &Value| &layout.draft.reply[value.span.clone()];
        let canonical =
            |fit: &Candidate<'_>| fit.cx.json(fit.mode.root, Style::CanonicalWithoutNulls);
        let is_lone_row = layout.target.rows && !fit.mode.is_unwrapped && layout.is_object(answer);
        if is_lone_row
            && self
                .apart()
                .filter(|value| text(value) == text(answer))
                .count()
                > 1
        {
            let found = "an object in several places";
            return Err(refusal(ViolationKind::Ambiguous, "one list", found));
        }
        let own = OnceCell::new();
        for (other, placement) in self.all().filter(|(other, _)| text(other) != text(answer)) {
            let is_later = other.span.start > answer.span.start;
            let is_mention = placement == Placement::Mention;
            // A value in a sentence may be the one meant, unless a fenced answer comes after it.
            let is_outranked = answer.fence.is_some() && !is_later;
            let may_rival = !is_outranked && !other.is_lines() && layout.is_substantial(other);
            let rival = if !is_mention || may_rival {
                self.rival_fit(other)
            } else {
                None
            };
            if let Some(rival) = rival {
                if canonical(&rival) != *own.get_or_init(|| canonical(fit)) {
                    return Err(refusal(
                        ViolationKind::Ambiguous,
                        "one answer",
                        "several that differ",
                    ));
                }
                continue;
            }
            let is_failed_try = match (is_mention, is_later) {
                (true, _) => {
                    is_later
                        && other.is_cut()
                        && other.form != Form::Braceless
                        && layout.is_attempt(other)
                }
                (false, true) => other.is_cut() || layout.has_wanted_kind(other),
                (false, false) => layout.is_attempt(other),
            };
            if is_failed_try {
                return Err(self.explain(other));
            }
        }
        Ok(())
    }

    fn accept(&self, answer: &Value, fit: Candidate<'a>) -> Result<Picked, Refusal> {
        let Layout { draft, target } = self.layout;
        let is_strict = self.scope.options.is_strict();
        let mut repairs = Vec::new();
        if self.scope.detail >= Detail::Repairs || is_strict {
            repairs = dropped::repairs(draft, answer, target);
            repairs.extend(fit.cx.repairs(draft.syntax_repairs(answer)));
            if fit.mode.is_unwrapped {
                repairs.push(Repair::of_whole(
                    RepairKind::Wrapper,
                    Some(answer.span.clone()),
                ));
            }
            if self.repeats_one_row(answer, &fit) {
                repairs.push(Repair::of_whole(
                    RepairKind::StrayRow,
                    Some(answer.span.clone()),
                ));
            }
        }
        if let Some(repair) = repairs.first().filter(|_| is_strict) {
            return Err(refusal(
                ViolationKind::Syntax,
                "the answer and nothing else",
                repair.kind,
            ));
        }
        let reading = Reading {
            answer: self.answer_of(&fit),
            ..Ok(repairs).into()
        };
        Ok(Picked {
            reading,
            mode: fit.mode,
            start: answer.span.start,
        })
    }

    /// Whether all rows are alike, in which case they may be one answer given repeatedly.
    fn repeats_one_row(&self, answer: &Value, fit: &Candidate<'a>) -> bool {
        if answer.form != Form::Rows {
            return false;
        }
        let rows = self.layout.draft.tree().children(answer.root);
        let written = |row| &self.layout.draft.reply[fit.cx.document.span(row)];
        rows.len() > 1 && rows.map(written).all(|row| row == written(answer.root + 1))
    }

    fn answer_of(&self, fit: &Candidate<'a>) -> Option<Answer> {
        let is_wanted = self.scope.detail >= Detail::Answer;
        let is_traced = self.scope.detail == Detail::Origins || !fit.is_valid;
        is_wanted.then(|| answer_of(&fit.cx, fit.mode.root, is_traced))
    }

    /// Explains why no answer was found: the faults of the likeliest value, or else what the reply holds
    /// instead.
    fn explain_absence(&self) -> Refusal {
        let Layout { draft, .. } = self.layout;
        let is_sentence = |value: &Value| {
            let is_word = draft.tree().node(value.root).kind == NodeKind::Word;
            is_word && (draft.segments.len() > 1 || draft.reply[value.span.clone()].contains(' '))
        };
        let attempt = self.apart().find(|value| self.layout.is_attempt(value));
        if let Some(value) = attempt.or_else(|| self.apart().find(|value| !is_sentence(value))) {
            return self.explain(value);
        }
        let mention = draft
            .values
            .iter()
            .find(|value| self.layout.is_attempt(value));
        let is_reasoning = |segment: &Segment| segment.kind == SegmentKind::Reasoning;
        let found = match mention {
            Some(value) if value.flaw.is_some() => return self.explain(value),
            Some(_) => "a value inside a sentence or a program",
            None if draft.segments.iter().any(Segment::is_content) => "prose",
            None if draft.segments.iter().any(is_reasoning) => "only reasoning",
            None => "an empty reply",
        };
        let expected = match self.syntax.lines() {
            Some(lines) => lines.expected(),
            None => "a JSON answer and nothing else".into(),
        };
        refusal(ViolationKind::NoAnswer, &expected, found)
    }

    fn explain(&self, value: &Value) -> Refusal {
        let Layout { draft, target } = self.layout;
        let is_for_decoder = value.form == Form::Braceless && value.halt() == Some(ReadError::CUT);
        let mut repairs = dropped::repairs(draft, value, target);
        let is_beside_prose = repairs.iter().any(Repair::is_doubtful);
        let mut answer = None;
        let mut error = match &value.flaw {
            Some(ValueError::Invalid(error)) => error.clone(),
            Some(ValueError::ReadError(halt, at)) if !is_for_decoder => halt
                .violation(draft.reply, *at, self.scope.options.max_depth)
                .into(),
            _ => {
                let fit = self.fitter.attempt(self.fitter.fit(value).mode, false);
                answer = self.answer_of(&fit);
                if answer.is_some() {
                    repairs.extend(fit.cx.repairs(draft.syntax_repairs(value)));
                }
                fit.cx.into_error()
            }
        };
        if error.violations.is_empty() {
            error = ParseError::mismatch(ViolationKind::Ambiguous, "one answer", "several");
        }
        error.may_be_refusal = is_beside_prose || !self.layout.is_attempt(value);
        Box::new(Reading {
            repairs_if_lossless: lossless(repairs).filter(|_| answer.is_some()),
            answer,
            ..error.into()
        })
    }
}
