//! The plan for merging the answers for a source's chunks, and the relaxed schema of a chunk's answer.

use super::build::{any_of, of_type};
use super::document::{DEFINITIONS, SchemaDocument};
use super::graph::{NodeId, Schema};
use super::json::{Json, Object};
use super::keywords::{is_list, listed_values, takes};
use super::quoted::is_marked;

/// The limits on the structs that are written out in place. Past them, a struct counts as a single value.
const MAX_DEPTH: usize = 16;
const MAX_STRUCTS: usize = 256;

/// How to merge a type's values: its outer structure, down to its lists and single values.
pub(crate) struct MergePlan {
    pub kind: MergeKind,
    pub is_nullable: bool,
}

pub(crate) enum MergeKind {
    /// A struct or a map, which is merged member by member.
    Members {
        declared: Vec<MergeMember>,
        others: Option<Box<MergePlan>>,
    },
    /// A list, whose items are joined.
    List { is_set: bool, has_quotes: bool },
    /// A single value, on which the chunks must agree. It may be an enum that `has_list` in a variant.
    Single { has_list: bool },
}

pub(crate) struct MergeMember {
    pub name: String,
    pub is_required: bool,
    pub merge_plan: MergePlan,
}

impl MergePlan {
    pub const SINGLE: &Self = &Self {
        kind: MergeKind::Single { has_list: false },
        is_nullable: false,
    };

    pub fn declared(&self) -> &[MergeMember] {
        match &self.kind {
            MergeKind::Members { declared, .. } => declared,
            _ => &[],
        }
    }

    /// The plan of the member at `key`.
    pub fn member(&self, key: &str) -> &Self {
        let MergeKind::Members { declared, others } = &self.kind else {
            return Self::SINGLE;
        };
        let own = declared.iter().find(|member| member.name == key);
        let own = own.map(|member| &member.merge_plan);
        own.or(others.as_deref()).unwrap_or(Self::SINGLE)
    }

    /// Whether chunks that have no context overlap. They do unless all list items are unquoted.
    pub fn wants_overlap(&self) -> bool {
        self.has_list(true) || !self.has_list(false)
    }

    fn has_list(&self, of_quotes: bool) -> bool {
        match &self.kind {
            MergeKind::Members { declared, others } => {
                let plans = declared.iter().map(|member| &member.merge_plan);
                plans
                    .chain(others.as_deref())
                    .any(|merge_plan| merge_plan.has_list(of_quotes))
            }
            MergeKind::List { is_set, has_quotes } => {
                *has_quotes == of_quotes && (of_quotes || !is_set)
            }
            MergeKind::Single { .. } => false,
        }
    }
}

impl Schema {
    /// The merge plan, and the schema for a chunk, in which all that the plan covers is optional.
    pub fn for_chunks(&self) -> (MergePlan, SchemaDocument) {
        let mut relaxer = Relaxer {
            schema: self,
            open: Vec::new(),
            structs: 0,
        };
        let (merge_plan, mut body) = relaxer.relax(Self::ROOT);
        if let Some(title) = self.keywords(Self::ROOT).get("title") {
            body.set("title", title.clone());
        }
        (merge_plan, self.document().clone().with_body(body))
    }
}

struct Relaxer<'a> {
    schema: &'a Schema,
    /// The structs around the current one.
    open: Vec<NodeId>,
    structs: usize,
}

impl Relaxer<'_> {
    fn relax(&mut self, id: NodeId) -> (MergePlan, Object) {
        let graph = self.schema;
        let schema = &self.body_of(id);
        let place = graph.place_of(vec![id]);
        let is_nullable = place.takes("null");
        let mut unions = place.traversed.iter().map(|id| graph.node(*id));
        let is_sole_variant = unions.any(|union| union.any_of.len() == 1);
        let is_value = |id: &&NodeId| graph.keywords(**id).text("type") != Some("null");
        let mut variants = place.variants.iter().filter(is_value).copied();
        const SINGLE: MergeKind = MergeKind::Single { has_list: false };
        let (kind, mut relaxed) = match (variants.next(), variants.next()) {
            (Some(only), None) if is_list(graph.keywords(only)) => self.list(only, schema),
            (Some(only), None) if self.is_open_struct(only) && !is_sole_variant => {
                self.members(only)
            }
            _ if graph.has_list_in_object(id) && self.has_room() => self.variants(&place.variants),
            _ if is_nullable => (SINGLE, schema.clone()),
            _ => (SINGLE, any_of(vec![schema.clone(), of_type("null")])),
        };
        if !matches!(kind, MergeKind::Single { has_list: false }) {
            if is_nullable && !matches!(kind, MergeKind::Single { .. }) {
                relaxed = any_of(vec![relaxed, of_type("null")]);
            }
            if let Some(description) = schema.get("description") {
                relaxed.set("description", description.clone());
            }
        }
        (MergePlan { kind, is_nullable }, relaxed)
    }

    /// A copy of a subschema. The copy of the root leaves out the definitions.
    fn body_of(&self, id: NodeId) -> Object {
        let mut body = self.schema.keywords(id).clone();
        body.take_all(|key| id == Schema::ROOT && DEFINITIONS.contains(&key));
        body
    }

    fn list(&self, id: NodeId, schema: &Object) -> (MergeKind, Object) {
        let form = self.schema.keywords(id);
        let kind = MergeKind::List {
            is_set: form.get("uniqueItems").is_some_and(|rule| rule.is("true")),
            has_quotes: self.schema.reaches_mark(schema),
        };
        let mut relaxed = self.body_of(id);
        // Under `maxItems` a grammar would end a chunk's list early, and hide that there are more.
        relaxed.take_all(|key| matches!(key, "minItems" | "maxItems" | "contains"));
        (kind, relaxed)
    }

    fn is_open_struct(&self, id: NodeId) -> bool {
        let form = self.schema.keywords(id);
        let is_inside_itself = self.open.contains(&id);
        takes(form, "object") && !is_cited(form) && !is_inside_itself && self.has_room()
    }

    fn has_room(&self) -> bool {
        self.open.len() < MAX_DEPTH && self.structs < MAX_STRUCTS
    }

    /// Relaxes an enum with a list in it. A chunk may give any part of a variant, but must name it.
    fn variants(&mut self, variants: &[NodeId]) -> (MergeKind, Object) {
        let mut variants = variants.to_vec();
        variants.sort_unstable();
        variants.retain(|id| self.schema.keywords(*id).text("type") != Some("null"));
        let mut branches: Vec<_> = variants.into_iter().map(|id| self.variant(id)).collect();
        branches.push(of_type("null"));
        (MergeKind::Single { has_list: true }, any_of(branches))
    }

    fn variant(&mut self, id: NodeId) -> Object {
        let graph = self.schema;
        if !self.is_open_struct(id) || !graph.has_list_in_object(id) {
            return self.body_of(id);
        }
        let (_, mut relaxed) = self.members(id);
        let node = graph.node(id);
        let mut required = Vec::new();
        for (name, property) in &node.properties {
            let is_tag = listed_values(graph.keywords(*property)).is_some_and(|all| all.len() == 1);
            let properties = relaxed.get_mut("properties").and_then(Json::as_object_mut);
            if let Some(properties) = properties.filter(|_| is_tag) {
                properties.set(name, self.body_of(*property));
            }
            if node.required.contains(name) && (is_tag || node.properties.len() == 1) {
                required.push(Json::from(&**name));
            }
        }
        relaxed.with("required", required)
    }

    fn members(&mut self, id: NodeId) -> (MergeKind, Object) {
        let node = self.schema.node(id);
        self.structs += 1;
        self.open.push(id);
        let mut relaxed = self.body_of(id);
        relaxed.take_all(|key| matches!(key, "required" | "minProperties" | "maxProperties"));
        let mut declared = Vec::new();
        for (name, property) in node.properties.iter().filter(|(_, id)| *id != Schema::ANY) {
            let (merge_plan, schema) = self.relax(*property);
            let properties = relaxed.get_mut("properties").and_then(Json::as_object_mut);
            if let Some(slot) = properties.and_then(|all| all.get_mut(name)) {
                *slot = schema.into();
            }
            declared.push(MergeMember {
                name: name.to_owned(),
                is_required: node.required.contains(name),
                merge_plan,
            });
        }
        let others = node.other_values.map(|values| {
            let (merge_plan, schema) = self.relax(values);
            relaxed.set("additionalProperties", schema);
            Box::new(merge_plan)
        });
        self.open.pop();
        (MergeKind::Members { declared, others }, relaxed)
    }
}

/// Whether the form is a `Cited`, whose value and passage must be merged as one.
pub(super) fn is_cited(form: &Object) -> bool {
    let properties: Vec<_> = form.subschemas("properties").collect();
    matches!(properties[..], [("quote", quote), ("value", _)] if is_marked(quote))
}
