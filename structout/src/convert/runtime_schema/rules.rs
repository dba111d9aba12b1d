//! Coercion rules: what a schema says of a value's structure, which is all that coercion goes by.
//!
//! A rule may allow more than its schema, since the validator has the last word.

use crate::answer::is_plural;
use crate::decode::{LooseNames, loosely_equal};
use crate::draft::Target;
use crate::schema::{Json, NodeId, Object, Schema, SchemaNode, Types, listed_values, steps_in};
use serde_json::Value;
use std::collections::{HashMap, HashSet};

/// The most parts that are merged, since combining schemas can repeat them. The rest is not coerced.
const MAX_PARTS: usize = 1_000_000;

const SCALARS: Types = Types::NULL
    .with(Types::BOOLEAN)
    .with(Types::NUMBER)
    .with(Types::STRING);

/// One node of the graph, merged with all that it refers to or has in `allOf`.
#[derive(Default)]
pub(super) struct CoercionRule {
    /// The allowed types. `None` if the schema does not limit them.
    types: Option<Types>,
    /// The JSON texts of the values that are allowed, if they are listed.
    pub values: Option<HashSet<String>>,
    pub variants: LooseNames,
    pub properties: HashMap<String, NodeId>,
    pub keys: LooseNames,
    pub required: HashSet<String>,
    pub is_closed: bool,
    pub other_values: Option<NodeId>,
    pub first_items: Vec<NodeId>,
    pub items: NodeId,
    /// The forms of a union, none of which is a union itself.
    pub branches: Vec<NodeId>,
    title: String,
}

impl CoercionRule {
    pub fn takes(&self, types: Types) -> bool {
        self.types.is_none_or(|own| own.meets(types))
    }

    pub fn item(&self, position: usize) -> NodeId {
        let own = self.first_items.get(position);
        own.copied().unwrap_or(self.items)
    }

    /// The names of the rule's types other than string, for a violation.
    pub fn type_names(&self) -> String {
        let number = if self.takes(Types::FRACTION) {
            "a number"
        } else {
            "an integer"
        };
        let all = [
            (Types::INTEGER, number),
            (Types::BOOLEAN, "a boolean"),
            (Types::ARRAY, "an array"),
            (Types::OBJECT, "an object"),
            (Types::NULL, "null"),
        ];
        let taken = all.into_iter().filter(|(types, _)| self.takes(*types));
        taken.map(|(_, name)| name).collect::<Vec<_>>().join(" or ")
    }
}

/// The rule for each node of a schema's graph.
pub(super) struct CoercionRules {
    all: Vec<CoercionRule>,
}

impl CoercionRules {
    pub fn of(schema: &Schema) -> Self {
        let mut merger = RuleMerger { schema, parts: 0 };
        let mut all: Vec<_> = schema.ids().map(|id| merger.rule(id)).collect();
        for id in schema.ids() {
            all[id].branches = merger.flat_branches(&all, id);
        }
        Self { all }
    }

    pub fn get(&self, id: NodeId) -> &CoercionRule {
        &self.all[id]
    }

    pub fn takes_null(&self, id: NodeId) -> bool {
        let mut forms = self.forms(id).into_iter();
        self.get(id).takes(Types::NULL) && forms.any(|form| form.takes(Types::NULL))
    }

    /// The rule itself, or else its branches.
    pub fn forms(&self, id: NodeId) -> Vec<&CoercionRule> {
        let rule = self.get(id);
        match rule.branches[..] {
            [] => vec![rule],
            ref branches => branches.iter().map(|branch| self.get(*branch)).collect(),
        }
    }

    /// Whether a value of this rule is meant to be an object. A schema that lists properties and
    /// names no type accepts any other type too, but asks for none.
    pub fn is_object_like(&self, id: NodeId) -> bool {
        let is_object = |form: &&CoercionRule| {
            form.takes(Types::OBJECT) && (form.types.is_some() || !form.properties.is_empty())
        };
        self.forms(id).iter().any(is_object)
    }

    pub fn target(&self) -> Target<'_> {
        let root = self.get(Schema::ROOT);
        let forms = self.forms(Schema::ROOT);
        let asks_for = |types| {
            let is_asked = |form: &&CoercionRule| {
                form.takes(types) && (form.types.is_some() || form.properties.is_empty())
            };
            root.takes(types) && forms.iter().any(is_asked)
        };
        let takes_object =
            root.takes(Types::OBJECT) && forms.iter().any(|form| form.takes(Types::OBJECT));
        let list = forms
            .iter()
            .find(|form| form.takes(Types::ARRAY) && !takes_object);
        let row = list
            .map(|list| list.items)
            .filter(|item| self.is_object_like(*item));
        let mut objects = self.forms(row.unwrap_or(Schema::ROOT));
        objects.retain(|form| form.takes(Types::OBJECT));
        let row_title = row.map_or("", |row| &self.get(row).title);
        Target {
            objects: takes_object || row.is_some(),
            lists: asks_for(Types::ARRAY),
            scalars: asks_for(SCALARS),
            rows: row.is_some(),
            any_key: objects
                .iter()
                .any(|form| form.properties.is_empty() || form.other_values.is_some()),
            declares: Box::new(move |key| {
                let declares = |form: &&CoercionRule| {
                    form.properties.contains_key(key) || form.keys.find(key).is_some()
                };
                objects.iter().any(declares)
            }),
            is_name: Box::new(move |word| {
                let is_own = !root.title.is_empty() && loosely_equal(word, &root.title);
                is_own || (!row_title.is_empty() && is_plural(word, row_title))
            }),
        }
    }
}

struct RuleMerger<'a> {
    schema: &'a Schema,
    /// The work so far, which [`MAX_PARTS`] limits.
    parts: usize,
}

impl RuleMerger<'_> {
    fn rule(&mut self, id: NodeId) -> CoercionRule {
        let mut rule = CoercionRule::default();
        let mut seen = HashSet::new();
        let mut waiting = vec![id];
        while let Some(part) = waiting.pop() {
            self.parts += 1;
            if self.parts > MAX_PARTS {
                return CoercionRule::default();
            }
            if seen.insert(part) {
                let node = self.schema.node(part);
                let keywords = self.schema.keywords(part);
                self.parts += node.edges().count() + keywords.items("enum").len();
                rule.add(node, keywords);
                waiting.extend(node.all_of.iter().chain(&node.reference));
            }
        }
        if !rule.properties.is_empty() {
            rule.branches.clear();
        }
        rule
    }

    fn flat_branches(&mut self, all: &[CoercionRule], id: NodeId) -> Vec<NodeId> {
        let mut flat = Vec::new();
        let mut seen = HashSet::from([id]);
        let mut waiting: Vec<_> = all[id].branches.iter().rev().collect();
        while let Some(&branch) = waiting.pop() {
            self.parts += 1;
            if self.parts > MAX_PARTS {
                return Vec::new();
            }
            match &all[branch].branches[..] {
                _ if !seen.insert(branch) => {}
                [] => flat.push(branch),
                inner => waiting.extend(inner.iter().rev()),
            }
        }
        flat
    }
}

impl CoercionRule {
    fn add(&mut self, node: &SchemaNode, keywords: &Object) {
        if self.title.is_empty() {
            let target_name = || steps_in(keywords.text("$ref")?)?.pop();
            let title = keywords.text("title").map(str::to_owned);
            self.title = title.or_else(target_name).unwrap_or_default();
        }
        self.limit_types(node.types);
        if let Some(values) = listed_values(keywords).filter(|values| !values.is_empty())
            && self.values.is_none()
        {
            self.limit_values(values);
        }
        if self.branches.is_empty() {
            let has_any_of = !node.any_of.is_empty();
            self.branches.clone_from(if has_any_of {
                &node.any_of
            } else {
                &node.one_of
            });
        }
        self.add_members(node, keywords);
        if node.items != Schema::ANY {
            self.items = node.items;
        }
        if self.first_items.is_empty() {
            self.first_items.clone_from(&node.first_items);
        }
    }

    fn limit_types(&mut self, allowed: Types) {
        if allowed != Types::ALL {
            self.types = Some(self.types.map_or(allowed, |own| own.intersection(allowed)));
        }
    }

    /// Limits the rule to `values`. They are compared as serde_json writes them, since a reply's values
    /// will be.
    fn limit_values(&mut self, values: &[Json]) {
        let as_value = |json: &Json| serde_json::from_str::<Value>(&json.to_string()).ok();
        let values: Vec<_> = values.iter().filter_map(as_value).collect();
        self.values = Some(values.iter().map(Value::to_string).collect());
        self.limit_types(values.iter().map(type_of).fold(Types::NONE, Types::with));
        for name in values.iter().filter_map(Value::as_str) {
            self.variants.add(name);
        }
    }

    fn add_members(&mut self, node: &SchemaNode, keywords: &Object) {
        for (name, id) in &node.properties {
            self.properties.entry(name.clone()).or_insert(*id);
            self.keys.add(name);
        }
        self.required.extend(node.required.iter().cloned());
        // Which keys a pattern takes is for the validator to say.
        if keywords.get("patternProperties").is_some() {
            self.other_values = Some(Schema::ANY);
            return;
        }
        let others = keywords.get("additionalProperties");
        self.is_closed |= others.is_some_and(|others| others.is("false"));
        self.other_values = node.other_values.or(self.other_values);
    }
}

pub(super) fn type_of(value: &Value) -> Types {
    match value {
        Value::Null => Types::NULL,
        Value::Bool(_) => Types::BOOLEAN,
        Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => {
            Types::FRACTION
        }
        Value::Number(_) => Types::INTEGER,
        Value::String(_) => Types::STRING,
        Value::Array(_) => Types::ARRAY,
        Value::Object(_) => Types::OBJECT,
    }
}
