//! Prepares a schemars schema for a model: closes its objects, and restores the order of their properties.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use std::collections::BTreeSet;

const BRANCHES: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Keywords whose values are data, and not schemas.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
/// Keywords whose values map names to schemas.
const NAMED: [&str; 3] = ["$defs", "patternProperties", "properties"];

/// Forbids other keys in each object that lists all its own. schemars leaves them open, as serde
/// does, which then drops a key that the model has misnamed.
pub(super) fn closed(mut schema: Value) -> Value {
    // A definition is left open if any use of it shares an object with more keys.
    let mut shared = BTreeSet::new();
    loop {
        let mut found = shared.clone();
        each_object(&mut schema, &shared, &mut |keywords, is_shared| {
            let target = keywords.get("$ref").and_then(Value::as_str);
            found.extend(target.filter(|_| is_shared).map(str::to_owned));
        });
        if found == shared {
            break;
        }
        shared = found;
    }
    each_object(&mut schema, &shared, &mut |keywords, is_shared| {
        if keywords.contains_key("properties") && !is_shared {
            keywords
                .entry("additionalProperties")
                .or_insert(false.into());
        }
    });
    schema
}

/// A callback on a schema's keywords. The flag says whether the schema describes only a part of its object.
type Visit<'a> = &'a mut dyn FnMut(&mut Map<String, Value>, bool);

fn each_object(root: &mut Value, shared: &BTreeSet<String>, visit: Visit<'_>) {
    let definitions = root.get_mut("$defs").and_then(Value::as_object_mut);
    for (name, definition) in definitions.into_iter().flatten() {
        walk(
            definition,
            shared.contains(&format!("#/$defs/{name}")),
            visit,
        );
    }
    walk(root, shared.contains("#"), visit);
}

fn walk(schema: &mut Value, is_shared: bool, visit: Visit<'_>) {
    let keywords = match schema {
        Value::Array(schemas) => {
            return schemas
                .iter_mut()
                .for_each(|one| walk(one, is_shared, visit));
        }
        Value::Object(keywords) => keywords,
        _ => return,
    };
    let parts = ["properties", "$ref", "anyOf", "oneOf"].into_iter();
    let has_several = parts.filter(|part| keywords.contains_key(*part)).count() > 1;
    let is_shared = is_shared || has_several || keywords.contains_key("allOf");
    visit(keywords, is_shared);
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            (name, _) if name == "$defs" || DATA.contains(&name) => {}
            (name, Value::Object(named)) if NAMED.contains(&name) => {
                named
                    .values_mut()
                    .for_each(|inner| walk(inner, false, visit));
            }
            (name, inner) => walk(inner, is_shared && BRANCHES.contains(&name), visit),
        }
    }
}

/// Writes properties in the order of `required`, which is the type's, if a `Value` has sorted them.
pub(super) struct InOrder<'a> {
    value: &'a Value,
    /// The names that come first, if the value is a list of properties.
    first: &'a [Value],
}

impl<'a> InOrder<'a> {
    pub fn of(value: &'a Value) -> Self {
        Self { value, first: &[] }
    }
}

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let members = match self.value {
            Value::Object(members) => members,
            Value::Array(items) => return serializer.collect_seq(items.iter().map(Self::of)),
            scalar => return scalar.serialize(serializer),
        };
        let required = self.value["required"]
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        let mut ordered = Vec::from_iter(members);
        if members.keys().is_sorted() {
            let rank = |key: &String| self.first.iter().position(|name| name == key);
            ordered.sort_by_key(|(key, _)| rank(key).unwrap_or(usize::MAX));
        }
        serializer.collect_map(ordered.into_iter().map(|(key, value)| {
            let first = if key == "properties" { required } else { &[] };
            (key, InOrder { value, first })
        }))
    }
}
