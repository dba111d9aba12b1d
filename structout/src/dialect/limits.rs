//! The vendors' limits on recursion and size, checked on a lowered schema.

use super::Dialect;
use crate::schema::{Json, Object};
use std::collections::{HashMap, HashSet};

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
        for inner in subschemas(schema, true) {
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

pub(super) fn check_recursion(root: &Object, dialect: Dialect) -> Result<(), String> {
    let (through_optionals, why) = match dialect {
        Dialect::Anthropic => (true, RECURSION),
        Dialect::Gemini => (false, REQUIRED_RECURSION),
        _ => return Ok(()),
    };
    let definitions: HashMap<_, _> = root.subschemas("$defs").collect();
    let mut cycles = Cycles {
        definitions: &definitions,
        through_optionals,
        is_open: HashMap::new(),
    };
    if definitions.keys().any(|name| cycles.reaches_open(name)) {
        Err(why.into())
    } else {
        Ok(())
    }
}

struct Cycles<'a> {
    definitions: &'a HashMap<&'a str, &'a Object>,
    through_optionals: bool,
    is_open: HashMap<&'a str, bool>,
}

impl<'a> Cycles<'a> {
    fn reaches_open(&mut self, name: &'a str) -> bool {
        if let Some(is_open) = self.is_open.get(name) {
            return *is_open;
        }
        self.is_open.insert(name, true);
        let found = self
            .definitions
            .get(name)
            .is_some_and(|schema| self.visit(schema));
        self.is_open.insert(name, false);
        found
    }

    fn visit(&mut self, schema: &'a Object) -> bool {
        let reference = schema.text("$ref");
        let target = reference.and_then(|reference| reference.strip_prefix("#/$defs/"));
        match target {
            Some(name) => self.reaches_open(name),
            None => subschemas(schema, self.through_optionals).any(|inner| self.visit(inner)),
        }
    }
}

fn subschemas(schema: &Object, with_optionals: bool) -> impl Iterator<Item = &Object> {
    let required: HashSet<_> = schema.required().collect();
    let is_counted = move |(name, _): &(&str, &Object)| with_optionals || required.contains(name);
    let properties = schema.subschemas("properties").filter(is_counted);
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
