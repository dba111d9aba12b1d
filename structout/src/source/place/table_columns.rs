//! Keeps each field in its column of a Markdown table.
//!
//! A row may have one value twice, as the unit price and the amount of a single piece. The rows that
//! have it once show which column the field is.

use super::items::{QuotedItem, QuotedValue, Quotes};
use crate::report::Span;
use std::collections::BTreeMap;

/// How far a row's start is looked for.
const MAX_ROW_BYTES: usize = 2000;

/// How many occurrences on each side of a value may be in its row.
const NEAR: usize = 8;

pub(super) fn align(
    spans: &mut [Vec<Span>],
    items: &[QuotedItem<'_>],
    quotes: &Quotes<'_>,
    text: &str,
) {
    if items.len() < 2 {
        return;
    }
    // For each field and column, how many rows have the field's value there alone.
    let mut votes: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    let mut ambiguous = Vec::new();
    for (item, spans) in items.iter().zip(spans) {
        for (claim, span) in item.claims.iter().zip(spans) {
            match &cells_with(*claim, span, quotes, text)[..] {
                [] => {}
                [(column, _)] => *votes.entry((claim.field, *column)).or_default() += 1,
                cells => ambiguous.push((claim.field, span, cells.to_vec())),
            }
        }
    }
    for (field, span, cells) in ambiguous {
        let votes_for = |column: usize| votes.get(&(field, column)).copied().unwrap_or(0);
        // Of equal votes, the last wins, so the present place goes last.
        let best = cells
            .into_iter()
            .max_by_key(|(column, own)| (votes_for(*column), *own == span));
        if let Some((_, own)) = best {
            span.clone_from(own);
        }
    }
}

/// The occurrences of a claim's quote in the table's row that holds `span`, each after its column.
fn cells_with<'q>(
    claim: QuotedValue,
    span: &Span,
    quotes: &Quotes<'q>,
    text: &str,
) -> Vec<(usize, &'q Span)> {
    let Some(own) = cell_at(text, span.start) else {
        return Vec::new();
    };
    let in_row = |other: &'q Span| {
        let is_near = other.start.abs_diff(span.start) < MAX_ROW_BYTES;
        let cell = is_near.then(|| cell_at(text, other.start)).flatten()?;
        (cell.row_start == own.row_start).then_some((cell.column, other))
    };
    let near = quotes.get(claim).near(span.start, NEAR);
    near.iter()
        .filter_map(|occurrence| in_row(&occurrence.span))
        .collect()
}

struct Cell {
    row_start: usize,
    column: usize,
}

fn cell_at(text: &str, at: usize) -> Option<Cell> {
    let from = at.saturating_sub(MAX_ROW_BYTES);
    let line_end = memchr::memrchr(b'\n', &text.as_bytes()[from..at]);
    let row_start = line_end
        .map(|end| from + end + 1)
        .or((from == 0).then_some(0))?;
    let before = text[row_start..at].strip_prefix('|')?;
    let is_bar = |index: &usize| !before[..*index].ends_with('\\');
    let column = memchr::memchr_iter(b'|', before.as_bytes())
        .filter(is_bar)
        .count();
    Some(Cell { row_start, column })
}
