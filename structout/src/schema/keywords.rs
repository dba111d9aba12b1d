//! What the keywords of one subschema say, with no reference or union followed: which values it
//! takes, and where it describes their parts.

use super::build::kind_of;
use super::json::{Json, Object};
use crate::report::{EACH, index_of};

/// Keywords that put no limit on a value.
const REMARKS: [&str; 8] = [
    "$schema",
    "$defs",
    "$comment",
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
];

pub(crate) static ANYTHING: Object = Object {
    members: Vec::new(),
    reshape: None,
};

/// Where a schema keeps the subschema for one part of a value.
pub(crate) enum Slot {
    Property(String),
    Position(usize),
    /// `items`.
    Items,
    /// `additionalProperties`.
    OtherValues,
    /// The part may be anything.
    Free,
}

/// The JSON type that a keyword constrains, if it is only one.
pub(crate) fn subject(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => "number",
        "minLength" | "maxLength" | "pattern" | "format" => "string",
        "items" | "prefixItems" | "minItems" | "maxItems" | "uniqueItems" | "contains" => "array",
        "properties"
        | "required"
        | "additionalProperties"
        | "propertyNames"
        | "minProperties"
        | "maxProperties" => "object",
        _ => return None,
    })
}

pub(crate) fn is_free_form(schema: &Object) -> bool {
    let mut keywords = schema.members.iter();
    keywords.all(|(keyword, _)| REMARKS.contains(&keyword.as_str()))
}

/// The values of `enum` or `const`.
pub(crate) fn listed_values(form: &Object) -> Option<&[Json]> {
    match (form.get("const"), form.get("enum")) {
        (Some(only), _) => Some(std::slice::from_ref(only)),
        (None, Some(Json::Array(values))) => Some(values),
        _ => None,
    }
}

pub(crate) fn takes(form: &Object, kind: &str) -> bool {
    if let Some(values) = listed_values(form) {
        let has_kind = |value| kind_of(value).is_ok_and(|own| own == kind);
        return values.iter().any(has_kind);
    }
    match form.get("type") {
        Some(Json::Array(kinds)) => kinds.iter().any(|own| own.as_str() == Some(kind)),
        Some(own) => own.as_str() == Some(kind),
        None => {
            let mut keywords = form.members.iter();
            keywords.any(|(keyword, _)| subject(keyword) == Some(kind))
        }
    }
}

/// Whether the form is an array of any length. A tuple, or an array of one length, is none.
pub(crate) fn is_list(form: &Object) -> bool {
    let is_tuple = !form.items("prefixItems").is_empty() || !form.items("items").is_empty();
    let length = |keyword| form.get(keyword).and_then(Json::as_number);
    let is_fixed = length("maxItems").is_some() && length("maxItems") == length("minItems");
    takes(form, "array") && !is_tuple && !is_fixed
}

/// Where the form describes what `step` leads to.
pub(crate) fn slots_of(form: &Object, step: &str) -> Vec<Slot> {
    if is_free_form(form) {
        return vec![Slot::Free];
    }
    let mut slots = Vec::new();
    if takes(form, "object") {
        slots.extend(member_slots(form, step));
    }
    if takes(form, "array") {
        slots.extend(item_slots(form, step));
    }
    slots
}

fn member_slots(form: &Object, step: &str) -> Vec<Slot> {
    let declared = form.object("properties");
    let declared = declared.map_or(&[][..], |all| &all.members);
    if declared.iter().any(|(key, _)| key == step) {
        return vec![Slot::Property(step.to_owned())];
    }
    // An object that lists its properties is taken to have no others, unless it says so.
    let others = match form.get("additionalProperties") {
        Some(Json::Object(_)) => Slot::OtherValues,
        _ if form.get("patternProperties").is_some() => Slot::Free,
        Some(any) if any.is("true") => Slot::Free,
        None if declared.is_empty() => Slot::Free,
        _ => return Vec::new(),
    };
    let mut slots = vec![others];
    if step == EACH {
        slots.extend(declared.iter().map(|(key, _)| Slot::Property(key.clone())));
    }
    slots
}

fn item_slots(form: &Object, step: &str) -> Vec<Slot> {
    let positions = form.items("prefixItems").len();
    let max_items = form.get("maxItems").and_then(Json::as_number);
    let has_room_at = |index: usize| max_items.is_none_or(|max| (index as f64) < max);
    let rest = match form.get("items") {
        Some(Json::Object(_)) => Some(Slot::Items),
        Some(none) if none.is("false") => None,
        _ => Some(Slot::Free),
    };
    match index_of(step) {
        Some(index) if index < positions => vec![Slot::Position(index)],
        Some(index) => Vec::from_iter(rest.filter(|_| has_room_at(index))),
        None if step == EACH => {
            let rest = rest.filter(|_| has_room_at(positions));
            (0..positions).map(Slot::Position).chain(rest).collect()
        }
        None => Vec::new(),
    }
}
