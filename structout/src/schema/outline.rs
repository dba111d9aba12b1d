//! A schema reduced to what is needed to compare two of its values, with unions and references resolved.

use super::graph::{NodeId, Schema, SchemaNode};
use super::keywords::listed_values;
use super::place::Place;
use super::types::Types;
use crate::render::QUOTED;
use std::collections::HashMap;

pub(crate) type OutlineId = usize;

/// A bound on the entries, since nested unions can combine in exponentially many ways.
const MAX_ENTRIES: usize = 100_000;

/// One entry for each distinct place of a schema.
#[derive(Debug)]
pub(crate) struct Outline(Vec<OutlineEntry>);

#[derive(Debug, Default)]
pub(crate) struct OutlineEntry {
    /// The declared keys of all variants, in the schema's order.
    pub properties: Vec<(String, OutlineId)>,
    property_ids: HashMap<String, OutlineId>,
    /// The entry of a map's values.
    pub other_values: OutlineId,
    /// The entries of a tuple's items.
    pub positions: Vec<OutlineId>,
    pub items: OutlineId,
    pub format: Option<String>,
    pub kind: ObjectKind,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) enum ObjectKind {
    #[default]
    Record,
    /// A passage in `quote`, and the `value` that rests on it.
    Cited,
    /// An enum whose variant is a string, or an object's only key.
    KeyedEnum,
    /// An enum whose variant these keys tell. It has none if it is untagged.
    Enum { tags: Vec<String> },
}

impl Outline {
    /// The entry of a value that the schema says nothing of.
    const ANY: OutlineId = 0;
    pub const ROOT: OutlineId = 1;

    pub fn of(schema: &Schema) -> Self {
        let mut builder = Builder {
            schema,
            places: vec![Vec::new(), vec![Schema::ROOT]],
            ids: HashMap::from([(Vec::new(), Self::ANY)]),
        };
        let mut entries = Vec::new();
        while let Some(nodes) = builder.places.get(entries.len()).cloned() {
            entries.push(builder.entry(&schema.place_of(nodes)));
        }
        Self(entries)
    }

    pub fn entry(&self, id: OutlineId) -> &OutlineEntry {
        &self.0[id]
    }
}

impl OutlineEntry {
    pub fn property(&self, key: &str) -> Option<OutlineId> {
        self.property_ids.get(key).copied()
    }

    pub fn member(&self, key: &str) -> OutlineId {
        self.property(key).unwrap_or(self.other_values)
    }

    pub fn is_tuple(&self) -> bool {
        !self.positions.is_empty()
    }

    pub fn item(&self, position: usize) -> OutlineId {
        self.positions.get(position).copied().unwrap_or(self.items)
    }
}

struct Builder<'a> {
    schema: &'a Schema,
    /// The nodes of each entry. Those past the finished entries are still to be read.
    places: Vec<Vec<NodeId>>,
    ids: HashMap<Vec<NodeId>, OutlineId>,
}

impl Builder<'_> {
    fn entry(&mut self, place: &Place<'_>) -> OutlineEntry {
        let schema = self.schema;
        let variants = || place.variants.iter().map(|id| schema.node(*id));
        let mut properties = Vec::new();
        let mut property_ids = HashMap::new();
        for key in place.keys_in_order() {
            if !property_ids.contains_key(key) {
                let id = self.id_of(variants().filter_map(|node| node.property(key)));
                properties.push((key.to_owned(), id));
                property_ids.insert(key.to_owned(), id);
            }
        }
        let tuple_len = variants().map(|node| node.first_items.len()).max();
        let position = |index| self.id_of(variants().map(|node| node.item(index)));
        let positions = (0..tuple_len.unwrap_or(0)).map(position).collect();
        let format = place.forms().find_map(|form| form.text("format"));
        OutlineEntry {
            properties,
            property_ids,
            other_values: self.id_of(variants().filter_map(|node| node.other_values)),
            positions,
            items: self.id_of(variants().map(|node| node.items)),
            format: format.map(str::to_owned),
            kind: kind_of(place),
        }
    }

    fn id_of(&mut self, nodes: impl Iterator<Item = NodeId>) -> OutlineId {
        let mut nodes: Vec<_> = nodes.filter(|id| *id != Schema::ANY).collect();
        nodes.sort_unstable();
        nodes.dedup();
        if self.places.len() >= MAX_ENTRIES {
            return Outline::ANY;
        }
        *self.ids.entry(nodes).or_insert_with_key(|nodes| {
            self.places.push(nodes.clone());
            self.places.len() - 1
        })
    }
}

fn kind_of(place: &Place<'_>) -> ObjectKind {
    let schema = place.schema;
    let variants = place.variants.iter().map(|id| schema.node(*id));
    let variants: Vec<_> = variants.filter(|node| node.types != Types::NULL).collect();
    let is_record = |node: &&SchemaNode| node.lists_properties;
    let records: Vec<_> = variants.iter().copied().filter(is_record).collect();
    // The parts of an `allOf` describe one record together.
    let is_union = |id: &NodeId| {
        let node = schema.node(*id);
        !node.any_of.is_empty() || !node.one_of.is_empty()
    };
    let has_union = place.traversed.iter().chain(&place.variants).any(is_union);
    if records.is_empty() || variants.len() == 1 || !has_union {
        return match records[..] {
            [only] if is_cited(schema, only) => ObjectKind::Cited,
            _ => ObjectKind::Record,
        };
    }
    let is_tag = |id: NodeId| listed_values(schema.keywords(id)).is_some_and(|all| all.len() == 1);
    let properties = records.iter().flat_map(|node| &node.properties);
    let mut tags: Vec<_> = properties
        .filter(|(_, id)| is_tag(*id))
        .map(|(key, _)| key.clone())
        .collect();
    tags.sort_unstable();
    tags.dedup();
    let has_one_key = |node: &&SchemaNode| node.properties.len() == 1 && node.required.len() == 1;
    if tags.is_empty() && records.iter().all(has_one_key) {
        return ObjectKind::KeyedEnum;
    }
    ObjectKind::Enum { tags }
}

fn is_cited(schema: &Schema, record: &SchemaNode) -> bool {
    match &record.properties[..] {
        [(first, quote), (second, _)] => {
            first == "quote" && second == "value" && schema.keywords(*quote).get(QUOTED).is_some()
        }
        _ => false,
    }
}
