//! Recognises the layouts of a list: lines with bullets or numbers, or a paragraph of separated items.

use super::items::{ListItem, as_last, fault, split, unquoted, without_emphasis};
use crate::convert::prose::{ends_as_sentence, is_introduction, is_sentence};
use crate::draft::{Block, Form, Line};
use crate::report::{ParseError, Span};
use crate::words;

pub(super) struct ParsedList<'a> {
    pub span: Span,
    pub form: Form,
    pub items: Result<Vec<ListItem<'a>>, ParseError>,
}

/// Reads the list that begins in the block's first line. `None` if that line is prose, or holds JSON.
pub(super) fn read<'a>(block: &Block<'a>) -> Option<ParsedList<'a>> {
    let first = block.lines().next()?;
    if after_marker(first).is_some() {
        return Some(marked(block, first));
    }
    let is_listed = |prose| words::is_opening(prose, &block.target.is_name);
    let is_greeting = ends_as_sentence(first.text) && is_listed(first.text);
    if first.is_blank()
        || is_introduction(first.text)
        || is_rule(first)
        || is_greeting
        || holds_json(first.text)
    {
        return None;
    }
    let first = after_introduction(first, is_listed);
    if is_prose(first) {
        return None;
    }
    Some(separated(block, first))
}

fn holds_json(line: &str) -> bool {
    let after_label = line.split_once([':', '：']).map_or("", |(_, rest)| rest);
    let is_labelled = after_label
        .trim_start_matches([' ', '*', '`'])
        .starts_with('[');
    line.starts_with(['[', '{']) || is_labelled || line.contains("[\"") || line.ends_with("[]")
}

fn is_rule(line: Line<'_>) -> bool {
    line.text.len() >= 3 && line.text.chars().all(|c| matches!(c, '-' | '='))
}

/// Whether the line is a sentence, and not just short items that end in a full stop.
fn is_prose(line: Line<'_>) -> bool {
    let is_long = |piece: &Line<'_>| piece.text.split(' ').nth(3).is_some();
    is_sentence(line.text)
        && split(line).is_ok_and(|pieces| pieces.len() == 1 || pieces.iter().any(is_long))
}

/// Strips an introduction such as `The metals are:`. A title before a colon, as in
/// `Mission: Impossible`, has a capital on its last word, and stays part of the first item.
fn after_introduction<'a>(line: Line<'a>, is_listed: impl Fn(&'a str) -> bool) -> Line<'a> {
    let Some((label, rest)) = line.text.split_once([':', '：']) else {
        return line;
    };
    let later_words = label.split_whitespace().skip(2);
    let is_clause = later_words
        .last()
        .is_some_and(|word| word.starts_with(char::is_lowercase));
    let has_items = label.contains(['"', '“']) || (label.contains(',') && !is_listed(label));
    let is_spaced = rest.starts_with([' ', '*']);
    if has_items || !is_spaced || !(is_clause || is_listed(label)) {
        return line;
    }
    let rest = rest.trim_start_matches('*');
    line.part(line.text.len() - rest.len()..line.text.len())
}

/// The text after a bullet or an item number.
fn after_marker(line: Line<'_>) -> Option<Line<'_>> {
    let text = line.text;
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if unnumbered.len() < text.len() {
        unnumbered.strip_prefix(['.', ')'])?
    } else {
        text.strip_prefix(['-', '*', '•', '+', '–'])?
    };
    let is_tight = text.starts_with(['-', '•'])
        && !text.contains(',')
        && rest.starts_with(char::is_alphabetic);
    (rest.starts_with([' ', '\t']) || is_tight)
        .then(|| line.part(text.len() - rest.len()..text.len()))
}

fn marked<'a>(block: &Block<'a>, first: Line<'a>) -> ParsedList<'a> {
    let mut pieces = Vec::new();
    let mut end = first.end();
    let mut is_flat = true;
    let mut follows_blank = false;
    for line in block.lines() {
        if line.is_blank() {
            follows_blank = true;
            continue;
        }
        let piece = after_marker(line);
        // An unmarked line right below an item does not end the list: it may continue that item, or
        // be another.
        let is_apart = line.indent <= first.indent && (follows_blank || is_sentence(line.text));
        if piece.is_none() && is_apart {
            break;
        }
        is_flat &= piece.is_some() && line.indent == first.indent;
        pieces.extend(piece);
        end = line.end();
        follows_blank = false;
    }
    let items = match pieces[..] {
        _ if !is_flat => Err(fault("a list with nested items or other lines among them")),
        [only] if only.text.contains(" 2. ") || only.text.contains(" 2) ") => {
            Err(fault("numbered items on one line"))
        }
        _ => pieces.into_iter().map(ListItem::of).collect(),
    };
    ParsedList {
        span: first.start..end,
        form: Form::LooseLines,
        items,
    }
}

fn separated<'a>(block: &Block<'a>, first: Line<'a>) -> ParsedList<'a> {
    let mut rest = block.lines().skip(1);
    let mut lines = vec![first];
    lines.extend(rest.by_ref().take_while(|line| !line.is_blank()));
    let has_more_below = rest.any(|line| !line.is_blank());
    let span = first.start..lines.last().map_or(first.end(), |line| line.end());
    let is_one_phrase = lines.len() == 1 && !first.text.contains(',');
    let items = items_of(&lines).and_then(|items| {
        // Unquoted items cannot be told apart from the text below them.
        if has_more_below && !items.iter().all(|item| item.is_quoted) {
            return Err(fault("other text below items that have no quotes"));
        }
        Ok(items)
    });
    ParsedList {
        span,
        form: if is_one_phrase {
            Form::LooseLines
        } else {
            Form::Lines
        },
        items,
    }
}

fn items_of<'a>(lines: &[Line<'a>]) -> Result<Vec<ListItem<'a>>, ParseError> {
    let mut pieces = Vec::new();
    for line in lines {
        if after_marker(*line).is_some() || is_prose(*line) || is_introduction(line.text) {
            return Err(fault("other lines among the items"));
        }
        let margin = (line.text.len() - without_emphasis(line.text).len()) / 2;
        pieces.extend(split(line.part(margin..line.text.len() - margin))?);
    }
    let is_wrapped = lines
        .iter()
        .rev()
        .skip(1)
        .all(|line| line.text.ends_with([',', '，']));
    if !is_wrapped && pieces.len() > lines.len() {
        return Err(fault("items on several lines with commas in them"));
    }
    match &mut pieces[..] {
        [] => return Err(fault("no items")),
        [only] => {
            let separator = only.text.chars().find(|c| matches!(c, ';' | '|' | '\t'));
            if let Some(separator) = separator.filter(|_| unquoted(only.text).is_none()) {
                return Err(fault(format_args!("items separated by {separator:?}")));
            }
        }
        [first, second, ..] if has_label(*first) && !second.text.contains(": ") => {
            return Err(fault("a label before the first item"));
        }
        [others @ .., last] => *last = as_last(*last, others)?,
    }
    pieces.into_iter().map(ListItem::of).collect()
}

/// Whether the piece starts with a label, as in `Fruits: apple` or `Fruits: "Apple"`, and is not a
/// title with a colon.
fn has_label(piece: Line<'_>) -> bool {
    let after = piece.text.split_once(": ").map_or("", |(_, after)| after);
    let is_item = after.starts_with(|c: char| c.is_lowercase() || c == '"');
    is_item && unquoted(piece.text).is_none()
}
