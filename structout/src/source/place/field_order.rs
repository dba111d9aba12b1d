//! Infers the order in which the fields of a list's items appear in the source.
//!
//! Where items are alike, the nearest occurrence often belongs to the neighbouring item. Items that
//! differ from their neighbours show on which side of the anchor an item's own fields are.

use super::items::{QuotedItem, QuotedValue, Quotes, Region};
use std::cmp::Ordering;
use std::collections::HashMap;

/// For each pair of fields, the evidence against the first coming before the second, and after it.
#[derive(Default)]
pub(super) struct FieldOrder(HashMap<(usize, usize), Penalties>);

#[derive(Default)]
struct Penalties {
    before: usize,
    after: usize,
}

/// The weight of evidence from the first or last item. It is low because such an item may have been
/// placed in a partial record that a chunk boundary left.
const OF_OUTER_ITEM: usize = 1;
const OF_INNER_ITEM: usize = 3;

impl FieldOrder {
    /// Infers the field order from `regions`, a first attempt at placing the items.
    pub fn of(items: &[QuotedItem<'_>], regions: &[Region], quotes: &Quotes<'_>) -> Self {
        let mut field_order = Self::default();
        // A single item shows no pattern.
        if items.len() < 2 {
            return field_order;
        }
        for (position, (item, region)) in items.iter().zip(regions).enumerate() {
            let is_outer = position == 0 || position + 1 == items.len();
            let weight = if is_outer {
                OF_OUTER_ITEM
            } else {
                OF_INNER_ITEM
            };
            for claim in item.others() {
                let near = quotes.get(claim).near(region.anchor.start, 2);
                let against = |side| {
                    let mut own = near.iter().filter(|other| region.holds(&other.span));
                    if own.any(|other| other.span.start.cmp(&region.anchor.start) == side) {
                        0
                    } else {
                        weight
                    }
                };
                let before = against(Ordering::Less);
                let after = against(Ordering::Greater);
                field_order.add_penalties((claim.field, item.anchor().field), before, after);
                field_order.add_penalties((item.anchor().field, claim.field), after, before);
            }
        }
        field_order
    }

    pub fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    fn add_penalties(&mut self, fields: (usize, usize), before: usize, after: usize) {
        let penalties = self.0.entry(fields).or_default();
        penalties.before += before;
        penalties.after += after;
    }

    /// On which side of `anchor` the field of `claim` appears. `None` unless nearly all items agree.
    pub fn side_of(&self, claim: QuotedValue, anchor: QuotedValue) -> Option<Ordering> {
        let Penalties { before, after } = *self.0.get(&(claim.field, anchor.field))?;
        let is_clear = before != after && before.min(after) * OF_INNER_ITEM <= before.max(after);
        is_clear.then(|| before.cmp(&after))
    }
}
