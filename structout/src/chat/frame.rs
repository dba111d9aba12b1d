//! The tags that set a source, and a chunk's context, apart from the rest of a message, and the message
//! without what they hold.

use crate::shape::hash_text;
use crate::source::Source;

const SOURCE: &str = "source";
const TAGS: [&str; 3] = ["before", SOURCE, "after"];

/// The words before a passage of the source in a line of feedback.
pub(super) const HINT_OPENING: &str = " (the nearest is ";

/// Puts a text between `source` tags that nothing in it can close.
pub(crate) fn framed(text: &str) -> String {
    between_tags(SOURCE, &suffix_for(text, &[SOURCE]), text)
}

/// Frames a source, and the context on each side that has some.
pub(super) fn framed_with_context(source: &Source) -> String {
    let sections = source.sections();
    if let [before, own, after] = &sections
        && before.is_empty()
        && after.is_empty()
    {
        return framed(own);
    }
    let suffix = suffix_for(source.text(), &TAGS);
    let sections = TAGS.iter().zip(&sections);
    let frames = sections
        .filter(|(_, text)| !text.is_empty())
        .map(|(tag, text)| between_tags(tag, &suffix, text));
    frames.collect::<Vec<_>>().join("\n")
}

fn between_tags(tag: &str, suffix: &str, text: &str) -> String {
    format!("<{tag}{suffix}>\n{text}\n</{tag}{suffix}>")
}

/// What to append to each tag's name, if `text` could close one of `tags`.
fn suffix_for(text: &str, tags: &[&str]) -> String {
    let names_tag = |rest: &str| {
        let is_next = |tag: &&str| {
            let name = rest.get(..tag.len());
            name.is_some_and(|name| name.eq_ignore_ascii_case(tag))
        };
        tags.iter().any(is_next)
    };
    if text.split("</").skip(1).any(names_tag) {
        format!("-{:x}", hash_text(text))
    } else {
        String::new()
    }
}

/// A message's text with the size of its frames in their place, and without its hints.
pub(super) fn without_source(text: &str) -> String {
    let is_tag = |line: &str, opener: &str| {
        let name = line
            .trim_end()
            .strip_prefix(opener)
            .filter(|rest| rest.ends_with('>'));
        name.is_some_and(|name| TAGS.iter().any(|tag| name.starts_with(tag)))
    };
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let first = lines
        .iter()
        .position(|line| is_tag(line, "<"))
        .unwrap_or(lines.len());
    let last = lines[first..].iter().rposition(|line| is_tag(line, "</"));
    let end = last.map_or(lines.len(), |last| first + last + 1);
    let mut kept = String::new();
    for (position, line) in lines.iter().enumerate() {
        if position == first {
            let bytes: usize = lines[first..end].iter().map(|line| line.len()).sum();
            kept += &format!("[a source of {bytes} bytes]\n");
        } else if !(first..end).contains(&position) {
            let fault = line
                .split_once(HINT_OPENING)
                .map(|(fault, _)| [fault, "\n"]);
            kept.extend(fault.unwrap_or([line, ""]));
        }
    }
    kept
}
