//! Splits one line of a list into items, and unquotes them.

use crate::draft::Line;
use crate::report::{ParseError, Span, ViolationKind};
use crate::words;
use std::borrow::Cow;

pub(super) const EXPECTED: &str = "a list of quoted items";

pub(super) fn fault(found: impl std::fmt::Display) -> ParseError {
    ParseError::mismatch(ViolationKind::Syntax, EXPECTED, found).perhaps_refusal()
}

pub(super) struct ListItem<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
    pub is_quoted: bool,
}

impl<'a> ListItem<'a> {
    /// Parses one piece of a line as an item.
    pub fn of(piece: Line<'a>) -> Result<Self, ParseError> {
        let written = without_emphasis(piece.text);
        if written.ends_with("..") || written.ends_with('…') || words::is_et_cetera(written) {
            let expected = "every item written out";
            return Err(ParseError::mismatch(
                ViolationKind::Incomplete,
                expected,
                written,
            ));
        }
        let quoted = unquoted(written);
        let has_quoted_ends =
            written.starts_with(['"', '\'', '“']) && written.ends_with(['"', '\'', '”']);
        if quoted.is_none() && has_quoted_ends {
            return Err(fault("quoted items with no comma between them"));
        }
        Ok(Self {
            is_quoted: quoted.is_some(),
            text: quoted.unwrap_or_else(|| written.into()),
            span: piece.start..piece.end(),
        })
    }
}

pub(super) fn unquoted(item: &str) -> Option<Cow<'_, str>> {
    let inside = |open: char, close: char| item.strip_prefix(open)?.strip_suffix(close);
    let Some(text) = inside('"', '"') else {
        let curly = inside('“', '”').filter(|text| !text.contains('“'));
        let single = inside('\'', '\'').filter(|text| !text.contains("' ") || !text.contains(" '"));
        return curly
            .map(Cow::from)
            .or(single.map(|text| text.replace("\\'", "'").into()));
    };
    if let Ok(json) = serde_json::from_str::<String>(item) {
        return Some(json.into());
    }
    let is_one_string = !text.replace("\"\"", "").contains('"');
    is_one_string.then(|| text.replace("\"\"", "\"").into())
}

pub(super) fn without_emphasis(text: &str) -> &str {
    let inside = |mark| {
        let inside = text.strip_prefix(mark)?.strip_suffix(mark)?;
        (!inside.contains(mark)).then_some(inside)
    };
    inside("**").or(inside("`")).unwrap_or(text)
}

/// Splits at commas that are not in quotes, in brackets or inside a number.
pub(super) fn split(line: Line<'_>) -> Result<Vec<Line<'_>>, ParseError> {
    let text = line.text;
    let last_apostrophe = text.rfind('\'');
    let spaces_its_commas = text.contains(", ");
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut closer = None;
    let mut depth = 0usize;
    let mut starts_item = true;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        let after = &text[at + c.len_utf8()..];
        if let Some(quote) = closer {
            let is_escape = c == '\\' || (c == '"' && quote == '"' && after.starts_with('"'));
            if is_escape {
                chars.next();
            } else if c == quote && (c == '"' || ends_item(after)) {
                closer = None;
            }
            continue;
        }
        let is_digit = |c: char| c.is_ascii_digit();
        let is_in_number = text[..at].ends_with(is_digit) && after.starts_with(is_digit);
        match c {
            '"' if starts_item || text[..at].ends_with(words::CONJUNCTION) => closer = Some('"'),
            '“' if starts_item => closer = Some('”'),
            '\'' if starts_item && last_apostrophe > Some(at) => closer = Some('\''),
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            ',' if spaces_its_commas && is_in_number => {}
            ',' | '，' | '、' | '،' if depth == 0 => {
                pieces.push(line.part(start..at));
                start = at + c.len_utf8();
            }
            _ => {}
        }
        starts_item = start > at || (starts_item && c.is_whitespace());
    }
    if closer.is_some() || depth > 0 {
        return Err(fault("a quote or bracket that is never closed"));
    }
    pieces.push(line.part(start..text.len()));
    pieces.retain(|piece| !piece.is_blank());
    Ok(pieces)
}

fn ends_item(after: &str) -> bool {
    let next = after.trim_start().chars().next();
    next.is_none_or(|next| ",.，、،。*".contains(next))
}

/// Strips the conjunction and the sentence's full stop from the last of several items.
pub(super) fn as_last<'a>(last: Line<'a>, others: &[Line<'a>]) -> Result<Line<'a>, ParseError> {
    let start = if last.text.starts_with(words::CONJUNCTION) {
        words::CONJUNCTION.len()
    } else {
        0
    };
    let last = last.part(start..last.text.len());
    let Some(stem) = last.text.strip_suffix(['.', '。']) else {
        return Ok(last);
    };
    let word = stem.rsplit(' ').next().unwrap_or_default();
    let others_have_stops = others.iter().any(|other| other.text.ends_with('.'));
    if word.contains('.') || words::is_abbreviation(word) || others_have_stops {
        return Ok(last);
    }
    let may_be_abbreviation = word.len() <= 3 && word.starts_with(char::is_uppercase);
    if may_be_abbreviation {
        return Err(fault("a full stop that may belong to the last item"));
    }
    Ok(last.part(0..stem.len()))
}
