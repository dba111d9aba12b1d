//! Finds where a JSON value begins and ends in a reply.
//!
//! The inside of a value is never scanned again, so a value nested in a broken value is not
//! mistaken for an answer, and the time is linear.

use super::parts::{Form, Found, Lead, ValueError};
use super::target::Target;
use super::{fragment, marks};
use crate::read::{
    Fault, KeyAhead, NodeKind, ReadError, Reader, Step, flags, is_blank, is_quote, key_ahead,
    kind_of_token, punctuation, starts_with_ellipsis,
};
use crate::report::RepairKind;

/// The segmenter's position in the reply, and the context there.
#[derive(Clone, Copy)]
pub(super) struct ScanPosition {
    pub at: usize,
    pub lead: Lead,
    /// Whether only reasoning and marks have come before.
    pub is_first: bool,
    /// Whether a fence or a tag is open. A number is then complete only once that fence or tag closes.
    pub is_enclosed: bool,
}

pub(super) struct JsonFinder<'a> {
    target: &'a Target<'a>,
    /// The offsets up to which the searches for a closing bracket and for a string have failed.
    /// Those searches are not repeated.
    no_closer_before: usize,
    no_string_before: usize,
}

impl<'a> JsonFinder<'a> {
    pub fn new(target: &'a Target<'a>) -> Self {
        Self {
            target,
            no_closer_before: 0,
            no_string_before: 0,
        }
    }

    /// Reads the value that starts at `position`, if there is one.
    pub fn find(&mut self, reader: &mut Reader<'_>, position: ScanPosition) -> Option<Found> {
        reader.restart(position.at);
        let Some((mut form, outcome)) = self.read(reader, position) else {
            reader.document.truncate(reader.root);
            return None;
        };
        let stop = reader.at;
        let mut halt = outcome.err();
        if matches!(halt, None | Some(ReadError::CUT)) && self.is_fragment(reader, form, position) {
            halt = Some(Fault::Fragment.into());
        }
        let mut root = reader.root;
        // A single object is not treated as a row, since it may be a wrapper.
        if form == Form::Rows && halt.is_none() && reader.tree().node(root).len() == 1 {
            root += 1;
            form = Form::Bracketed;
        }
        let end = match halt {
            Some(ReadError::Fault(fault)) => self.end_of_broken(reader, fault, position.at),
            _ => stop,
        };
        Some(Found {
            root,
            span: position.at..end.max(reader.text.ceil_char_boundary(position.at + 1)),
            form,
            flaw: halt.map(|halt| ValueError::ReadError(halt, stop)),
        })
    }

    fn read(&mut self, reader: &mut Reader<'_>, position: ScanPosition) -> Option<(Form, Step)> {
        let rest = reader.rest();
        let starts_line = position.lead == Lead::Line;
        let row = if starts_line {
            after_bullet(rest)
        } else {
            rest
        };
        if self.target.rows && opens_object(row) {
            reader.at += rest.len() - row.len();
            return Some((Form::Rows, rows(reader)));
        }
        if matches!(punctuation(rest.as_bytes()).0, b'{' | b'[') {
            return Some((Form::Bracketed, reader.value(false)));
        }
        let is_quoted = rest.starts_with(is_quote);
        let may_be_key = starts_line || is_quoted;
        let begins_members =
            |key: KeyAhead<'_>| self.begins_members(&key, starts_line, reader.guesses);
        if may_be_key && key_ahead(rest).is_some_and(begins_members) {
            return Some((Form::Braceless, reader.braceless()));
        }
        let outcome = if is_quoted {
            self.string(reader, position)?
        } else {
            self.bare_scalar(reader, position)?
        };
        Some((Form::Scalar, outcome))
    }

    /// Whether the key starts an object without braces, and not a remark such as `Name: the full one`.
    fn begins_members(&self, key: &KeyAhead<'_>, starts_line: bool, guesses: bool) -> bool {
        let is_member_line = starts_line && !key.bare;
        if guesses {
            return is_member_line || has_own_value(key);
        }
        let value = if is_member_line {
            key.rest.trim_start()
        } else {
            key.rest.trim_start_matches(' ')
        };
        if !value.is_empty() && !starts_like_json(value) {
            return false;
        }
        // A line such as `"result": {` or `Scores: {` may be just a label for the answer.
        let is_label =
            key.bare && key.name.starts_with(char::is_uppercase) && value.starts_with("{\"");
        let is_declared = (self.target.declares)(key.name) && !is_label;
        let may_be_wrapper = value.starts_with(['{', '[']) && !self.target.any_key;
        is_declared || (is_member_line && !may_be_wrapper)
    }

    /// Reads a string that is alone on the rest of its line, or that contains JSON.
    fn string(&mut self, reader: &mut Reader<'_>, position: ScanPosition) -> Option<Step> {
        let holds_json = holds_json(reader.rest());
        let is_wanted =
            holds_json || position.lead == Lead::Line || self.takes_scalar(reader, position);
        if !is_wanted || position.at < self.no_string_before {
            return None;
        }
        let outcome = reader.any_string(0);
        self.no_string_before = reader.at;
        let after = reader.rest();
        let is_value = match outcome {
            Ok(()) => {
                marks::ends_line(after) || (holds_json && !after.starts_with(char::is_alphanumeric))
            }
            Err(halt) => position.is_first && halt == ReadError::TORN && self.target.scalars,
        };
        is_value.then_some(outcome)
    }

    /// Reads a number, a literal or a word that is alone on the rest of its line.
    fn bare_scalar(&self, reader: &mut Reader<'_>, position: ScanPosition) -> Option<Step> {
        if !self.takes_scalar(reader, position) {
            return None;
        }
        let rest = reader.rest();
        let ends = [
            '\r', '\n', '{', '[', '<', '◁', '`', '*', '"', '“', '：', ':', '=',
        ];
        let (written, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        let written = written.trim_end_matches(is_blank);
        // A full stop may end the answer, but `1.` with more text after it is a list item's number.
        let token = written.strip_suffix(['.', '。']).unwrap_or(written);
        let kind = kind_of_token(token);
        let is_alone = position.is_first && after.trim().is_empty();
        let numbers_list = kind == NodeKind::Number
            && token.len() < written.len()
            && position.lead == Lead::Line
            && !is_alone;
        if token.is_empty() || token.ends_with('.') || numbers_list || !marks::ends_line(after) {
            return None;
        }
        reader.take_token(kind, flags::GUESSED, token.len());
        let is_cut = kind == NodeKind::Number && position.is_enclosed && token.len() == rest.len();
        Some(if is_cut { Err(ReadError::TORN) } else { Ok(()) })
    }

    fn takes_scalar(&self, reader: &Reader<'_>, position: ScanPosition) -> bool {
        // The colon in `10:30` does not end a label.
        let is_in_number = matches!(
            reader.text.as_bytes()[..position.at],
            [.., b'0'..=b'9', b':']
        );
        self.target.scalars
            && matches!(position.lead, Lead::Line | Lead::Colon | Lead::Equals)
            && !is_in_number
    }

    fn is_fragment(&self, reader: &Reader<'_>, form: Form, position: ScanPosition) -> bool {
        let before = &reader.text[..position.at];
        match form {
            Form::Braceless => {
                position.lead == Lead::Line && !reader.guesses && fragment::follows_member(before)
            }
            Form::Bracketed | Form::Rows => {
                let is_key = |key: &KeyAhead<'_>| self.begins_members(key, true, reader.guesses);
                fragment::goes_on(before, reader.rest(), is_key)
            }
            _ => false,
        }
    }

    /// Finds the end of a broken value, by counting brackets from the fault.
    fn end_of_broken(&mut self, reader: &Reader<'_>, fault: Fault, start: usize) -> usize {
        let stop = reader.at;
        let read = &reader.text[start..stop];
        let rest = reader.rest();
        let is_data =
            fault == Fault::Ellipsis || read.contains(['"', '“']) || rest.starts_with("\\\"");
        let is_doubled = read == "{" && rest.starts_with('{');
        let is_known_open = !is_data && stop < self.no_closer_before;
        if is_doubled || is_known_open || reader.depth == 0 {
            return stop;
        }
        match find_closer(rest, reader.depth) {
            Ok(len) => stop + len,
            Err(len) => {
                self.no_closer_before = stop + len;
                // With no closing bracket and no data, the opening bracket was only a character in
                // the prose.
                if is_data { stop + len } else { stop }
            }
        }
    }
}

/// Reads consecutive objects, with only separators between them, as one array.
fn rows(reader: &mut Reader<'_>) -> Step {
    let list = reader.root;
    reader.container(NodeKind::Array, reader.at, |reader, len| {
        loop {
            reader.counted_value(len)?;
            if !next_row(reader, list)? {
                break;
            }
        }
        if *len > 1 {
            reader.note_repair(RepairKind::MissingList, list);
        }
        Ok(())
    })
}

/// Moves to the next row, if there is one.
fn next_row(reader: &mut Reader<'_>, list: u32) -> Step<bool> {
    let is_separator = |c| matches!(c, ' ' | '\t' | ',' | '，' | ';');
    let is_comment = |text: &str| text.starts_with("//") || text.starts_with("/*");
    let gap = reader.rest();
    let mut rest = gap.trim_start_matches(is_separator);
    let has_comma = gap[..gap.len() - rest.len()].contains([',', '，']);
    let mut comment = None;
    if is_comment(rest) {
        let start = reader.text.len() - rest.len();
        let len = rest.find(['\n', '{']).unwrap_or(rest.len());
        comment = Some(start..start + len);
        rest = &rest[len..];
    }
    let line = rest.trim_start_matches(|c| is_blank(c) || is_separator(c));
    let next = after_bullet(line);
    if opens_object(next) {
        if let Some(comment) = comment {
            reader
                .document
                .note_repair(RepairKind::Comment, list, comment);
        }
        reader.at = reader.text.len() - next.len();
        return Ok(true);
    }
    let stands_for_row =
        is_comment(next) || starts_with_ellipsis(next) || (has_comma && comment.is_some());
    if stands_for_row {
        return Err(Fault::Ellipsis.into());
    }
    let promises_row = has_comma || next.len() < line.len();
    if next.is_empty() && promises_row {
        return Err(ReadError::TORN);
    }
    Ok(false)
}

fn opens_object(text: &str) -> bool {
    punctuation(text.as_bytes()).0 == b'{'
}

fn after_bullet(line: &str) -> &str {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if unnumbered.len() < line.len() {
        unnumbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*'])
    };
    rest.map_or(line, |rest| rest.trim_start_matches(' '))
}

fn starts_like_json(value: &str) -> bool {
    let literals = ["true", "false", "null", "True", "False", "None"];
    value.starts_with(|c: char| c.is_ascii_digit() || "[{［｛-/".contains(c) || is_quote(c))
        || literals.iter().any(|literal| value.starts_with(literal))
}

/// Whether a key has a value on its line, and is not just an introduction such as `Note: see {`.
fn has_own_value(key: &KeyAhead<'_>) -> bool {
    let end = key
        .rest
        .find(['{', '[', ',', '<', '\n'])
        .unwrap_or(key.rest.len());
    let has_words = !key.rest[..end].trim().is_empty();
    if !key.rest[end..].starts_with(['{', '[']) {
        return has_words;
    }
    let is_label = key.bare && (key.name.starts_with(char::is_uppercase) || has_words);
    !is_label
}

fn holds_json(string: &str) -> bool {
    let inside = string.strip_prefix("\"{").or(string.strip_prefix("\"["));
    let inside = inside
        .unwrap_or_default()
        .trim_start_matches("\\n")
        .trim_start_matches(' ');
    inside.starts_with("\\\"") || inside.starts_with('{')
}

/// `Ok` with the length of the text that closes `depth` brackets. `Err` with the length up to the
/// next blank line, fence or end of reasoning, if that comes first.
fn find_closer(text: &str, mut depth: usize) -> Result<usize, usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let rest = &bytes[at..];
        let (byte, width) = punctuation(rest);
        let is_break = match byte {
            b'\n' => rest.starts_with(b"\n\n") || rest.starts_with(b"\n\r\n"),
            b'`' => rest.starts_with(b"```"),
            b'<' | b'[' => marks::closing(&text[at..]).is_some(),
            _ => false,
        };
        if is_break {
            break;
        }
        at += width;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Ok(at),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    Err(at)
}
