//! What a schema says of the place that a pointer names.

use super::graph::{NodeId, Schema};
use super::json::Object;
use super::keywords::{Slot, is_free_form, is_list, listed_values, slots_of, takes};
use crate::render::OWN_DEFAULT;
use std::collections::HashSet;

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

/// The nodes that describe the value at one place of an answer.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    pub(super) schema: &'a Schema,
    /// The nodes at the place, before references and unions are followed.
    pub(super) nodes: Vec<NodeId>,
    /// The variants that the value may take. None is a reference or a union.
    pub(super) variants: Vec<NodeId>,
    /// The references and unions that lead from the nodes to the variants.
    pub(super) traversed: Vec<NodeId>,
}

impl Schema {
    pub fn at(&self, steps: &[String]) -> Place<'_> {
        let root = self.place_of(vec![Self::ROOT]);
        steps.iter().fold(root, |place, step| place.part(step))
    }

    pub fn is_item_of_set(&self, steps: &[String]) -> bool {
        let parent = steps.split_last().map(|(_, parent)| parent);
        parent.is_some_and(|parent| self.at(parent).is_set())
    }

    pub(super) fn place_of(&self, nodes: Vec<NodeId>) -> Place<'_> {
        let mut variants = Vec::new();
        let mut traversed = Vec::new();
        let mut seen = HashSet::new();
        let mut waiting = nodes.clone();
        while let Some(id) = waiting.pop() {
            if !seen.insert(id) {
                continue;
            }
            let node = self.node(id);
            // Beside other parts, an empty part of `allOf` allows nothing more.
            let adds_something = |branch: &NodeId| {
                node.all_of.is_empty()
                    || node.reference == Some(*branch)
                    || !is_free_form(self.keywords(*branch))
            };
            let before = waiting.len();
            waiting.extend(node.branches().filter(adds_something));
            let has_own_form = self.keywords(id).get("type").is_some() || node.lists_properties;
            if has_own_form || waiting.len() == before {
                variants.push(id);
            } else {
                traversed.push(id);
            }
        }
        // A variant that only adds a rule, such as `required`, does not open the others.
        let has_structure = |id: &NodeId| {
            let keywords = self.keywords(*id);
            is_free_form(keywords) || STRUCTURE.iter().any(|key| keywords.get(key).is_some())
        };
        if variants.iter().any(has_structure) {
            traversed.extend(variants.extract_if(.., |id| !has_structure(id)));
        }
        Place {
            schema: self,
            nodes,
            variants,
            traversed,
        }
    }
}

impl<'a> Place<'a> {
    /// The place one step below.
    pub fn part(&self, step: &str) -> Self {
        let mut parts = Vec::new();
        for &id in &self.variants {
            let node = self.schema.node(id);
            let slots = slots_of(self.schema.keywords(id), step).into_iter();
            parts.extend(slots.map(|slot| match slot {
                Slot::Property(key) => node.property(&key).unwrap_or(Schema::ANY),
                Slot::Position(index) => node.item(index),
                Slot::Items => node.items,
                Slot::OtherValues => node.other_values.unwrap_or(Schema::ANY),
                Slot::Free => Schema::ANY,
            }));
        }
        self.schema.place_of(parts)
    }

    /// The keywords of each variant.
    pub(super) fn forms(&self) -> impl Iterator<Item = &'a Object> {
        self.variants.iter().map(|id| self.schema.keywords(*id))
    }

    pub fn exists(&self) -> bool {
        !self.variants.is_empty()
    }

    /// Whether the value may be of this JSON type.
    pub fn takes(&self, kind: &str) -> bool {
        self.forms()
            .any(|form| is_free_form(form) || takes(form, kind))
    }

    /// Whether a variant is for values that are neither strings nor `null`.
    pub fn has_other_forms(&self) -> bool {
        let is_other = |form| !is_free_form(form) && !takes(form, "string") && !takes(form, "null");
        self.forms().any(is_other)
    }

    /// Whether an array here is a list of any length.
    pub fn is_list(&self) -> bool {
        self.forms().any(|form| is_list(form) || is_free_form(form))
    }

    pub fn is_set(&self) -> bool {
        let mut rules = self.forms().filter_map(|form| form.get("uniqueItems"));
        rules.any(|rule| rule.is("true"))
    }

    /// The only strings that the value may be, if they are listed.
    pub fn names(&self) -> Option<HashSet<&'a str>> {
        let mut names = HashSet::new();
        for (&id, form) in self.variants.iter().zip(self.forms()) {
            if is_free_form(form) || takes(form, "string") {
                listed_values(form)?;
                names.extend(self.schema.node(id).names.iter().map(String::as_str));
            }
        }
        Some(names)
    }

    /// Whether one member of an object here may decide what the others mean, as a tag does.
    pub fn has_variants(&self) -> bool {
        self.forms().filter(|form| takes(form, "object")).count() > 1
    }

    /// Whether each object here may leave out the member `key`, which then gets a default other than
    /// `null` or one of the `allowed` strings.
    pub fn may_default(&self, key: &str, allowed: impl Fn(&str) -> bool) -> bool {
        let has_default = |id: &NodeId| {
            let node = self.schema.node(*id);
            let Some(property) = node
                .property(key)
                .filter(|_| !node.required.iter().any(|own| own == key))
            else {
                return false;
            };
            let keywords = self.schema.keywords(property);
            let is_nullable = self.schema.place_of(vec![property]).takes("null");
            let is_known = keywords.text("default").is_some_and(&allowed);
            !is_known && (!is_nullable || keywords.text("$comment") == Some(OWN_DEFAULT))
        };
        let is_object = |id: &&NodeId| takes(self.schema.keywords(**id), "object");
        let mut objects = self.variants.iter().filter(is_object).peekable();
        objects.peek().is_some() && objects.all(has_default)
    }

    /// The keys that are declared for an object here, in the schema's order. A key may come again for
    /// each variant.
    pub fn keys_in_order(&self) -> impl Iterator<Item = &'a str> {
        let nodes = self.variants.iter().map(|id| self.schema.node(*id));
        nodes
            .flat_map(|node| &node.properties)
            .map(|(key, _)| key.as_str())
    }

    /// The keys that are declared for an object here.
    pub fn keys(&self) -> Vec<&'a str> {
        let mut keys: Vec<_> = self.keys_in_order().collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}
