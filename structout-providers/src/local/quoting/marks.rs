//! Finds the values that a lowered schema marks as quoted, with `x-quoted`.

use serde_json::{Map, Value};
use std::collections::HashSet;

const MARK: &str = "x-quoted";

/// The end of the name of a definition's marked copy.
const SUFFIX: &str = ".quoted";

/// Whether the schema is a marked string, number or date. A decimal is a union of a number and a
/// string.
pub(super) fn is_quoted(schema: &Value) -> bool {
    let is_scalar = match schema["anyOf"].as_array() {
        Some(branches) => is_decimal(branches),
        None => matches!(
            schema["type"].as_str(),
            Some("string" | "number" | "integer")
        ),
    };
    schema[MARK] == true && is_scalar && schema.get("enum").is_none()
}

fn is_decimal(branches: &[Value]) -> bool {
    let has = |kind: &str| branches.iter().any(|branch| branch["type"] == kind);
    branches.len() == 2 && has("number") && has("string")
}

/// Moves each mark on a union, a list, an object or a reference down to the scalars that it holds for.
pub fn push_marks_down(root: &mut Value) {
    let originals = root["$defs"].as_object().cloned().unwrap_or_default();
    let mut wanted = Vec::new();
    push_down(root, false, &mut wanted);
    // A definition may be used unmarked too, so a marked reference gets a copy.
    while let Some(name) = wanted.pop() {
        let copy_name = format!("{name}{SUFFIX}");
        if let (Some(original), None) = (originals.get(&name), root["$defs"].get(&copy_name)) {
            let mut copy = original.clone();
            push_down(&mut copy, true, &mut wanted);
            root["$defs"][copy_name] = copy;
        }
    }
}

/// Marks the scalars in `schema`, and adds the definitions that need a marked copy to `wanted`.
fn push_down(schema: &mut Value, is_inherited: bool, wanted: &mut Vec<String>) {
    let is_marked = is_inherited || schema[MARK] == true;
    if is_marked && schema.is_object() {
        schema[MARK] = true.into();
    }
    if is_quoted(schema) {
        return;
    }
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let (parts, is_marked): (Vec<_>, _) = match (keyword.as_str(), value) {
            ("$ref", Value::String(reference)) if is_marked => {
                if let Some(name) = reference.strip_prefix("#/$defs/") {
                    wanted.push(name.to_owned());
                    *reference += SUFFIX;
                }
                continue;
            }
            ("$defs", Value::Object(all)) => (all.values_mut().collect(), false),
            ("properties", Value::Object(all)) => (all.values_mut().collect(), is_marked),
            ("anyOf" | "prefixItems", Value::Array(all)) => (all.iter_mut().collect(), is_marked),
            ("items" | "additionalProperties", part) => (vec![part], is_marked),
            _ => continue,
        };
        for part in parts {
            push_down(part, is_marked, wanted);
        }
    }
}

pub(super) fn is_text(schema: &Value) -> bool {
    is_quoted(schema) && schema["type"] == "string" && schema["format"] != "date"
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
