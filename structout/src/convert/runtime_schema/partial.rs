//! The part of a value that has arrived, with the repairs that the whole value will get.

use super::coerce::{coerce, named_members};
use super::rules::{CoercionRule, CoercionRules};
use crate::decode::Input;
use crate::read::NodeKind;
use crate::schema::{NodeId, Schema, Types};
use crate::structured::Structured;
use serde_json::{Map, Value};

/// The partial value. `None` while nothing of it can be shown.
pub(super) fn partial(input: Input<'_>, rules: &CoercionRules, id: NodeId) -> Option<Value> {
    if input.is_complete() {
        return coerce(input, rules, id).ok();
    }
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
    match forms[..] {
        [] => None,
        [only] if types == Types::OBJECT => partial_object(input, rules, only),
        [only] if types == Types::ARRAY => Some(partial_array(input, rules, only)),
        _ => Value::partial(input),
    }
}

fn partial_array(input: Input<'_>, rules: &CoercionRules, rule: &CoercionRule) -> Value {
    let items = input.tree().children(input.index).enumerate();
    let partial_item = |(position, item)| partial(input.at(item, None), rules, rule.item(position));
    items.map_while(partial_item).collect()
}

fn partial_object(input: Input<'_>, rules: &CoercionRules, rule: &CoercionRule) -> Option<Value> {
    let mut object = Map::new();
    for member in named_members(input, rule).ok()? {
        let value = member.key.at(member.key.index + 1, None);
        let declared = rule.properties.get(&member.name).copied();
        let is_dropped = match declared {
            Some(id) => value.is_null() && !rules.takes_null(id),
            None => rule.is_closed,
        };
        let id = declared.or(rule.other_values).unwrap_or(Schema::ANY);
        if !is_dropped && let Some(value) = partial(value, rules, id) {
            object.insert(member.name, value);
        }
    }
    Some(object.into())
}
