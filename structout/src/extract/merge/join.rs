//! Joins the lists of several chunks. An item that two chunks quote from the same place counts once.

use crate::report::{Span, overlap};
use crate::value::{AnswerNode, Content};
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

/// The most earlier quotes that are compared with a new quote which they overlap.
const MAX_RIVALS: usize = 256;

#[derive(Default)]
pub(crate) struct Joined {
    items: Vec<Item>,
    /// The positions of the items that a later chunk may have too.
    open: Vec<usize>,
    /// The last chunk's items that have no quote, in order.
    unplaced: Vec<Unplaced>,
}

struct Item {
    node: AnswerNode,
    places: Vec<Place>,
    /// The item's distance from the nearer end of its chunk.
    margin: usize,
    /// The item's start in the source, or else that of the item before it.
    start: usize,
}

struct Unplaced {
    canonical: String,
    /// Where the item may lie: between the quoted items around it, or the ends of its chunk.
    bounds: Span,
}

/// One quoted value of an item.
struct Place {
    /// The keys that lead to the value. All items of an inner list have the same keys.
    field: String,
    is_in_list: bool,
    span: Span,
    canonical: String,
}

impl Joined {
    /// Adds one chunk's items. Chunks must come in the order of their starts.
    pub fn add(&mut self, chunk: &Span, nodes: Vec<AnswerNode>) {
        let mut start = chunk.start;
        let as_item = |node| {
            let item = Item::new(node, chunk, start);
            start = item.start;
            item
        };
        let mut new: Vec<_> = nodes.into_iter().map(as_item).collect();
        let mut seen = HashSet::new();
        new.retain(|item| item.places.is_empty() || seen.insert(item.identity()));
        let mut repeated = self.repeated_unplaced(&new, chunk);
        new.retain(|item| !item.places.is_empty() || repeated.next().is_none());
        let reaches_chunk =
            |item: &Item| item.places.iter().any(|place| place.span.end > chunk.start);
        self.open
            .retain(|position| reaches_chunk(&self.items[*position]));
        let twins = self.twins(&new);
        for (item, twin) in new.into_iter().zip(twins) {
            match twin {
                Some(position) => self.items[position].unite(item),
                None => {
                    self.open.push(self.items.len());
                    self.items.push(item);
                }
            }
        }
    }

    /// The leading unquoted items of `new` that repeat the last unquoted items of the chunk before,
    /// where both may lie in the overlap.
    fn repeated_unplaced(&mut self, new: &[Item], chunk: &Span) -> Range<usize> {
        let mut unplaced = Vec::new();
        let mut end = chunk.end;
        for item in new.iter().rev() {
            if item.places.is_empty() {
                unplaced.push(Unplaced {
                    canonical: item.node.canonical(),
                    bounds: item.start..end,
                });
            } else {
                end = item.start;
            }
        }
        unplaced.reverse();
        let earlier = std::mem::replace(&mut self.unplaced, unplaced);
        let repeats = |count: &usize| {
            let mut pairs = earlier[earlier.len() - count..].iter().zip(&self.unplaced);
            pairs.all(|(old, new)| {
                old.canonical == new.canonical && overlap(&old.bounds, &new.bounds)
            })
        };
        let most = earlier.len().min(self.unplaced.len()).min(MAX_RIVALS);
        0..(1..=most).rfind(repeats).unwrap_or(0)
    }

    /// Joins two chunks' versions of one item's inner list.
    pub fn of_two(own: Vec<AnswerNode>, others: Vec<AnswerNode>) -> Vec<AnswerNode> {
        let mut joined = Self::default();
        joined.add(&(0..0), own);
        joined.add(&(0..0), others);
        joined.into_nodes()
    }

    /// For each new item, the earlier item that it duplicates. The most similar pairs are made first.
    fn twins(&self, new: &[Item]) -> Vec<Option<usize>> {
        let mut earlier: Vec<(&Place, usize)> = Vec::new();
        for &position in &self.open {
            earlier.extend(
                self.items[position]
                    .places
                    .iter()
                    .map(|place| (place, position)),
            );
        }
        earlier.sort_by_key(|(place, _)| place.span.start);
        let longest = earlier
            .iter()
            .map(|(place, _)| place.span.len())
            .max()
            .unwrap_or(0);
        let mut pairs = Vec::new();
        for (own, item) in new.iter().enumerate() {
            let mut rivals = HashSet::new();
            for place in &item.places {
                let from = earlier
                    .partition_point(|(other, _)| other.span.start + longest <= place.span.start);
                let near = earlier[from..]
                    .iter()
                    .take_while(|(other, _)| other.span.start < place.span.end);
                let touching = near.filter(|(other, _)| place.touches(other));
                rivals.extend(touching.take(MAX_RIVALS).map(|(_, position)| *position));
            }
            let pair = |position: usize| {
                Some((
                    Reverse(item.likeness(&self.items[position])?),
                    own,
                    position,
                ))
            };
            pairs.extend(rivals.into_iter().filter_map(pair));
        }
        pairs.sort_unstable();
        let mut twins = vec![None; new.len()];
        let mut taken = HashSet::new();
        for (_, own, position) in pairs {
            if twins[own].is_none() && taken.insert(position) {
                twins[own] = Some(position);
            }
        }
        twins
    }

    /// The items, in the order of the source.
    pub fn into_nodes(mut self) -> Vec<AnswerNode> {
        self.items.sort_by_key(|item| item.start);
        self.items.into_iter().map(|item| item.node).collect()
    }
}

impl Item {
    fn new(node: AnswerNode, chunk: &Span, earlier_start: usize) -> Self {
        let extent = node.extent();
        let margin = |extent: &Span| {
            extent
                .start
                .saturating_sub(chunk.start)
                .min(chunk.end.saturating_sub(extent.end))
        };
        Self {
            margin: extent.as_ref().map_or(0, margin),
            start: extent.map_or(earlier_start, |extent| extent.start),
            places: places_of(&node),
            node,
        }
    }

    fn identity(&self) -> (Vec<Span>, String) {
        let spans = self.places.iter().map(|place| place.span.clone());
        (spans.collect(), self.node.canonical())
    }

    /// How similar two items are. `None` if some field has another value at another place, as two rows
    /// under one heading have.
    fn likeness(&self, other: &Self) -> Option<(usize, bool)> {
        let mut likeness = 0;
        let others = other.places.iter().filter(|place| !place.is_in_list);
        for own in self.places.iter().filter(|place| !place.is_in_list) {
            let Some(rival) = others.clone().find(|rival| rival.field == own.field) else {
                continue;
            };
            if !own.touches(rival) && own.canonical != rival.canonical {
                return None;
            }
            likeness += usize::from(own.touches(rival)) + usize::from(own.span == rival.span);
        }
        let is_equal = self.node.canonical() == other.node.canonical();
        Some((likeness, is_equal))
    }

    /// Merges a duplicate into this item. The version that quotes more is taken as complete, and of
    /// equals, the version with more context.
    fn unite(&mut self, mut other: Self) {
        let merit = |item: &Self| {
            let quoted: usize = item.places.iter().map(|place| place.span.len()).sum();
            (quoted, item.margin)
        };
        if merit(&other) > merit(self) {
            std::mem::swap(self, &mut other);
        }
        self.node.complete_from(other.node);
        self.places = places_of(&self.node);
        self.start = self.node.extent().map_or(self.start, |extent| extent.start);
    }
}

impl Place {
    fn touches(&self, other: &Self) -> bool {
        self.field == other.field && overlap(&self.span, &other.span)
    }
}

fn places_of(item: &AnswerNode) -> Vec<Place> {
    let mut places = Vec::new();
    let mut waiting = vec![(item, String::new(), false)];
    while let Some((node, field, is_in_list)) = waiting.pop() {
        match (&node.content, &node.source) {
            (Content::List(items), _) => {
                waiting.extend(items.iter().map(|item| (item, field.clone(), true)))
            }
            (Content::Object(members), _) => {
                waiting.extend(
                    members
                        .iter()
                        .map(|(key, member)| (member, format!("{field}/{key}"), is_in_list)),
                );
            }
            (_, Some(span)) => places.push(Place {
                field,
                is_in_list,
                span: span.clone(),
                canonical: node.canonical(),
            }),
            (_, None) => {}
        }
    }
    places
}

impl AnswerNode {
    /// Whether the value is a list whose items all have a quote.
    pub(crate) fn is_joinable(&self) -> bool {
        matches!(&self.content, Content::List(items) if items.iter().all(|item| item.extent().is_some()))
    }

    /// Fills in what this value lacks from another chunk's version of it.
    pub(crate) fn complete_from(&mut self, other: Self) {
        let is_cut_short = match (&self.source, &other.source) {
            (Some(own), Some(rival)) => overlap(own, rival) && rival.len() > own.len(),
            _ => false,
        };
        if is_cut_short || self.is_null() {
            *self = other;
            return;
        }
        let are_joinable = self.is_joinable() && other.is_joinable();
        match (&mut self.content, other.content) {
            (Content::List(own), Content::List(others)) if are_joinable => {
                *own = Joined::of_two(std::mem::take(own), others);
                self.logprob = None;
            }
            (Content::List(own), Content::List(others)) if own.is_empty() => *own = others,
            (Content::Object(own), Content::Object(others)) if !contradict(own, &others) => {
                for (key, member) in others {
                    match own.iter_mut().find(|(known, _)| *known == key) {
                        Some((_, known)) => known.complete_from(member),
                        None => own.push((key, member)),
                    }
                }
            }
            _ => {}
        }
    }
}

/// Whether two objects differ in an unquoted value, or share no key. That value may be a tag, so their
/// other members must not mix.
fn contradict(own: &[(String, AnswerNode)], others: &[(String, AnswerNode)]) -> bool {
    let is_free =
        |node: &AnswerNode| !node.is_container() && node.source.is_none() && !node.is_null();
    let differs = |(key, member): &(String, AnswerNode)| {
        let rival = others.iter().find(|(known, _)| known == key);
        rival.is_some_and(|(_, rival)| {
            is_free(member) && is_free(rival) && member.canonical() != rival.canonical()
        })
    };
    let shares_key = own
        .iter()
        .any(|(key, _)| others.iter().any(|(known, _)| known == key));
    own.iter().any(differs) || !shares_key
}
