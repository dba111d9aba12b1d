//! What a schema says of a value's structure, which is all that repairs go by.
//!
//! A rule may allow more than its schema, since the validator has the last word.

use crate::answer::is_plural;
use crate::decode::{loosely_equal, significant};
use crate::draft::Target;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

/// Combining schemas can repeat their parts. Past this many, the rest gets no repairs.
const MAX_PARTS: usize = 1_000_000;

pub(super) type RuleId = usize;

/// A set of JSON types.
pub(super) mod types {
    pub const NULL: u8 = 1;
    pub const BOOLEAN: u8 = 2;
    pub const INTEGER: u8 = 4;
    /// Numbers that are no integers.
    pub const FRACTION: u8 = 8;
    pub const STRING: u8 = 16;
    pub const ARRAY: u8 = 32;
    pub const OBJECT: u8 = 64;
    pub const ALL: u8 = 127;
}

/// Names, found by their spelling with case and separators ignored.
#[derive(Default)]
pub(super) struct Names(HashMap<String, Option<String>>);

impl Names {
    fn add(&mut self, name: &str) {
        let entry = self.0.entry(significant(name).collect());
        let only = entry.or_insert_with(|| Some(name.to_owned()));
        only.take_if(|other| other != name);
    }

    /// The one name that `text` spells.
    pub fn find(&self, text: &str) -> Option<&str> {
        self.0
            .get(&significant(text).collect::<String>())?
            .as_deref()
    }
}

#[derive(Default)]
pub(super) struct Rule {
    /// The types that a value may not have.
    excluded: u8,
    /// The JSON texts of the values that are allowed, if they are listed.
    pub values: Option<HashSet<String>>,
    pub variants: Names,
    pub properties: HashMap<String, RuleId>,
    pub keys: Names,
    pub required: HashSet<String>,
    pub is_closed: bool,
    pub other_values: Option<RuleId>,
    pub first_items: Vec<RuleId>,
    pub items: RuleId,
    /// The forms of a union, none of which is a union itself.
    pub branches: Vec<RuleId>,
    title: String,
}

impl Rule {
    pub fn takes(&self, types: u8) -> bool {
        types & !self.excluded != 0
    }

    /// Its types other than a string, for a violation.
    pub fn type_names(&self) -> String {
        let number = if self.takes(types::FRACTION) {
            "a number"
        } else {
            "an integer"
        };
        let all = [
            (types::INTEGER, number),
            (types::BOOLEAN, "a boolean"),
            (types::ARRAY, "an array"),
            (types::OBJECT, "an object"),
            (types::NULL, "null"),
        ];
        let taken = all.into_iter().filter(|(types, _)| self.takes(*types));
        taken.map(|(_, name)| name).collect::<Vec<_>>().join(" or ")
    }
}

pub(super) struct Rules {
    all: Vec<Rule>,
    pub root: RuleId,
}

impl Rules {
    /// The rule that any value meets.
    pub const ANY: RuleId = 0;

    pub fn of(schema: &Value) -> Self {
        let mut compiler = Compiler {
            root: schema,
            schemas: vec![&Value::Bool(true)],
            ids: HashMap::new(),
            parts: 0,
        };
        let root = compiler.id_of(schema);
        let mut all = Vec::new();
        while let Some(&schema) = compiler.schemas.get(all.len()) {
            all.push(compiler.rule(schema));
        }
        for id in 0..all.len() {
            all[id].branches = compiler.flat_branches(&all, id);
        }
        Self { all, root }
    }

    pub fn get(&self, id: RuleId) -> &Rule {
        &self.all[id]
    }

    /// The rule itself, or else its branches.
    pub fn forms(&self, id: RuleId) -> Vec<&Rule> {
        let rule = self.get(id);
        match rule.branches[..] {
            [] => vec![rule],
            ref branches => branches.iter().map(|branch| self.get(*branch)).collect(),
        }
    }

    /// Whether a value of this rule is meant to be an object. A schema that lists properties and
    /// names no type accepts any other type too, but asks for none.
    pub fn is_object_like(&self, id: RuleId) -> bool {
        let is_object = |form: &&Rule| {
            form.takes(types::OBJECT) && (form.excluded != 0 || !form.properties.is_empty())
        };
        self.forms(id).iter().any(is_object)
    }

    pub fn target(&self) -> Target<'_> {
        let root = self.get(self.root);
        let forms = self.forms(self.root);
        let asks_for = |types| {
            let is_asked = |form: &&Rule| {
                form.takes(types) && (form.excluded != 0 || form.properties.is_empty())
            };
            root.takes(types) && forms.iter().any(is_asked)
        };
        let takes_object =
            root.takes(types::OBJECT) && forms.iter().any(|form| form.takes(types::OBJECT));
        let list = forms
            .iter()
            .find(|form| form.takes(types::ARRAY) && !takes_object);
        let row = list
            .map(|list| list.items)
            .filter(|item| self.is_object_like(*item));
        let mut objects = self.forms(row.unwrap_or(self.root));
        objects.retain(|form| form.takes(types::OBJECT));
        let row_title = row.map_or("", |row| &self.get(row).title);
        Target {
            objects: takes_object || row.is_some(),
            lists: asks_for(types::ARRAY),
            scalars: asks_for(types::ALL & !types::ARRAY & !types::OBJECT),
            rows: row.is_some(),
            any_key: objects
                .iter()
                .any(|form| form.properties.is_empty() || form.other_values.is_some()),
            declares: Box::new(move |key| {
                let declares = |form: &&Rule| {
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

struct Compiler<'a> {
    root: &'a Value,
    /// The schema of each rule. Those past the finished rules are still to be read.
    schemas: Vec<&'a Value>,
    ids: HashMap<*const Value, RuleId>,
    parts: usize,
}

impl<'a> Compiler<'a> {
    fn id_of(&mut self, schema: &'a Value) -> RuleId {
        self.parts += 1;
        *self.ids.entry(schema).or_insert_with(|| {
            self.schemas.push(schema);
            self.schemas.len() - 1
        })
    }

    fn ids_of(&mut self, schemas: &'a Value) -> Vec<RuleId> {
        listed(schemas)
            .iter()
            .map(|schema| self.id_of(schema))
            .collect()
    }

    /// One rule for the schema and all that it refers to or is combined with.
    fn rule(&mut self, schema: &'a Value) -> Rule {
        let mut rule = Rule::default();
        let mut seen = HashSet::new();
        let mut waiting = vec![schema];
        while let Some(part) = waiting.pop() {
            self.parts += 1;
            if self.parts > MAX_PARTS {
                return Rule::default();
            }
            if !seen.insert(std::ptr::from_ref(part)) {
                continue;
            }
            self.add(part, &mut rule);
            waiting.extend(listed(&part["allOf"]));
            if let Some(pointer) = part["$ref"]
                .as_str()
                .and_then(|target| target.strip_prefix('#'))
            {
                waiting.extend(self.root.pointer(pointer));
                if rule.title.is_empty() {
                    rule.title = pointer.rsplit('/').next().unwrap_or_default().to_owned();
                }
            }
        }
        if !rule.properties.is_empty() {
            rule.branches.clear();
        }
        rule
    }

    fn add(&mut self, schema: &'a Value, rule: &mut Rule) {
        if let Some(title) = schema["title"].as_str().filter(|_| rule.title.is_empty()) {
            rule.title = title.to_owned();
        }
        if let Some(allowed) = types_named(&schema["type"]) {
            rule.excluded |= types::ALL & !allowed;
        }
        let values = schema
            .get("const")
            .map_or(listed(&schema["enum"]), std::slice::from_ref);
        if !values.is_empty() && rule.values.is_none() {
            self.parts += values.len();
            rule.values = Some(values.iter().map(Value::to_string).collect());
            rule.excluded |= types::ALL & !values.iter().map(type_of).fold(0, |all, one| all | one);
            values
                .iter()
                .filter_map(Value::as_str)
                .for_each(|name| rule.variants.add(name));
        }
        if rule.branches.is_empty() {
            rule.branches = self.ids_of(schema.get("anyOf").unwrap_or(&schema["oneOf"]));
        }
        self.add_members(schema, rule);
        match &schema["items"] {
            items @ Value::Object(_) => rule.items = self.id_of(items),
            tuple @ Value::Array(_) => rule.first_items = self.ids_of(tuple),
            _ => {}
        }
        if rule.first_items.is_empty() {
            rule.first_items = self.ids_of(&schema["prefixItems"]);
        }
    }

    fn add_members(&mut self, schema: &'a Value, rule: &mut Rule) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let id = self.id_of(property);
            rule.properties.entry(name.clone()).or_insert(id);
            rule.keys.add(name);
        }
        let required = listed(&schema["required"]).iter().filter_map(Value::as_str);
        rule.required.extend(required.map(str::to_owned));
        // Which keys a pattern takes is for the validator to say.
        if schema.get("patternProperties").is_some() {
            rule.other_values = Some(Rules::ANY);
            return;
        }
        match &schema["additionalProperties"] {
            Value::Bool(false) => rule.is_closed = true,
            others @ Value::Object(_) => rule.other_values = Some(self.id_of(others)),
            _ => {}
        }
    }

    fn flat_branches(&mut self, all: &[Rule], id: RuleId) -> Vec<RuleId> {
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

fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn types_named(names: &Value) -> Option<u8> {
    Some(match names {
        Value::Array(names) => names
            .iter()
            .filter_map(types_named)
            .fold(0, |all, one| all | one),
        name => match name.as_str()? {
            "null" => types::NULL,
            "boolean" => types::BOOLEAN,
            "integer" => types::INTEGER,
            "number" => types::INTEGER | types::FRACTION,
            "string" => types::STRING,
            "array" => types::ARRAY,
            _ => types::OBJECT,
        },
    })
}

pub(super) fn type_of(value: &Value) -> u8 {
    match value {
        Value::Null => types::NULL,
        Value::Bool(_) => types::BOOLEAN,
        Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => {
            types::FRACTION
        }
        Value::Number(_) => types::INTEGER,
        Value::String(_) => types::STRING,
        Value::Array(_) => types::ARRAY,
        Value::Object(_) => types::OBJECT,
    }
}
