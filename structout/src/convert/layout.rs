//! Where the answer stands in a reply whose format has no brackets to find it by.

use crate::parse::ParseOptions;
use crate::read::without_reasoning;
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
        let mut repairs =
            Vec::from_iter((answer.len() < reply.len()).then(|| Repair::of_whole(RepairKind::Reasoning)));
        let answer = answer.replace("\r\n", "\n").replace('\r', "\n");
        let mut blocks = fenced_blocks(&answer);
        blocks.dedup();
        let (text, is_fenced) = match &blocks[..] {
            [] => (&*answer, false),
            [block] => (*block, true),
            _ => return Err(Violation::mismatch("one answer", "several code blocks that differ").into()),
        };
        if text.trim().is_empty() {
            return Err(Violation::mismatch("an answer", "an empty reply").into());
        }
        repairs.extend(is_fenced.then(|| Repair::of_whole(RepairKind::SurroundingText)));
        Ok(Self { text: text.to_owned(), is_fenced, repairs })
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

/// The contents of the code fences that stand at the left margin, outside any quoted value.
fn fenced_blocks(text: &str) -> Vec<&str> {
    let (mut blocks, mut start, mut at, mut in_quotes) = (Vec::new(), None, 0, false);
    for line in text.split_inclusive('\n') {
        // A quote that opens a cell follows a comma or starts the line. One in prose does not.
        let is_fence = (line.starts_with("```") || line.starts_with("~~~")) && !in_quotes;
        in_quotes ^= line.matches('"').count() % 2 == 1
            && (in_quotes || line.starts_with('"') || line.contains(",\""));
        match start {
            Some(from) if is_fence => {
                blocks.push(&text[from..at]);
                start = None;
            }
            None if is_fence => match line.trim().trim_start_matches('`').strip_suffix("```") {
                Some(one_line) => blocks.push(one_line),
                None => start = Some(at + line.len()),
            },
            _ => {}
        }
        at += line.len();
    }
    blocks.extend(start.map(|from| &text[from..]).filter(|rest| !rest.trim().is_empty()));
    blocks
}

/// Whether a line reads as a sentence, and not as data.
pub(super) fn is_sentence(line: &str) -> bool {
    let line = line.trim_end();
    line.ends_with(['.', '!', '?', '。', '！'])
        && line.starts_with(char::is_alphabetic)
        && line.split(' ').nth(2).is_some()
}

/// `text` without a last paragraph whose lines are all remarks.
pub(super) fn without_closing_remark(text: &str, is_remark: impl Fn(&str) -> bool) -> &str {
    match text.trim_end().rsplit_once("\n\n") {
        Some((before, last))
            if !before.trim().is_empty() && last.lines().all(|line| is_sentence(line) && is_remark(line)) =>
        {
            &text[..=before.len()]
        }
        _ => text,
    }
}
