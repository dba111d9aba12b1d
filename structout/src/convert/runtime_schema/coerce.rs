//! Coercion: the repairs that a type's decoder makes, guided by a run-time schema instead.
//!
//! What cannot be coerced is left as it is written, for the validator to report.

use super::rules::{CoercionRule, CoercionRules, type_of};
use crate::Structured;
use crate::decode::{Decoded, Edit, Input};
use crate::read::{NodeKind, flags};
use crate::report::RepairKind;
use crate::schema::{NodeId, Schema, Types};
use serde_json::{Map, Number, Value};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

pub(super) fn coerce(input: Input<'_>, rules: &CoercionRules, id: NodeId) -> Decoded<Value> {
    Coercer::new(rules).value(input, id)
}

/// The score of one coercion: the faults left, and the repairs made. Less is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    is_refused: bool,
    is_of_other_type: bool,
    wrong_tags: usize,
    faults: usize,
    losses: usize,
    repairs: usize,
}

struct Coercer<'r> {
    rules: &'r CoercionRules,
    cost: Cell<Cost>,
    /// The branch chosen for each union at each node. Without this memo, nested unions take exponential time.
    chosen: RefCell<HashMap<(u32, NodeId), NodeId>>,
}

/// A member of the reply, under the name that it is read as.
pub(super) struct Member<'a> {
    pub name: String,
    pub key: Input<'a>,
    pub value: Input<'a>,
}

impl<'r> Coercer<'r> {
    fn new(rules: &'r CoercionRules) -> Self {
        Self {
            rules,
            cost: Cell::default(),
            chosen: RefCell::default(),
        }
    }

    fn count(&self, change: impl FnOnce(&mut Cost)) {
        let mut cost = self.cost.get();
        change(&mut cost);
        self.cost.set(cost);
    }

    fn value(&self, input: Input<'_>, id: NodeId) -> Decoded<Value> {
        let rule = self.rules.get(id);
        let has_type = rule.takes(types_of_node(input));
        match input.node().kind {
            _ if id == Schema::ANY => Value::decode(input),
            _ if has_type && !rule.branches.is_empty() => self.value(input, self.branch(input, id)),
            NodeKind::Object if has_type => self.object(input, rule),
            NodeKind::Array if has_type => self.array(input, rule),
            NodeKind::Object if self.is_lone_item(input, rule) => {
                input.repaired(RepairKind::MissingList, Edit::IntoList);
                Ok(Value::Array(vec![self.value(input, rule.items)?]))
            }
            _ => self.scalar(input, id),
        }
    }

    fn branch(&self, input: Input<'_>, union: NodeId) -> NodeId {
        let key = (input.index, union);
        if let Some(branch) = self.chosen.borrow().get(&key) {
            return *branch;
        }
        let branches = self.rules.get(union).branches.iter();
        let mut trials: Vec<_> = branches.map(|id| (self.trial(input, *id), *id)).collect();
        trials.sort_by_key(|(cost, _)| *cost);
        let is_rival = |cost: &Cost| !cost.is_of_other_type && cost.wrong_tags == 0;
        let has_rival = trials.iter().skip(1).any(|(cost, _)| is_rival(cost));
        let branch = match trials[..] {
            // What is cut short may have been growing into another form.
            _ if has_rival && !input.is_complete() => Schema::ANY,
            // Two branches need the same repairs, so neither is chosen.
            [(best, _), (next, _), ..] if best == next && best.repairs > 0 && best.faults == 0 => {
                Schema::ANY
            }
            // A key that one form would drop may be meant for another.
            [(best, _), ..] if best.losses > 0 && has_rival => Schema::ANY,
            [(_, best), ..] => best,
            [] => Schema::ANY,
        };
        self.chosen.borrow_mut().insert(key, branch);
        branch
    }

    /// Tries one branch without leaving a trace.
    fn trial(&self, input: Input<'_>, branch: NodeId) -> Cost {
        let mark = input.cx.mark();
        let outer = self.cost.take();
        let is_refused = self.value(input, branch).is_err();
        let found = self.cost.replace(outer);
        let repairs = input.cx.repairs_since(mark);
        input.cx.rewind(mark);
        Cost {
            is_refused,
            is_of_other_type: found.faults > 0
                && !self.rules.get(branch).takes(types_of_node(input)),
            losses: repairs
                .iter()
                .filter(|repair| repair.may_hide_loss())
                .count(),
            repairs: repairs.len(),
            ..found
        }
    }

    fn is_lone_item(&self, input: Input<'_>, list: &CoercionRule) -> bool {
        let forms = self.rules.forms(list.items);
        let is_declared = |key| {
            let name = input.tree().text(key);
            forms.iter().any(|form| form.keys.find(&name).is_some())
        };
        list.takes(Types::ARRAY) && input.tree().children(input.index).any(is_declared)
    }

    fn array(&self, input: Input<'_>, rule: &CoercionRule) -> Decoded<Value> {
        input.require_closed()?;
        let items = input.tree().children(input.index).enumerate();
        let item = |(position, item)| self.value(input.at(item, None), rule.item(position));
        items.map(item).collect()
    }

    fn object(&self, input: Input<'_>, rule: &CoercionRule) -> Decoded<Value> {
        let members = named_members(input, rule)?;
        let declared = members
            .iter()
            .filter(|member| rule.properties.contains_key(&member.name));
        // An unknown key may be an absent field, misnamed, and an absent field may have been coming.
        let is_whole = rule.is_closed && declared.count() == rule.properties.len();
        if !is_whole {
            input.require_closed()?;
        }
        let mut object = Map::new();
        let mut follows_guess = false;
        for Member { name, key, value } in members {
            let id = rule.properties.get(&name).copied();
            if id.is_none() && is_whole && !follows_guess && value.is_complete() {
                key.repaired(RepairKind::UnknownKey, Edit::Drop);
                continue;
            }
            follows_guess |= value.node().has(flags::GUESSED);
            let is_optional = !rule.required.contains(&name);
            if value.is_null() && is_optional && id.is_some_and(|id| !self.rules.takes_null(id)) {
                key.repaired(RepairKind::NullAsDefault, Edit::Drop);
                continue;
            }
            self.count(|cost| cost.faults += usize::from(id.is_none() && rule.is_closed));
            object.insert(
                name,
                self.value(value, id.or(rule.other_values).unwrap_or(Schema::ANY))?,
            );
        }
        let missing = rule
            .required
            .iter()
            .filter(|name| !object.contains_key(*name))
            .count();
        self.count(|cost| cost.faults += missing);
        Ok(object.into())
    }

    fn scalar(&self, input: Input<'_>, id: NodeId) -> Decoded<Value> {
        type Reading<'a> = &'a dyn Fn() -> Option<Value>;
        let rule = self.rules.get(id);
        let kind = input.node().kind;
        let is_listed = |value: &Value| {
            rule.values
                .as_ref()
                .is_none_or(|all| all.contains(&value.to_string()))
        };
        let is_scalar = !input.node().is_container();
        let may_be_name = is_scalar && (kind != NodeKind::Null || input.is_python_none());
        let readings: [(bool, Reading<'_>); 7] = [
            (is_scalar && kind != NodeKind::Word, &|| {
                Value::decode(input).ok()
            }),
            (may_be_name, &|| variant(input, rule)),
            (rule.takes(Types::BOOLEAN), &|| {
                input.boolean().ok().map(Value::Bool)
            }),
            (rule.takes(Types::INTEGER), &|| {
                integer(input).map(Value::Number)
            }),
            (rule.takes(Types::FRACTION), &|| {
                input.exact_number().ok().map(Value::Number)
            }),
            (rule.takes(Types::STRING), &|| {
                String::decode(input).ok().map(Value::String)
            }),
            (rule.takes(Types::ARRAY.with(Types::OBJECT)), &|| {
                self.embedded(input, id)
            }),
        ];
        for (_, read) in readings.iter().filter(|(applies, _)| *applies) {
            let mark = input.cx.mark();
            match read() {
                Some(value) if rule.takes(type_of(&value)) && is_listed(&value) => {
                    return Ok(value);
                }
                _ => input.cx.rewind(mark),
            }
        }
        let is_tag = rule.values.as_ref().is_some_and(|values| values.len() == 1);
        self.count(|cost| {
            cost.faults += 1;
            cost.wrong_tags += usize::from(is_tag);
        });
        if kind == NodeKind::Word && !rule.takes(Types::STRING) {
            return Err(input.mismatch_or_wrong(&rule.type_names()));
        }
        Value::decode(input)
    }

    fn embedded(&self, input: Input<'_>, id: NodeId) -> Option<Value> {
        let read = |inner: Input<'_>| Self::new(self.rules).value(inner, id);
        input.embedded("JSON", &read).ok()
    }
}

/// The members under their declared names, each once.
pub(super) fn named_members<'a>(
    object: Input<'a>,
    rule: &CoercionRule,
) -> Decoded<Vec<Member<'a>>> {
    let tree = object.tree();
    let written: std::collections::HashSet<_> = tree
        .children(object.index)
        .map(|key| tree.text(key))
        .collect();
    let mut first_values = HashMap::new();
    let mut members = Vec::new();
    for index in tree.children(object.index) {
        let key = object.at(index, None);
        let mut name = key.text().into_owned();
        // Where other keys are allowed, a similar one is data of its own unless the field needs it.
        let is_meant = |declared: &&str| {
            let is_needed = rule.other_values.is_none() || rule.required.contains(*declared);
            rule.is_closed || (is_needed && !written.contains(*declared))
        };
        if !rule.properties.contains_key(&name)
            && let Some(declared) = rule.keys.find(&name).filter(is_meant)
        {
            name = declared.to_owned();
            key.repaired(RepairKind::Name, Edit::Name(name.clone().into()));
        }
        match first_values.get_mut(&name) {
            Some((first, json)) => key.repeats(*first, json)?,
            None => {
                first_values.insert(name.clone(), (index + 1, None));
                let value = key.at(index + 1, None);
                members.push(Member { name, key, value });
            }
        }
    }
    Ok(members)
}

fn variant(input: Input<'_>, rule: &CoercionRule) -> Option<Value> {
    let name = rule.variants.find(&input.text())?;
    input.repaired(RepairKind::Name, Edit::Name(name.to_owned().into()));
    Some(name.into())
}

fn integer(input: Input<'_>) -> Option<Number> {
    let bits = input.integer(i64::MIN.into(), u64::MAX.into()).ok()?;
    Number::from_i128(bits as i128)
}

fn types_of_node(input: Input<'_>) -> Types {
    match input.node().kind {
        NodeKind::Null => Types::NULL,
        NodeKind::Bool => Types::BOOLEAN,
        NodeKind::Number => Types::INTEGER.with(Types::FRACTION),
        NodeKind::Array => Types::ARRAY,
        NodeKind::Object => Types::OBJECT,
        _ => Types::STRING,
    }
}
