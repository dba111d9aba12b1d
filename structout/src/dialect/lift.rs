//! Rewrites a reply from the lowered form into the one that the original schema describes.
//!
//! What does not have the lowered form is copied as it is, for the converter to judge.

use super::Lowered;
use super::json::{Json, Object, Reshape};
use crate::decode::Input;
use crate::parse::{self, ParseOptions};
use crate::read::{NodeKind, Tree, flags, push_json_string};
use crate::report::{ParseError, Parsed, RepairKind, push_segment};
use crate::shape::{Kind, Shape};
use std::borrow::Cow;
use std::collections::HashMap;

const ANY: &Shape = &Shape { kind: Kind::Any };

/// A schema may refer to itself with no bracket in between.
const MAX_REFERENCES: usize = 8;

impl Lowered {
    /// Lifts the reply and parses it. Violations get the paths at which the model wrote them.
    pub fn parse<T>(
        &self,
        reply: &str,
        options: &ParseOptions,
        parse: impl Fn(&str) -> Result<Parsed<T>, ParseError>,
    ) -> Result<Parsed<T>, ParseError> {
        let lift = |input: Input<'_>| {
            let is_whole = input.node().is_container() && input.is_complete();
            if is_whole { Ok(self.lift(input)) } else { Err(input.mismatch("JSON")) }
        };
        let lifted = (!self.reshapes.is_empty()).then(|| parse::with_repairs(reply, options, ANY, &lift));
        let Some(Ok(Parsed { value: lifted, mut repairs })) = lifted else { return parse(reply) };
        match parse(&lifted.json) {
            Ok(parsed) => {
                // Bare words are copied bare, so both readings have noted them.
                repairs
                    .extend(parsed.repairs.into_iter().filter(|repair| repair.kind != RepairKind::BareValue));
                Ok(Parsed { value: parsed.value, repairs })
            }
            Err(mut error) => {
                error
                    .violations
                    .iter_mut()
                    .for_each(|violation| violation.path = lifted.written_path(&violation.path));
                Err(error)
            }
        }
    }

    /// Lifts a reply that is still arriving. The result ends as early as the reply does.
    pub fn lift_so_far<'t>(&self, reply: &'t str, options: &ParseOptions) -> Cow<'t, str> {
        if self.reshapes.is_empty() {
            return reply.into();
        }
        parse::answer_so_far(reply, options, ANY, |input, _| Some(self.lift(input).json))
            .unwrap_or_default()
            .into()
    }

    fn lift(&self, input: Input<'_>) -> Lifted {
        let mut lifter = Lifter {
            tree: input.tree(),
            root: &self.root,
            lifted: Lifted::default(),
            path: String::new(),
            written: String::new(),
        };
        lifter.value(input.index, Some(&self.root));
        lifter.lifted
    }
}

#[derive(Default)]
struct Lifted {
    json: String,
    /// From a path in `json` to that in the reply, wherever the two part.
    moves: HashMap<String, String>,
}

impl Lifted {
    fn written_path(&self, path: &str) -> String {
        let mut splits = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| at));
        splits
            .find_map(|at| Some(self.moves.get(&path[..at])?.clone() + &path[at..]))
            .unwrap_or_else(|| path.to_owned())
    }
}

struct Lifter<'a> {
    tree: Tree<'a>,
    root: &'a Object,
    lifted: Lifted,
    /// The current place, in the result and in the reply.
    path: String,
    written: String,
}

impl<'a> Lifter<'a> {
    fn value(&mut self, index: u32, schema: Option<&'a Object>) {
        let (tree, node) = (self.tree, self.tree.node(index));
        let schema = schema.filter(|_| node.is_container()).and_then(|schema| self.branch(index, schema, 0));
        let property =
            |name: &str| schema?.properties().find(|(own, _)| *own == name).map(|(_, property)| property);
        match (node.kind, schema.and_then(|schema| schema.reshape)) {
            (NodeKind::Object, Some(Reshape::Wrapped)) if node.len() == 0 && node.has(flags::OPEN) => {}
            (NodeKind::Object, Some(Reshape::Wrapped))
                if node.len() == 1 && tree.text(index + 1) == "value" =>
            {
                self.written.push_str("/value");
                self.lifted.moves.insert(String::new(), self.written.clone());
                self.value(index + 2, property("value"));
            }
            (NodeKind::Object, Some(Reshape::Wrapped)) => self.value(index, property("value")),
            (NodeKind::Object, Some(Reshape::Positions)) if let Some(elements) = self.positions(index) => {
                self.array(index, elements.into_iter(), |position| property(&position.to_string()));
            }
            (NodeKind::Array, Some(Reshape::Pairs)) if self.are_pairs(index) => {
                self.lifted.json.push('{');
                self.pairs(index, schema);
                self.close(index, '}');
            }
            (NodeKind::Array, _) => self.array(index, tree.children(index), |position| {
                schema?
                    .items("prefixItems")
                    .get(position)
                    .and_then(Json::as_object)
                    .or(schema?.object("items"))
            }),
            (NodeKind::Object, _) => {
                self.lifted.json.push('{');
                for key in tree.children(index) {
                    let name = tree.text(key);
                    self.property(
                        &name,
                        key + 1,
                        property(&name).or_else(|| schema?.object("additionalProperties")),
                    );
                }
                self.close(index, '}');
            }
            (NodeKind::String, _) => {
                tree.write_scalar(index, &mut self.lifted.json);
                self.lifted.json.truncate(self.lifted.json.len() - usize::from(node.has(flags::OPEN)));
            }
            _ => self.lifted.json.push_str(tree.raw(node)),
        }
    }

    fn property(&mut self, name: &str, value: u32, schema: Option<&'a Object>) {
        match schema.and_then(|schema| schema.reshape) {
            Some(Reshape::NullIsAbsent) if self.tree.node(value).kind == NodeKind::Null => {}
            Some(Reshape::OtherKeys) if self.are_pairs(value) => {
                self.within(None, &[name], |this| this.pairs(value, schema))
            }
            _ => self.within(Some(name), &[name], |this| this.member(name, value, schema)),
        }
    }

    fn member(&mut self, name: &str, value: u32, schema: Option<&'a Object>) {
        push_json_string(&mut self.lifted.json, name);
        self.lifted.json.push(':');
        self.item(value, schema);
    }

    fn item(&mut self, index: u32, schema: Option<&'a Object>) {
        self.value(index, schema);
        if !self.tree.node(index).has(flags::OPEN) {
            self.lifted.json.push(',');
        }
    }

    fn array(
        &mut self,
        index: u32,
        items: impl Iterator<Item = u32>,
        schema_at: impl Fn(usize) -> Option<&'a Object>,
    ) {
        self.lifted.json.push('[');
        for (position, item) in items.enumerate() {
            let step = position.to_string();
            self.within(Some(&step), &[&step], |this| this.item(item, schema_at(position)));
        }
        self.close(index, ']');
    }

    fn pairs(&mut self, list: u32, schema: Option<&'a Object>) {
        let tree = self.tree;
        let values = schema.and_then(|schema| schema.object("items")?.object("properties")?.object("value"));
        for (position, pair) in tree.children(list).enumerate() {
            let key = tree.get(pair, "key").filter(|key| !tree.node(*key).has(flags::OPEN));
            let (Some(key), Some(value)) = (key, tree.get(pair, "value")) else { continue };
            let name = tree.text(key);
            self.within(Some(&name), &[&position.to_string(), "value"], |this| {
                this.lifted.moves.insert(this.path.clone(), this.written.clone());
                this.member(&name, value, values);
            });
        }
    }

    fn close(&mut self, container: u32, closer: char) {
        if !self.tree.node(container).has(flags::OPEN) {
            let json = &mut self.lifted.json;
            json.truncate(json.strip_suffix(',').map_or(json.len(), str::len));
            json.push(closer);
        }
    }

    fn within(&mut self, step: Option<&str>, written_steps: &[&str], body: impl FnOnce(&mut Self)) {
        let lengths = (self.path.len(), self.written.len());
        step.into_iter().for_each(|step| push_segment(&mut self.path, step));
        written_steps.iter().for_each(|step| push_segment(&mut self.written, step));
        body(self);
        self.path.truncate(lengths.0);
        self.written.truncate(lengths.1);
    }

    fn are_pairs(&self, list: u32) -> bool {
        let tree = self.tree;
        let is_key = |key: u32| matches!(tree.node(key).kind, NodeKind::String | NodeKind::Number);
        let is_pair = |pair: u32| match tree.node(pair) {
            node if node.kind != NodeKind::Object => false,
            node if node.has(flags::OPEN) => {
                tree.get(pair, "key").is_none_or(|key| !tree.node(key).is_container())
            }
            node => {
                node.len() == 2
                    && tree.get(pair, "key").is_some_and(is_key)
                    && tree.get(pair, "value").is_some()
            }
        };
        tree.node(list).kind == NodeKind::Array && tree.children(list).all(is_pair)
    }

    /// The values of the keys `"0"`, `"1"` and so on, if the object has no others.
    fn positions(&self, object: u32) -> Option<Vec<u32>> {
        let len = self.tree.node(object).len();
        (len <= 64)
            .then(|| (0..len).map(|position| self.tree.get(object, &position.to_string())).collect())?
    }

    /// The schema behind references, and the branch of a union that the value has the form of.
    fn branch(&self, index: u32, schema: &'a Object, depth: usize) -> Option<&'a Object> {
        if let Some(name) = schema.text("$ref") {
            let target = self.root.object("$defs")?.object(name.strip_prefix("#/$defs/")?);
            return self.branch(index, target.filter(|_| depth < MAX_REFERENCES)?, depth + 1);
        }
        if schema.get("anyOf").is_none() {
            return Some(schema);
        }
        let branches =
            schema.items("anyOf").iter().filter_map(|branch| self.branch(index, branch.as_object()?, depth));
        branches.min_by_key(|branch| self.distance(index, branch))
    }

    /// How unlike the schema the value is, by its kind, its tags and its keys.
    fn distance(&self, index: u32, schema: &Object) -> usize {
        const WRONG_KIND: usize = usize::MAX;
        const WRONG_TAG: usize = 1 << 20;
        let tree = self.tree;
        match (tree.node(index).kind, schema.text("type")) {
            (NodeKind::Array, Some("array")) if schema.reshape.is_some() => {
                usize::from(!self.are_pairs(index)) * WRONG_TAG
            }
            (NodeKind::Array, Some("array")) => {
                usize::from(tree.node(index).len() > 0 && self.are_pairs(index))
            }
            (NodeKind::Object, Some("object")) => {
                let mut known = 0;
                let mut distance = 0;
                for (name, property) in schema.properties() {
                    let Some(value) = tree.get(index, name) else {
                        distance += usize::from(schema.requires(name));
                        continue;
                    };
                    known += 1;
                    let is_other_tag = |tag: &Json| {
                        tree.node(value).kind == NodeKind::String && tag.as_str() != Some(&tree.text(value))
                    };
                    distance +=
                        usize::from(matches!(property.items("enum"), [tag] if is_other_tag(tag))) * WRONG_TAG;
                }
                distance
                    + if schema.object("additionalProperties").is_some() {
                        0
                    } else {
                        2 * (tree.node(index).len() - known)
                    }
            }
            _ => WRONG_KIND,
        }
    }
}
