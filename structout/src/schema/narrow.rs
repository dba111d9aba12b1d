//! Limits the strings at one place of a schema to a list.

use super::document::{DEFINITIONS, SchemaDocument};
use super::json::{Json, Object};
use super::keywords::{Slot, listed_values, slots_of, subject, takes};
use super::references::Resolver;
use crate::report::EACH;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The most definitions that are copied, since each one on the path is a level of recursion.
const MAX_COPIED_DEFINITIONS: usize = 64;

impl SchemaDocument {
    /// Allows only `values` at `steps`, and returns whether the schema now says exactly that. It cannot
    /// for one item of a list, or one key of a map, and then it may allow more.
    pub fn narrow(&mut self, steps: &[String], values: &[Arc<str>]) -> bool {
        let definitions = self.root.take_all(|key| DEFINITIONS.contains(&key));
        let mut narrower = Narrower {
            definitions: Self {
                root: Object::of(definitions),
            },
            values,
            allowed: OnceCell::new(),
            copies: HashMap::new(),
        };
        let is_exact = narrower.narrow(&mut self.root, steps).is_some();
        self.root.members.extend(narrower.definitions.root.members);
        is_exact
    }
}

struct Narrower<'a> {
    /// A document that holds only the definitions.
    definitions: SchemaDocument,
    values: &'a [Arc<str>],
    /// `values` as a set, which only an enum needs.
    allowed: OnceCell<HashSet<&'a str>>,
    /// The copy of each definition, by its reference and the number of steps left.
    copies: HashMap<(String, usize), Option<String>>,
}

impl Narrower<'_> {
    fn narrow(&mut self, schema: &mut Object, steps: &[String]) -> Option<()> {
        let mut has_inner_forms = false;
        if let Some(Json::String(reference)) = schema.get_mut("$ref") {
            *reference = self.copy_of(reference, steps)?;
            has_inner_forms = true;
        }
        for keyword in ["anyOf", "oneOf", "allOf"] {
            if let Some(Json::Array(branches)) = schema.get_mut(keyword) {
                self.narrow_each(branches, steps)?;
                has_inner_forms |= keyword != "allOf";
            }
        }
        if has_inner_forms && schema.get("properties").is_none() {
            return Some(());
        }
        let Some((step, rest)) = steps.split_first() else {
            return self.limit(schema);
        };
        for slot in slots_of(schema, step) {
            let part = match slot {
                Slot::Property(key) => schema.get_mut("properties")?.as_object_mut()?.get_mut(&key),
                Slot::Position(index) => match schema.get_mut("prefixItems")? {
                    Json::Array(elements) => elements.get_mut(index),
                    _ => None,
                },
                Slot::Items if step == EACH => schema.get_mut("items"),
                Slot::OtherValues if step == EACH => schema.get_mut("additionalProperties"),
                Slot::Items | Slot::OtherValues | Slot::Free => None,
            };
            self.narrow(part?.as_object_mut()?, rest)?;
        }
        Some(())
    }

    fn narrow_each(&mut self, branches: &mut Vec<Json>, steps: &[String]) -> Option<()> {
        if steps.is_empty() {
            let is_ruled_out =
                |form: &Object| self.survivors(form).is_some_and(|all| all.is_empty());
            let is_left = |branch: &Json| !branch.as_object().is_some_and(is_ruled_out);
            if !branches.iter().any(is_left) {
                return None;
            }
            branches.retain(is_left);
        }
        let mut forms = branches.iter_mut().filter_map(Json::as_object_mut);
        forms.try_for_each(|form| match form.members[..] {
            // A newtype keeps its examples in an `allOf` of their own.
            [(ref keyword, _)] if keyword == "examples" => Some(()),
            _ => self.narrow(form, steps),
        })
    }

    /// The reference to a narrowed copy of a definition. The original is kept, since other places may use it.
    fn copy_of(&mut self, reference: &str, steps: &[String]) -> Option<String> {
        let key = (reference.to_owned(), steps.len());
        if let Some(known) = self.copies.get(&key) {
            return known.clone();
        }
        if self.copies.len() >= MAX_COPIED_DEFINITIONS {
            return None;
        }
        // This ends a cycle of references that takes no step.
        self.copies.insert(key.clone(), None);
        let resolver = Resolver::new(&self.definitions.root);
        let original = resolver.resolve(reference)?.clone();
        let mut copy = original.clone();
        self.narrow(&mut copy, steps)?;
        let name = if copy == original {
            reference.to_owned()
        } else {
            self.definitions.define(reference.rsplit('/').next()?, copy)
        };
        self.copies.insert(key, Some(name.clone()));
        Some(name)
    }

    fn limit(&self, form: &mut Object) -> Option<()> {
        let says_kind = form.get("type").is_some() || listed_values(form).is_some();
        if !takes(form, "string") {
            return says_kind.then_some(());
        }
        let values = match self.survivors(form) {
            Some(survivors) => survivors,
            None => self.all_values_for(form)?,
        };
        if values.is_empty() {
            return None;
        }
        // Some grammar builders cannot join a list with a pattern. The decoder still enforces both.
        form.take_all(|key| subject(key) == Some("string") || matches!(key, "const" | "examples"));
        form.set("enum", values);
        Some(())
    }

    /// The values of a form's own `enum` or `const` that are still allowed, if it has such a list.
    fn survivors(&self, form: &Object) -> Option<Vec<Json>> {
        let listed = listed_values(form)?;
        let as_set = || self.values.iter().map(|value| &**value).collect();
        let allowed = self.allowed.get_or_init(as_set);
        let survives = |value: &&Json| value.as_str().is_none_or(|name| allowed.contains(name));
        Some(listed.iter().filter(survives).cloned().collect())
    }

    /// The `enum` for a form with no list of its own. `None` if the form also takes values that cannot
    /// be listed.
    fn all_values_for(&self, form: &Object) -> Option<Vec<Json>> {
        let is_listable = |kind: &Json| matches!(kind.as_str(), Some("string" | "null"));
        if !form.items("type").iter().all(is_listable) {
            return None;
        }
        let strings = self.values.iter().map(|value| Json::from(&**value));
        let null = takes(form, "null").then(|| Json::token("null"));
        Some(strings.chain(null).collect())
    }
}
