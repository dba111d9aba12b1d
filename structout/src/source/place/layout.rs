//! In which order the fields of a list's items stand in the source.
//!
//! Where items are alike, the nearest occurrence is often the neighbour's. The items that differ from
//! their neighbours show which side is an item's own.

use super::{Cell, Claim, Item, Quotes};
use std::cmp::Ordering;
use std::collections::HashMap;

/// For two fields, what speaks against the first standing before the second, and after it.
#[derive(Default)]
pub(super) struct Layout(HashMap<(usize, usize), Objections>);

#[derive(Default)]
struct Objections {
    before: usize,
    after: usize,
}

/// An item at either end may have been put into the half of a record that a cut has left.
const OF_OUTER_ITEM: usize = 1;
const OF_INNER_ITEM: usize = 3;

impl Layout {
    /// `cells` is a first try at placing the items.
    pub fn of(items: &[Item<'_>], cells: &[Cell], quotes: &Quotes<'_>) -> Self {
        let mut layout = Self::default();
        // One item shows no pattern.
        if items.len() < 2 {
            return layout;
        }
        for (position, (item, cell)) in items.iter().zip(cells).enumerate() {
            let is_outer = position == 0 || position + 1 == items.len();
            let weight = if is_outer {
                OF_OUTER_ITEM
            } else {
                OF_INNER_ITEM
            };
            for claim in item.others() {
                let near = quotes.get(claim).near(cell.anchor.start, 2);
                let against = |side| {
                    let mut own = near.iter().filter(|other| cell.holds(&other.span));
                    if own.any(|other| other.span.start.cmp(&cell.anchor.start) == side) {
                        0
                    } else {
                        weight
                    }
                };
                let before = against(Ordering::Less);
                let after = against(Ordering::Greater);
                layout.object((claim.field, item.anchor().field), before, after);
                layout.object((item.anchor().field, claim.field), after, before);
            }
        }
        layout
    }

    pub fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    fn object(&mut self, fields: (usize, usize), before: usize, after: usize) {
        let objections = self.0.entry(fields).or_default();
        objections.before += before;
        objections.after += after;
    }

    /// `None` unless the items are nearly all of one mind.
    pub fn side_of(&self, claim: Claim, anchor: Claim) -> Option<Ordering> {
        let Objections { before, after } = *self.0.get(&(claim.field, anchor.field))?;
        let is_clear = before != after && before.min(after) * OF_INNER_ITEM <= before.max(after);
        is_clear.then(|| before.cmp(&after))
    }
}
