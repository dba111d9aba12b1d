//! A list of strings, written the ways that people write lists.

use super::Converter;
use super::layout::{Body, is_remark, is_sentence, line_indices, without_closing_remark};
use crate::Structured;
use crate::parse::ParseOptions;
use crate::read::last_closing;
use crate::report::{ParseError, Parsed, Violation};
use std::borrow::Cow;

/// A comma-separated list. It also reads quoted items, bullets, numbered lines, one item a line,
/// and a JSON array.
#[derive(Debug, Clone, Copy, Default)]
pub struct List;

impl Converter for List {
    type Output = Vec<String>;

    fn format(&self) -> Cow<'_, str> {
        "Answer only with a comma-separated list on one line. Put an item that holds a comma in double quotes. \
         If there are no items, answer []."
            .into()
    }

    fn parse(
        &self,
        reply: &str,
        options: &ParseOptions,
    ) -> Result<Parsed<Vec<String>>, ParseError> {
        let body = Body::of(reply, options)?;
        if last_closing(&body.text).is_some() {
            return Err(fault("reasoning among the items"));
        }
        let (value, kept) = match marked_lines(&body.text)? {
            Some(marked) => marked,
            None => {
                let text =
                    without_introduction(without_closing_remark(body.text.trim(), |_| true)).trim();
                (
                    if text.starts_with(['[', '{']) {
                        Vec::parse_with(text, options)?.value
                    } else {
                        separated(text)?
                    },
                    text,
                )
            }
        };
        Ok(Parsed {
            value,
            repairs: body.repairs(kept, options)?,
        })
    }
}

fn fault(found: &str) -> ParseError {
    Violation::mismatch("a comma-separated list", found).into()
}

/// The text after a bullet or an item number.
fn after_marker(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if unnumbered.len() < line.len() {
        unnumbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '•', '+', '–'])
    };
    let is_tight = line.starts_with(['-', '•']) && !line.contains(',');
    rest.filter(|rest| {
        rest.starts_with([' ', '\t']) || (is_tight && rest.starts_with(char::is_alphabetic))
    })
    .map(str::trim)
}

/// The items of a list with bullets or numbers, and the text that they span.
fn marked_lines(text: &str) -> Result<Option<(Vec<String>, &str)>, ParseError> {
    let mut marked =
        line_indices(text).filter(|(_, line)| after_marker(line.trim_start()).is_some());
    let Some((start, first)) = marked.next() else {
        return Ok(None);
    };
    let end = marked
        .last()
        .map_or(start + first.len(), |(at, line)| at + line.len());
    let indent = |line: &str| line.len() - line.trim_start().len();
    // A line right below the last item may be the rest of it.
    let continues = text[end..]
        .lines()
        .next()
        .is_some_and(|line| !line.trim().is_empty() && (indent(line) > 0 || !is_sentence(line)));
    if !text[..start]
        .lines()
        .chain(text[end..].lines())
        .all(|line| is_remark(line) || is_rule(line))
    {
        return Err(fault("other items beside the marked ones"));
    }
    let item = |line: &str| match after_marker(line.trim_start()) {
        Some(item) if indent(line) == indent(first) && !continues => {
            complete(item).map(|item| unquoted(item).into_owned())
        }
        _ => Err(fault("a list with nested items or other lines among them")),
    };
    let items = text[start..end]
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(item)
        .collect::<Result<Vec<_>, _>>()?;
    if matches!(&items[..], [only] if only.contains(" 2. ") || only.contains(" 2) ")) {
        return Err(fault("numbered items on one line"));
    }
    Ok(Some((items, &text[start..end])))
}

/// Drops a first line that ends in a colon, or words such as `Here they are:`. Other words before a
/// colon may be part of an item, as in `Mission: Impossible`.
fn without_introduction(text: &str) -> &str {
    let Some((label, rest)) = text
        .split_once([':', '：'])
        .filter(|(label, _)| !label.contains(['"', '[']))
    else {
        return text;
    };
    let label = label.to_lowercase();
    let opens = [
        "here is",
        "here are",
        "here's",
        "here they",
        "here you",
        "sure,",
        "sure!",
        "certainly,",
        "certainly!",
    ]
    .iter()
    .any(|start| label.starts_with(start));
    let closes = [
        " are",
        " is",
        "answer",
        " list",
        "following",
        " include",
        "follows",
    ]
    .iter()
    .any(|end| label.ends_with(end));
    let ends_line = rest.trim_start_matches([' ', '*']).starts_with('\n')
        && label.lines().count() <= 3
        && !label.contains(",\n");
    if ends_line || ((opens || closes) && !label.contains('\n')) {
        rest.trim_start_matches('*')
    } else {
        text
    }
}

fn separated(text: &str) -> Result<Vec<String>, ParseError> {
    let lines: Vec<_> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_rule(line) && !line.starts_with("# "))
        .collect();
    let is_apology = [
        "I'm ",
        "I am ",
        "I can",
        "I don't",
        "I do not",
        "Sorry,",
        "Unfortunately",
        "As an AI",
        "There are no",
    ]
    .iter()
    .any(|start| text.starts_with(start));
    let pieces = lines
        .iter()
        .map(|line| split(line))
        .collect::<Result<Vec<_>, _>>()?;
    let is_long = |item: &&str| item.split(' ').nth(3).is_some();
    if lines.is_empty()
        || is_apology
        || lines.iter().zip(&pieces).any(|(line, items)| {
            is_sentence(line) && (items.len() == 1 || items.iter().any(is_long))
        })
    {
        return Err(fault("prose"));
    }
    let is_wrapped = lines
        .iter()
        .rev()
        .skip(1)
        .all(|line| line.ends_with([',', '，']));
    if !is_wrapped && pieces.iter().any(|items| items.len() > 1) {
        return Err(fault("items on several lines with commas in them"));
    }
    let mut items: Vec<_> = pieces
        .concat()
        .into_iter()
        .filter(|item| !item.is_empty())
        .collect();
    if let [only] = items[..]
        && let Some(separator) = only
            .chars()
            .find(|c| matches!(c, ';' | '|' | '\t'))
            .filter(|_| unquoted(only) == only)
    {
        return Err(fault(&format!("items separated by {separator:?}")));
    }
    let is_labelled = |first: &str| {
        first
            .split_once(": ")
            .is_some_and(|(_, item)| item.starts_with(char::is_lowercase))
            && unquoted(first) == first
    };
    if matches!(items[..], [first, second, ..] if is_labelled(first) && !second.contains(": ")) {
        return Err(fault("a label before the first item"));
    }
    if let [_, .., last] = &mut items[..] {
        *last = without_full_stop(last.strip_prefix("and ").unwrap_or(last));
    }
    items
        .into_iter()
        .map(|item| complete(item).map(|item| unquoted(item).into_owned()))
        .collect()
}

/// Splits at commas that are not in quotes, in brackets or inside a number.
fn split(line: &str) -> Result<Vec<&str>, ParseError> {
    let last_apostrophe = line.rfind('\'');
    let spaces_commas = line.contains(", ");
    let (mut items, mut start, mut closer, mut depth, mut is_new) =
        (Vec::new(), 0, None, 0usize, true);
    let mut chars = line.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let after = &line[at + c.len_utf8()..];
        match c {
            '\\' if closer.is_some() => _ = chars.next(),
            '"' if closer == Some('"') && after.starts_with('"') => _ = chars.next(),
            _ if closer == Some(c)
                && (c == '"'
                    || after
                        .trim_start()
                        .chars()
                        .next()
                        .is_none_or(|next| ",.".contains(next))) =>
            {
                closer = None
            }
            _ if closer.is_some() => {}
            '"' if is_new || line[..at].ends_with(", and ") => closer = Some('"'),
            '“' if is_new => closer = Some('”'),
            '\'' if is_new && last_apostrophe > Some(at) => closer = Some('\''),
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            ',' if spaces_commas
                && line[..at].ends_with(|c: char| c.is_ascii_digit())
                && after.starts_with(|c: char| c.is_ascii_digit()) => {}
            ',' | '，' | '、' if depth == 0 => {
                items.push(line[start..at].trim());
                start = at + c.len_utf8();
            }
            _ => {}
        }
        is_new = start > at || (is_new && c.is_whitespace());
    }
    if closer.is_some() || depth > 0 {
        return Err(fault("a quote or bracket that is never closed"));
    }
    items.push(line[start..].trim());
    Ok(items)
}

fn is_rule(line: &str) -> bool {
    line.trim().len() >= 3 && line.trim().chars().all(|c| matches!(c, '-' | '='))
}

fn complete(item: &str) -> Result<&str, ParseError> {
    if item.ends_with("..") || item.ends_with('…') || matches!(item, "etc" | "etc.") {
        Err(Violation::mismatch("every item written out", item).into())
    } else {
        Ok(item)
    }
}

/// Drops the full stop that ends a sentence, but not one that ends an abbreviation.
fn without_full_stop(item: &str) -> &str {
    let is_abbreviation = |word: &str| {
        word.contains('.') || ["Inc", "Ltd", "Co", "Corp", "Jr", "Sr", "St", "Bros"].contains(&word)
    };
    item.strip_suffix(['.', '。'])
        .filter(|rest| !is_abbreviation(rest.rsplit(' ').next().unwrap_or_default()))
        .unwrap_or(item)
}

fn unquoted(item: &str) -> Cow<'_, str> {
    let inside = |(open, close): (&str, &str)| item.strip_prefix(open)?.strip_suffix(close);
    if let Some(text) = inside(("\"", "\"")) {
        let is_one_string = !text.replace("\"\"", "").replace("\\\"", "").contains('"');
        return if is_one_string {
            text.replace("\"\"", "\"").replace("\\\"", "\"").into()
        } else {
            item.into()
        };
    }
    let mut marks = [("“", "”"), ("'", "'"), ("`", "`"), ("**", "**")].into_iter();
    marks
        .find_map(|marks| inside(marks).filter(|text| marks.0 == "'" || !text.contains(marks.0)))
        .unwrap_or(item)
        .into()
}
