//! Rewrites a reply from the lowered form into the one that the original schema describes.
//!
//! What does not have the lowered form is copied as it is, for the converter to judge.

use super::Lowered;
use super::forms::Forms;
use super::json::{Object, Reshape};
use crate::decode::Context;
use crate::parse::{self, ParseOptions};
use crate::read::{
    Candidate, Document, Finder, Found, NodeKind, Reader, Tree, Wants, flags, push_json_string,
};
use crate::report::{ParseError, Parsed, Repair, RepairKind, push_segment};
use crate::shape::{Kind, Shape};
use std::borrow::Cow;
use std::collections::HashMap;

const ANY: &Shape = &Shape { kind: Kind::Any };

impl Lowered {
    /// Lifts the reply and parses it. Violations get the paths at which the model wrote them.
    pub fn parse<T>(
        &self,
        reply: &str,
        options: &ParseOptions,
        parse: impl Fn(&str) -> Result<Parsed<T>, ParseError>,
    ) -> Result<Parsed<T>, ParseError> {
        if self.reshapes.is_empty() || options.admit(reply).is_err() {
            return parse(reply);
        }
        let (lifted, slips) = self.lift_in_place(reply, options);
        match parse(&lifted.json) {
            Ok(mut parsed) => {
                parsed.repairs.extend(slips);
                Ok(parsed)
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

    /// Replaces each value that has the lowered form, and leaves all else as it is. Which of them
    /// is the answer is for the converter to say, since only it knows the type.
    fn lift_in_place(&self, reply: &str, options: &ParseOptions) -> (Lifted, Vec<Repair>) {
        let wants = Wants {
            rows: false,
            scalars: false,
            label: None,
            is_key: &|_, _| false,
        };
        let mut finder = Finder::new(Reader::new(reply, options.max_depth), wants);
        let (mut all, mut slips, mut copied_to) = (Lifted::default(), Vec::new(), 0);
        while let Some(found) = finder.next() {
            let Found::Value(Candidate {
                halt: None,
                span,
                starts_line,
                ends_line,
                ..
            }) = found
            else {
                continue;
            };
            let (tree, own_slips) = (finder.reader.tree(), &finder.reader.document.slips);
            let lifted = self.lift(tree);
            if lifted.is_changed && (own_slips.is_empty() || !options.is_strict()) {
                // Unwrapped, a scalar or a list of numbers would pass for part of a sentence.
                let margin = if starts_line && ends_line { "" } else { "\n" };
                all.json
                    .extend([&reply[copied_to..span.start], margin, &lifted.json, margin]);
                (all.moves, copied_to) = (lifted.moves, span.end);
                slips =
                    Context::new(tree, true, options.max_depth).repairs(Document::ROOT, own_slips);
            }
        }
        all.json.push_str(&reply[copied_to..]);
        // Bare words are copied bare, so the converter notes them too.
        slips.retain(|slip| slip.kind != RepairKind::BareValue);
        (all, slips)
    }

    /// Lifts a reply that is still arriving. The result ends as early as the reply does.
    pub fn lift_so_far<'t>(&self, reply: &'t str, options: &ParseOptions) -> Cow<'t, str> {
        if self.reshapes.is_empty() {
            return reply.into();
        }
        parse::answer_so_far(reply, options, ANY, |input, _| {
            Some(self.lift(input.tree()).json)
        })
        .unwrap_or_default()
        .into()
    }

    fn lift(&self, tree: Tree<'_>) -> Lifted {
        let forms = Forms::new(tree, &self.root);
        let mut lifter = Lifter {
            tree,
            forms,
            lifted: Lifted::default(),
            path: String::new(),
            written: String::new(),
        };
        lifter.value(Document::ROOT, Some(&self.root));
        lifter.lifted
    }
}

#[derive(Default)]
struct Lifted {
    json: String,
    is_changed: bool,
    /// From a path in `json` to that in the reply, wherever the two part.
    moves: HashMap<String, String>,
}

impl Lifted {
    fn written_path(&self, path: &str) -> String {
        let mut splits = [path.len()]
            .into_iter()
            .chain(path.rmatch_indices('/').map(|(at, _)| at));
        splits
            .find_map(|at| Some(self.moves.get(&path[..at])?.clone() + &path[at..]))
            .unwrap_or_else(|| path.to_owned())
    }
}

struct Lifter<'a> {
    tree: Tree<'a>,
    forms: Forms<'a>,
    lifted: Lifted,
    /// The current place, in the result and in the reply.
    path: String,
    written: String,
}

impl<'a> Lifter<'a> {
    fn value(&mut self, index: u32, schema: Option<&'a Object>) {
        let (tree, node) = (self.tree, self.tree.node(index));
        let schema = schema
            .filter(|_| node.is_container())
            .and_then(|schema| self.forms.branch(index, schema));
        let property = |name: &str| {
            schema?
                .properties()
                .find(|(own, _)| *own == name)
                .map(|(_, property)| property)
        };
        match (node.kind, schema.and_then(|schema| schema.reshape)) {
            (NodeKind::Object, Some(Reshape::Wrapped))
                if node.len() == 0 && node.has(flags::OPEN) => {}
            (NodeKind::Object, Some(Reshape::Wrapped))
                if node.len() == 1 && tree.text(index + 1) == "value" =>
            {
                self.lifted.is_changed = true;
                self.written.push_str("/value");
                self.lifted
                    .moves
                    .insert(String::new(), self.written.clone());
                self.value(index + 2, property("value"));
            }
            (NodeKind::Object, Some(Reshape::Wrapped)) => self.value(index, property("value")),
            (NodeKind::Object, Some(Reshape::Positions))
                if let Some(elements) = self.positions(index) =>
            {
                self.lifted.is_changed = true;
                self.array(index, elements.into_iter(), |position| {
                    property(&position.to_string())
                });
            }
            (NodeKind::Array, Some(Reshape::Pairs)) if self.forms.are_pairs(index) => {
                self.lifted.json.push('{');
                self.pairs(index, schema);
                self.close(index, '}');
            }
            (NodeKind::Array, _) => self.array(index, tree.children(index), |position| {
                schema?.item_schema(position)
            }),
            (NodeKind::Object, _) => {
                self.lifted.json.push('{');
                for key in tree.children(index) {
                    let name = tree.text(key);
                    self.property(
                        &name,
                        key + 1,
                        schema.and_then(|schema| schema.member_schema(&name)),
                    );
                }
                self.close(index, '}');
            }
            (NodeKind::String, _) => {
                tree.write_scalar(index, &mut self.lifted.json);
                self.lifted
                    .json
                    .truncate(self.lifted.json.len() - usize::from(node.has(flags::OPEN)));
            }
            _ => self.lifted.json.push_str(tree.raw(node)),
        }
    }

    fn property(&mut self, name: &str, value: u32, schema: Option<&'a Object>) {
        match schema.and_then(|schema| schema.reshape) {
            Some(Reshape::NullIsAbsent) if self.tree.node(value).kind == NodeKind::Null => {
                self.lifted.is_changed = true
            }
            Some(Reshape::OtherKeys) if self.forms.are_pairs(value) => {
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
            self.within(Some(&step), &[&step], |this| {
                this.item(item, schema_at(position))
            });
        }
        self.close(index, ']');
    }

    fn pairs(&mut self, list: u32, schema: Option<&'a Object>) {
        let tree = self.tree;
        self.lifted.is_changed = true;
        let values = schema.and_then(|schema| {
            schema
                .object("items")?
                .object("properties")?
                .object("value")
        });
        for (position, pair) in tree.children(list).enumerate() {
            let key = tree
                .get(pair, "key")
                .filter(|key| !tree.node(*key).has(flags::OPEN));
            let (Some(key), Some(value)) = (key, tree.get(pair, "value")) else {
                continue;
            };
            let name = tree.text(key);
            self.within(Some(&name), &[&position.to_string(), "value"], |this| {
                this.lifted
                    .moves
                    .insert(this.path.clone(), this.written.clone());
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
        step.into_iter()
            .for_each(|step| push_segment(&mut self.path, step));
        written_steps
            .iter()
            .for_each(|step| push_segment(&mut self.written, step));
        body(self);
        self.path.truncate(lengths.0);
        self.written.truncate(lengths.1);
    }

    /// The values of the keys `"0"`, `"1"` and so on, if the object has no others.
    fn positions(&self, object: u32) -> Option<Vec<u32>> {
        let len = self.tree.node(object).len();
        (len <= 64).then(|| {
            (0..len)
                .map(|position| self.tree.get(object, &position.to_string()))
                .collect()
        })?
    }
}
