//! Whether a value in a reply is meant as the answer, or only part of the prose.

use crate::decode::{Spelling, any_reading, declares, is_object_like, takes_any_key};
use crate::read::{
    Candidate, Document, Fault, Form, Halt, KeyAhead, NodeKind, Tree, Wants, closing_quote, flags,
    has_word, keys_in,
};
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
                    && choice
                        .variants
                        .iter()
                        .any(|variant| variant.payload.is_none())
            }
            Kind::Object(_) | Kind::Map { .. } | Kind::List(_) | Kind::Tuple(_) | Kind::Null => {
                false
            }
            _ => true,
        };
        Self {
            shape,
            item,
            has_lists: any_reading(shape, &|kind| {
                matches!(kind, Kind::List(_) | Kind::Tuple(_) | Kind::Any)
            }),
            has_objects: is_object_like(item.unwrap_or(shape))
                || matches!(shape.present().kind, Kind::Any),
            has_scalars: shape.is_nullable()
                || (!matches!(shape.present().kind, Kind::Object(_))
                    && any_reading(shape, &is_scalar)),
        }
    }

    pub fn wants<'w>(&self, is_key: &'w dyn Fn(&KeyAhead<'_>, bool) -> bool) -> Wants<'w> {
        Wants {
            rows: self.item.is_some() && self.has_objects,
            scalars: self.has_scalars,
            label: self.shape.name(),
            is_key,
        }
    }

    /// Whether the key begins members, and not a remark such as `Name: the full one`.
    pub fn begins_members(&self, key: &KeyAhead<'_>, starts_line: bool) -> bool {
        let is_member_line = starts_line && !key.bare;
        let value = if is_member_line {
            key.rest.trim_start()
        } else {
            key.rest.trim_start_matches(' ')
        };
        let is_value = value.starts_with(|c: char| {
            c.is_ascii_digit() || "[{［｛-/".contains(c) || closing_quote(c).is_some()
        }) || ["true", "false", "null", "True", "False", "None"]
            .iter()
            .any(|literal| value.starts_with(literal));
        // A line such as `"result": {` or `Scores: {` may only label the answer, which is found anyway.
        let is_declared = || {
            self.declares(key.name)
                && !(key.bare
                    && key.name.starts_with(char::is_uppercase)
                    && value.starts_with("{\""))
        };
        (is_value || value.is_empty())
            && (is_declared()
                || (is_member_line && (!value.starts_with(['{', '[']) || self.takes_any_key())))
    }

    pub fn declares(&self, key: &str) -> bool {
        declares(self.item.unwrap_or(self.shape), key, Spelling::Loose)
    }

    /// Whether the container may be the type itself, whatever its keys are.
    pub fn has_kind_of(&self, tree: Tree<'_>, container: u32) -> bool {
        if tree.node(container).kind == NodeKind::Array {
            self.has_lists
        } else {
            self.takes_any_key()
        }
    }

    fn takes_any_key(&self) -> bool {
        self.has_objects && takes_any_key(self.item.unwrap_or(self.shape))
    }

    /// Whether the value looks like a citation, a checkbox or a placeholder, and stands in prose.
    pub fn is_aside(&self, candidate: &Candidate, tree: Tree<'_>, root: u32) -> bool {
        let node = tree.node(root);
        let before = &tree.source[..candidate.span.start];
        let is_apart = candidate.starts_line && candidate.ends_line;
        match candidate.form {
            Form::Braceless => return node.len() == 1 && !is_apart,
            Form::Scalar => return !is_apart && self.has_scalars,
            // An index, as in `data["items"]`.
            _ if !candidate.starts_line
                && before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_') =>
            {
                return node.kind == NodeKind::Array;
            }
            _ => {}
        }
        let is_numbers = || {
            tree.children(root)
                .all(|item| matches!(tree.node(item).kind, NodeKind::Number | NodeKind::Word))
        };
        let is_slight = node.len() == 0 || (node.kind == NodeKind::Array && is_numbers());
        if !is_slight || (is_apart && candidate.lead_in == 0) {
            return false;
        }
        let wants_text = self
            .item
            .is_some_and(|item| matches!(item.present().kind, Kind::String));
        let fits_kind = node.len() == 0 || (self.has_lists && (!wants_text || node.len() > 1));
        let follows_sentence = node.len() == 0 && before.trim_end().ends_with('.');
        !(fits_kind
            && candidate.ends_line
            && announces_answer(before).unwrap_or(is_apart || follows_sentence))
    }

    /// Whether the prose before the value takes the answer back, and offers this value for it.
    pub fn is_correction(&self, prose: &str, candidate: &Candidate, tree: Tree<'_>) -> bool {
        let has_kind = match tree.source[candidate.span.clone()].chars().next() {
            Some('[') => self.has_lists,
            _ if candidate.form == Form::Scalar => self.has_scalars,
            _ => self.has_objects,
        };
        let sentence = prose.rsplit(['.', '!', '?']).next().unwrap_or_default();
        has_kind
            && retracts(if candidate.starts_line {
                prose
            } else {
                sentence
            })
    }

    /// Whether an aside could be read as the type, as `[3]` can as a list of numbers.
    pub fn could_be(&self, tree: Tree<'_>, root: u32) -> bool {
        let is_number =
            |kind: &Kind| matches!(kind, Kind::Integer { .. } | Kind::Float | Kind::Decimal);
        let node = tree.node(root);
        node.kind == NodeKind::Array
            && node.len() > 0
            && self.item.is_some_and(|item| any_reading(item, &is_number))
    }

    pub fn relevance(&self, tree: Tree<'_>, index: u32) -> Relevance {
        let node = tree.node(index);
        let when = |is_attempt: bool| {
            if is_attempt {
                Relevance::Attempt
            } else {
                Relevance::None
            }
        };
        match node.kind {
            NodeKind::Object if is_schema(tree, index) => Relevance::None,
            NodeKind::Object if self.takes_any_key() => Relevance::Attempt,
            NodeKind::Object => {
                match tree
                    .children(index)
                    .filter(|key| self.declares(&tree.text(*key)))
                    .count()
                {
                    0 if node.len() == 1 && tree.node(index + 2).is_container() => {
                        self.relevance(tree, index + 2)
                    }
                    0 if node.len() == 0 => when(self.has_objects),
                    0 => {
                        let values = tree.children(index).map(|key| key + 1).filter(|value| {
                            tree.node(*value).is_container() && tree.node(*value).len() > 0
                        });
                        values
                            .map(|value| self.relevance(tree, value))
                            .max()
                            .unwrap_or(Relevance::None)
                            .min(Relevance::Slight)
                    }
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
                NodeKind::Word if tree.node(index + 1).has(flags::GUESSED) => Relevance::None,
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
    pub fn relevance_of_broken(
        &self,
        candidate: &Candidate,
        halt: Halt,
        tree: Tree<'_>,
    ) -> Relevance {
        let text = &tree.source[candidate.span.clone()];
        let is_cut = matches!(halt, Halt::End { .. });
        let has_strings = tree.nodes.iter().any(|node| node.kind == NodeKind::String);
        let names_field = || keys_in(text).any(|key| self.declares(key));
        let is_attempt = match candidate.form {
            _ if candidate.hides_mark => true,
            Form::Scalar => true,
            // One line such as `Age: 3` is a remark beside the answer.
            Form::Braceless => {
                let is_quoted = text.starts_with(|c| closing_quote(c).is_some());
                (tree.node(Document::ROOT).len() > 1
                    || (candidate.starts_line && is_quoted && (is_cut || text.ends_with('}'))))
                    && (names_field() || self.takes_any_key())
            }
            _ if text.starts_with(['[', '［'])
                && !text.contains(['{', '｛'])
                && !(is_cut && candidate.starts_line) =>
            {
                self.has_lists
                    && (is_cut
                        || has_strings
                        || tree.nodes.len() > 3
                        || halt == Fault::Ellipsis.into() && candidate.starts_line)
            }
            // What is cut off may be a wrapper whose content had yet to come.
            _ => {
                is_cut
                    || names_field()
                    || (has_strings
                        && (self.takes_any_key() || (self.has_lists && text.contains('['))))
            }
        };
        match halt {
            _ if !is_attempt => Relevance::None,
            Halt::Fault(Fault::Placeholder) => Relevance::Slight,
            // Lines such as `Name: "Ada"` often sum up the answer that follows.
            _ if candidate.form == Form::Braceless && text.starts_with(char::is_uppercase) => {
                Relevance::Slight
            }
            _ => Relevance::Attempt,
        }
    }
}

/// Whether the prose so far ends as in `The primes are` or `Answer:`, or else as in `Sources:`.
fn announces_answer(before: &str) -> Option<bool> {
    let before = before.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, '`' | '*'));
    let label = before.strip_suffix([':', '：', '=']);
    let word = label
        .unwrap_or(before)
        .trim_end_matches([' ', '*'])
        .rsplit(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or_default();
    let asides = [
        "source",
        "reference",
        "ref",
        "citation",
        "see",
        "note",
        "footnote",
        "error",
        "example",
    ];
    match label {
        Some(_) => Some(
            !asides
                .iter()
                .any(|aside| word.trim_end_matches('s').eq_ignore_ascii_case(aside)),
        ),
        None => (word == "is" || word == "are").then_some(true),
    }
}

/// Whether prose takes back what came before it.
pub(super) fn retracts(prose: &str) -> bool {
    has_word(
        prose,
        &[
            "wait",
            "actually",
            "correction",
            "corrected",
            "oops",
            "mistake",
            "typo",
            "revised",
            "sorry",
            "wrong",
            "meant",
            "scratch",
        ],
    )
}

/// Whether the object is a JSON Schema, as when a model repeats the one that it was given.
fn is_schema(tree: Tree<'_>, object: u32) -> bool {
    let is_type = |name: &str| {
        tree.get(object, "type")
            .is_some_and(|value| !tree.node(value).is_container() && tree.text(value) == name)
    };
    let has_object = |key| {
        tree.get(object, key)
            .is_some_and(|value| tree.node(value).kind == NodeKind::Object)
    };
    tree.get(object, "$schema").is_some()
        || (is_type("object") && has_object("properties"))
        || (is_type("array") && has_object("items"))
}
