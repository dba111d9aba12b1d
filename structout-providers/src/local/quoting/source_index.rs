//! All that a model may quote from one source.

use super::draft::Draft;
use super::search::{BeamSearch, SearchResult, Target};
use super::slot::Kind;
use super::source_text::SourceText;
use super::spellings::{self, Spelling};
use super::tables::Tables;
use crate::local::scorer::Scorer;
use structout::Error;
use structout::chat::Source;

pub(super) struct SourceIndex {
    text: SourceText,
    numbers: Vec<Spelling>,
    dates: Vec<Spelling>,
    pub tables: Tables,
}

impl SourceIndex {
    pub fn of(source: &Source) -> Self {
        Self {
            text: SourceText::of(source),
            numbers: spellings::of_numbers(source),
            dates: spellings::of_dates(source),
            tables: Tables::of(source),
        }
    }

    /// Searches the value that follows `context` and then `draft`. `prior` is the log-prior that it
    /// starts at a byte of the document.
    pub fn search(
        &self,
        scorer: &mut Scorer<'_>,
        context: &[u32],
        draft: &Draft<'_>,
        kind: Kind,
        prior: impl Fn(usize) -> f32,
    ) -> Result<SearchResult, Error> {
        let targets = match kind {
            Kind::Text => Target::all_texts(&self.text, prior),
            Kind::Number => Target::all_spelled(&self.numbers, prior),
            Kind::Date => Target::all_spelled(&self.dates, prior),
        };
        let search = BeamSearch::new(scorer, &self.text, context, draft, kind);
        search.among(&targets)
    }
}
