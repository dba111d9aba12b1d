//! Weighs the values in a reply, and accepts one only if nothing else in the reply contests it.

use super::relevance::{Relevance, Target, retracts};
use super::{Decode, ParseOptions};
use crate::decode::{Context, Decoded, Edit, Input, Style};
use crate::read::{
    Candidate, Document, Fault, Finder, Form, Found, Halt, KeyAhead, NodeKind, Reader, Tree,
};
use crate::report::{ParseError, Parsed, Repair, RepairKind, Violation};
use crate::shape::Shape;

pub(super) fn find<T>(
    reader: Reader<'_>,
    options: &ParseOptions,
    shape: &'static Shape,
    decode: Decode<'_, T>,
    lists_repairs: bool,
) -> Result<Parsed<T>, ParseError> {
    let target = Target::new(shape);
    let is_key = |key: &KeyAhead<'_>, starts_line| target.begins_members(key, starts_line);
    let mut finder = Finder::new(reader, target.wants(&is_key));
    let judge = Judge {
        target,
        decode,
        max_depth: options.max_depth,
        lists_repairs,
    };
    let mut case = Case::new(false);
    while let Some(found) = finder.next() {
        match found {
            Found::Reasoning => case.has_reasoning = true,
            Found::EndOfReasoning => case = Case::new(true),
            Found::Value(_) if case.failure.is_some() || case.has_rival => {}
            Found::Value(candidate) => judge.weigh(candidate, &mut finder.reader, &mut case),
        }
    }
    judge.conclude(case, finder.reader.tree().source)
}

/// A value with the nodes that were read for it, kept in case it must be looked at again.
struct Exhibit {
    candidate: Candidate,
    document: Document,
}

impl Exhibit {
    fn take(candidate: Candidate, reader: &mut Reader<'_>) -> Self {
        Self {
            candidate,
            document: reader.take_document(),
        }
    }
}

struct Answer<T> {
    parsed: Parsed<T>,
    exhibit: Exhibit,
    /// Its canonical JSON, once another value has been compared with it.
    canonical: Option<String>,
    is_repeated: bool,
}

struct Case<T> {
    answer: Option<Answer<T>>,
    /// A try at the answer that failed. It refuses the whole reply.
    failure: Option<Exhibit>,
    has_rival: bool,
    /// A citation that fits the type, which only an answer on lines of its own outweighs.
    has_doubt: bool,
    /// The likeliest of the other values, to explain why there is no answer.
    nearest: Option<(Option<Relevance>, Exhibit)>,
    has_reasoning: bool,
    /// Where the last value ended, and whether the one being weighed is offered as a correction.
    prose_start: usize,
    is_correction: bool,
}

impl<T> Case<T> {
    fn new(has_reasoning: bool) -> Self {
        Self {
            answer: None,
            failure: None,
            has_rival: false,
            has_doubt: false,
            nearest: None,
            has_reasoning,
            prose_start: 0,
            is_correction: false,
        }
    }

    /// Notes a value that is not the answer. `None` is the relevance of an aside.
    fn dismiss(
        &mut self,
        relevance: Option<Relevance>,
        candidate: Candidate,
        reader: &mut Reader<'_>,
    ) {
        let threshold = if self.answer.is_some() {
            Relevance::Slight
        } else {
            Relevance::Attempt
        };
        if relevance >= Some(threshold) || self.is_correction {
            self.failure = Some(Exhibit::take(candidate, reader));
        } else if self
            .nearest
            .as_ref()
            .is_none_or(|(best, _)| relevance > *best)
        {
            self.nearest = Some((relevance, Exhibit::take(candidate, reader)));
        }
    }
}

struct Judge<'d, T> {
    target: Target,
    decode: Decode<'d, T>,
    max_depth: usize,
    lists_repairs: bool,
}

/// One way to decode a candidate, from the node `root`.
struct Reading<'a, T> {
    cx: Context<'a>,
    root: u32,
    value: Option<T>,
}

impl<T> Judge<'_, T> {
    fn weigh(&self, candidate: Candidate, reader: &mut Reader<'_>, case: &mut Case<T>) {
        let tree = reader.tree();
        let prose = &tree.source[case.prose_start.min(candidate.span.start)..candidate.span.start];
        case.prose_start = candidate.span.end;
        if let Some(answer) = case.answer.as_mut().filter(|_| candidate.halt.is_none())
            && tree.source[answer.exhibit.candidate.span.clone()]
                == tree.source[candidate.span.clone()]
        {
            answer.is_repeated = true;
            return;
        }
        case.is_correction =
            case.answer.is_some() && self.target.is_correction(prose, &candidate, tree);
        let written = written_root(&candidate, tree);
        let relevance = match candidate.halt {
            Some((Halt::Fault(Fault::TooDeep), _)) => {
                return case.dismiss(Some(Relevance::Attempt), candidate, reader);
            }
            Some((halt, _)) => {
                let relevance = self.target.relevance_of_broken(&candidate, halt, tree);
                let is_data = relevance > Relevance::None || candidate.starts_line;
                if halt != (Halt::End { torn: false }) || !is_data {
                    return case.dismiss(is_data.then_some(relevance), candidate, reader);
                }
                Some(relevance)
            }
            None if self.target.is_aside(&candidate, tree, written) => {
                if self.target.could_be(tree, written) {
                    case.has_doubt = true;
                    case.has_rival |= tree.node(written).len() > 1 && case.answer.is_some();
                }
                return case.dismiss(None, candidate, reader);
            }
            None => None,
        };
        let reading = self.read(&candidate, tree, false);
        let Some(value) = reading.value else {
            drop(reading.cx);
            let is_prose = tree.node(Document::ROOT).kind == NodeKind::Word
                && !(candidate.lead_in == 0 && is_last(&candidate, tree));
            let relevance =
                relevance.unwrap_or_else(|| self.target.relevance(tree, Document::ROOT));
            return case.dismiss(Some(relevance).filter(|_| !is_prose), candidate, reader);
        };
        if let Some(answer) = &mut case.answer {
            let first = answer.canonical.get_or_insert_with(|| {
                let first = self.read(
                    &answer.exhibit.candidate,
                    Tree::new(tree.source, &answer.exhibit.document),
                    false,
                );
                first.cx.json(first.root, Style::CanonicalWithoutNulls)
            });
            case.has_rival = *first != reading.cx.json(reading.root, Style::CanonicalWithoutNulls);
            answer.is_repeated = true;
            return;
        }
        let mut repairs = Vec::new();
        if self.lists_repairs {
            repairs = reading.cx.repairs(reading.root, &reader.document.slips);
            if reading.root != Document::ROOT {
                repairs.retain(|repair| {
                    repair.kind != RepairKind::MissingList || !repair.path.is_empty()
                });
                repairs.push(Repair::of_whole(RepairKind::Wrapper));
            }
        }
        drop(reading.cx);
        let exhibit = Exhibit::take(candidate, reader);
        case.answer = Some(Answer {
            parsed: Parsed { value, repairs },
            exhibit,
            canonical: None,
            is_repeated: false,
        });
    }

    /// Decodes the candidate as it is, or else the content of its wrapper. If neither fits, the
    /// reading is the one that is likelier meant. Only an `explained` one has its violations.
    fn read<'a>(&self, candidate: &Candidate, tree: Tree<'a>, explained: bool) -> Reading<'a, T> {
        let is_alone = candidate.lead_in == 0 && candidate.ends_line;
        let attempt = |root, decode: Decode<'_, T>| {
            let mut cx = Context::new(tree, true, self.max_depth);
            (cx.words_are_text, cx.is_silent) = (is_alone, !explained);
            let value = decode(Input::new(&cx, root)).ok();
            Reading { cx, root, value }
        };
        let from = |root| attempt(root, self.decode);
        let written = written_root(candidate, tree);
        let is_apart = candidate.starts_line
            && candidate.ends_line
            && tree.node(written).kind == NodeKind::Object;
        let content = self.target.content(tree, written, is_alone || is_apart);
        // A list of maps could also take the wrapper as its one item.
        let content_first = written != Document::ROOT
            && content.is_some_and(|content| tree.node(content).kind == NodeKind::Array);
        let direct = from(Document::ROOT);
        if direct.value.is_none() && tree.node(written).kind == NodeKind::String {
            let inner = attempt(written, &|string| {
                string.embedded("JSON", &|json| self.unwrap(json))
            });
            return if inner.value.is_some() { inner } else { direct };
        }
        let Some(content) = content.filter(|_| direct.value.is_none() || content_first) else {
            return direct;
        };
        let inner = from(content);
        let is_meant = direct.value.is_none()
            && !self.target.has_kind_of(tree, written)
            && self.target.relevance(tree, content) > Relevance::None;
        if inner.value.is_some() || is_meant {
            inner
        } else {
            direct
        }
    }

    /// Decodes the content of a wrapper that stands inside a string.
    fn unwrap(&self, wrapper: Input<'_>) -> Decoded<T> {
        let content = self
            .target
            .content(wrapper.tree(), wrapper.index, true)
            .ok_or_else(|| wrapper.mismatch("a wrapper"))?;
        let value = (self.decode)(wrapper.at(content, None))?;
        wrapper.cx.fix(
            wrapper.index,
            Some(RepairKind::Wrapper),
            Edit::Json(wrapper.cx.json(content, Style::AsWritten)),
        );
        Ok(value)
    }

    fn conclude(&self, case: Case<T>, text: &str) -> Result<Parsed<T>, ParseError> {
        if let Some(failure) = &case.failure {
            return Err(self.explain(failure, text));
        }
        let Some(Answer {
            mut parsed,
            exhibit,
            is_repeated,
            ..
        }) = case.answer
        else {
            return Err(match case.nearest {
                Some((Some(_), nearest)) => self.explain(&nearest, text),
                _ if case.has_reasoning => {
                    Violation::mismatch("a JSON answer after the reasoning", "none").into()
                }
                _ if text.trim().is_empty() => {
                    Violation::mismatch("a JSON answer", "an empty reply").into()
                }
                _ => Violation::mismatch("a JSON answer and nothing else", "prose").into(),
            });
        };
        let Candidate {
            span,
            starts_line,
            ends_line,
            form,
            ..
        } = exhibit.candidate;
        // A scalar's correction may stand inside a sentence, and any other may have been cut off.
        let sequel = text[span.end..].trim_end();
        let awaits_value = sequel.ends_with(':') || sequel.ends_with("```json");
        let is_retracted =
            (awaits_value || (form == Form::Scalar && !is_repeated)) && retracts(sequel);
        if case.has_rival || is_retracted || (case.has_doubt && !(starts_line && ends_line)) {
            return Err(Violation::mismatch("one answer", "several that differ").into());
        }
        let has_prose = text[span].trim().len() < text.trim().len();
        let notes = [
            (case.has_reasoning, RepairKind::Reasoning),
            (has_prose, RepairKind::SurroundingText),
            (is_repeated, RepairKind::RepeatedAnswer),
        ];
        if self.lists_repairs {
            parsed.repairs.splice(
                ..0,
                notes
                    .into_iter()
                    .filter(|(applies, _)| *applies)
                    .map(|(_, kind)| Repair::of_whole(kind)),
            );
        }
        Ok(parsed)
    }

    fn explain(
        &self,
        Exhibit {
            candidate,
            document,
        }: &Exhibit,
        text: &str,
    ) -> ParseError {
        let is_judged =
            |halt| halt == Halt::End { torn: false } && candidate.form == Form::Braceless;
        if let Some((halt, at)) = candidate.halt.filter(|(halt, _)| !is_judged(*halt)) {
            return halt.violation(text, at, self.max_depth).into();
        }
        let reading = self.read(candidate, Tree::new(text, document), true);
        reading.cx.into_error(reading.root)
    }
}

/// The outermost node that stands in the text: a single row has no list around it.
fn written_root(candidate: &Candidate, tree: Tree<'_>) -> u32 {
    Document::ROOT + u32::from(candidate.form == Form::Rows && tree.node(Document::ROOT).len() == 1)
}

fn is_last(candidate: &Candidate, tree: Tree<'_>) -> bool {
    !tree.source[candidate.span.end..].contains(char::is_alphanumeric)
}
