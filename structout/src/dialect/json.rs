//! JSON that keeps the order of its keys and the digits of its numbers.

use crate::read::{Document, NodeKind, Reader, Tree, push_json_string};
use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Json {
    /// A number, a boolean or `null`, as written.
    Token(String),
    String(String),
    Array(Vec<Json>),
    Object(Object),
}

#[derive(Debug, Clone, PartialEq, Default)]
pub(super) struct Object {
    pub members: Vec<(String, Json)>,
    /// In a lowered schema, how a value of this form differs from the original. It is never written.
    pub reshape: Option<Reshape>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reshape {
    /// The root, as `{"value": root}`.
    Wrapped,
    /// A map, as an array of `{"key": .., "value": ..}`.
    Pairs,
    /// The same, for the other keys of the object that holds this property.
    OtherKeys,
    /// A tuple, as an object with the keys `"0"`, `"1"` and so on.
    Positions,
    /// A property whose `null` stands for its absence.
    NullIsAbsent,
}

impl Json {
    pub fn parse(text: &str) -> Option<Self> {
        let mut reader = Reader::new(text, 256);
        (reader.whole().is_ok() && reader.document.slips.is_empty())
            .then(|| Self::of(reader.tree(), Document::ROOT))
    }

    fn of(tree: Tree<'_>, node: u32) -> Self {
        match tree.node(node).kind {
            NodeKind::Array => Self::Array(
                tree.children(node)
                    .map(|item| Self::of(tree, item))
                    .collect(),
            ),
            NodeKind::Object => Object::of(
                tree.children(node)
                    .map(|key| (tree.text(key), Self::of(tree, key + 1))),
            )
            .into(),
            NodeKind::String => Self::String(tree.text(node).into_owned()),
            _ => Self::Token(tree.text(node).into_owned()),
        }
    }

    pub fn token(token: impl fmt::Display) -> Self {
        Self::Token(token.to_string())
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Token(token) = self {
            token.parse().ok()
        } else {
            None
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self {
            Some(object)
        } else {
            None
        }
    }

    pub fn is(&self, token: &str) -> bool {
        matches!(self, Self::Token(own) if own == token)
    }
}

impl Object {
    pub fn of(members: impl IntoIterator<Item = (impl Into<String>, Json)>) -> Self {
        Self {
            members: members
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
            reshape: None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.members
            .iter()
            .find(|(own, _)| own == key)
            .map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn object(&self, key: &str) -> Option<&Self> {
        self.get(key)?.as_object()
    }

    /// The items of the array at `key`, or none.
    pub fn items(&self, key: &str) -> &[Json] {
        if let Some(Json::Array(items)) = self.get(key) {
            items
        } else {
            &[]
        }
    }

    /// The subschemas under `properties`, with their names.
    pub fn properties(&self) -> impl Iterator<Item = (&str, &Self)> + Clone {
        let members = self
            .object("properties")
            .into_iter()
            .flat_map(|all| &all.members);
        members.filter_map(|(name, schema)| Some((&**name, schema.as_object()?)))
    }

    /// The schema of an object's member, declared or not.
    pub fn member_schema(&self, name: &str) -> Option<&Self> {
        self.object("properties")
            .and_then(|all| all.object(name))
            .or(self.object("additionalProperties"))
    }

    /// The schema of a list's or a tuple's item.
    pub fn item_schema(&self, position: usize) -> Option<&Self> {
        self.items("prefixItems")
            .get(position)
            .and_then(Json::as_object)
            .or(self.object("items"))
    }

    pub fn requires(&self, name: &str) -> bool {
        self.items("required")
            .iter()
            .any(|required| required.as_str() == Some(name))
    }

    pub fn take(&mut self, key: &str) -> Option<Json> {
        Some(
            self.members
                .remove(self.members.iter().position(|(own, _)| own == key)?)
                .1,
        )
    }

    pub fn set(&mut self, key: &str, value: impl Into<Json>) {
        self.take(key);
        self.members.push((key.to_owned(), value.into()));
    }

    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.set(key, value);
        self
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        Self::Object(object)
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl<T: Into<Json>> From<Vec<T>> for Json {
    fn from(items: Vec<T>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Token(token) => f.write_str(token),
            Self::String(text) => f.write_str(&quoted(text)),
            Self::Object(object) => object.fmt(f),
            Self::Array(items) => {
                write!(
                    f,
                    "[{}]",
                    items
                        .iter()
                        .map(Self::to_string)
                        .collect::<Vec<_>>()
                        .join(",")
                )
            }
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: Vec<_> = self
            .members
            .iter()
            .map(|(key, value)| format!("{}:{value}", quoted(key)))
            .collect();
        write!(f, "{{{}}}", members.join(","))
    }
}

fn quoted(text: &str) -> String {
    let mut json = String::new();
    push_json_string(&mut json, text);
    json
}
