//! A lowered schema as lifting needs it: forms by number, and which of them hold a reshaped one.

use crate::schema::{Json, Object, Reshape};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

pub(super) type FormId = usize;

#[derive(Debug, Default)]
pub(super) enum Kind {
    #[default]
    Any,
    Null,
    Boolean,
    Number,
    /// With the names that it may have, if they are listed.
    String(HashSet<String>),
    Array {
        first: Vec<FormId>,
        rest: FormId,
    },
    Object {
        properties: BTreeMap<String, FormId>,
        required: BTreeSet<String>,
        others: Option<FormId>,
    },
    /// A reference is a union of one.
    Union(Vec<FormId>),
}

#[derive(Debug, Default)]
pub(super) struct Form {
    pub kind: Kind,
    /// The numbers or booleans that it may be, if they are listed.
    pub listed: Vec<Json>,
    pub reshape: Option<Reshape>,
    /// Whether it, or any form that it reaches, is reshaped.
    pub needs_lifting: bool,
    leaves: OnceLock<Vec<FormId>>,
}

impl Form {
    pub fn item(&self, position: usize) -> FormId {
        match &self.kind {
            Kind::Array { first, rest } => first.get(position).copied().unwrap_or(*rest),
            _ => Forms::ANY,
        }
    }

    /// The form of an object's member, declared or not.
    pub fn member(&self, name: &str) -> Option<FormId> {
        match &self.kind {
            Kind::Object {
                properties, others, ..
            } => properties.get(name).copied().or(*others),
            _ => None,
        }
    }

    /// An object's properties in the schema's order, which is that in which their forms were added.
    pub fn declared(&self) -> Vec<(&str, FormId)> {
        let Kind::Object { properties, .. } = &self.kind else {
            return Vec::new();
        };
        let mut declared: Vec<_> = properties.iter().map(|(key, id)| (&**key, *id)).collect();
        declared.sort_unstable_by_key(|(_, id)| *id);
        declared
    }

    pub fn requires(&self, name: &str) -> bool {
        matches!(&self.kind, Kind::Object { required, .. } if required.contains(name))
    }

    fn parts(&self) -> Vec<FormId> {
        match &self.kind {
            Kind::Array { first, rest } => first.iter().chain([rest]).copied().collect(),
            Kind::Object {
                properties, others, ..
            } => properties.values().chain(others).copied().collect(),
            Kind::Union(branches) => branches.clone(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Forms {
    all: Vec<Form>,
    pub root: FormId,
}

impl Forms {
    pub const ANY: FormId = 0;

    pub fn of(root: &Object) -> Self {
        let definitions: Vec<_> = root.subschemas("$defs").collect();
        let ids = (1..)
            .zip(&definitions)
            .map(|(id, (name, _))| (*name, id))
            .collect();
        let mut forms = Self {
            all: Vec::new(),
            root: Self::ANY,
        };
        forms.all.resize_with(1 + definitions.len(), Form::default);
        for (id, (_, definition)) in (1..).zip(definitions) {
            forms.all[id] = forms.form_of(definition, &ids);
        }
        forms.root = forms.add(root, &ids);
        forms.mark_holders();
        forms
    }

    pub fn get(&self, id: FormId) -> &Form {
        &self.all[id]
    }

    /// The forms behind references and unions, in order.
    pub fn leaves(&self, id: FormId) -> &[FormId] {
        self.get(id).leaves.get_or_init(|| {
            let mut leaves = Vec::new();
            let mut seen = HashSet::new();
            let mut waiting = vec![id];
            while let Some(id) = waiting.pop() {
                match &self.get(id).kind {
                    _ if !seen.insert(id) => {}
                    Kind::Union(branches) => waiting.extend(branches.iter().rev()),
                    _ => leaves.push(id),
                }
            }
            leaves
        })
    }

    fn add(&mut self, schema: &Object, ids: &HashMap<&str, FormId>) -> FormId {
        let form = self.form_of(schema, ids);
        self.all.push(form);
        self.all.len() - 1
    }

    fn add_each(&mut self, schemas: &[Json], ids: &HashMap<&str, FormId>) -> Vec<FormId> {
        let schemas = schemas.iter().filter_map(Json::as_object);
        schemas.map(|schema| self.add(schema, ids)).collect()
    }

    fn form_of(&mut self, schema: &Object, ids: &HashMap<&str, FormId>) -> Form {
        let names = |key| {
            schema
                .items(key)
                .iter()
                .filter_map(Json::as_str)
                .map(str::to_owned)
        };
        let target = schema
            .text("$ref")
            .and_then(|name| ids.get(name.strip_prefix("#/$defs/")?));
        let kind = match schema.text("type") {
            _ if let Some(target) = target => Kind::Union(vec![*target]),
            _ if schema.get("anyOf").is_some() => {
                Kind::Union(self.add_each(schema.items("anyOf"), ids))
            }
            Some("null") => Kind::Null,
            Some("boolean") => Kind::Boolean,
            Some("number" | "integer") => Kind::Number,
            Some("string") => Kind::String(names("enum").collect()),
            Some("array") => Kind::Array {
                first: self.add_each(schema.items("prefixItems"), ids),
                rest: schema
                    .object("items")
                    .map_or(Self::ANY, |item| self.add(item, ids)),
            },
            Some("object") => {
                let declared = schema.subschemas("properties");
                let is_open = schema.get("properties").is_none();
                Kind::Object {
                    properties: declared
                        .map(|(name, value)| (name.to_owned(), self.add(value, ids)))
                        .collect(),
                    required: names("required").collect(),
                    others: schema
                        .object("additionalProperties")
                        .map(|value| self.add(value, ids))
                        .or(is_open.then_some(Self::ANY)),
                }
            }
            _ => Kind::Any,
        };
        let is_token = |value: &&Json| matches!(value, Json::Token(_));
        Form {
            kind,
            listed: schema
                .items("enum")
                .iter()
                .filter(is_token)
                .cloned()
                .collect(),
            reshape: schema.reshape,
            ..Form::default()
        }
    }

    fn mark_holders(&mut self) {
        let mut holders = vec![Vec::new(); self.all.len()];
        for (id, form) in self.all.iter().enumerate() {
            for part in form.parts() {
                holders[part].push(id);
            }
        }
        let is_reshaped = |id: &FormId| self.all[*id].reshape.is_some();
        let mut waiting: Vec<_> = (0..self.all.len()).filter(is_reshaped).collect();
        while let Some(id) = waiting.pop() {
            if !self.all[id].needs_lifting {
                self.all[id].needs_lifting = true;
                waiting.extend(&holders[id]);
            }
        }
    }
}
