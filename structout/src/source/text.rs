//! The source text, with its lazily built search indexes, and the values that are quoted from it.

use super::fold::Folded;
use super::{characters, dates, numbers, pieces};
use crate::report::Span;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The text that a call quotes from: the caller's document, or one chunk of it.
///
/// A [`Provider`](crate::chat::Provider) that constrains its model can use it to allow only what is there.
#[derive(Clone)]
pub struct Source(Arc<SourceData>);

/// The data that clones of a `Source` share. Spans are offsets into the whole document, so half a
/// word at a chunk's edge is never taken for a word.
struct SourceData {
    document: Arc<str>,
    span: Span,
    folded: OnceLock<Folded>,
    numbers: OnceLock<TokenIndex>,
    dates: OnceLock<TokenIndex>,
}

/// The spans of each number or date in the source, keyed by the value as JSON spells it.
pub(super) type TokenIndex = BTreeMap<String, Vec<Span>>;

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
        Self::of(document.into(), 0..document.len())
    }

    fn of(document: Arc<str>, span: Span) -> Self {
        Self(Arc::new(SourceData {
            document,
            span,
            folded: OnceLock::new(),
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

    pub(crate) fn chunk(&self, span: Span) -> Self {
        Self::of(self.0.document.clone(), span)
    }

    pub(crate) fn document(&self) -> &str {
        &self.0.document
    }

    pub(crate) fn span(&self) -> Span {
        self.0.span.clone()
    }

    /// The text, as it is shown to the model.
    pub fn text(&self) -> &str {
        &self.document()[self.span()]
    }

    /// The text, split wherever a quote may start or end. Each run of white space becomes one space.
    #[doc(hidden)]
    pub fn pieces(&self) -> Vec<String> {
        pieces::of(self.document(), self.span())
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

    pub(super) fn folded(&self) -> &Folded {
        let fold = || Folded::new(self.document(), self.span());
        self.0.folded.get_or_init(fold)
    }

    pub(super) fn number_tokens(&self) -> &TokenIndex {
        self.0.numbers.get_or_init(|| self.tokens(numbers::all_in))
    }

    pub(super) fn date_tokens(&self) -> &TokenIndex {
        self.0.dates.get_or_init(|| self.tokens(dates::all_in))
    }

    /// Indexes the tokens that `scan` finds. The scan extends a little beyond the chunk, so that a
    /// token that crosses the chunk's edge is seen whole and left out.
    fn tokens(&self, scan: fn(&str) -> Vec<(String, Span)>) -> TokenIndex {
        const MARGIN: usize = 64;
        let document = self.document();
        let Span { start, end } = self.span();
        let from = document.floor_char_boundary(start.saturating_sub(MARGIN));
        let to = document.ceil_char_boundary(end + MARGIN);
        let mut tokens = TokenIndex::new();
        for (value, span) in scan(&document[from..to]) {
            let span = from + span.start..from + span.end;
            if start <= span.start && span.end <= end {
                tokens.entry(value).or_default().push(span);
            }
        }
        for spans in tokens.values_mut() {
            spans.sort_by_key(|span| span.start);
            spans.dedup();
        }
        tokens
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a source of {} bytes", self.text().len())
    }
}
