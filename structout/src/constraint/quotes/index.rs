//! The quoted values of an answer, grouped by the list items that they belong to.

use crate::report::EACH;
use crate::schema::Marks;
use crate::source::{Quote, QuoteGroup, QuotedValue};
use crate::value::AnswerNode;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct QuoteIndex<'a> {
    /// The distinct quotes.
    pub quotes: Vec<Quote>,
    pub records: Vec<QuoteGroup>,
    /// The quoted values, in the order of the answer.
    pub sites: Vec<QuoteSite<'a>>,
    pub is_fully_quoted: bool,
    /// The value of each record.
    pub nodes: Vec<&'a AnswerNode>,
    /// Each item of a list that has nothing but quotes, in the order of their ends.
    pub quoted_items: Vec<QuotedItem<'a>>,
}

pub(super) struct QuotedItem<'a> {
    pub node: &'a AnswerNode,
    /// The byte of the answer at which the item's list starts.
    pub list: usize,
    /// The item's quotes, as positions in the index's sites.
    pub sites: Range<usize>,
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
        let whole = builder.open_record(value, 0, None);
        builder.visit(value, marks, 0, whole);
        builder.index.is_fully_quoted = builder.free_values == 0 && !builder.index.sites.is_empty();
        builder.index
    }
}

#[derive(Default)]
struct IndexBuilder<'a> {
    index: QuoteIndex<'a>,
    known_quotes: HashMap<Quote, usize>,
    /// The id of each path, by its parent's id and its last step. All items of a list share one path.
    paths: HashMap<(usize, String), usize>,
    /// How many values so far are not quoted.
    free_values: usize,
}

impl<'a> IndexBuilder<'a> {
    fn visit(&mut self, node: &'a AnswerNode, marks: Marks<'_>, path: usize, record: usize) {
        let marks = marks.of_value(node);
        if let Some(quote) = marks.quote(node) {
            self.claim(node, quote, path, record);
        } else if !node.is_container() && !node.is_null() {
            self.free_values += 1;
        }
        let has_items = marks.has_items();
        for (step, part) in node.parts() {
            let path = self.path_below(path, if has_items { EACH } else { &step });
            let record = if has_items {
                self.open_record(part, path, Some(record))
            } else {
                record
            };
            let (first_site, free_before) = (self.index.sites.len(), self.free_values);
            self.visit(part, marks.part(&step), path, record);
            let sites = first_site..self.index.sites.len();
            if has_items && node.is_list() && !sites.is_empty() && self.free_values == free_before {
                self.index.quoted_items.push(QuotedItem {
                    node: part,
                    list: node.written.start,
                    sites,
                });
            }
        }
    }

    fn path_below(&mut self, path: usize, step: &str) -> usize {
        let next = self.paths.len() + 1;
        *self.paths.entry((path, step.to_owned())).or_insert(next)
    }

    fn open_record(&mut self, node: &'a AnswerNode, list: usize, parent: Option<usize>) -> usize {
        self.index.nodes.push(node);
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
