//! Where the answer stands in a reply whose format has no brackets to find it by.

use crate::parse::ParseOptions;
use crate::read::{decoration, toggles_quoted_cell, without_reasoning};
use crate::report::{ParseError, Repair, RepairKind, Violation};

pub(super) struct Body {
    /// The reply without reasoning, or the content of its code fence. Lines end in `\n`.
    pub text: String,
    pub is_fenced: bool,
    repairs: Vec<Repair>,
}

impl Body {
    pub fn of(reply: &str, options: &ParseOptions) -> Result<Self, ParseError> {
        options.admit(reply)?;
        let reply = reply.trim_start_matches('\u{feff}');
        let answer = without_reasoning(reply);
        let mut repairs = Vec::from_iter(
            (answer.len() < reply.trim_start_matches(' ').len())
                .then(|| Repair::of_whole(RepairKind::Reasoning)),
        );
        let answer = answer.replace("\r\n", "\n").replace('\r', "\n");
        let (mut blocks, outside) = fenced_blocks(&answer);
        blocks.dedup();
        let is_data = |line: &&str| !is_remark(line) && (line.contains(',') || line.contains(": "));
        let (text, is_fenced) = match &blocks[..] {
            [] => (undecorated(&answer), false),
            [_] if outside.iter().any(is_data) => {
                return Err(Violation::mismatch(
                    "all of the answer inside the code block",
                    "data outside it",
                )
                .into());
            }
            [block] => (&**block, true),
            _ => {
                return Err(
                    Violation::mismatch("one answer", "several code blocks that differ").into(),
                );
            }
        };
        if text.trim().is_empty() {
            return Err(Violation::mismatch("an answer", "an empty reply").into());
        }
        repairs.extend(
            (text.trim().len() < answer.trim().len())
                .then(|| Repair::of_whole(RepairKind::SurroundingText)),
        );
        Ok(Self {
            text: text.to_owned(),
            is_fenced,
            repairs,
        })
    }

    /// The repairs for an answer that is the part `kept` of the text.
    pub fn repairs(&self, kept: &str, options: &ParseOptions) -> Result<Vec<Repair>, ParseError> {
        let mut repairs = self.repairs.clone();
        if !self.is_fenced && kept.trim().len() < self.text.trim().len() {
            repairs.push(Repair::of_whole(RepairKind::SurroundingText));
        }
        match repairs.first() {
            Some(repair) if options.is_strict() => {
                Err(Violation::mismatch("the answer and nothing else", repair.kind).into())
            }
            _ => Ok(repairs),
        }
    }
}

/// The contents of the code fences, and the lines outside them.
fn fenced_blocks(text: &str) -> (Vec<String>, Vec<&str>) {
    let (mut blocks, mut outside) = (Vec::new(), Vec::new());
    // The open block's margin and content. A fence further in belongs to a value.
    let (mut open, mut in_quotes): (Option<(usize, String)>, _) = (None, false);
    let mut only_remarks = true;
    for line in text.lines() {
        let content = line.trim_start_matches(' ');
        let margin = line.len() - content.len();
        let is_fence = (content.starts_with("```") || content.starts_with("~~~")) && !in_quotes;
        in_quotes ^= toggles_quoted_cell(line, in_quotes);
        // An indented fence opens a block only at the start, where it cannot be part of a YAML value.
        let may_open = margin == 0 || only_remarks;
        match &mut open {
            Some((own, _)) if is_fence && margin <= *own => {
                blocks.extend(open.take().map(|(_, block)| block))
            }
            Some((own, block)) => block.extend([&line[margin.min(*own)..], "\n"]),
            None if is_fence && may_open => {
                match content
                    .trim_end()
                    .trim_start_matches('`')
                    .strip_suffix("```")
                {
                    Some(one_line) => blocks.push(one_line.to_owned()),
                    None => open = Some((margin, String::new())),
                }
            }
            None => outside.push(line),
        }
        only_remarks &= is_remark(line);
    }
    blocks.extend(
        open.map(|(_, block)| block)
            .filter(|block| !block.trim().is_empty()),
    );
    (blocks, outside)
}

/// `text` without an end token, and without a tag or emphasis around all of it.
fn undecorated(text: &str) -> &str {
    let text = text
        .rsplit_once("<|")
        .filter(|(_, token)| token.trim_end().ends_with("|>") && token.len() < 30)
        .map_or(text, |(before, _)| before);
    let Some((mark, rest)) = decoration(text.trim()).map(|len| text.trim().split_at(len)) else {
        return text;
    };
    let closer = mark.replacen('<', "</", 1);
    rest.strip_suffix(&closer)
        .filter(|inside| !inside.contains(&closer))
        .unwrap_or(text)
}

/// Each line, with its line end, and the byte at which it starts.
pub(super) fn line_indices(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |at, line| {
        Some((std::mem::replace(at, *at + line.len()), line))
    })
}

/// Whether a line is blank, a heading, or ends as prose does.
pub(super) fn is_remark(line: &str) -> bool {
    let line = line.trim().trim_end_matches('*');
    line.is_empty()
        || line.starts_with("# ")
        || line.starts_with("##")
        || line.ends_with(['.', '!', '?', ':', '。', '！', '：'])
}

/// Whether a line reads as a sentence, and not as data or a title.
pub(super) fn is_sentence(line: &str) -> bool {
    let line = line.trim_end();
    let has_lower_case_word = line
        .split(' ')
        .skip(1)
        .any(|word| word.starts_with(char::is_lowercase));
    let is_greeting =
        ["Sure", "Certainly", "Enjoy", "Okay", "Done"].contains(&line.trim_end_matches(['!', '.']));
    line.ends_with(['.', '!', '?'])
        && line.starts_with(char::is_alphabetic)
        && (is_greeting || (has_lower_case_word && line.split(' ').nth(2).is_some()))
}

/// `text` without a last paragraph whose lines are all remarks.
pub(super) fn without_closing_remark(text: &str, is_prose: impl Fn(&str) -> bool) -> &str {
    match text.trim_end().rsplit_once("\n\n") {
        Some((before, last))
            if !before.trim().is_empty()
                && last.lines().all(|line| is_sentence(line) && is_prose(line)) =>
        {
            &text[..=before.len()]
        }
        _ => text,
    }
}
