//! The quoted values of an answer, and the items that they belong to.

use crate::read::Outline;
use crate::report::{EACH, push_segment};
use crate::schema::Marks;
use crate::source::{Claim, Quote, Record};
use std::collections::HashMap;

#[derive(Default)]
pub(crate) struct QuoteIndex {
    /// Each once.
    pub quotes: Vec<Quote>,
    pub records: Vec<Record>,
    /// In the order of the answer.
    pub sites: Vec<QuoteSite>,
}

/// One quoted value.
pub(crate) struct QuoteSite {
    pub node: u32,
    pub pointer: String,
    pub quote: usize,
    pub record: usize,
    /// Its position among the record's claims.
    pub claim: usize,
}

impl QuoteIndex {
    pub fn of(outline: &Outline<'_>, marks: Marks<'_>) -> Self {
        let mut walk = Walk {
            outline,
            index: Self::default(),
            pointer: String::new(),
            known_quotes: HashMap::new(),
            paths: HashMap::new(),
        };
        let whole = walk.open_record(0, None);
        walk.visit(Outline::ROOT, marks, 0, whole);
        walk.index
    }
}

struct Walk<'a> {
    outline: &'a Outline<'a>,
    index: QuoteIndex,
    pointer: String,
    known_quotes: HashMap<Quote, usize>,
    /// The number of each path, by that of its parent and its last step. All items share one.
    paths: HashMap<(usize, String), usize>,
}

impl Walk<'_> {
    fn visit(&mut self, node: u32, marks: Marks<'_>, path: usize, record: usize) {
        let outline = self.outline;
        let marks = marks.of_value(outline, node);
        if let Some(quote) = marks.quote(outline, node) {
            self.claim(node, quote, path, record);
        }
        let has_items = marks.has_items();
        for (step, part) in outline.parts(node) {
            let len = self.pointer.len();
            push_segment(&mut self.pointer, &step);
            let path = self.path_below(path, if has_items { EACH } else { &step });
            let record = if has_items {
                self.open_record(path, Some(record))
            } else {
                record
            };
            self.visit(part, marks.part(&step), path, record);
            self.pointer.truncate(len);
        }
    }

    fn path_below(&mut self, path: usize, step: &str) -> usize {
        let next = self.paths.len() + 1;
        *self.paths.entry((path, step.to_owned())).or_insert(next)
    }

    fn open_record(&mut self, list: usize, parent: Option<usize>) -> usize {
        self.index.records.push(Record {
            list,
            parent,
            claims: Vec::new(),
        });
        self.index.records.len() - 1
    }

    fn claim(&mut self, node: u32, quote: Quote, field: usize, record: usize) {
        let quotes = &mut self.index.quotes;
        let quote = *self.known_quotes.entry(quote).or_insert_with_key(|quote| {
            quotes.push(quote.clone());
            quotes.len() - 1
        });
        let claims = &mut self.index.records[record].claims;
        self.index.sites.push(QuoteSite {
            node,
            pointer: self.pointer.clone(),
            quote,
            record,
            claim: claims.len(),
        });
        claims.push(Claim { quote, field });
    }
}
