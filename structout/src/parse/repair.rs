//! JSON out of any text, with no type to go by.

use super::ParseOptions;
use crate::decode::{Context, Edit, Style};
use crate::read::{
    Candidate, Document, Fault, Finder, Form, Found, Halt, KeyAhead, Node, NodeKind, Reader, Tree,
    Wants,
};
use crate::report::{ParseError, Repair, RepairKind, Violation};
use crate::shape::Number;
use std::fmt;

/// The JSON that [`repair`] made. It displays as that JSON.
#[derive(Debug, Clone, PartialEq, Eq)]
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

/// Extracts JSON from `text` and mends it.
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
    let options = ParseOptions::new();
    options.admit(text)?;
    let mut reader = Reader::new(text, options.max_depth);
    if reader.whole().is_ok() && reader.document.slips.is_empty() {
        return Ok(Repaired {
            json: text.trim().to_owned(),
            repairs: Vec::new(),
        });
    }
    let is_key = |key: &KeyAhead<'_>, starts_line| (starts_line && !key.bare) || begins_value(key);
    let mut finder = Finder::new(
        reader.guessing(),
        Wants {
            rows: true,
            scalars: false,
            label: None,
            is_key: &is_key,
        },
    );
    let mut search = Search::default();
    while let Some(found) = finder.next() {
        match found {
            Found::Reasoning => search.reasoning_end = Some(finder.position()),
            Found::EndOfReasoning => {
                search = Search {
                    reasoning_end: Some(finder.position()),
                    ..Search::default()
                }
            }
            Found::Value(candidate) => search.consider(candidate, &mut finder.reader),
        }
    }
    let (candidate, document) = match search.best {
        Some((_, candidate, document)) => (candidate, document),
        None => last_scalar(text, search.reasoning_end.unwrap_or(0), &mut finder.reader)?,
    };
    if let Some((halt @ Halt::Fault(_), at)) = candidate.halt {
        return Err(halt.violation(text, at, options.max_depth).into());
    }
    let cx = Context::new(Tree::new(text, &document), true, options.max_depth);
    for (index, node) in (0..)
        .zip(cx.tree.nodes)
        .filter(|(_, node)| node.kind == NodeKind::Word)
    {
        // `+1` and `.5` are numbers, but `007` would lose its zeros.
        let word = cx.tree.raw(*node);
        if let Some(number) =
            Number::parse(word).filter(|_| word.starts_with(['+', '-', '.']) || word.ends_with('.'))
        {
            cx.fix(index, None, Edit::Json(number.to_string()));
        }
    }
    let is_single_row = candidate.form == Form::Rows && cx.tree.node(Document::ROOT).len() == 1;
    let root = Document::ROOT + u32::from(is_single_row);
    let slips: Vec<_> = document
        .slips
        .iter()
        .filter(|slip| slip.node >= root)
        .copied()
        .collect();
    let notes = [
        (search.reasoning_end.is_some(), RepairKind::Reasoning),
        (
            text[candidate.span].trim().len() < text.trim().len(),
            RepairKind::SurroundingText,
        ),
        (search.values > 1, RepairKind::OtherValue),
        (
            candidate
                .halt
                .is_some_and(|(halt, _)| halt == Halt::End { torn: true })
                && slips
                    .iter()
                    .all(|slip| slip.kind != RepairKind::UnfinishedValue),
            RepairKind::UnfinishedValue,
        ),
    ];
    let notes = notes
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, kind)| Repair::of_whole(kind));
    Ok(Repaired {
        json: cx.json(root, Style::AsWritten),
        repairs: notes.chain(cx.repairs(root, &slips)).collect(),
    })
}

/// Whether a key has a value on its line, and does not just lead up to one, as in `Note: see {`.
fn begins_value(key: &KeyAhead<'_>) -> bool {
    let (value, after) = key.rest.split_at(
        key.rest
            .find(['{', '[', ',', '<', '\n'])
            .unwrap_or(key.rest.len()),
    );
    let is_label =
        key.bare && (key.name.starts_with(char::is_uppercase) || !value.trim().is_empty());
    if after.starts_with(['{', '[']) {
        !is_label
    } else {
        !value.trim().is_empty()
    }
}

#[derive(Default)]
struct Search {
    best: Option<(Rank, Candidate, Document)>,
    values: usize,
    reasoning_end: Option<usize>,
}

/// Whether a value is more than a line such as `Time: 5`, whether it holds data, and its length.
type Rank = (bool, bool, usize);

impl Search {
    fn consider(&mut self, candidate: Candidate, reader: &mut Reader<'_>) {
        let (tree, text) = (reader.tree(), &reader.tree().source[candidate.span.clone()]);
        let is_data = |node: &Node| {
            matches!(
                node.kind,
                NodeKind::String | NodeKind::Number | NodeKind::Bool | NodeKind::Null
            )
        };
        // A citation has one node inside its brackets.
        let has_data =
            text.contains('"') || (tree.nodes.len() > 3 && tree.nodes[1..].iter().any(is_data));
        if !has_data
            && matches!(candidate.halt, Some((Halt::Fault(fault), _)) if fault != Fault::TooDeep)
        {
            return;
        }
        self.values += 1;
        let is_remark = candidate.form == Form::Braceless
            && !text.starts_with('"')
            && tree.node(Document::ROOT).len() == 1;
        let rank = (!is_remark, has_data, text.len());
        if self.best.as_ref().is_none_or(|(best, ..)| rank > *best) {
            self.best = Some((rank, candidate, reader.take_document()));
        }
    }
}

/// The string, number or literal that the text ends with.
fn last_scalar(
    text: &str,
    from: usize,
    reader: &mut Reader<'_>,
) -> Result<(Candidate, Document), ParseError> {
    let body = text[from..].trim_end_matches(|c: char| c.is_whitespace() || c == '`');
    let start = match body.strip_suffix('"') {
        Some(inside) => inside
            .rmatch_indices('"')
            .map(|(at, _)| at)
            .find(|at| !inside[..*at].ends_with('\\')),
        None => Some(
            body.trim_end_matches(|c: char| !c.is_whitespace() && c != '`')
                .len(),
        ),
    };
    reader.restart(from + start.unwrap_or(0));
    let span = reader.at..from + body.len();
    let is_scalar = reader.value(false).is_ok()
        && reader.at == span.end
        && match reader.tree().node(Document::ROOT).kind {
            NodeKind::String | NodeKind::Bool | NodeKind::Null => true,
            NodeKind::Number => !text[from..span.start].contains(' '),
            _ => false,
        };
    if !is_scalar {
        return Err(Violation::mismatch("JSON", "text that holds none").into());
    }
    let candidate = Candidate {
        form: Form::Scalar,
        span,
        halt: None,
        starts_line: false,
        ends_line: true,
        lead_in: 0,
        hides_mark: false,
    };
    Ok((candidate, reader.take_document()))
}
