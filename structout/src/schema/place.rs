//! What a schema says of the place that a pointer names.

use super::document::Schema;
use super::json::{Json, Object};
use super::slots::{ANYTHING, is_free_form, listed_values, schema_in, slots_of, takes};
use crate::dialect::resolve;
use std::collections::HashSet;

pub(crate) const COMBINERS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// Keywords that say what a value is.
const STRUCTURE: [&str; 7] = [
    "type",
    "enum",
    "const",
    "properties",
    "additionalProperties",
    "items",
    "prefixItems",
];

/// The forms that a value at one place may take. None is a reference or a union.
pub(crate) struct Place<'a> {
    pub(crate) forms: Vec<&'a Object>,
    /// The same, as they are written.
    pub(crate) schemas: Vec<&'a Object>,
    /// The references and unions that lead from those to the forms.
    pub(crate) passed: Vec<&'a Object>,
}

impl Schema {
    pub fn at(&self, steps: &[String]) -> Place<'_> {
        let mut place = self.place_of(vec![&self.root]);
        for step in steps {
            let mut parts = Vec::new();
            for form in place.forms {
                let slots = slots_of(form, step);
                parts.extend(slots.iter().map(|slot| schema_in(form, slot)));
            }
            place = self.place_of(parts);
        }
        place
    }

    pub(crate) fn place_of<'a>(&'a self, schemas: Vec<&'a Object>) -> Place<'a> {
        let mut forms = Vec::new();
        let mut passed = Vec::new();
        let mut seen = HashSet::new();
        let mut waiting = schemas.clone();
        while let Some(schema) = waiting.pop() {
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            let target = schema.text("$ref").map(|name| resolve(&self.root, name));
            let branches = COMBINERS.iter().flat_map(|keyword| schema.items(keyword));
            let before = waiting.len();
            waiting.extend(target.map(|target| target.unwrap_or(&ANYTHING)));
            waiting.extend(branches.filter_map(Json::as_object).filter(|branch| {
                // Beside other parts, an empty one of `allOf` allows nothing more.
                !is_free_form(branch) || schema.get("allOf").is_none()
            }));
            let has_own_form = schema.get("type").is_some() || schema.get("properties").is_some();
            if has_own_form || waiting.len() == before {
                forms.push(schema);
            } else {
                passed.push(schema);
            }
        }
        // A form that only adds a rule, such as `required`, does not open the others.
        let is_own_form = |form: &&Object| {
            is_free_form(form) || STRUCTURE.iter().any(|key| form.get(key).is_some())
        };
        if forms.iter().any(is_own_form) {
            passed.extend(forms.extract_if(.., |form| !is_own_form(&&**form)));
        }
        Place {
            forms,
            schemas,
            passed,
        }
    }
}

impl Place<'_> {
    pub fn exists(&self) -> bool {
        !self.forms.is_empty()
    }

    fn is_free_form(&self) -> bool {
        self.forms.iter().copied().any(is_free_form)
    }

    /// Whether the value may be of this JSON type.
    pub fn takes(&self, kind: &str) -> bool {
        self.is_free_form() || self.forms.iter().any(|form| takes(form, kind))
    }

    /// Whether it has a form of its own for values that are neither strings nor `null`.
    pub fn has_other_forms(&self) -> bool {
        let is_other =
            |form: &&Object| !is_free_form(form) && !takes(form, "string") && !takes(form, "null");
        self.forms.iter().any(is_other)
    }

    pub fn is_set(&self) -> bool {
        let mut rules = self.forms.iter().filter_map(|form| form.get("uniqueItems"));
        rules.any(|rule| rule.is("true"))
    }

    /// The only strings that the value may be, if they are listed.
    pub fn names(&self) -> Option<HashSet<&str>> {
        let mut names = HashSet::new();
        let is_open = |form: &Object| is_free_form(form) || takes(form, "string");
        for form in self.forms.iter().filter(|form| is_open(form)) {
            names.extend(listed_values(form)?.iter().filter_map(Json::as_str));
        }
        Some(names)
    }

    /// Whether one member of an object here may decide what the others mean, as a tag does.
    pub fn has_variants(&self) -> bool {
        let objects = self.forms.iter().filter(|form| takes(form, "object"));
        objects.count() > 1
    }

    /// The keys that are declared for an object here.
    pub fn keys(&self) -> Vec<&str> {
        let declared = self
            .forms
            .iter()
            .flat_map(|form| form.subschemas("properties"));
        let mut keys: Vec<_> = declared.map(|(key, _)| key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}
