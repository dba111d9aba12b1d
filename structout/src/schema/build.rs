//! Small operations on schemas, which are the same for every dialect.

use super::json::{Json, Object};
use std::collections::HashMap;

const MAX_PARTS: usize = 256;

/// A result whose error says why a dialect cannot take a schema.
pub(crate) type Lowering<T = Object> = Result<T, String>;

pub(crate) fn as_schema(json: &Json) -> Lowering {
    match json {
        Json::Object(schema) => Ok(schema.clone()),
        _ if json.is("true") => Ok(Object::default()),
        _ => Err("it has a schema that nothing satisfies".into()),
    }
}

pub(crate) fn merge_all_of(schema: &mut Object) -> Lowering<()> {
    while let Some(Json::Array(parts)) = schema.take("allOf") {
        // Each part is a pass over what has been merged so far.
        if parts.len() > MAX_PARTS {
            return Err(format!(
                "it combines more than {MAX_PARTS} schemas in one `allOf`"
            ));
        }
        for part in &parts {
            let so_far = std::mem::take(schema);
            let part = as_schema(part)?;
            *schema = merged(so_far, &part.members)?;
        }
    }
    let has_structure = schema.get("properties").is_some();
    if has_structure && schema.get("$ref").is_some() {
        Err("it extends a reference with more properties".into())
    } else {
        Ok(())
    }
}

/// `schema` with more keywords, which may not contradict its own.
pub(crate) fn merged(mut schema: Object, more: &[(String, Json)]) -> Lowering {
    let keys = schema.members.iter().map(|(key, _)| key.clone());
    let positions: HashMap<String, usize> = keys.zip(0..).collect();
    for (key, value) in more {
        let Some(&position) = positions.get(key) else {
            schema.members.push((key.clone(), value.clone()));
            continue;
        };
        match (&mut schema.members[position].1, value) {
            (own, _) if own == value || key == "description" => {}
            (Json::Array(own), Json::Array(more)) if key == "required" || key == "examples" => {
                own.extend_from_slice(more);
            }
            (Json::Object(own), Json::Object(more)) if key == "properties" => {
                *own = merged(std::mem::take(own), &more.members)?;
            }
            _ => return Err(format!("it combines two values of `{key}`")),
        }
    }
    Ok(schema)
}

pub(crate) fn kind_of(value: &Json) -> Lowering<String> {
    Ok(String::from(match value {
        Json::String(_) => "string",
        Json::Token(token) if token == "null" => "null",
        Json::Token(token) if token == "true" || token == "false" => "boolean",
        Json::Token(_) => "number",
        _ => return Err("its `enum` or `const` is not a scalar".into()),
    }))
}

pub(crate) fn is_nullable(schema: &Object) -> bool {
    let mut branches = schema.items("anyOf").iter().filter_map(Json::as_object);
    schema.text("type") == Some("null") || branches.any(is_nullable)
}

pub(crate) fn of_type(kind: &str) -> Object {
    Object::default().with("type", kind)
}

pub(crate) fn any_of(branches: Vec<Object>) -> Object {
    Object::default().with("anyOf", branches)
}

pub(crate) fn closed_object(properties: Vec<(String, Object)>) -> Object {
    let names: Vec<_> = properties
        .iter()
        .map(|(name, _)| Json::from(&**name))
        .collect();
    let members = properties
        .into_iter()
        .map(|(name, schema)| (name, Json::Object(schema)));
    closed_object_requiring(Object::of(members), names)
}

pub(crate) fn closed_object_requiring(properties: Object, required: impl Into<Json>) -> Object {
    of_type("object")
        .with("properties", properties)
        .with("required", required)
        .with("additionalProperties", Json::token(false))
}
