//! Keeps the values of a chunk's answer in the chunk. Among equal rows, the context's occurrences would
//! let each item move to its neighbour's place.

use super::items::QuoteGroup;
use crate::report::Span;
use crate::source::occurrence::Occurrence;
use std::collections::HashMap;

/// Drops the occurrences outside `chunk` that no value needs. Returns each quote's first occurrence
/// after the chunk, if that was dropped.
pub(super) fn drop_context(
    chunk: &Span,
    records: &[QuoteGroup],
    found: &mut [Vec<Occurrence>],
) -> Vec<Option<Span>> {
    let mut demands = vec![0; found.len()];
    for claim in records.iter().flat_map(|record| &record.claims) {
        demands[claim.quote] += 1;
    }
    let narrow = |(occurrences, demand): (&mut Vec<Occurrence>, usize)| {
        let up_to = |at| occurrences.partition_point(|found| found.span.start < at);
        let (first, end) = (up_to(chunk.start), up_to(chunk.end));
        let needed_end = end.max(first + demand);
        // With more missing than the last item's value, the quote is a heading that items share.
        if end == first || needed_end > occurrences.len().min(end + 1) {
            return None;
        }
        let after = occurrences.split_off(needed_end);
        occurrences.drain(..first);
        let next = after.into_iter().next().filter(|_| needed_end == end);
        next.map(|next| next.span)
    };
    found.iter_mut().zip(demands).map(narrow).collect()
}

/// Moves each value of a list's last item that had to go back past the item before it to the text
/// after the chunk, where that item ends.
pub(super) fn complete_last_items(
    records: &[QuoteGroup],
    first_after: &[Option<Span>],
    spans: &mut [Vec<Span>],
) {
    let mut last_two = HashMap::new();
    for (position, record) in records.iter().enumerate() {
        let (previous, last) = last_two.entry(record.list).or_insert((None, position));
        (*previous, *last) = ((*last != position).then_some(*last), position);
    }
    for (previous, last) in last_two.into_values() {
        let previous =
            previous.and_then(|previous| spans[previous].iter().map(|span| span.start).max());
        let Some(previous) = previous.filter(|at| spans[last].iter().any(|span| span.start > *at))
        else {
            continue;
        };
        for (claim, span) in records[last].claims.iter().zip(&mut spans[last]) {
            if let Some(after) = first_after[claim.quote]
                .as_ref()
                .filter(|_| span.start <= previous)
            {
                *span = after.clone();
            }
        }
    }
}
