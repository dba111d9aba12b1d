//! The JSON of a schema, which keeps the order of its keys and the digits of its numbers.

use crate::read::{
    Document, NodeKind, Reader, Tree, json_string, write_json_array, write_json_object,
};
use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Json {
    /// A number, a boolean or `null`, as written.
    Token(String),
    String(String),
    Array(Vec<Json>),
    Object(Object),
}

#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Object {
    pub members: Vec<(String, Json)>,
    /// In a lowered schema, how a value of this form differs from the original. It is never written.
    pub reshape: Option<Reshape>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reshape {
    /// The root, as `{"value": root}`.
    Wrapped,
    /// A map, as an array of `{"key": .., "value": ..}`.
    Pairs,
    /// An object's undeclared keys, as an array like `Pairs` in one of its properties.
    OtherKeys,
    /// A tuple, as an object with the keys `"0"`, `"1"` and so on.
    Positions,
    /// A property whose own `null` must differ from its absence, as `{"value": ..}`.
    Boxed,
    /// A property whose `null` stands for its absence.
    NullIsAbsent,
}

impl Json {
    pub fn parse(text: &str) -> Option<Self> {
        let mut reader = Reader::new(text, 256);
        if !reader.is_json() {
            return None;
        }
        Some(Self::of(reader.tree(), Document::ROOT))
    }

    fn of(tree: Tree<'_>, node: u32) -> Self {
        match tree.node(node).kind {
            NodeKind::Array => {
                let items = tree.children(node).map(|item| Self::of(tree, item));
                Self::Array(items.collect())
            }
            NodeKind::Object => {
                let member = |key: u32| (tree.text(key), Self::of(tree, key + 1));
                Self::Object(Object::of(tree.children(node).map(member)))
            }
            NodeKind::String => Self::String(tree.text(node).into_owned()),
            _ => Self::Token(tree.text(node).into_owned()),
        }
    }

    /// About how many bytes a copy takes.
    fn weight(&self) -> usize {
        let own = match self {
            Self::Token(text) | Self::String(text) => text.len(),
            Self::Array(items) => items.iter().map(Self::weight).sum(),
            Self::Object(object) => object.weight(),
        };
        size_of::<Self>() + own
    }

    /// A key that some object in the value has twice.
    #[cfg(feature = "runtime-schema")]
    pub fn repeated_key(&self) -> Option<&str> {
        let members = match self {
            Self::Array(items) => return items.iter().find_map(Self::repeated_key),
            Self::Object(object) => &object.members,
            _ => return None,
        };
        let mut seen = std::collections::HashSet::new();
        for (key, _) in members {
            let is_new = seen.insert(key.as_str());
            if !is_new {
                return Some(key.as_str());
            }
        }
        members.iter().find_map(|(_, value)| value.repeated_key())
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

    pub fn as_object_mut(&mut self) -> Option<&mut Object> {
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

    /// The value at a location: a path of positions among an object's members or an array's items.
    pub fn value_at(&self, location: &[usize]) -> Option<&Json> {
        let (first, rest) = location.split_first()?;
        let (_, value) = self.members.get(*first)?;
        rest.iter()
            .try_fold(value, |parent, position| match parent {
                Json::Object(object) => object.members.get(*position).map(|(_, value)| value),
                Json::Array(items) => items.get(*position),
                Json::String(_) | Json::Token(_) => None,
            })
    }

    /// The object at a location. The empty location is this object.
    pub fn object_at(&self, location: &[usize]) -> Option<&Self> {
        if location.is_empty() {
            return Some(self);
        }
        self.value_at(location)?.as_object()
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Json> {
        let member = self.members.iter_mut().find(|(own, _)| own == key);
        member.map(|(_, value)| value)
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

    /// The schemas under a keyword such as `properties`, with their names.
    pub fn subschemas(&self, keyword: &str) -> impl Iterator<Item = (&str, &Self)> + use<'_> {
        let members = self
            .object(keyword)
            .into_iter()
            .flat_map(|all| &all.members);
        members.filter_map(|(name, schema)| Some((name.as_str(), schema.as_object()?)))
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.items("required").iter().filter_map(Json::as_str)
    }

    pub fn weight(&self) -> usize {
        self.members
            .iter()
            .map(|(key, value)| key.len() + value.weight())
            .sum()
    }

    pub fn take_all(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, Json)> {
        self.members
            .extract_if(.., |(key, _)| is_wanted(key))
            .collect()
    }

    pub fn take(&mut self, key: &str) -> Option<Json> {
        let position = self.members.iter().position(|(own, _)| own == key)?;
        let (_, value) = self.members.remove(position);
        Some(value)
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

/// The alternate form has a space after each separator, as models write it.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Token(token) => f.write_str(token),
            Self::String(text) => f.write_str(&json_string(text)),
            Self::Object(object) => object.fmt(f),
            Self::Array(items) => write_json_array(f, items),
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_json_object(f, &self.members)
    }
}
