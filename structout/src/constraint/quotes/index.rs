//! The quoted values of an answer, grouped by the list items that they belong to.

use crate::report::EACH;
use crate::schema::Marks;
use crate::source::{Quote, QuoteGroup, QuotedValue};
use crate::value::AnswerNode;
use std::collections::HashMap;

#[derive(Default)]
pub(super) struct QuoteIndex<'a> {
    /// The distinct quotes.
    pub quotes: Vec<Quote>,
    pub records: Vec<QuoteGroup>,
    /// The quoted values, in the order of the answer.
    pub sites: Vec<QuoteSite<'a>>,
}

/// One quoted value.
pub(super) struct QuoteSite<'a> {
    pub node: &'a AnswerNode,
    pub quote: usize,
    pub record: usize,
    /// The value's position among the record's claims.
    pub claim: usize,
}

impl<'a> QuoteIndex<'a> {
    pub fn of(value: &'a AnswerNode, marks: Marks<'_>) -> Self {
        let mut builder = IndexBuilder::default();
        let whole = builder.open_record(0, None);
        builder.visit(value, marks, 0, whole);
        builder.index
    }
}

#[derive(Default)]
struct IndexBuilder<'a> {
    index: QuoteIndex<'a>,
    known_quotes: HashMap<Quote, usize>,
    /// The id of each path, by its parent's id and its last step. All items of a list share one path.
    paths: HashMap<(usize, String), usize>,
}

impl<'a> IndexBuilder<'a> {
    fn visit(&mut self, node: &'a AnswerNode, marks: Marks<'_>, path: usize, record: usize) {
        let marks = marks.of_value(node);
        if let Some(quote) = marks.quote(node) {
            self.claim(node, quote, path, record);
        }
        let has_items = marks.has_items();
        for (step, part) in node.parts() {
            let path = self.path_below(path, if has_items { EACH } else { &step });
            let record = if has_items {
                self.open_record(path, Some(record))
            } else {
                record
            };
            self.visit(part, marks.part(&step), path, record);
        }
    }

    fn path_below(&mut self, path: usize, step: &str) -> usize {
        let next = self.paths.len() + 1;
        *self.paths.entry((path, step.to_owned())).or_insert(next)
    }

    fn open_record(&mut self, list: usize, parent: Option<usize>) -> usize {
        self.index.records.push(QuoteGroup {
            list,
            parent,
            claims: Vec::new(),
        });
        self.index.records.len() - 1
    }

    fn claim(&mut self, node: &'a AnswerNode, quote: Quote, field: usize, record: usize) {
        let quotes = &mut self.index.quotes;
        let quote = *self.known_quotes.entry(quote).or_insert_with_key(|quote| {
            quotes.push(quote.clone());
            quotes.len() - 1
        });
        let claims = &mut self.index.records[record].claims;
        self.index.sites.push(QuoteSite {
            node,
            quote,
            record,
            claim: claims.len(),
        });
        claims.push(QuotedValue { quote, field });
    }
}
