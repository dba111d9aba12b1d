//! An item of a list, and what the places of its values tell of where it stands.
//!
//! Free values are looked for too. Finding one can spare a question, but never deletes an item.

use crate::extract::merge::piece::Piece;
use crate::report::Span;
use crate::schema::Place;
use crate::value::AnswerNode;

pub(in crate::extract::merge) struct Item<'a> {
    /// The item, or its last piece.
    pub piece: Piece<'a>,
    /// The earlier pieces of a group that goes on over several chunks.
    pub earlier: Vec<Piece<'a>>,
    /// The item's values that stand in the text, other than those in its lists.
    pub(super) found: Vec<FoundValue<'a>>,
    /// Whether the model has given the item again without the context that it might have come from.
    pub(super) is_confirmed: bool,
}

/// A scalar of an item, with its occurrences in the text that its chunk was shown.
#[derive(Clone)]
pub(super) struct FoundValue<'a> {
    /// The keys that lead to the value.
    pub field: String,
    pub canonical: String,
    occurrences: &'a [Span],
    /// The value's span if it is quoted, or else its only occurrence.
    pub place: Option<Span>,
    /// The bytes that the chunk owns.
    chunk: Span,
}

impl FoundValue<'_> {
    pub fn first_start(&self) -> usize {
        self.occurrences.first().map_or(0, |span| span.start)
    }

    pub fn last(&self) -> Span {
        self.occurrences.last().cloned().unwrap_or_default()
    }

    pub fn may_be_before_chunk(&self) -> bool {
        self.first_start() < self.chunk.start
    }

    pub fn may_be_after_chunk(&self) -> bool {
        self.last().start >= self.chunk.end
    }

    pub fn is_before_chunk(&self) -> bool {
        self.last().start < self.chunk.start
    }

    pub fn occurs_in(&self, bytes: &Span) -> bool {
        let next = self
            .occurrences
            .partition_point(|span| span.start < bytes.start);
        self.occurrences
            .get(next)
            .is_some_and(|span| span.start < bytes.end)
    }

    /// The value's occurrences in the chunk itself.
    pub fn in_chunk(&self) -> &[Span] {
        let up_to = |at| self.occurrences.partition_point(|span| span.start < at);
        &self.occurrences[up_to(self.chunk.start)..up_to(self.chunk.end)]
    }

    /// The value's only occurrence.
    pub fn only_place(&self) -> Option<&Span> {
        self.occurrences
            .first()
            .filter(|_| self.occurrences.len() == 1)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.field == other.field && self.canonical == other.canonical
    }
}

impl<'a> Item<'a> {
    pub(super) fn new(piece: Piece<'a>) -> Self {
        let found_value = |(field, node): (String, &'a AnswerNode)| {
            let occurrences = piece.answer.occurrences_of(node);
            (!occurrences.is_empty()).then(|| FoundValue {
                field,
                canonical: node.canonical(),
                occurrences,
                place: piece.place_of(node),
                chunk: piece.answer.span(),
            })
        };
        Self {
            piece,
            earlier: Vec::new(),
            found: fields_of(piece.node)
                .into_iter()
                .filter_map(found_value)
                .collect(),
            is_confirmed: false,
        }
    }

    pub(super) fn value_of(&self, field: &str) -> Option<&FoundValue<'a>> {
        self.found.iter().find(|value| value.field == field)
    }

    pub(super) fn has(&self, value: &FoundValue<'_>) -> bool {
        self.found.iter().any(|own| own.is_same_as(value))
    }

    /// Whether the item has a list of its own, or is one.
    pub(super) fn is_group(&self) -> bool {
        let has_list =
            |piece: &Piece<'_>| fields_of(piece.node).iter().any(|(_, node)| node.is_list());
        has_list(&self.piece) || !self.earlier.is_empty()
    }

    /// Whether some field has another value in `other`, and the text has both.
    pub(super) fn contradicts(&self, other: &Self) -> bool {
        let differs = |own: &FoundValue<'_>| {
            let rival = other.value_of(&own.field);
            rival.is_some_and(|rival| rival.canonical != own.canonical)
        };
        self.found.iter().any(differs)
    }

    /// Whether the two may be one item, of which a chunk may have seen only a part.
    pub(super) fn could_be(&self, other: &Self) -> bool {
        if self.contradicts(other) {
            return false;
        }
        let (own, rival) = (self.piece.node, other.piece.node);
        let shares_value = self.found.iter().any(|value| other.has(value));
        shares_value || is_part_of(own, rival) || is_part_of(rival, own)
    }

    /// Whether more text could add to the item or change it: some value of it is absent, is a list, is
    /// not in the text, or may be cut short.
    pub(super) fn is_open(&self, place: &Place<'_>) -> bool {
        let answer = self.piece.answer;
        let is_cut = |value: &FoundValue<'_>| {
            value
                .place
                .as_ref()
                .is_some_and(|place| answer.may_cut_short(place))
        };
        let is_all_found = self.found.len() == fields_of(self.piece.node).len();
        !is_all_found || lacks_key(self.piece.node, place) || self.found.iter().any(is_cut)
    }

    /// The one place of each value, if the item is fully quoted and the text has no other.
    pub(super) fn only_places(&self) -> Option<Vec<Span>> {
        let places = self.found.iter().map(|value| value.only_place().cloned());
        let places: Option<Vec<Span>> = places.collect();
        places.filter(|_| self.piece.node.is_fully_quoted() && !self.is_group())
    }

    /// The values that head the item: those of a group, those from before its chunk, and those on a line
    /// above its other values.
    pub(super) fn heading_values(&self) -> impl Iterator<Item = (&FoundValue<'a>, Span)> {
        let view = &self.piece.answer.view;
        let places = self.found.iter().filter_map(|value| value.place.as_ref());
        let last = places.map(|place| place.start).max().unwrap_or(0);
        let heads_all = self.is_group() || self.found.len() == 1;
        // A list of bare texts or numbers has no field for a heading.
        let values = self.found.iter().filter(|_| self.piece.node.is_object());
        values.filter_map(move |value| {
            let line = view.lines_around(value.place.as_ref()?);
            let is_heading = heads_all || line.end <= last || value.is_before_chunk();
            is_heading.then_some((value, line))
        })
    }

    /// The lines of the values that head the item.
    pub fn headings(&self) -> Vec<Span> {
        self.heading_values().map(|(_, line)| line).collect()
    }

    /// Adds the next piece of a group.
    pub(super) fn extend(&mut self, next: Self) {
        self.earlier
            .push(std::mem::replace(&mut self.piece, next.piece));
        let is_new = |value: &FoundValue<'_>| self.value_of(&value.field).is_none();
        let new: Vec<_> = next.found.into_iter().filter(is_new).collect();
        self.found.extend(new);
    }

    /// Replaces the last piece with a fuller reading of it.
    pub(super) fn replace_last(&mut self, fuller: Self) {
        self.piece = fuller.piece;
        if self.earlier.is_empty() {
            self.found = fuller.found;
        }
    }
}

/// The values in `node` that are no objects, each with the keys that lead to it. A list is one value.
fn fields_of(node: &AnswerNode) -> Vec<(String, &AnswerNode)> {
    if !node.is_object() {
        return vec![(String::new(), node)];
    }
    let mut fields = Vec::new();
    for (key, member) in node.members() {
        let below = fields_of(member).into_iter();
        fields.extend(below.map(|(field, value)| (format!("/{key}{field}"), value)));
    }
    fields
}

/// Whether `whole` has every value that `part` has.
fn is_part_of(part: &AnswerNode, whole: &AnswerNode) -> bool {
    if !part.is_object() {
        return part.is_null() || part.canonical() == whole.canonical();
    }
    let is_in_whole = |(key, member): &(String, AnswerNode)| {
        member.is_null() || whole.part(key).is_some_and(|own| is_part_of(member, own))
    };
    part.members().iter().all(is_in_whole)
}

fn lacks_key(node: &AnswerNode, place: &Place<'_>) -> bool {
    let below = |(key, member): &(String, AnswerNode)| lacks_key(member, &place.part(key));
    let keys = place.keys().len();
    let is_short = keys == 0 || node.members().len() < keys;
    node.is_object() && (is_short || node.members().iter().any(below))
}
