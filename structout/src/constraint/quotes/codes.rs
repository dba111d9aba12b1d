//! A code that a record gives in two fields, such as the series and the number of `GRT-082`.
//!
//! A piece of a code is not in the source. Two pieces are, if together they are the whole code.

use super::index::{QuoteIndex, QuoteSite};
use crate::source::{Occurrence, Quote, Source};
use std::collections::BTreeSet;

/// The most fields of a record that are tried as the other piece.
const MAX_FIELDS: usize = 64;

/// Adds the places of such pieces to `found`, where one of the two has none.
pub(super) fn find_pieces(index: &QuoteIndex<'_>, source: &Source, found: &mut [Vec<Occurrence>]) {
    if !found.iter().any(Vec::is_empty) {
        return;
    }
    let mut by_record = vec![Vec::new(); index.records.len()];
    index
        .sites
        .iter()
        .for_each(|site| by_record[site.record].push(site.quote));
    let absent = index
        .sites
        .iter()
        .filter(|site| found[site.quote].is_empty());
    let with_others = |site: &QuoteSite<'_>| {
        let own = site.quote;
        by_record[site.record]
            .iter()
            .take(MAX_FIELDS)
            .flat_map(move |other| [[own, *other], [*other, own]])
    };
    let pairs: BTreeSet<_> = absent.flat_map(with_others).collect();
    let (mut codes, mut pieces) = (Vec::new(), Vec::new());
    for pair in pairs {
        if let [Quote::Text(series), Quote::Text(number)] = pair.map(|quote| &index.quotes[quote])
            && series.ends_with(char::is_alphanumeric)
            && number.starts_with(|c: char| c.is_ascii_digit())
        {
            for separator in ["-", "/"] {
                codes.push(Quote::Text([series, separator, number].concat()));
                pieces.push((pair, [series, number]));
            }
        }
    }
    let mut changed = BTreeSet::new();
    for ((pair, [series, number]), occurrences) in pieces
        .into_iter()
        .zip(source.find_all(&codes).unwrap_or_default())
    {
        for whole in occurrences {
            let written = &source.document()[whole.span.clone()];
            if written.starts_with(series) && written.ends_with(number) {
                let (start, end) = (whole.span.start, whole.span.end);
                found[pair[0]].push(whole.narrowed_to(start..start + series.len()));
                found[pair[1]].push(whole.narrowed_to(end - number.len()..end));
                changed.extend(pair);
            }
        }
    }
    for quote in changed {
        found[quote].sort_by_key(|occurrence| occurrence.span.start);
        found[quote].dedup_by(|next, last| next.span.start < last.span.end);
    }
}
