//! Whether a value in a reply is meant as the answer, or only part of the prose.

use crate::decode::{Spelling, any_reading, declares, is_object_like, takes_any_key};
use crate::read::{Candidate, Document, Fault, Form, Halt, KeyAhead, NodeKind, Tree, Wants, keys_in};
use crate::shape::{Kind, Shape, Tagging};

/// The type that is asked for.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub shape: &'static Shape,
    /// The shape of its items, if it is a list.
    pub item: Option<&'static Shape>,
    has_lists: bool,
    has_objects: bool,
    has_scalars: bool,
}

/// How likely a value that does not fit was still a try at the answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relevance {
    None,
    /// It shares a little with the type, or repeats the schema. After the answer it may be a
    /// correction, but before it, it is an aside.
    Slight,
    Attempt,
}

impl Target {
    pub fn new(shape: &'static Shape) -> Self {
        let item = match shape.present().kind {
            Kind::List(item) => Some(item),
            _ => None,
        };
        let is_scalar = |kind: &Kind| match kind {
            Kind::Enum(choice) => {
                matches!(choice.tagging, Tagging::External | Tagging::Untagged)
                    && choice.variants.iter().any(|variant| variant.payload.is_none())
            }
            Kind::Object(_) | Kind::Map { .. } | Kind::List(_) | Kind::Tuple(_) => false,
            _ => true,
        };
        Self {
            shape,
            item,
            has_lists: any_reading(shape, &|kind| matches!(kind, Kind::List(_) | Kind::Tuple(_) | Kind::Any)),
            has_objects: is_object_like(item.unwrap_or(shape)) || matches!(shape.present().kind, Kind::Any),
            has_scalars: shape.is_nullable()
                || (!matches!(shape.present().kind, Kind::Object(_)) && any_reading(shape, &is_scalar)),
        }
    }

    pub fn wants<'w>(&self, is_key: &'w dyn Fn(&KeyAhead<'_>) -> bool) -> Wants<'w> {
        Wants { rows: self.item.is_some() && self.has_objects, scalars: self.has_scalars, is_key }
    }

    /// Whether the key begins members, and not a remark such as `Name: the full one`.
    pub fn begins_members(&self, key: &KeyAhead<'_>) -> bool {
        let value = if key.bare { key.rest.trim_start_matches(' ') } else { key.rest.trim_start() };
        let is_value = value.starts_with(|c: char| c.is_ascii_digit() || "\"'“[{［｛-".contains(c))
            || ["true", "false", "null", "True", "False", "None"]
                .iter()
                .any(|literal| value.starts_with(literal));
        if key.bare { is_value && self.declares(key.name) } else { is_value || value.is_empty() }
    }

    pub fn declares(&self, key: &str) -> bool {
        declares(self.item.unwrap_or(self.shape), key, Spelling::Loose)
    }

    /// Whether the container may be the type itself, whatever its keys are.
    pub fn has_kind_of(&self, tree: Tree<'_>, container: u32) -> bool {
        if tree.node(container).kind == NodeKind::Array { self.has_lists } else { self.takes_any_key() }
    }

    fn takes_any_key(&self) -> bool {
        self.has_objects && takes_any_key(self.item.unwrap_or(self.shape))
    }

    /// Whether the value looks like a citation, a checkbox or a placeholder, and stands in prose.
    pub fn is_aside(&self, candidate: &Candidate, tree: Tree<'_>, root: u32) -> bool {
        let node = tree.node(root);
        if candidate.form == Form::Braceless {
            let is_label =
                node.len() == 1 && tree.node(root + 2).is_container() && !self.declares(&tree.text(root + 1));
            return !(is_label || (candidate.starts_line && candidate.ends_line));
        }
        let is_numbers = || {
            tree.children(root).all(|item| matches!(tree.node(item).kind, NodeKind::Number | NodeKind::Word))
        };
        let is_slight =
            node.is_container() && (node.len() == 0 || (node.kind == NodeKind::Array && is_numbers()));
        if !is_slight || (candidate.starts_line && candidate.ends_line) {
            return false;
        }
        let wants_text = self.item.is_some_and(|item| matches!(item.present().kind, Kind::String));
        let fits_kind = node.len() == 0 || (self.has_lists && !wants_text);
        !(fits_kind && candidate.ends_line && announces_answer(&tree.source[..candidate.span.start]))
    }

    /// Whether an aside could be read as the type, as `[3]` can as a list of numbers.
    pub fn could_be(&self, tree: Tree<'_>, root: u32) -> bool {
        let is_number = |kind: &Kind| matches!(kind, Kind::Integer { .. } | Kind::Float | Kind::Decimal);
        let node = tree.node(root);
        node.kind == NodeKind::Array
            && node.len() > 0
            && self.item.is_some_and(|item| any_reading(item, &is_number))
    }

    pub fn relevance(&self, tree: Tree<'_>, index: u32) -> Relevance {
        let node = tree.node(index);
        let when = |is_attempt: bool| if is_attempt { Relevance::Attempt } else { Relevance::None };
        match node.kind {
            NodeKind::Object if is_schema(tree, index) => Relevance::None,
            NodeKind::Object if self.takes_any_key() => Relevance::Attempt,
            NodeKind::Object => {
                match tree.children(index).filter(|key| self.declares(&tree.text(*key))).count() {
                    0 if node.len() == 1 && tree.node(index + 2).is_container() => {
                        self.relevance(tree, index + 2)
                    }
                    0 => when(node.len() == 0 && self.has_objects),
                    known if 2 * known < node.len() => Relevance::Slight,
                    _ => Relevance::Attempt,
                }
            }
            NodeKind::Array if node.len() == 0 => when(self.has_lists),
            NodeKind::Array => match tree.node(index + 1).kind {
                NodeKind::Object | NodeKind::String if self.has_objects => tree
                    .children(index)
                    .take(8)
                    .map(|item| self.relevance(tree, item))
                    .max()
                    .unwrap_or(Relevance::None),
                _ => when(self.has_lists && !(self.item.is_some() && self.has_objects)),
            },
            NodeKind::Word => Relevance::None,
            _ => when(
                self.has_scalars
                    || (node.kind == NodeKind::String
                        && keys_in(&tree.text(index)).any(|key| self.declares(key))),
            ),
        }
    }

    /// The relevance of a value that could not be read to its end.
    pub fn relevance_of_broken(&self, candidate: &Candidate, halt: Halt, tree: Tree<'_>) -> Relevance {
        let text = &tree.source[candidate.span.clone()];
        let is_list = text.starts_with(['[', '［']);
        let has_data = text.contains(['"', '“'])
            || tree.nodes.iter().skip(Document::ROOT as usize).any(|node| node.kind == NodeKind::String);
        let is_cut = matches!(halt, Halt::End { .. });
        let is_attempt = if candidate.form == Form::Braceless && !candidate.starts_line {
            false
        } else if text.contains([':', '：']) && (has_data || candidate.starts_line) {
            // What is cut off may be a wrapper whose content had yet to come.
            is_cut
                || self.takes_any_key()
                || keys_in(text).any(|key| self.declares(key))
                || (self.has_lists && !self.has_objects && text.contains('['))
        } else if is_list {
            let has_items = text.len() > 1 && (has_data || candidate.starts_line || tree.nodes.len() > 3);
            (self.has_lists && (is_cut || has_items)) || (is_cut && text.contains('{'))
        } else {
            is_cut
        };
        match halt {
            _ if !is_attempt => Relevance::None,
            Halt::Fault(Fault::Placeholder) => Relevance::Slight,
            _ => Relevance::Attempt,
        }
    }
}

/// Whether the prose so far ends as in `The primes are` or `Answer:`, and not as in `Sources:`.
fn announces_answer(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '`', '*']);
    let label = before.strip_suffix([':', '：', '=']);
    let word = label
        .unwrap_or(before)
        .trim_end_matches([' ', '*'])
        .rsplit(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or_default();
    let is =
        |words: &[&str]| words.iter().any(|known| word.trim_end_matches('s').eq_ignore_ascii_case(known));
    match label {
        Some(_) => !is(&["source", "reference", "ref", "citation", "see", "note", "footnote"]),
        None => word == "is" || word == "are",
    }
}

/// Whether the object is a JSON Schema, as when a model repeats the one that it was given.
fn is_schema(tree: Tree<'_>, object: u32) -> bool {
    let is_type = |name: &str| {
        tree.get(object, "type")
            .is_some_and(|value| !tree.node(value).is_container() && tree.text(value) == name)
    };
    let has_object =
        |key| tree.get(object, key).is_some_and(|value| tree.node(value).kind == NodeKind::Object);
    tree.get(object, "$schema").is_some()
        || (is_type("object") && has_object("properties"))
        || (is_type("array") && has_object("items"))
}
