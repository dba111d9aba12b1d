//! What a lowered schema wants at a path of the reply.

use super::cursor::Step;
use super::marks::{is_quoted, is_text};
use serde_json::Value;

/// A bound on the references and unions that are followed for one step, since they can be cyclic.
const MAX_BRANCHES: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Number,
    Date,
}

#[derive(Clone, Copy)]
pub(super) enum Slot {
    Quoted {
        kind: Kind,
        is_optional: bool,
    },
    /// A list whose items start with a quoted value.
    List {
        is_optional: bool,
    },
}

impl Slot {
    /// `None` for any other value, and where the branches of a union disagree.
    pub fn at(root: &Value, path: &[Step]) -> Option<Self> {
        let mut schemas = branches(root, vec![root])?;
        let mut is_in_other_list = false;
        for step in path {
            is_in_other_list =
                schemas.iter().any(is_list) && Self::of(root, schemas.clone()).is_none();
            let parts = schemas.iter().filter_map(|schema| part(schema, step));
            schemas = branches(root, parts.collect())?;
        }
        // Such a list may still end in place of this item.
        if is_in_other_list {
            return None;
        }
        Self::of(root, schemas)
    }

    fn of(root: &Value, mut schemas: Vec<&Value>) -> Option<Self> {
        let is_null = |schema: &&Value| schema["type"] == "null";
        let is_optional = schemas.iter().any(is_null);
        schemas.retain(|schema| !is_null(schema));
        if let [list] = schemas[..]
            && is_list(&list)
        {
            return starts_with_quote(root, &list["items"]).then_some(Self::List { is_optional });
        }
        let kind = kind_of(schemas.first()?)?;
        let agree = schemas.iter().all(|schema| kind_of(schema) == Some(kind));
        agree.then_some(Self::Quoted { kind, is_optional })
    }
}

fn is_list(schema: &&Value) -> bool {
    schema["items"].is_object()
}

/// Whether the first choice in writing a value of `schema` is that of a quoted value.
fn starts_with_quote<'a>(root: &'a Value, mut schema: &'a Value) -> bool {
    for _ in 0..MAX_BRANCHES {
        let schemas = branches(root, vec![schema]).unwrap_or_default();
        let first_part = match schemas[..] {
            [only] => first_part(only),
            _ => None,
        };
        match first_part {
            Some(part) => schema = part,
            None => return !schemas.iter().any(is_list) && Slot::of(root, schemas).is_some(),
        }
    }
    false
}

fn first_part(schema: &Value) -> Option<&Value> {
    let first_property = schema["properties"]
        .as_object()
        .and_then(|all| all.values().next());
    first_property.or(schema["prefixItems"].get(0))
}

fn kind_of(schema: &Value) -> Option<Kind> {
    if is_text(schema) {
        Some(Kind::Text)
    } else if schema["format"] == "date" {
        is_quoted(schema).then_some(Kind::Date)
    } else {
        is_quoted(schema).then_some(Kind::Number)
    }
}

fn part<'a>(schema: &'a Value, step: &Step) -> Option<&'a Value> {
    let (declared, others) = match step {
        Step::Key(key) => (schema["properties"].get(key), "additionalProperties"),
        Step::Index(index) => (schema["prefixItems"].get(index), "items"),
    };
    declared.or(schema.get(others).filter(|part| part.is_object()))
}

/// The schemas that `waiting` stand for, with references followed and unions split.
fn branches<'a>(root: &'a Value, mut waiting: Vec<&'a Value>) -> Option<Vec<&'a Value>> {
    let mut found = Vec::new();
    for _ in 0..MAX_BRANCHES {
        let Some(schema) = waiting.pop() else {
            return Some(found);
        };
        if let Some(reference) = schema["$ref"].as_str() {
            waiting.push(root.pointer(reference.trim_start_matches('#'))?);
        } else if let Some(union) = schema["anyOf"].as_array().filter(|_| !is_quoted(schema)) {
            waiting.extend(union);
        } else {
            found.push(schema);
        }
    }
    None
}
