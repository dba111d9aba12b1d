//! A tree in the lowered form to a tree in the form of the original schema.
//!
//! The new nodes point into the same text, and each knows the node that it stands for, so spans
//! and paths stay those of what the model wrote. What does not have the lowered form is kept as it
//! is, for the decoder to judge.

use super::nearest::Nearest;
use crate::read::{Document, Node, NodeKind, Tree, flags};
use crate::schema::{NodeId, Reshape, Schema, SchemaNode};
use std::cell::OnceCell;

/// A longer tuple is not looked for, since each position is a search.
const MAX_POSITIONS: usize = 64;

/// A lowered schema, and which of its nodes need lifting.
#[derive(Debug)]
pub(super) struct LoweredGraph {
    pub schema: Schema,
    /// For each node, whether it or any that it reaches is reshaped.
    needs_lifting: Vec<bool>,
    /// Whether all that lifting does below the wrapper is to drop `null`s, as for most structs. A
    /// reply with none then needs no copy.
    only_drops_nulls: bool,
}

impl LoweredGraph {
    pub fn new(schema: Schema) -> Self {
        let mut parents = vec![Vec::new(); schema.ids().len()];
        for id in schema.ids() {
            for target in schema.node(id).edges() {
                parents[target].push(id);
            }
        }
        let mut needs_lifting = vec![false; parents.len()];
        let is_reshaped = |id: &NodeId| schema.node(*id).reshape.is_some();
        let mut waiting: Vec<_> = schema.ids().filter(is_reshaped).collect();
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut needs_lifting[id], true) {
                waiting.extend(&parents[id]);
            }
        }
        let mut reshapes = schema.ids().filter_map(|id| schema.node(id).reshape);
        let only_drops_nulls =
            reshapes.all(|reshape| matches!(reshape, Reshape::Wrapped | Reshape::NullIsAbsent));
        Self {
            schema,
            only_drops_nulls,
            needs_lifting,
        }
    }
}

/// Lifts the value at `root`, which has the form `id`, and gives its new root.
pub(super) fn lift(
    graph: &LoweredGraph,
    id: NodeId,
    document: &mut Document,
    source: &str,
    root: u32,
) -> u32 {
    let schema = &graph.schema;
    let tree = Tree::new(source, document);
    // A wrapper alone costs no copy.
    let (root, id) = match schema.node(id).reshape {
        Some(Reshape::Wrapped) => unwrapped(tree, root, schema.node(id)),
        _ => (root, id),
    };
    let has_null = || {
        tree.subtree(root)
            .iter()
            .any(|node| node.kind == NodeKind::Null)
    };
    if !graph.needs_lifting[id] || (graph.only_drops_nulls && !has_null()) {
        return root;
    }
    let first = document.next_index();
    let mut lifter = Lifter {
        tree,
        schema,
        needs_lifting: &graph.needs_lifting,
        nearest: Nearest::new(tree, schema),
        first,
        copies: Vec::with_capacity(tree.subtree(root).len()),
        is_changed: false,
    };
    lifter.value(root, id);
    if !lifter.is_changed {
        return root;
    }
    let copies = lifter.copies;
    document.push_copies(&copies);
    first
}

/// The content of `{"value": ..}` with its form. A server that ignores the schema has no wrapper.
fn unwrapped(tree: Tree<'_>, index: u32, wrapper: &SchemaNode) -> (u32, NodeId) {
    let node = tree.node(index);
    let is_wrapper =
        node.kind == NodeKind::Object && node.len() == 1 && tree.text(index + 1) == "value";
    let content = if is_wrapper { index + 2 } else { index };
    (content, wrapper.member("value").unwrap_or(Schema::ANY))
}

/// Dropping a `null` from such an object could hide that a key has two values.
fn has_key_twice(tree: Tree<'_>, object: u32) -> bool {
    let mut keys: Vec<_> = tree.children(object).map(|key| tree.text(key)).collect();
    keys.sort_unstable();
    keys.windows(2).any(|pair| pair[0] == pair[1])
}

struct Lifter<'a> {
    tree: Tree<'a>,
    schema: &'a Schema,
    needs_lifting: &'a [bool],
    nearest: Nearest<'a>,
    /// The index that the first copy will have.
    first: u32,
    /// Each new node, with its original.
    copies: Vec<(Node, u32)>,
    is_changed: bool,
}

impl Lifter<'_> {
    fn value(&mut self, index: u32, id: NodeId) {
        let tree = self.tree;
        let node = tree.node(index);
        if !node.is_container() || !self.needs_lifting[id] {
            return self.copy(index);
        }
        let form = self.nearest.branch(index, id);
        match (node.kind, form.reshape) {
            (NodeKind::Object, Some(Reshape::Boxed)) => {
                let (content, id) = unwrapped(tree, index, form);
                self.is_changed |= content != index;
                self.value(content, id);
            }
            (NodeKind::Object, Some(Reshape::Positions))
                if let Some(elements) = self.positions(index) =>
            {
                self.is_changed = true;
                let form_at =
                    |position: usize| form.member(&position.to_string()).unwrap_or(Schema::ANY);
                self.array(index, elements.into_iter(), form_at);
            }
            (NodeKind::Array, Some(Reshape::Pairs)) if self.are_pairs(index) => {
                self.container(index, NodeKind::Object, |this| this.pairs(index, form));
            }
            (NodeKind::Array, _) => {
                self.array(index, tree.children(index), |position| form.item(position))
            }
            _ => self.container(index, NodeKind::Object, |this| {
                let repeats_key = OnceCell::new();
                let may_drop_null = || !*repeats_key.get_or_init(|| has_key_twice(tree, index));
                let members = tree.children(index);
                members
                    .map(|key| this.member(key, form, &may_drop_null))
                    .sum()
            }),
        }
    }

    fn copy(&mut self, index: u32) {
        let start = self.first + self.copies.len() as u32;
        for (original, mut node) in (index..).zip(self.tree.subtree(index).iter().copied()) {
            if node.is_container() {
                node.end = node.end - index + start;
            }
            self.copies.push((node, original));
        }
    }

    /// Adds a container for `original`. `content` adds its children, and counts them.
    fn container(&mut self, original: u32, kind: NodeKind, content: impl FnOnce(&mut Self) -> u32) {
        let position = self.copies.len();
        self.copies.push((self.tree.node(original), original));
        let len = content(self);
        let end = self.first + self.copies.len() as u32;
        let (node, _) = &mut self.copies[position];
        *node = Node {
            kind,
            start: len,
            end,
            ..*node
        };
    }

    fn array(
        &mut self,
        original: u32,
        items: impl Iterator<Item = u32>,
        form_at: impl Fn(usize) -> NodeId,
    ) {
        self.container(original, NodeKind::Array, |this| {
            let mut len = 0;
            for item in items {
                this.value(item, form_at(len));
                len += 1;
            }
            len as u32
        });
    }

    /// Adds the members that this one stands for, and counts them.
    fn member(&mut self, key: u32, object: &SchemaNode, may_drop_null: &dyn Fn() -> bool) -> u32 {
        let value = key + 1;
        let id = object.member(&self.tree.text(key)).unwrap_or(Schema::ANY);
        let form = self.schema.node(id);
        let is_null = self.tree.node(value).kind == NodeKind::Null;
        match form.reshape {
            Some(Reshape::NullIsAbsent) if is_null && may_drop_null() => {
                self.is_changed = true;
                0
            }
            Some(Reshape::OtherKeys) if self.are_pairs(value) => self.pairs(value, form),
            _ => {
                self.copy(key);
                self.value(value, id);
                1
            }
        }
    }

    /// Adds a member for each pair that has come far enough, and counts them.
    fn pairs(&mut self, list: u32, form: &SchemaNode) -> u32 {
        let tree = self.tree;
        let values = self
            .schema
            .node(form.item(0))
            .member("value")
            .unwrap_or(Schema::ANY);
        let mut len = 0;
        for pair in tree.children(list) {
            let key = tree.get(pair, "key").filter(|key| is_key(tree.node(*key)));
            let Some((key, value)) = key.zip(tree.get(pair, "value")) else {
                continue;
            };
            let mut node = tree.node(key);
            node.kind = NodeKind::String;
            node.flags = flags::KEY | (node.flags & flags::ESCAPED);
            self.copies.push((node, key));
            self.value(value, values);
            len += 1;
        }
        self.is_changed = true;
        len
    }

    fn are_pairs(&self, list: u32) -> bool {
        let tree = self.tree;
        let is_pair = |pair: u32| {
            let node = tree.node(pair);
            if node.kind != NodeKind::Object {
                return false;
            }
            let key = tree.get(pair, "key").map(|key| tree.node(key));
            if node.has(flags::OPEN) {
                return key.is_none_or(|key| !key.is_container());
            }
            node.len() == 2 && key.is_some_and(is_key) && tree.get(pair, "value").is_some()
        };
        tree.node(list).kind == NodeKind::Array && tree.children(list).all(is_pair)
    }

    /// The values of the keys `"0"`, `"1"` and so on, if the object has no others.
    fn positions(&self, object: u32) -> Option<Vec<u32>> {
        let len = self.tree.node(object).len();
        if len > MAX_POSITIONS {
            return None;
        }
        (0..len)
            .map(|position| self.tree.get(object, &position.to_string()))
            .collect()
    }
}

fn is_key(node: Node) -> bool {
    matches!(node.kind, NodeKind::String | NodeKind::Number) && !node.has(flags::OPEN)
}

#[cfg(test)]
mod tests {
    use super::super::{Dialect, Lowered};
    use crate::read::{Document, NodeKind, Reader, Tree};
    use crate::schema::Json;

    const MAP_OF_PAIRS: &str = r#"{"type": "object", "additionalProperties": {"type": "array",
        "prefixItems": [{"type": "integer"}, {"type": "string"}], "maxItems": 2}}"#;
    const OPTIONAL: &str = r#"{"type": "object", "properties": {"a": {"type": "integer"}}}"#;
    const DISTINCT: &str = r#"{"type": "object", "properties": {"a": {"type": ["integer", "null"],
        "$comment": "Leaving it out differs from null."}}}"#;

    fn lifted(schema: &str, reply: &str) -> (Document, u32) {
        let options = crate::dialect::LoweringOptions {
            optionals: None,
            dialect: Dialect::OpenAi,
            needs_object_root: false,
            limits_size: true,
        };
        let lowered = Lowered::new(&Json::parse(schema).unwrap(), options).unwrap();
        let mut reader = Reader::new(reply, 16);
        _ = reader.whole();
        let root = lowered.lift(&mut reader.document, reply, Document::ROOT);
        (reader.document, root)
    }

    fn show(tree: Tree<'_>, index: u32) -> String {
        let member = |key| format!("{}:{}", tree.text(key), show(tree, key + 1));
        let join = |parts: Vec<String>| parts.join(" ");
        match tree.node(index).kind {
            NodeKind::Array => format!(
                "[{}]",
                join(tree.children(index).map(|item| show(tree, item)).collect())
            ),
            NodeKind::Object => format!("{{{}}}", join(tree.children(index).map(member).collect())),
            _ => tree.text(index).into_owned(),
        }
    }

    #[test]
    fn each_reshaping_is_undone_and_anything_else_is_kept() {
        for (schema, reply, expected) in [
            (r#"{"type": "boolean"}"#, r#"{"value": true}"#, "true"),
            (
                r#"{"type": "boolean"}"#,
                r#"{"value": true, "b": 1}"#,
                "{value:true b:1}",
            ),
            (MAP_OF_PAIRS, r#"{"value": []}"#, "{}"),
            (
                MAP_OF_PAIRS,
                r#"{"value": [{"key": "k", "value": {"1": "b", "0": 1}}]}"#,
                "{k:[1 b]}",
            ),
            (
                MAP_OF_PAIRS,
                r#"{"value": [{"key": "k", "value": {"0": 1}}, {"key": "l"#,
                "{k:[1]}",
            ),
            (MAP_OF_PAIRS, r#"{"value": [{"key": "k"}]}"#, "[{key:k}]"),
            (MAP_OF_PAIRS, r#"{"k": [1, "b"]}"#, "{k:[1 b]}"),
            (OPTIONAL, r#"{"a": null}"#, "{}"),
            (OPTIONAL, r#"{"a": 1}"#, "{a:1}"),
            (DISTINCT, r#"{"a": null}"#, "{}"),
            (DISTINCT, r#"{"a": {"value": null}}"#, "{a:null}"),
            (DISTINCT, r#"{"a": {"value": 1}}"#, "{a:1}"),
        ] {
            let (document, root) = lifted(schema, reply);
            assert_eq!(show(Tree::new(reply, &document), root), expected, "{reply}");
        }
    }

    #[test]
    fn lifted_nodes_keep_the_spans_that_the_model_wrote() {
        let reply = r#"{"value": [{"key": "k", "value": {"0": 1, "1": "b"}}]}"#;
        let (document, root) = lifted(MAP_OF_PAIRS, reply);
        let texts: Vec<_> = (root + 1..root + 5)
            .map(|node| &reply[document.span(node)])
            .collect();
        assert_eq!(texts, [r#""k""#, r#"{"0": 1, "1": "b"}"#, "1", r#""b""#]);
    }
}
