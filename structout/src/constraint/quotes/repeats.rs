//! The rule that a list has no more copies of a fully quoted item than the source has places for.

use super::index::{QuoteIndex, QuoteSite, QuotedItem};
use crate::report::{ParseError, Violation, ViolationKind};
use crate::source::Occurrence;
use crate::value::AnswerNode;
use std::collections::HashMap;

/// A fault for each copy too many. Copies may share a quote, as rows share a heading, so the quote that
/// stands most often decides.
pub(super) fn faults(
    index: &QuoteIndex<'_>,
    found: &[Vec<Occurrence>],
    root: &AnswerNode,
) -> Vec<Violation> {
    let mut copies: HashMap<_, usize> = HashMap::new();
    let mut faults = Vec::new();
    for QuotedItem { node, list, sites } in &index.quoted_items {
        let sites = &index.sites[sites.clone()];
        let field_of = |site: &QuoteSite<'_>| index.records[site.record].claims[site.claim].field;
        let mut values: Vec<_> = sites
            .iter()
            .map(|site| (field_of(site), site.quote))
            .collect();
        values.sort_unstable();
        let places = sites
            .iter()
            .map(|site| found[site.quote].len())
            .max()
            .unwrap_or(0);
        let count = copies.entry((*list, values)).or_default();
        *count += 1;
        if *count > places && faults.len() < ParseError::MAX_VIOLATIONS {
            let expected = format_args!(
                "each item only as often as the source has it, which for this one is {places}"
            );
            let fault = Violation::mismatch(ViolationKind::Duplicate, expected, "one more");
            let mut fault = fault.at_path(root.pointer_to(node));
            fault.span.clone_from(&node.reply);
            faults.push(fault);
        }
    }
    faults
}
