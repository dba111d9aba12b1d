//! Reshapes a value of the original schema into a reply to the lowered schema: the reverse of lifting.

use crate::schema::{Json, NodeId, Reshape, Schema, SchemaNode, Types};
use crate::value::{AnswerNode, Content};
use std::collections::HashMap;

/// The value in the lowered schema's form. `None` if that schema cannot hold it.
pub(super) fn reshape(schema: &Schema, value: &AnswerNode) -> Option<AnswerNode> {
    let mut reshaper = Reshaper {
        schema,
        known: HashMap::new(),
    };
    reshaper.value(value, Schema::ROOT)
}

type Member = (String, AnswerNode);

struct Reshaper<'a> {
    schema: &'a Schema,
    /// The result for each value and union, so that nested unions are not tried exponentially often.
    known: HashMap<(*const AnswerNode, NodeId), Option<AnswerNode>>,
}

impl Reshaper<'_> {
    fn value(&mut self, value: &AnswerNode, id: NodeId) -> Option<AnswerNode> {
        let branches = self.schema.leaves(id);
        if let [only] = *branches {
            return self.as_leaf(value, only);
        }
        let key = (std::ptr::from_ref(value), id);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let mut branches = branches.iter();
        let first_fit = branches.find_map(|branch| self.as_leaf(value, *branch));
        self.known.insert(key, first_fit.clone());
        first_fit
    }

    fn as_leaf(&mut self, value: &AnswerNode, id: NodeId) -> Option<AnswerNode> {
        let node = self.schema.node(id);
        let content = match (node.reshape, &value.content) {
            (Some(Reshape::Wrapped | Reshape::Boxed), _) => {
                let content = self.value(value, node.member("value")?)?;
                Content::Object(vec![("value".into(), content)])
            }
            (Some(Reshape::Pairs), Content::Object(map)) => self.pairs(map.iter(), node)?,
            (Some(Reshape::Positions), Content::List(items)) => self.positions(items, node)?,
            (Some(Reshape::Pairs | Reshape::Positions), _) => return None,
            (_, Content::Object(_)) if node.types == Types::OBJECT => self.object(value, node)?,
            (_, Content::List(items)) if node.types == Types::ARRAY => {
                let items = items.iter().enumerate();
                let items = items.map(|(position, item)| self.value(item, node.item(position)));
                Content::List(items.collect::<Option<_>>()?)
            }
            _ => return self.allows(value, id).then(|| value.clone()),
        };
        Some(content.into())
    }

    fn pairs<'v>(
        &mut self,
        members: impl Iterator<Item = &'v Member>,
        list: &SchemaNode,
    ) -> Option<Content> {
        let values = self.schema.node(list.item(0)).member("value")?;
        let mut pairs = Vec::new();
        for (key, value) in members {
            let key = ("key".into(), Content::String(key.clone()).into());
            let value = ("value".into(), self.value(value, values)?);
            pairs.push(Content::Object(vec![key, value]).into());
        }
        Some(Content::List(pairs))
    }

    fn positions(&mut self, items: &[AnswerNode], tuple: &SchemaNode) -> Option<Content> {
        if tuple.properties.len() != items.len() {
            return None;
        }
        let mut members = Vec::new();
        for (item, (key, id)) in items.iter().zip(&tuple.properties) {
            members.push((key.clone(), self.value(item, *id)?));
        }
        Some(Content::Object(members))
    }

    fn object(&mut self, object: &AnswerNode, node: &SchemaNode) -> Option<Content> {
        let schema = self.schema;
        let (collectors, fields): (Vec<_>, Vec<_>) = node
            .properties
            .iter()
            .partition(|(_, id)| schema.node(*id).reshape == Some(Reshape::OtherKeys));
        let mut members = Vec::new();
        for (key, id) in &fields {
            if let Some(value) = self.field(object.part(key), *id, node.required.contains(key))? {
                members.push((key.clone(), value));
            }
        }
        let is_free = |(key, _): &&Member| fields.iter().all(|(own, _)| own != key);
        let free = object.members().iter().filter(is_free);
        if let [(key, id)] = collectors[..] {
            members.push((key.clone(), self.pairs(free, schema.node(*id))?.into()));
        } else {
            for (key, value) in free {
                members.push((key.clone(), self.value(value, node.member(key)?)?));
            }
        }
        Some(Content::Object(members))
    }

    /// Reshapes one field. `Some(None)` for a field that is left out.
    fn field(
        &mut self,
        value: Option<&AnswerNode>,
        id: NodeId,
        is_required: bool,
    ) -> Option<Option<AnswerNode>> {
        let Some(value) = value else {
            if !is_required {
                return Some(None);
            }
            let mut branches = self.schema.leaves(id).iter();
            let takes_null = branches.any(|id| self.schema.node(*id).types == Types::NULL);
            return takes_null.then(|| Some(AnswerNode::null()));
        };
        match self.value(value, id) {
            // Where a vendor limits unions, an optional field has lost its `null`.
            None if value.is_null() && !is_required => Some(None),
            reshaped => reshaped.map(Some),
        }
    }

    /// Whether a leaf takes the value as it is: by its type, and by its list of values if it has one.
    fn allows(&self, value: &AnswerNode, id: NodeId) -> bool {
        let node = self.schema.node(id);
        let types = match value.content {
            Content::Null => Types::NULL,
            Content::Bool(_) => Types::BOOLEAN,
            Content::Number(_) => Types::NUMBER,
            Content::String(_) => Types::STRING,
            Content::List(_) => Types::ARRAY,
            Content::Object(_) => Types::OBJECT,
        };
        let listed = self.schema.keywords(id).items("enum");
        let is_same = |listed: &Json| match &value.content {
            Content::Number(digits) => listed.as_number() == digits.parse().ok(),
            _ => listed.to_string() == value.to_string(),
        };
        let is_listed = match value.as_str() {
            _ if listed.is_empty() => true,
            Some(text) => node.names.contains(text),
            None => listed.iter().any(is_same),
        };
        node.types.meets(types) && is_listed
    }
}
