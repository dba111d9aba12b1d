//! Extracting JSON from any text with no type to go by, by ranking the values found in it.

use super::dropped;
use crate::decode::{Context, Edit, Style};
use crate::draft::{Draft, Form, SegmentKind, Target, Value, ValueError};
use crate::read::{Document, Fault, Node, NodeKind, ReadError, Reader};
use crate::report::{ParseError, Repair, RepairKind, ViolationKind};
use crate::scope::{Detail, ParseOptions, Scope};
use crate::shape::Number;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The JSON that [`repair`] made. It displays as that JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repaired {
    json: String,
    repairs: Vec<Repair>,
}

impl Repaired {
    /// The JSON text.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// Each step that was taken. [`RepairKind::may_hide_loss`] marks those that deserve a look.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }
}

impl fmt::Display for Repaired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.json)
    }
}

/// Extracts JSON from `text` and repairs it.
///
/// Unlike [`Structured::parse`](crate::Structured::parse), it guesses: it closes what is open,
/// fills a missing value with `null`, quotes bare words, and takes the longest of several values.
///
/// ```
/// let repaired = structout::repair("Sure: {name: 'Ada', tags: [1, 2,], note: ")?;
/// assert_eq!(repaired.to_string(), r#"{"name":"Ada","tags":[1,2],"note":null}"#);
/// assert!(repaired.repairs().iter().any(|repair| repair.kind().may_hide_loss()));
/// # Ok::<(), structout::ParseError>(())
/// ```
pub fn repair(text: &str) -> Result<Repaired, ParseError> {
    let scope = Scope::of_parse(&ParseOptions::new(), Detail::Answer);
    scope.options.admit(text)?;
    let mut reader = Reader::new(text, scope.options.max_depth);
    if reader.is_json() {
        return Ok(Repaired {
            json: text.trim().to_owned(),
            repairs: Vec::new(),
        });
    }
    reader.document.truncate(Document::ROOT);
    reader.guesses = true;
    let target = Target {
        rows: true,
        ..Target::unknown()
    };
    let draft = Draft::read(reader, &target, None);
    // What could not be read may belong to the value, so no other value is given in its place.
    for value in &draft.values {
        if let Some(ValueError::ReadError(halt @ ReadError::Fault(fault), at)) = value.flaw
            && (fault == Fault::TooDeep || has_data(&draft, value))
        {
            return Err(halt.violation(text, at, scope.options.max_depth).into());
        }
    }
    let readable = draft
        .values
        .iter()
        .filter(|value| value.flaw.is_none() || value.is_cut());
    let count = readable.clone().count();
    // Of equals, `max_by_key` takes the last.
    let Some(best) = readable.rev().max_by_key(|value| rank(&draft, value)) else {
        return last_scalar(&draft);
    };
    let mut repaired = repair_value(&draft, best, &scope);
    let mut repairs = dropped::repairs(&draft, best, &target);
    if count > 1 {
        repairs.push(Repair::of_whole(RepairKind::OtherValue, None));
    }
    repaired.repairs.splice(..0, repairs);
    Ok(repaired)
}

/// A value's rank: whether it is more than a line such as `Time: 5`, whether it holds data, and its length.
fn rank(draft: &Draft<'_>, value: &Value) -> (bool, bool, usize) {
    let is_bare = !draft.reply[value.span.clone()].starts_with('"');
    let is_one_member = draft.tree().node(value.root).len() == 1;
    let is_remark = value.form == Form::Braceless && is_bare && is_one_member;
    (!is_remark, has_data(draft, value), value.span.len())
}

fn has_data(draft: &Draft<'_>, value: &Value) -> bool {
    use NodeKind::{Bool, Null, Number, String};
    let nodes = draft.tree().subtree(value.root);
    let is_data = |node: &Node| matches!(node.kind, String | Number | Bool | Null);
    // A citation has one node inside its brackets.
    let is_more_than_citation = nodes.len() > 2 && nodes.iter().any(is_data);
    is_more_than_citation || draft.reply[value.span.clone()].contains('"')
}

fn repair_value(draft: &Draft<'_>, value: &Value, scope: &Scope) -> Repaired {
    let tree = draft.tree();
    let is_single_row = value.form == Form::Rows && tree.node(value.root).len() == 1;
    let root = value.root + u32::from(is_single_row);
    let cx = Context::new(tree, &draft.document, root, scope);
    for (index, node) in (root..).zip(tree.subtree(root)) {
        if node.kind == NodeKind::Word
            && let Some(number) = number_in(tree.raw(*node))
        {
            cx.fix(index, None, Edit::Json(number));
        }
    }
    let mut syntax_repairs = draft.syntax_repairs(value).to_vec();
    syntax_repairs.retain(|syntax_repair| syntax_repair.node >= root);
    let mut repairs = cx.repairs(&syntax_repairs);
    let is_noted = syntax_repairs
        .iter()
        .any(|syntax_repair| syntax_repair.kind == RepairKind::UnfinishedValue);
    if value.halt() == Some(ReadError::TORN) && !is_noted {
        repairs.insert(0, Repair::of_whole(RepairKind::UnfinishedValue, None));
    }
    Repaired {
        json: cx.json(root, Style::AsWritten),
        repairs,
    }
}

/// The number that a bare word spells. `+1`, `.5` and `12_500` are numbers, but `007` would lose its zeros.
fn number_in(word: &str) -> Option<String> {
    let whole = word.split('.').next().unwrap_or_default();
    let is_grouped = whole.contains('_') && whole.split('_').skip(1).all(|group| group.len() == 3);
    let is_numeral = word.starts_with(['+', '-', '.']) || word.ends_with('.');
    let number = if is_grouped && !word.starts_with(['0', '_']) {
        Number::parse(&word.replace('_', ""))
    } else if is_numeral {
        Number::parse(word)
    } else {
        None
    };
    number.map(|number| number.to_string())
}

/// The string, number or literal that the last line of prose ends with.
fn last_scalar(draft: &Draft<'_>) -> Result<Repaired, ParseError> {
    let prose = draft
        .segments
        .iter()
        .filter(|segment| segment.kind == SegmentKind::Prose);
    let line = prose
        .clone()
        .next_back()
        .map_or("", |segment| draft.text(segment));
    let start = match line.strip_suffix('"') {
        Some(inside) => {
            let mut quotes = inside.rmatch_indices('"').map(|(at, _)| at);
            quotes
                .find(|at| !inside[..*at].ends_with('\\'))
                .unwrap_or(0)
        }
        None => line.trim_end_matches(|c: char| !c.is_whitespace()).len(),
    };
    let mut reader = Reader::new(&line[start..], 0);
    let is_alone = start == 0 && prose.count() == 1;
    let is_scalar = reader.whole().is_ok()
        && match reader.tree().node(Document::ROOT).kind {
            NodeKind::String | NodeKind::Bool | NodeKind::Null => true,
            NodeKind::Number => is_alone,
            _ => false,
        };
    if !is_scalar {
        return Err(ParseError::mismatch(
            ViolationKind::NoAnswer,
            "JSON",
            "text that holds none",
        ));
    }
    let mut json = String::new();
    reader.tree().write_scalar(Document::ROOT, &mut json);
    let kind = if is_alone {
        RepairKind::Framing
    } else {
        RepairKind::SurroundingText
    };
    Ok(Repaired {
        json,
        repairs: vec![Repair::of_whole(kind, None)],
    })
}
