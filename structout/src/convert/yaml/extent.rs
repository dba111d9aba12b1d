//! Finds which lines of a block are YAML. Nearly any prose is valid YAML, so lines are judged by
//! their look.

use crate::convert::prose::{is_introduction, is_sentence};
use crate::draft::{Block, Form, Line};
use crate::report::Span;
use crate::words;

/// The most words in a key. A longer text before a colon is prose, unless the type accepts any key.
const MAX_KEY_WORDS: usize = 3;

pub(super) struct DocumentExtent {
    pub span: Span,
    pub form: Form,
    /// Whether the document is a free-form map that reads like a remark about the task, or ends in
    /// dots that may mean omitted data.
    pub may_be_remark: bool,
}

/// The extent of the document that begins in the block's first line. `None` if that line is prose.
pub(super) fn of(block: &Block<'_>) -> Option<DocumentExtent> {
    let mut lines = block.lines();
    let first = lines.next()?;
    if !begins_document(first, block) {
        return None;
    }
    let mut last = first;
    let mut follows_blank = false;
    for line in lines {
        let is_inside = line.indent > first.indent || is_structure(line, block);
        if follows_blank && !line.is_blank() && !is_inside {
            break;
        }
        follows_blank = line.is_blank();
        if !follows_blank {
            last = line;
        }
    }
    let entry = entry(first.text);
    let is_field = entry.is_some_and(|(key, _)| {
        key.starts_with(char::is_lowercase) && (block.target.declares)(key)
    });
    let is_worded = entry.is_some_and(|(key, value)| {
        let is_only_line = last.start == first.start;
        let is_phrase = |text: &str| text.contains(' ') && text.starts_with(char::is_alphabetic);
        (is_phrase(key) && key.starts_with(char::is_uppercase))
            || (is_only_line && is_phrase(value))
    });
    let is_worded_map = block.target.any_key && !block.is_fenced && !is_field && is_worded;
    Some(DocumentExtent {
        span: first.start..last.end(),
        form: if is_field {
            Form::Lines
        } else {
            Form::LooseLines
        },
        may_be_remark: is_worded_map || last.text == "...",
    })
}

fn begins_document(first: Line<'_>, block: &Block<'_>) -> bool {
    let target = block.target;
    if first.is_blank() || first.text.starts_with('#') || first.text == "---" {
        return false;
    }
    if is_item(first) {
        return target.lists;
    }
    let Some((key, value)) = entry(first.text) else {
        let is_worded = is_sentence(first.text) || is_introduction(first.text);
        return first.text.starts_with(['{', '[', '&']) || (target.scalars && !is_worded);
    };
    if (target.declares)(key) || !value.is_empty() {
        return is_structure(first, block);
    }
    let next = block.lines().skip(1).find(|line| !line.is_blank());
    let opens_block =
        next.is_some_and(|next| next.indent > first.indent || (is_item(next) && !target.rows));
    let is_phrase = key.contains(' ');
    let is_opening = is_phrase && words::is_opening(key, &target.is_name);
    opens_block && (!is_phrase || (target.any_key && !is_opening))
}

/// Whether a line at the document's margin continues the document.
fn is_structure(line: Line<'_>, block: &Block<'_>) -> bool {
    let is_key = |(key, _): (&str, &str)| {
        let is_short = key.split(' ').nth(MAX_KEY_WORDS).is_none() && !key.starts_with('*');
        is_short || block.target.any_key || (block.target.declares)(key)
    };
    is_item(line)
        || line.text.starts_with(['#', '}', ']'])
        || line.text == "---"
        || entry(line.text).is_some_and(is_key)
}

fn is_item(line: Line<'_>) -> bool {
    line.text == "-" || line.text.starts_with("- ")
}

/// Splits a `key: value` line into its key and its value.
fn entry(line: &str) -> Option<(&str, &str)> {
    if line.starts_with(['{', '[']) {
        return None;
    }
    let (key, value) = line
        .split_once(": ")
        .or_else(|| Some((line.strip_suffix(':')?, "")))?;
    Some((key.trim_matches(['"', '\'']), value.trim_start()))
}
