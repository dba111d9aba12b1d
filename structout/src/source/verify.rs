//! Verifies a skeleton match against the original text: word boundaries, gaps, signs and units.

use super::boundary::Boundary;
use super::characters::{
    CharClass, is_comma, is_dash, is_digit, is_invisible, is_minus, run_at_start,
};
use super::fold::Folded;
use super::gap::Gap;
use super::layout_marks::reconciled;
use super::numbers::sign_before;
use super::occurrence::{MatchQuality, Occurrence};
use crate::report::Span;

/// A text with its folded form.
#[derive(Clone, Copy)]
pub(super) struct FoldedText<'t> {
    pub text: &'t str,
    pub folded: &'t Folded,
}

impl<'t> FoldedText<'t> {
    /// Maps a range of skeleton bytes to the span of the original text that produced them.
    pub fn span_of(self, bytes: Span) -> Span {
        self.folded.start_of(bytes.start)..self.folded.end_of(bytes.end - 1, self.text)
    }

    fn is_signed_at(self, at: usize) -> bool {
        sign_before(self.text, self.folded.start_of(at)).is_some()
    }

    /// The gap before skeleton byte `at`.
    fn gap_at(self, at: usize) -> Gap<'t> {
        if !self.folded.is_between_graphemes(at) {
            return Gap::NONE;
        }
        let span = self.folded.end_of(at - 1, self.text)..self.folded.start_of(at);
        Gap::new(self.text, span)
    }
}

/// A position at which the source's skeleton contains the quote's skeleton. Not yet verified.
pub(super) struct SkeletonMatch<'t> {
    pub quote: FoldedText<'t>,
    pub source: FoldedText<'t>,
    /// The offset of the match in the source's skeleton.
    pub start: usize,
}

impl SkeletonMatch<'_> {
    /// The match's span and the worse of its two boundaries. `None` if a boundary is inside a word.
    /// The time taken does not depend on the quote's length.
    pub fn bounds(&self) -> Option<(Span, Boundary)> {
        let Self { quote, source, .. } = *self;
        let len = quote.folded.skeleton.len();
        let ends = [self.start, self.start + len];
        if !ends
            .iter()
            .all(|at| source.folded.is_between_graphemes(*at))
        {
            return None;
        }
        let core = source.span_of(self.start..self.start + len);
        let quoted = quote.span_of(0..len);
        let lead = quote.text[..quoted.start].trim_start();
        let tail = quote.text[quoted.end..].trim_end();
        let lead_len = marks_len(lead.chars().rev(), source.text[..core.start].chars().rev())?;
        let tail_len = marks_len(tail.chars(), source.text[core.end..].chars())?;
        if !keeps_sign(lead, source.text, core.start) {
            return None;
        }
        let span = core.start - lead_len..core.end + tail_len;
        let boundary_at =
            |at, marks: &str| match marks.chars().all(|c| is_invisible(c) || is_comma(c)) {
                true => Boundary::at(source.text, at),
                false => Boundary::Free,
            };
        let boundary = boundary_at(span.start, lead).max(boundary_at(span.end, tail));
        (boundary != Boundary::Inside).then_some((span, boundary))
    }

    /// The occurrence for the result of `bounds`. `None` if a gap or a unit differs in meaning from
    /// the quote's.
    pub fn occurrence(&self, (span, boundary): (Span, Boundary)) -> Option<Occurrence> {
        let written = &self.source.text[span.clone()];
        let quoted = self.quote.text.trim();
        let is_exact = written == quoted;
        if (!is_exact && !self.is_equivalent())
            || is_start_of_account(written, &self.source.text[span.end..])
        {
            return None;
        }
        let quality = if !is_exact && self.differs_in_case() {
            MatchQuality::OtherCase
        } else if boundary == Boundary::InCompound {
            MatchQuality::InCompound
        } else if is_exact {
            MatchQuality::AsWritten
        } else {
            MatchQuality::Respelled
        };
        Some(Occurrence { span, quality })
    }

    fn differs_in_case(&self) -> bool {
        let is_capital = |text: FoldedText<'_>, at| {
            text.text[text.folded.start_of(at)..].starts_with(char::is_uppercase)
        };
        let mut positions = 0..self.quote.folded.skeleton.len();
        positions.any(|at| is_capital(self.quote, at) != is_capital(self.source, self.start + at))
    }

    fn is_equivalent(&self) -> bool {
        let skeleton = &self.quote.folded.skeleton;
        let is_identifier = is_identifier(skeleton, self.quote.text);
        skeleton.char_indices().skip(1).all(|(at, _)| {
            let quoted = self.quote.gap_at(at);
            let own = self.source.gap_at(self.start + at);
            let Some([quoted_text, own_text]) = reconciled(quoted, own) else {
                return false;
            };
            // An identifier's digits may be grouped in any way.
            let is_grouping = |gap: Gap<'_>| {
                gap.text.chars().count() <= 1 && gap.text.trim().is_empty() && gap.text != "\t"
            };
            if is_identifier && is_grouping(quoted) && is_grouping(own) {
                return true;
            }
            let quoted = Gap {
                text: &quoted_text,
                ..quoted
            };
            let own = Gap {
                text: &own_text,
                ..own
            };
            let follows_number = skeleton[..at].ends_with(is_digit);
            let keeps_sign =
                || self.quote.is_signed_at(at) == self.source.is_signed_at(self.start + at);
            quoted.may_stand_for(own, skeleton.split_at(at))
                && (!own.has_dash() || keeps_sign())
                && !(follows_number && is_other_unit(quoted.after, own.after))
        })
    }
}

/// How many bytes of the source match the dashes and markup at one end of a quote. `None` if the
/// source lacks them.
fn marks_len(quoted: impl Iterator<Item = char>, own: impl Iterator<Item = char>) -> Option<usize> {
    let mut own = own.peekable();
    let mut len = 0;
    for wanted in quoted.filter(|c| !is_invisible(*c)) {
        let is_passed =
            |c: &char| is_invisible(*c) || (c.is_whitespace() && wanted.is_whitespace());
        while let Some(passed) = own.next_if(is_passed) {
            len += passed.len_utf8();
        }
        if !wanted.is_whitespace() {
            let mark = own.next_if(|c| {
                *c == wanted
                    || (is_dash(*c) && is_dash(wanted))
                    || (is_comma(*c) && is_comma(wanted))
            })?;
            len += mark.len_utf8();
        }
    }
    Some(len)
}

/// Whether quote and source agree on a leading minus sign: `20` is not in `−20`, nor `-20` in `10-20`.
fn keeps_sign(lead: &str, source: &str, start: usize) -> bool {
    if !lead.ends_with(is_minus) {
        return sign_before(source, start).is_none();
    }
    let before_dash = source[..start].trim_end_matches(is_dash);
    !(before_dash.ends_with(is_digit) && source[start..].starts_with(is_digit))
}

/// Whether a quote is one long code, such as an IBAN, a VAT number or a telephone number. A few columns of
/// numbers are none.
fn is_identifier(skeleton: &str, written: &str) -> bool {
    let code = skeleton.strip_prefix('+').unwrap_or(skeleton);
    let digits = code.bytes().filter(u8::is_ascii_digit).count();
    let letters = code.len()
        - code
            .trim_start_matches(|c: char| c.is_ascii_alphabetic())
            .len();
    let is_marked = (2..=3).contains(&letters) || skeleton.starts_with(['+', '0']);
    let is_code = code.bytes().all(|byte| byte.is_ascii_alphanumeric()) && 2 * digits >= code.len();
    is_code && !written.contains(char::is_lowercase) && digits >= if is_marked { 7 } else { 11 }
}

/// Whether `written` is the first groups of an IBAN, of which `after` has more.
fn is_start_of_account(written: &str, after: &str) -> bool {
    let is_group =
        |group: &str| group.len() == 4 && group.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let has_country = matches!(
        written.as_bytes(),
        [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', b' ', ..]
    );
    let Some(rest) = after.strip_prefix(' ').filter(|_| has_country) else {
        return false;
    };
    let next = run_at_start(rest, |c| {
        c.is_ascii_alphanumeric() || matches!(c, '.' | ',' | '/')
    })
    .trim_end_matches(['.', ',']);
    written.split(' ').all(is_group)
        && (1..=4).contains(&next.len())
        && next.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the texts start with unit symbols whose case differs in meaning, such as `mW` and `MW`.
/// All upper case against all lower case is only a style, and a litre is `l` or `L`.
fn is_other_unit(quoted: &str, own: &str) -> bool {
    let symbol = |text: &str| -> Vec<char> {
        let letters = text
            .chars()
            .take_while(|c| CharClass::of(*c) == CharClass::Letter);
        letters.take(4).collect()
    };
    let (quoted, own) = (symbol(quoted), symbol(own));
    let is_lower = |symbol: &[char]| symbol.iter().all(|c| c.is_lowercase());
    let is_upper = |symbol: &[char]| symbol.iter().all(|c| c.is_uppercase());
    let is_style = (is_lower(&quoted) && is_upper(&own)) || (is_upper(&quoted) && is_lower(&own));
    let is_symbol = match (&quoted[..], &own[..]) {
        ([_, _], [_, _]) => true,
        // Three letters are a symbol only if the second is a capital: `MHz`, but not `May`.
        ([_, second, _], [_, own_second, _]) => second.is_uppercase() && own_second.is_uppercase(),
        _ => false,
    };
    let differs = |(a, b): (&char, &char)| {
        a.is_ascii() && b.is_ascii() && a != b && !a.eq_ignore_ascii_case(&'l')
    };
    is_symbol && !is_style && quoted.iter().zip(&own).any(differs)
}
