//! The source text, with its lazily built search indexes, and the values that are quoted from it.

use super::dates::DateOrder;
use super::fold::Folded;
use super::layout::Layout;
use super::numbers::DecimalMark;
use super::occurrence::{Occurrence, Token};
use super::{characters, dates, furniture, numbers, pieces};
use crate::report::{Span, united};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The line that stands where text is left out.
const ELISION: &str = "[…]";

/// The text that a call quotes from: the caller's document, or one chunk of it with its context.
///
/// A [`Provider`](crate::chat::Provider) that constrains its model can use it to allow only what is there.
#[derive(Clone)]
pub struct Source(Arc<SourceData>);

/// The data that clones of a `Source` share. Spans are offsets into the whole document, so half a
/// word at a chunk's edge is never taken for a word.
struct SourceData {
    document: Arc<Document>,
    /// The bytes that the model is asked about. What is shown outside them is context.
    span: Span,
    /// The passages that the model is shown, sorted and disjoint.
    shown: Vec<Span>,
    /// The passages as one text, if there are several.
    joined: OnceLock<String>,
    folded: OnceLock<Vec<Folded>>,
    /// The same without pages' footers and headers, for each passage that has some.
    folded_without_furniture: OnceLock<Vec<(Span, Folded)>>,
    numbers: OnceLock<TokenIndex>,
    dates: OnceLock<TokenIndex>,
}

/// The whole text, and what all its chunks share.
struct Document {
    text: Box<str>,
    layout: OnceLock<Layout>,
    decimal_mark: OnceLock<Option<DecimalMark>>,
    date_order: OnceLock<Option<DateOrder>>,
}

/// The occurrences of each number or date in the source, keyed by the value as JSON spells it.
pub(super) type TokenIndex = BTreeMap<String, Vec<Occurrence>>;

/// A value that must be in the source.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Quote {
    Text(String),
    /// A number, in the canonical spelling of a [`Number`](crate::shape::Number).
    Number(String),
    /// A date, as YYYY-MM-DD.
    Date(String),
}

impl Source {
    /// The largest document accepted. Searching takes about six times the document's size in memory.
    pub(crate) const MAX_BYTES: usize = 64 << 20;

    pub(crate) fn new(document: &str) -> Self {
        let span = 0..document.len();
        let document = Arc::new(Document {
            text: document.into(),
            layout: OnceLock::new(),
            decimal_mark: OnceLock::new(),
            date_order: OnceLock::new(),
        });
        Self::of(document, span.clone(), vec![span])
    }

    fn of(document: Arc<Document>, span: Span, shown: Vec<Span>) -> Self {
        Self(Arc::new(SourceData {
            document,
            span,
            shown,
            joined: OnceLock::new(),
            folded: OnceLock::new(),
            folded_without_furniture: OnceLock::new(),
            numbers: OnceLock::new(),
            dates: OnceLock::new(),
        }))
    }

    /// The reason why nothing can be extracted from this source, if it is too large or blank.
    pub(crate) fn unusable_reason(&self) -> Option<String> {
        let len = self.document().len();
        if len > Self::MAX_BYTES {
            let limit = Self::MAX_BYTES >> 20;
            return Some(format!(
                "the source has {len} bytes, and the limit is {limit} MiB: split it"
            ));
        }
        let is_blank = self.document().chars().all(characters::is_blank);
        is_blank.then(|| "the source is empty".to_owned())
    }

    /// The bytes at `span` of the document, shown with the passages of `context`.
    pub(crate) fn chunk(&self, span: Span, mut context: Vec<Span>) -> Self {
        context.push(span.clone());
        context.retain(|passage| !passage.is_empty());
        Self::of(self.0.document.clone(), span, united(context))
    }

    /// Some passages of the document, none of which is context.
    pub(crate) fn passages(&self, passages: Vec<Span>) -> Self {
        let whole = 0..self.document().len();
        Self::of(self.0.document.clone(), whole, united(passages))
    }

    pub(crate) fn document(&self) -> &str {
        &self.0.document.text
    }

    pub(super) fn layout(&self) -> &Layout {
        let layout = &self.0.document.layout;
        layout.get_or_init(|| Layout::of(self.document()))
    }

    pub(crate) fn shown(&self) -> &[Span] {
        &self.0.shown
    }

    pub(crate) fn shows(&self, span: &Span) -> bool {
        let holds = |passage: &Span| passage.start <= span.start && span.end <= passage.end;
        self.shown().iter().any(holds)
    }

    /// The byte at which the last passage ends.
    pub(crate) fn end(&self) -> usize {
        self.shown().last().map_or(0, |last| last.end)
    }

    pub(crate) fn span(&self) -> Span {
        self.0.span.clone()
    }

    /// All the text that the model is shown. In a chunk's context, a line `[…]` stands for text that
    /// is left out.
    pub fn text(&self) -> &str {
        match self.shown() {
            [only] => &self.document()[only.clone()],
            _ => self
                .0
                .joined
                .get_or_init(|| self.shown_in(0..usize::MAX).into_owned()),
        }
    }

    /// The context before the text that is asked about, that text, and the context after it.
    pub(crate) fn sections(&self) -> [Cow<'_, str>; 3] {
        let Span { start, end } = self.span();
        [0..start, start..end, end..usize::MAX].map(|bounds| self.shown_in(bounds))
    }

    fn shown_in(&self, bounds: Span) -> Cow<'_, str> {
        let clipped = |passage: &Span| passage.start.max(bounds.start)..passage.end.min(bounds.end);
        let passages = self.shown().iter().map(clipped);
        let mut passages = passages.filter(|passage| !passage.is_empty());
        let first = passages.next().unwrap_or_default();
        let mut text = Cow::from(&self.document()[first]);
        for passage in passages {
            let line_end = if text.ends_with('\n') { "" } else { "\n" };
            text.to_mut()
                .extend([line_end, ELISION, "\n", &self.document()[passage]]);
        }
        text
    }

    /// The text, split wherever a quote may start or end. Each run of white space becomes one space.
    #[doc(hidden)]
    pub fn pieces(&self) -> Vec<String> {
        self.placed_pieces().map(|(_, piece)| piece).collect()
    }

    /// The pieces, each after the byte of the document at which it starts.
    #[doc(hidden)]
    pub fn placed_pieces(&self) -> impl Iterator<Item = (usize, String)> {
        let of_passage = |passage: &Span| pieces::of(self.document(), passage.clone());
        self.shown().iter().flat_map(of_passage)
    }

    /// The passages that the model is shown, each after the byte of the document at which it starts.
    #[doc(hidden)]
    pub fn placed_passages(&self) -> impl Iterator<Item = (usize, &str)> {
        let placed = |passage: &Span| (passage.start, &self.document()[passage.clone()]);
        self.shown().iter().map(placed)
    }

    /// Each occurrence of a number: its value as JSON, its first byte, and its text.
    #[doc(hidden)]
    pub fn placed_numbers(&self) -> impl Iterator<Item = (&str, usize, &str)> {
        self.placed(self.number_tokens())
    }

    /// Each occurrence of a date: its value as YYYY-MM-DD, its first byte, and its text.
    #[doc(hidden)]
    pub fn placed_dates(&self) -> impl Iterator<Item = (&str, usize, &str)> {
        self.placed(self.date_tokens())
    }

    fn placed<'a>(
        &'a self,
        index: &'a TokenIndex,
    ) -> impl Iterator<Item = (&'a str, usize, &'a str)> {
        index.iter().flat_map(move |(value, occurrences)| {
            let spans = occurrences.iter().map(|occurrence| occurrence.span.clone());
            spans.map(move |span| (value.as_str(), span.start, &self.document()[span]))
        })
    }

    /// The numbers in the text, as JSON.
    #[doc(hidden)]
    pub fn numbers(&self) -> impl Iterator<Item = &str> {
        self.number_tokens().keys().map(String::as_str)
    }

    /// The dates in the text, as YYYY-MM-DD.
    #[doc(hidden)]
    pub fn dates(&self) -> impl Iterator<Item = &str> {
        self.date_tokens().keys().map(String::as_str)
    }

    /// Each passage with its folded form. A quote never runs from one passage into the next.
    pub(super) fn folded(&self) -> impl Iterator<Item = (&Span, &Folded)> {
        let fold = |passage: &Span| Folded::new(self.document(), passage.clone());
        let fold_all = || self.shown().iter().map(fold).collect();
        self.shown().iter().zip(self.0.folded.get_or_init(fold_all))
    }

    pub(super) fn folded_without_furniture(&self) -> impl Iterator<Item = (&Span, &Folded)> {
        let fold = |passage: &Span| {
            let skipped = furniture::spans_in(self.document(), passage.clone());
            let fold = || Folded::without(self.document(), passage.clone(), &skipped);
            (!skipped.is_empty()).then(|| (passage.clone(), fold()))
        };
        let fold_all = || self.shown().iter().filter_map(fold).collect();
        let all = self.0.folded_without_furniture.get_or_init(fold_all).iter();
        all.map(|(passage, folded)| (passage, folded))
    }

    pub(super) fn number_tokens(&self) -> &TokenIndex {
        self.0.numbers.get_or_init(|| {
            let Document {
                text, decimal_mark, ..
            } = &*self.0.document;
            let mark = *decimal_mark.get_or_init(|| numbers::decimal_mark_of(text));
            self.tokens(&|text| numbers::all_in(text, mark))
        })
    }

    pub(super) fn date_tokens(&self) -> &TokenIndex {
        self.0.dates.get_or_init(|| {
            let Document {
                text, date_order, ..
            } = &*self.0.document;
            let order = *date_order.get_or_init(|| dates::order_of(text));
            self.tokens(&|text| dates::all_in(text, order))
        })
    }

    /// Indexes the tokens that `scan` finds. The scan extends a little beyond the chunk, so that a
    /// token that crosses the chunk's edge is seen whole and left out.
    fn tokens(&self, scan: &dyn Fn(&str) -> Vec<Token>) -> TokenIndex {
        const MARGIN: usize = 256;
        let document = self.document();
        let mut tokens = TokenIndex::new();
        for &Span { start, end } in self.shown() {
            let from = document.floor_char_boundary(start.saturating_sub(MARGIN));
            let to = document.ceil_char_boundary(end + MARGIN);
            for mut token in scan(&document[from..to]) {
                token.span = from + token.span.start..from + token.span.end;
                if start <= token.span.start && token.span.end <= end {
                    let occurrence = Occurrence::from(&token);
                    tokens.entry(token.value).or_default().push(occurrence);
                }
            }
        }
        for occurrences in tokens.values_mut() {
            occurrences.sort_by_key(|occurrence| occurrence.span.start);
            occurrences.dedup_by_key(|occurrence| occurrence.span.start);
        }
        tokens
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.sections() == other.sections()
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a source of {} bytes", self.text().len())
    }
}
