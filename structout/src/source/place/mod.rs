//! Chooses, for each quoted value, which of its occurrences in the source is meant.
//!
//! The items of a list are assumed to follow the source's order, and the quotes of one item to be
//! close together. So each item's rarest quote is placed first, as its *anchor*, and its other
//! quotes near the anchor. If all items can have their fields in one order, that pattern takes
//! precedence over distance.

mod anchors;
mod chunk;
mod distance;
mod field_order;
mod items;
mod neighbours;
mod regular;
mod rows;
mod table_columns;

pub(crate) use items::{QuoteGroup, QuotedValue};
pub(crate) use rows::crossed_rows;

use super::occurrence::Occurrence;
use super::text::Source;
use crate::report::Span;
use distance::DistanceIndex;
use field_order::FieldOrder;
use items::{QuotedItem, Quotes, Region};
use std::collections::BTreeMap;

/// Returns the span of each claim of each record. Every quote must have an occurrence in `found`.
pub(crate) fn place(
    source: &Source,
    records: &[QuoteGroup],
    mut found: Vec<Vec<Occurrence>>,
) -> Vec<Vec<Span>> {
    let first_after = chunk::drop_context(&source.span(), records, &mut found);
    let mut spans = place_all(source, records, &found);
    chunk::complete_last_items(records, &first_after, &mut spans);
    spans
}

fn place_all(source: &Source, records: &[QuoteGroup], found: &[Vec<Occurrence>]) -> Vec<Vec<Span>> {
    let distances = DistanceIndex::of(source);
    let mut lists: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (position, record) in records.iter().enumerate() {
        if !record.claims.is_empty() {
            lists.entry(record.list).or_default().push(position);
        }
    }
    let mut spans = vec![Vec::new(); records.len()];
    let mut regions: Vec<Option<Region>> = vec![None; records.len()];
    for members in lists.values() {
        let parent_region_of = |record: &QuoteGroup| {
            let mut parents =
                std::iter::successors(record.parent, |parent| records[*parent].parent);
            parents.find_map(|parent| regions[parent].clone())
        };
        let members_records = members.iter().map(|member| &records[*member]);
        let quotes = Quotes::of(members_records.clone(), found);
        let items: Vec<_> = members_records
            .map(|record| QuotedItem::new(record, &quotes, parent_region_of(record)))
            .collect();
        let mut placed = place_list(&items, &quotes, &distances);
        table_columns::align(&mut placed, &items, &quotes, source.document());
        let anchor_of = |(item, spans): (&QuotedItem<'_>, &Vec<Span>)| spans[item.anchor].clone();
        let own_regions =
            Region::around_each(&Vec::from_iter(items.iter().zip(&placed).map(anchor_of)));
        for ((member, region), item_spans) in members.iter().zip(own_regions).zip(placed) {
            regions[*member] = Some(region);
            spans[*member] = item_spans;
        }
    }
    spans
}

fn place_list(
    items: &[QuotedItem<'_>],
    quotes: &Quotes<'_>,
    distances: &DistanceIndex,
) -> Vec<Vec<Span>> {
    let regions_by =
        |field_order| Region::around_each(&anchors::place(items, quotes, distances, field_order));
    let unknown = FieldOrder::default();
    let mut regions = regions_by(&unknown);
    let field_order = FieldOrder::of(items, &regions, quotes);
    if field_order.is_known() {
        regions = regions_by(&field_order);
    }
    let mut spans = neighbours::place(items, &regions, quotes, distances, &field_order);
    regular::improve(&mut spans, items, quotes, distances);
    spans
}
