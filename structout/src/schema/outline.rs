//! A schema reduced to what is needed to compare two of its values, with unions and references resolved.

use super::graph::{NodeId, Schema, SchemaNode};
use super::json::Object;
use super::keywords::listed_values;
use super::place::Place;
use super::types::Types;
use crate::render::{DISTINCT_NULL, OWN_DEFAULT, QUOTED};
use crate::shape::Defaults;
use crate::value::AnswerNode;
use std::collections::{BTreeSet, HashMap};

pub(crate) type OutlineId = usize;

/// How the patterns of times without an offset end. JSON Schema has no format for those.
const FRACTION_OF_SECOND: &str = r":[0-9]{2}(\.[0-9]{1,9})?$";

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
    /// Whether a list has a fixed length, so that each position means something.
    pub is_positional: bool,
    pub format: Option<String>,
    pub kind: ObjectKind,
    pub absence: Absence,
}

/// The written values that mean the same as leaving the value out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) enum Absence {
    /// `null` and `[]`.
    #[default]
    Nothing,
    /// Those, and `false`, zero, `""` and `{}`.
    Empty,
    /// The value with this canonical text.
    Default(String),
    /// None does. So it is for an item, a map's value, and a field whose default is not known.
    Never,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) enum ObjectKind {
    #[default]
    Record,
    /// A passage in `quote`, and the `value` that rests on it.
    Cited,
    /// An enum whose variant is a string, or an object's only key.
    KeyedEnum,
    /// An enum whose variant is the first that fits an object's keys.
    Untagged(Vec<VariantKeys>),
    /// An enum whose variant these keys tell.
    Tagged { tags: Vec<String> },
}

#[derive(Debug, PartialEq)]
pub(crate) struct VariantKeys {
    pub declared: BTreeSet<String>,
    pub required: BTreeSet<String>,
}

impl Outline {
    /// The entry of a value that the schema says nothing of.
    const ANY: OutlineId = 0;
    pub const ROOT: OutlineId = 1;

    pub fn of(schema: &Schema, defaults: &Defaults) -> Self {
        let anything = (Vec::new(), Absence::Nothing);
        let mut builder = Builder {
            schema,
            defaults,
            places: vec![anything.clone(), (vec![Schema::ROOT], Absence::Nothing)],
            ids: HashMap::from([(anything, Self::ANY)]),
        };
        let mut entries = Vec::new();
        while let Some((nodes, absence)) = builder.places.get(entries.len()).cloned() {
            entries.push(builder.entry(&schema.place_of(nodes), absence));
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

    pub fn is_map(&self) -> bool {
        self.properties.is_empty() && self.other_values != Outline::ANY
    }

    pub fn item(&self, position: usize) -> OutlineId {
        self.positions.get(position).copied().unwrap_or(self.items)
    }
}

/// The nodes that describe a place, and what stands for its absence.
type Key = (Vec<NodeId>, Absence);

struct Builder<'a> {
    schema: &'a Schema,
    defaults: &'a Defaults,
    /// The key of each entry. Those past the finished entries are still to be read.
    places: Vec<Key>,
    ids: HashMap<Key, OutlineId>,
}

impl Builder<'_> {
    fn entry(&mut self, place: &Place<'_>, absence: Absence) -> OutlineEntry {
        let schema = self.schema;
        let variants = || place.variants.iter().map(|id| schema.node(*id));
        let mut properties = Vec::new();
        let mut property_ids = HashMap::new();
        for key in place.keys_in_order() {
            if !property_ids.contains_key(key) {
                let absence = variants().find_map(|node| self.absence_of(node, key));
                let nodes = variants().filter_map(|node| node.property(key));
                let id = self.id_of(nodes, absence.unwrap_or_default());
                properties.push((key.to_owned(), id));
                property_ids.insert(key.to_owned(), id);
            }
        }
        let tuple_len = variants()
            .map(|node| node.first_items.len())
            .max()
            .unwrap_or(0);
        let position =
            |index| self.id_of(variants().map(|node| node.item(index)), Absence::Nothing);
        let positions = (0..tuple_len).map(position).collect();
        let other_values = Vec::from_iter(variants().filter_map(|node| node.other_values));
        let other_absence = if other_values.is_empty() {
            Absence::Nothing
        } else {
            Absence::Never
        };
        OutlineEntry {
            properties,
            property_ids,
            other_values: self.id_of(other_values.into_iter(), other_absence),
            positions,
            items: self.id_of(variants().map(|node| node.items), Absence::Never),
            is_positional: tuple_len > 0 || has_fixed_length(place),
            format: format_of(place).map(str::to_owned),
            kind: kind_of(place),
            absence,
        }
    }

    /// `None` unless `object` may leave out `key`.
    fn absence_of(&self, object: &SchemaNode, key: &str) -> Option<Absence> {
        let id = object
            .property(key)
            .filter(|_| !object.required.contains(key))?;
        let keywords = self.schema.keywords(id);
        let default = keywords.get("default").map(ToString::to_string);
        let default = default.and_then(|json| AnswerNode::parse(&json, usize::MAX));
        let is_nullable = self.schema.place_of(vec![id]).takes("null");
        Some(match default.filter(|default| !default.is_null()) {
            Some(default) => Absence::Default(default.canonical()),
            None if matches!(keywords.text("$comment"), Some(OWN_DEFAULT | DISTINCT_NULL)) => {
                Absence::Never
            }
            None if is_nullable => Absence::Nothing,
            None if self.defaults.unknown.contains(key) => Absence::Never,
            None if self.defaults.empty.contains(key) => Absence::Empty,
            None => Absence::Nothing,
        })
    }

    fn id_of(&mut self, nodes: impl Iterator<Item = NodeId>, absence: Absence) -> OutlineId {
        let mut nodes: Vec<_> = nodes.filter(|id| *id != Schema::ANY).collect();
        nodes.sort_unstable();
        nodes.dedup();
        if self.places.len() >= MAX_ENTRIES {
            return Outline::ANY;
        }
        *self.ids.entry((nodes, absence)).or_insert_with_key(|key| {
            self.places.push(key.clone());
            self.places.len() - 1
        })
    }
}

fn has_fixed_length(place: &Place<'_>) -> bool {
    let is_fixed = |form: &Object| {
        let [least, most] = ["minItems", "maxItems"].map(|bound| form.get(bound)?.as_number());
        least.is_some() && least == most
    };
    !place.is_set() && place.forms().any(is_fixed)
}

fn format_of<'a>(place: &Place<'a>) -> Option<&'a str> {
    place.forms().find_map(|form| {
        let is_time = form
            .text("pattern")
            .is_some_and(|pattern| pattern.ends_with(FRACTION_OF_SECOND));
        form.text("format").or(is_time.then_some("time"))
    })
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
    if !tags.is_empty() {
        return ObjectKind::Tagged { tags };
    }
    if records.iter().all(has_one_key) {
        return ObjectKind::KeyedEnum;
    }
    let keys = |node: &SchemaNode| VariantKeys {
        declared: node.properties.iter().map(|(key, _)| key.clone()).collect(),
        required: node.required.clone(),
    };
    ObjectKind::Untagged(records.into_iter().map(keys).collect())
}

fn is_cited(schema: &Schema, record: &SchemaNode) -> bool {
    match &record.properties[..] {
        [(first, quote), (second, _)] => {
            first == "quote" && second == "value" && schema.keywords(*quote).get(QUOTED).is_some()
        }
        _ => false,
    }
}
