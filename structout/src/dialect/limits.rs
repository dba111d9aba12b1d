//! The vendors' limits on recursion and size, checked on a lowered schema.

use super::Dialect;
use crate::schema::{Json, NodeId, Object, Schema};
use std::collections::HashSet;

pub(super) const FREE_FORM: &str =
    "it holds free-form JSON, and this vendor needs every key and type named";
pub(super) const OTHER_KEYS_TAKEN: &str = "it has free keys beside one named `other_keys`";
pub(super) const RECURSION: &str = "it is recursive, and this vendor has no recursion";
pub(super) const REQUIRED_RECURSION: &str = "it is recursive through a required field: make that an `Option`, or give it `#[serde(default)]`";

/// What a vendor counts. Each definition counts once, however often it is used.
pub(super) struct Counts {
    pub depth: usize,
    pub properties: usize,
    pub optionals: usize,
    pub unions: usize,
    pub enum_values: usize,
    pub name_bytes: usize,
    /// The most bytes of names in one enum of over 250 values.
    large_enum_bytes: usize,
}

impl Counts {
    pub const ZERO: Self = Self {
        depth: 0,
        properties: 0,
        optionals: 0,
        unions: 0,
        enum_values: 0,
        name_bytes: 0,
        large_enum_bytes: 0,
    };

    pub const fn excess(&self, dialect: Dialect) -> Option<&'static str> {
        Some(match dialect {
            Dialect::Anthropic if self.optionals > 24 => {
                "the schema has more than 24 optional fields"
            }
            Dialect::Anthropic if self.unions > 16 => {
                "the schema has more than 16 fields with a union type"
            }
            _ if !dialect.is_openai() => return None,
            _ if self.depth > 10 => "it nests more than 10 levels deep",
            _ if self.properties > 5000 => "the schema has more than 5,000 fields",
            _ if self.enum_values > 1000 => "the schema has more than 1,000 variants",
            _ if self.name_bytes > 120_000 => {
                "the schema has more than 120,000 characters of names"
            }
            _ if self.large_enum_bytes > 15_000 => {
                "an enum of over 250 variants has more than 15,000 characters of names"
            }
            _ => return None,
        })
    }

    /// Adds one list of allowed values.
    pub const fn add_enum(&mut self, values: usize, bytes: usize) {
        self.enum_values += values;
        self.name_bytes += bytes;
        if values > 250 && bytes > self.large_enum_bytes {
            self.large_enum_bytes = bytes;
        }
    }

    fn add(&mut self, schema: &Object, depth: usize) {
        let is_container = matches!(schema.text("type"), Some("object" | "array"));
        let depth = depth + usize::from(is_container);
        self.depth = self.depth.max(depth);
        let required: HashSet<_> = schema.required().collect();
        for (name, property) in schema.subschemas("properties") {
            self.properties += 1;
            self.optionals += usize::from(!required.contains(name));
            self.unions += usize::from(property.get("anyOf").is_some());
            self.name_bytes += name.len();
        }
        let values = schema.items("enum");
        let names = values.iter().filter_map(Json::as_str);
        self.add_enum(values.len(), names.map(str::len).sum());
        for inner in subschemas(schema) {
            self.add(inner, depth);
        }
    }
}

pub(super) fn check_size(root: &Object, dialect: Dialect) -> Result<(), String> {
    let mut counts = Counts::ZERO;
    for (_, schema) in root.subschemas("$defs") {
        counts.add(schema, 0);
    }
    counts.add(root, 0);
    match counts.excess(dialect) {
        Some(excess) => Err(excess.into()),
        None => Ok(()),
    }
}

pub(super) fn check_recursion(schema: &Schema, dialect: Dialect) -> Result<(), String> {
    let (through_optionals, why) = match dialect {
        Dialect::Anthropic => (true, RECURSION),
        Dialect::Gemini => (false, REQUIRED_RECURSION),
        _ => return Ok(()),
    };
    if has_cycle(schema, through_optionals) {
        return Err(why.into());
    }
    Ok(())
}

/// Whether the graph has a cycle. Nodes with no incoming edge are removed repeatedly, until only cycles
/// are left.
fn has_cycle(schema: &Schema, through_optionals: bool) -> bool {
    let edges_of = |id: NodeId| {
        let node = schema.node(id);
        let is_followed =
            move |(name, _): &&(String, NodeId)| through_optionals || node.required.contains(name);
        let properties = node.properties.iter().filter(is_followed);
        let edges = node.unnamed_edges().chain(properties.map(|(_, id)| *id));
        edges.filter(|target| *target != Schema::ANY)
    };
    let mut incoming = vec![0; schema.ids().len()];
    for target in schema.ids().flat_map(edges_of) {
        incoming[target] += 1;
    }
    let mut removable: Vec<_> = schema.ids().filter(|id| incoming[*id] == 0).collect();
    while let Some(id) = removable.pop() {
        for target in edges_of(id) {
            incoming[target] -= 1;
            if incoming[target] == 0 {
                removable.push(target);
            }
        }
    }
    incoming.iter().any(|edges| *edges > 0)
}

fn subschemas(schema: &Object) -> impl Iterator<Item = &Object> {
    let properties = schema.subschemas("properties");
    let listed = schema
        .items("anyOf")
        .iter()
        .chain(schema.items("prefixItems"))
        .filter_map(Json::as_object);
    properties
        .map(|(_, property)| property)
        .chain(listed)
        .chain(schema.object("items"))
        .chain(schema.object("additionalProperties"))
}
