//! Finds every occurrence of each quote in the source.

use super::fold::Folded;
use super::occurrence::Occurrence;
use super::text::{Quote, Source};
use super::verify::{FoldedText, SkeletonMatch};
use crate::report::Span;
use daachorse::{DoubleArrayAhoCorasickBuilder, Match};
use memchr::memmem;
use std::collections::BTreeMap;

/// The comparison budget per byte of input. Only repetitive quotes in a repetitive source come near it.
const WORK_PER_BYTE: usize = 64;
const LEAST_WORK: usize = 1 << 22;

/// The shortest source that repays the prefilter, whose table of 64 KiB is built for each search.
const LEAST_PREFILTERED_BYTES: usize = 1 << 17;

/// The error for a search that would take more than linear time.
#[derive(Debug)]
pub(crate) struct TooRepetitive;

impl Source {
    /// For each quote, its occurrences in source order. The occurrences of one quote never overlap.
    pub(crate) fn find_all(&self, quotes: &[Quote]) -> Result<Vec<Vec<Occurrence>>, TooRepetitive> {
        let mut found: Vec<_> = quotes
            .iter()
            .map(|quote| self.tokens_of(quote).to_vec())
            .collect();
        let mut texts = Vec::new();
        for (position, quote) in quotes.iter().enumerate() {
            if let Some((text, folded)) = self.sought(quote) {
                texts.push((position, text, folded));
            }
        }
        let passages: Vec<_> = self.folded().collect();
        self.search(&texts, &passages, &mut found)?;

        // A sentence may go on across the footer of a page.
        texts.retain(|(position, ..)| found[*position].is_empty());
        if !texts.is_empty() {
            let passages: Vec<_> = self.folded_without_furniture().collect();
            self.search(&texts, &passages, &mut found)?;
        }
        Ok(found)
    }

    /// Adds the occurrences of each text to those at its position in `found`.
    fn search(
        &self,
        texts: &[(usize, &str, Folded)],
        passages: &[(&Span, &Folded)],
        found: &mut [Vec<Occurrence>],
    ) -> Result<(), TooRepetitive> {
        if texts.is_empty() || passages.is_empty() {
            return Ok(());
        }
        // Quotes that differ only in case or gaps share a skeleton.
        let mut by_skeleton: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for text @ (_, _, folded) in texts {
            by_skeleton.entry(&folded.skeleton).or_default().push(text);
        }
        let searcher = DoubleArrayAhoCorasickBuilder::new()
            .use_prefilter(self.text().len() >= LEAST_PREFILTERED_BYTES)
            .build::<_, _, usize>(by_skeleton.keys())
            .map_err(|_| TooRepetitive)?;
        let by_skeleton = Vec::from_iter(by_skeleton.into_values());
        let quoted_bytes: usize = texts.iter().map(|(_, text, _)| text.len()).sum();
        let mut work = WorkBudget::for_bytes(self.text().len() + quoted_bytes);
        for &(passage, folded) in passages {
            let source = self.folded_text(folded);
            let hits = searcher.find_overlapping_iter(&folded.skeleton);
            let of_texts = |hit: Match<usize>| {
                by_skeleton[hit.value()]
                    .iter()
                    .map(move |text| (hit.start(), *text))
            };
            for (start, (position, text, folded)) in hits.flat_map(of_texts) {
                let all = &mut found[*position];
                let taken = all.last().map_or(0, |last| last.span.end);
                let hit = SkeletonMatch {
                    quote: FoldedText { text, folded },
                    source,
                    start,
                };
                let open = taken.max(passage.start)..passage.end;
                all.extend(confirm(&hit, open, &mut work)?);
            }
        }
        Ok(())
    }

    /// The skeleton offset of the quote's next occurrence from `start`, wrapping around at the end.
    /// For a number or a date that occurs anywhere, returns `start`. The source must be a whole document.
    pub(super) fn find_from(&self, quote: &Quote, start: usize) -> Option<usize> {
        let Some((text, folded)) = self.sought(quote) else {
            return self.tokens_of(quote).first().map(|_| start);
        };
        let (whole, own) = self.folded().next()?;
        let skeleton = own.skeleton.as_bytes();
        let finder = memmem::Finder::new(&folded.skeleton);
        let onwards = finder.find_iter(&skeleton[start..]).map(|at| at + start);
        let mut work = WorkBudget::for_bytes(skeleton.len());
        let folded = &folded;
        onwards.chain(finder.find_iter(skeleton)).find(|at| {
            let hit = SkeletonMatch {
                quote: FoldedText { text, folded },
                source: self.folded_text(own),
                start: *at,
            };
            let outcome = confirm(&hit, whole.clone(), &mut work);
            outcome.is_ok_and(|occurrence| occurrence.is_some())
        })
    }

    /// A text quote with its folded form. `None` for a number or a date, or if the folded quote is
    /// empty or longer than the source.
    fn sought<'q>(&self, quote: &'q Quote) -> Option<(&'q str, Folded)> {
        let Quote::Text(text) = quote else {
            return None;
        };
        let folded = Folded::new(text, 0..text.len());
        let longest = self.folded().map(|(_, own)| own.skeleton.len()).max()?;
        let may_be_there = (1..=longest).contains(&folded.skeleton.len());
        may_be_there.then_some((text, folded))
    }

    fn tokens_of(&self, quote: &Quote) -> &[Occurrence] {
        let occurrences = match quote {
            Quote::Text(_) => None,
            Quote::Number(number) => self.number_tokens().get(number),
            Quote::Date(date) => self.date_tokens().get(date),
        };
        occurrences.map_or(&[], Vec::as_slice)
    }

    pub(super) fn folded_text<'s>(&'s self, folded: &'s Folded) -> FoldedText<'s> {
        FoldedText {
            text: self.document(),
            folded,
        }
    }
}

/// Verifies a skeleton match. The occurrence must lie within the bytes `open` of the document.
fn confirm(
    hit: &SkeletonMatch<'_>,
    open: Span,
    work: &mut WorkBudget,
) -> Result<Option<Occurrence>, TooRepetitive> {
    work.spend(1)?;
    let is_open = |span: &Span| span.start >= open.start && span.end <= open.end;
    let Some(bounds) = hit.bounds().filter(|(span, _)| is_open(span)) else {
        return Ok(None);
    };
    work.spend(bounds.0.len())?;
    Ok(hit.occurrence(bounds))
}

/// The comparison steps that remain before a search fails as `TooRepetitive`.
struct WorkBudget(usize);

impl WorkBudget {
    fn for_bytes(bytes: usize) -> Self {
        Self(bytes.saturating_mul(WORK_PER_BYTE).max(LEAST_WORK))
    }

    fn spend(&mut self, steps: usize) -> Result<(), TooRepetitive> {
        self.0 = self.0.checked_sub(steps).ok_or(TooRepetitive)?;
        Ok(())
    }
}
