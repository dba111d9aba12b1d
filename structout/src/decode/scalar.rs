//! Booleans and strings, in any spelling that loses and gains nothing.

use super::expected::{between, counted};
use super::{Decoded, Edit, Input, Invalid};
use crate::read::{NodeKind, flags};
use crate::report::{RepairKind, ViolationKind, excerpt};
use crate::shape::Rules;
use std::borrow::Cow;

impl<'a> Input<'a> {
    #[inline]
    pub(crate) fn boolean(self) -> Decoded<bool> {
        let node = self.node();
        if node.kind == NodeKind::Bool {
            return Ok(self.tree().is_true(node));
        }
        let text = self.respelled().unwrap_or_default();
        let value = text.eq_ignore_ascii_case("true");
        if !value && !text.eq_ignore_ascii_case("false") {
            return Err(self.mismatch_or_wrong("a boolean"));
        }
        self.note_respelling(value.to_string());
        Ok(value)
    }

    #[inline(always)]
    pub(crate) fn string(self) -> Decoded<Cow<'a, str>> {
        if self.node().kind != NodeKind::String {
            self.unquoted_string()?;
        }
        let text = self.text();
        if let Some(rules) = self.rules {
            self.string_obeys(&text, rules)?;
        }
        Ok(text)
    }

    #[cold]
    fn unquoted_string(self) -> Decoded<()> {
        let node = self.node();
        let is_phrase = node.kind == NodeKind::Word && node.has(flags::GUESSED);
        let is_text = match node.kind {
            NodeKind::Plain => return self.plain_string(),
            NodeKind::Word if self.cx.scope.is_choice => true,
            NodeKind::Word if is_phrase => {
                node.has(flags::AFTER_BARE_KEY) && self.cx.words_are_text
            }
            NodeKind::Word | NodeKind::Number | NodeKind::Bool => true,
            _ => false,
        };
        if !is_text || !self.is_tolerant() {
            return Err(self.mismatch("a string"));
        }
        // `false` in place of text tends to mean that there is none.
        let kind = if is_phrase || node.kind == NodeKind::Bool {
            RepairKind::BareText
        } else {
            RepairKind::Scalar
        };
        self.repaired(kind, Edit::AsString);
        Ok(())
    }

    /// A bare cell or scalar is text, unless it may be something else or a part of more.
    fn plain_string(self) -> Decoded<()> {
        if self.is_null() {
            return Err(self.mismatch("a string"));
        }
        let text = self.text();
        if is_table_rule(&text) || is_string_type(&text) {
            let expected = "a real value, or quotes if this text is meant";
            return Err(self.wrong(ViolationKind::NoAnswer, expected));
        }
        if self.node().has(flags::GUESSED) {
            let expected = "quotes around a value that ` #` follows";
            return Err(self.wrong(ViolationKind::Ambiguous, expected));
        }
        if self.index == self.cx.top {
            self.repaired(RepairKind::BareText, Edit::None);
        }
        Ok(())
    }

    fn string_obeys(self, text: &str, rules: &Rules) -> Decoded<()> {
        let mut outcome = Ok(());
        if rules.limits_len() {
            let bytes = || self.is_between(text.len(), (rules.min_size, rules.max_size), "byte");
            let characters =
                self.is_between(text.chars().count(), rules.len_bounds(true), "character");
            outcome = characters.and_then(|()| bytes());
        }
        if let Some(pattern) = rules.pattern
            && !(pattern.matches)(text)
        {
            outcome = Err(self.wrong(
                ViolationKind::Pattern,
                format_args!("a string that matches {}", pattern.source),
            ));
        }
        if let Some(format) = rules.format
            && !(format.admits)(text)
        {
            outcome = Err(self.wrong(ViolationKind::Format, format.kind.description()));
        }
        outcome
    }

    #[inline]
    pub(super) fn len_obeys(self, len: usize, rules: &Rules, unit: &str) -> Decoded<()> {
        self.is_between(len, rules.len_bounds(false), unit)
    }

    #[inline]
    fn is_between(self, len: usize, (min, max): (usize, usize), unit: &str) -> Decoded<()> {
        if (min..=max).contains(&len) {
            return Ok(());
        }
        Err(self.differs(
            ViolationKind::Length,
            between(min, max, unit),
            counted(len, unit),
        ))
    }

    /// The text of a scalar that may stand for a number or a boolean.
    pub(super) fn respelled(self) -> Option<Cow<'a, str>> {
        match self.node().kind {
            NodeKind::Plain => {}
            NodeKind::String | NodeKind::Word if self.is_tolerant() => {}
            _ => return None,
        }
        Some(match self.text() {
            Cow::Borrowed(text) => text.trim().into(),
            Cow::Owned(text) => text.trim().to_owned().into(),
        })
    }

    pub(super) fn note_respelling(self, json: String) {
        let node = self.node();
        let is_own_spelling =
            matches!(node.kind, NodeKind::Number | NodeKind::Plain) || node.has(flags::KEY);
        let repair = (!is_own_spelling).then_some(RepairKind::Scalar);
        self.cx.fix(self.index, repair, Edit::Json(json));
    }

    /// Quotes the value, unless its kind alone is the fault.
    #[cold]
    pub(crate) fn mismatch_or_wrong(self, expected: &str) -> Invalid {
        if self.node().kind == NodeKind::String && !self.node().has(flags::KEY) {
            let text = self.text();
            return self.differs(
                ViolationKind::WrongType,
                expected,
                format_args!("a string ({:?})", excerpt(&text, 60)),
            );
        }
        self.wrong(ViolationKind::WrongType, expected)
    }
}

/// Whether the text is a line such as `---` or `:---:`, which Markdown draws under a header.
fn is_table_rule(text: &str) -> bool {
    text.contains("---") && text.chars().all(|c| matches!(c, '-' | ':'))
}

/// Whether the text is the type as the format prompt writes it, such as `string | null`.
fn is_string_type(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("string") else {
        return false;
    };
    rest.is_empty() || rest.trim_start().starts_with(['|', '[', '('])
}
