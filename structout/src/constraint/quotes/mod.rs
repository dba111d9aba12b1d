//! Checks an answer against its source.
//!
//! Like the check of choices, this works on the answer's tree, so it is the same for every syntax and vendor.

mod codes;
mod index;
mod repeats;

use super::unusable::unusable;
use crate::answer::Reading;
use crate::chat::Error;
use crate::read::json_string;
use crate::report::{ParseError, Repair, RepairKind, Span, Violation, ViolationKind, excerpt};
use crate::schema::{Schema, SchemaDocument};
use crate::source::{self, Occurrence, Quote, QuoteSearch, Source, TooRepetitive};
use crate::value::{Answer, AnswerNode};
use index::{QuoteIndex, QuoteSite};
use std::sync::Arc;

/// The most hints at the nearest passage, since each takes a pass over the source.
const MAX_HINTS: usize = 16;

/// The rule that the marked values of a schema must be in a source.
///
/// Calls reach it only through this trait, so a program whose types quote nothing links no matcher.
pub(crate) trait SourceConstraint: Send + Sync {
    /// Adds a fault for each value that is not in the source. If there is none, it notes each value's
    /// span in the answer's tree.
    fn check(&self, source: &Source, reading: &mut Reading);

    /// Notes the span of each quote in an answer that is otherwise valid, or gives its faults.
    fn place(&self, source: &Source, root: &mut AnswerNode) -> Result<(), Vec<Violation>>;

    /// Whether the source has every quote of the next item of the answer, and a place for it.
    fn admits_item(&self, item: &AnswerNode, search: &mut QuoteSearch) -> bool;

    /// The schema with each quoted value limited to what the source has, if that is short enough.
    fn restrict(&self, schema: &Schema, source: &Source) -> Option<SchemaDocument>;
}

/// The type of [`compile_quotes`].
pub(crate) type CompileQuotes = fn(Arc<Schema>) -> Result<Arc<dyn SourceConstraint>, Error>;

/// Fails if some of the schema's quoted values would never be checked.
pub(crate) fn compile_quotes(schema: Arc<Schema>) -> Result<Arc<dyn SourceConstraint>, Error> {
    if let Some(keyword) = schema.keyword_hiding_mark() {
        let why = format_args!(
            "`x-quoted` cannot be checked under `{keyword}`: put it in a property, a definition, \
             a union, `additionalProperties`, `prefixItems`, or `items` with a single schema"
        );
        return Err(unusable("the schema", why));
    }
    if let Some(reference) = schema.unresolved_reference() {
        let why = format_args!(
            "`x-quoted` cannot be checked, since the target of the reference `{reference}` is not \
             known: refer with `$ref` to a part of this schema"
        );
        return Err(unusable("the schema", why));
    }
    Ok(Arc::new(Quotes(schema)))
}

struct Quotes(Arc<Schema>);

impl SourceConstraint for Quotes {
    fn check(&self, source: &Source, reading: &mut Reading) {
        let is_valid = reading.outcome.is_ok();
        let found = match reading.answer.as_mut().and_then(Answer::tree_mut) {
            Some(root) => self.find(source, root, is_valid),
            None if is_valid => Err(vec![Violation::not_json()]),
            None => return,
        };
        match (found, &mut reading.outcome) {
            (Ok(doubts), Ok(repairs)) => repairs.extend(doubts),
            (Ok(_), Err(_)) => {}
            (Err(faults), _) => reading.add_faults(faults),
        }
    }

    fn place(&self, source: &Source, root: &mut AnswerNode) -> Result<(), Vec<Violation>> {
        self.find(source, root, true).map(drop)
    }

    fn admits_item(&self, item: &AnswerNode, search: &mut QuoteSearch) -> bool {
        let index = QuoteIndex::of(item, self.0.marks().part("0"));
        let has_room = !index.is_fully_quoted || search.take_place(&index.quotes);
        has_room && search.has_all(index.quotes)
    }

    fn restrict(&self, schema: &Schema, source: &Source) -> Option<SchemaDocument> {
        schema.document().clone().with_quote_enums(source)
    }
}

impl Quotes {
    /// Finds each quote in the source. Choosing among a quote's occurrences takes time, so that is only
    /// done for an answer that `is_valid`. Gives a doubtful repair for each item that mixes rows.
    fn find(
        &self,
        source: &Source,
        root: &mut AnswerNode,
        is_valid: bool,
    ) -> Result<Vec<Repair>, Vec<Violation>> {
        let index = QuoteIndex::of(root, self.0.marks());
        let mut found = source.find_all(&index.quotes).map_err(|TooRepetitive| {
            let why = "the quotes and the source repeat themselves too much to be searched";
            vec![Violation::worded(ViolationKind::Limit, why)]
        })?;
        codes::find_pieces(&index, source, &mut found);
        let mut faults = faults(&index, &found, source, root);
        if faults.is_empty() {
            faults = repeats::faults(&index, &found, root);
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut doubts = Vec::new();
        if is_valid {
            let placed = source::place(source, &index.records, found);
            let crossed = source::crossed_rows(source, &index.records, &placed);
            doubts.extend(crossed.into_iter().map(|record| Repair {
                kind: RepairKind::CrossedRows,
                path: root.pointer_to(index.nodes[record]),
                span: index.nodes[record].reply.clone(),
            }));
            let span_of = |site: &QuoteSite<'_>| {
                (
                    site.node.written.start,
                    placed[site.record][site.claim].clone(),
                )
            };
            note_spans(index.sites.iter().map(span_of).collect(), root);
        }
        Ok(doubts)
    }
}

/// Notes each quoted value's source span in the tree. `spans` has, in order, the byte at which each such
/// value starts in the answer, and its span.
fn note_spans(spans: Vec<(usize, Span)>, root: &mut AnswerNode) {
    let mut spans = spans.into_iter().peekable();
    root.visit_mut(&mut |node| {
        let own = spans.next_if(|(start, _)| *start == node.written.start);
        node.source = own.map(|(_, span)| span);
    });
}

fn faults(
    index: &QuoteIndex<'_>,
    found: &[Vec<Occurrence>],
    source: &Source,
    root: &AnswerNode,
) -> Vec<Violation> {
    let sites = index.sites.iter();
    let absent = sites.filter(|site| found[site.quote].is_empty());
    let fault = |(position, site): (usize, &QuoteSite<'_>)| {
        let quote = &index.quotes[site.quote];
        let nearest = (position < MAX_HINTS).then(|| source.nearest(quote));
        let mut fault = absence(quote).at_path(root.pointer_to(site.node));
        fault.nearest.0 = nearest.flatten();
        fault.span.clone_from(&site.node.reply);
        fault
    };
    let shown = absent.take(ParseError::MAX_VIOLATIONS);
    shown.enumerate().map(fault).collect()
}

fn absence(quote: &Quote) -> Violation {
    let (expected, written) = match quote {
        Quote::Text(text) => (
            "one unbroken passage of the source",
            json_string(&excerpt(text, 200)),
        ),
        Quote::Number(number) => (
            "a number that the source states",
            excerpt(number, 60).into_owned(),
        ),
        Quote::Date(date) => ("a date that the source states", json_string(date)),
    };
    let hint = match &*written {
        r#""""# => " (leave out a value that the source lacks)",
        _ => "",
    };
    let found = format_args!("{written}, which is not in it{hint}");
    Violation::mismatch(ViolationKind::NotInSource, expected, found)
}
