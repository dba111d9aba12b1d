//! The part of a value that has arrived, with the repairs that the whole value will get.

use super::coerce::{Member, coerce, named_members};
use super::rules::{CoercionRule, CoercionRules};
use crate::decode::Input;
use crate::read::NodeKind;
use crate::schema::{NodeId, Schema, Types};
use crate::structured::Structured;
use serde_json::{Map, Value};

/// The partial value. `None` while nothing of it can be shown.
pub(super) fn of_root(input: Input<'_>, rules: &CoercionRules) -> Option<Value> {
    match input.node().kind {
        // Even a complete object may be a wrapper, whose key the final value will not have.
        NodeKind::Object => growing(input, rules, Schema::ROOT),
        _ => partial(input, rules, Schema::ROOT),
    }
}

fn partial(input: Input<'_>, rules: &CoercionRules, id: NodeId) -> Option<Value> {
    if input.is_complete() {
        coerce(input, rules, id).ok()
    } else {
        growing(input, rules, id)
    }
}

/// The start of a string, an array or an object. In a union it shows once only one form is left, since
/// the forms may repair it in different ways.
fn growing(input: Input<'_>, rules: &CoercionRules, id: NodeId) -> Option<Value> {
    let types = match input.node().kind {
        NodeKind::Object => Types::OBJECT,
        NodeKind::Array => Types::ARRAY,
        NodeKind::String => Types::STRING,
        _ => return None,
    };
    let mut forms = rules.forms(id);
    forms.retain(|form| form.takes(types));
    // A string that must be one of a list shows once it is complete, as a variant of an enum does.
    if types == Types::STRING {
        forms.retain(|form| form.values.is_none());
    }
    if types == Types::OBJECT && forms.len() > 1 {
        forms.retain(|form| may_be_of(input, rules, form));
    }
    match forms[..] {
        [_, ..] if types == Types::STRING => Value::partial(input),
        [only] if types == Types::OBJECT => partial_object(input, rules, only),
        [only] => Some(partial_array(input, rules, only)),
        _ => None,
    }
}

/// Whether the keys and tags that an object has so far agree with a form.
fn may_be_of(object: Input<'_>, rules: &CoercionRules, form: &CoercionRule) -> bool {
    let agrees = |member: &Member<'_>| {
        let value = member.value;
        let Some(&id) = form.properties.get(&member.name) else {
            return !(form.is_closed && value.is_complete());
        };
        match &rules.get(id).values {
            Some(tags) if value.is_complete() => {
                coerce(value, rules, id).is_ok_and(|tag| tags.contains(&tag.to_string()))
            }
            _ => true,
        }
    };
    named_members(object, form).is_ok_and(|members| members.iter().all(agrees))
}

fn partial_array(input: Input<'_>, rules: &CoercionRules, rule: &CoercionRule) -> Value {
    let items = input.tree().children(input.index).enumerate();
    let partial_item = |(position, item)| partial(input.at(item, None), rules, rule.item(position));
    items.map_while(partial_item).collect()
}

fn partial_object(input: Input<'_>, rules: &CoercionRules, rule: &CoercionRule) -> Option<Value> {
    let expects_other_keys = rule.properties.is_empty() || rule.other_values.is_some();
    let mut object = Map::new();
    for member in named_members(input, rule).ok()? {
        let value = member.value;
        let declared = rule.properties.get(&member.name).copied();
        let is_dropped = match declared {
            Some(id) => value.is_null() && !rules.takes_null(id),
            None => rule.is_closed || !expects_other_keys,
        };
        let id = declared.or(rule.other_values).unwrap_or(Schema::ANY);
        if !is_dropped && let Some(value) = partial(value, rules, id) {
            object.insert(member.name, value);
        }
    }
    Some(object.into())
}
