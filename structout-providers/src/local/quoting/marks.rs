//! Finds the values that a lowered schema marks as quoted, with `x-quoted`.

use serde_json::{Map, Value};
use std::collections::HashSet;

const MARK: &str = "x-quoted";

/// Whether the schema is a marked string, number or date. A decimal is a union of a number and a
/// string.
pub(super) fn is_quoted(schema: &Value) -> bool {
    let is_scalar = match schema["anyOf"].as_array() {
        Some(branches) => branches.iter().any(|branch| branch["type"] == "number"),
        None => matches!(
            schema["type"].as_str(),
            Some("string" | "number" | "integer")
        ),
    };
    schema[MARK] == true && is_scalar && schema.get("enum").is_none()
}

pub(super) fn is_text(schema: &Value) -> bool {
    is_quoted(schema) && schema["type"] == "string" && schema["format"] != "date"
}

fn is_optional_text(schema: &Value) -> bool {
    let branches = schema["anyOf"].as_array().map(Vec::as_slice);
    matches!(branches, Some([text, null]) if is_text(text) && null["type"] == "null")
}

/// The keys whose type is an optional quoted text at every place where they occur in the schema.
pub(super) fn keys_of_optional_texts(root: &Value) -> HashSet<&str> {
    let mut keys = HashSet::new();
    let mut others = HashSet::new();
    let mut waiting = vec![root];
    while let Some(schema) = waiting.pop() {
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            let kind = if is_optional_text(property) {
                &mut keys
            } else {
                &mut others
            };
            kind.insert(key.as_str());
        }
        waiting.extend(parts_of(schema));
        waiting.extend(
            schema["$defs"]
                .as_object()
                .into_iter()
                .flat_map(Map::values),
        );
    }
    &keys - &others
}

/// The `$ref` targets that contain a marked value, directly or through other references.
pub(super) fn quoting_definitions(root: &Value) -> HashSet<String> {
    let mut quoting = HashSet::new();
    loop {
        let definitions = root["$defs"].as_object().into_iter().flatten();
        let found = definitions.filter(|(_, schema)| reaches_mark(schema, &quoting));
        let found: HashSet<_> = found.map(|(name, _)| format!("#/$defs/{name}")).collect();
        if found.len() == quoting.len() {
            return found;
        }
        quoting = found;
    }
}

pub(super) fn reaches_mark(schema: &Value, quoting: &HashSet<String>) -> bool {
    let refers_to_mark = schema["$ref"]
        .as_str()
        .is_some_and(|name| quoting.contains(name));
    is_quoted(schema) || refers_to_mark || parts_of(schema).any(|part| reaches_mark(part, quoting))
}

fn parts_of(schema: &Value) -> impl Iterator<Item = &Value> {
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(Map::values);
    let listed = ["anyOf", "prefixItems"]
        .into_iter()
        .filter_map(|key| schema[key].as_array());
    let others = ["items", "additionalProperties"]
        .into_iter()
        .filter_map(|key| schema.get(key));
    properties.chain(listed.flatten()).chain(others)
}
