//! A rough outline of the values that a schema accepts: enough to tell that two share none.

use crate::schema::Json;
use std::collections::HashSet;

/// A mark is compared at every reference to its type, so a long one would cost quadratic time.
const MAX_MARK_LEN: usize = 128;

/// A set of JSON types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(1 << 1);
    pub const INTEGER: Self = Self(1 << 2);
    pub const FRACTION: Self = Self(1 << 3);
    pub const STRING: Self = Self(1 << 4);
    pub const ARRAY: Self = Self(1 << 5);
    pub const OBJECT: Self = Self(1 << 6);
    pub const NUMBER: Self = Self::INTEGER.with(Self::FRACTION);
    pub const ALL: Self = Self((1 << 7) - 1);

    pub fn named(name: &str) -> Option<Self> {
        match name {
            "null" => Some(Self::NULL),
            "boolean" => Some(Self::BOOLEAN),
            "integer" => Some(Self::INTEGER),
            "number" => Some(Self::NUMBER),
            "string" => Some(Self::STRING),
            "array" => Some(Self::ARRAY),
            "object" => Some(Self::OBJECT),
            _ => None,
        }
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn covers(self, other: Self) -> bool {
        self.with(other) == self
    }
}

/// What sets a schema's values apart from others of their JSON type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Discriminant<'a> {
    /// It is this one scalar.
    Value(&'a str),
    /// It is an object that must have this scalar at this key.
    Tag { key: &'a str, value: &'a str },
    /// It is an object with this key alone.
    SoleKey(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Domain<'a> {
    pub kinds: Kinds,
    pub mark: Option<Discriminant<'a>>,
}

impl<'a> Domain<'a> {
    pub fn of(kinds: Kinds) -> Self {
        Self { kinds, mark: None }
    }

    pub fn marked(kinds: Kinds, mark: Discriminant<'a>) -> Self {
        let len = match mark {
            Discriminant::Value(text) | Discriminant::SoleKey(text) => text.len(),
            Discriminant::Tag { key, value } => key.len() + value.len(),
        };
        let mark = (len <= MAX_MARK_LEN).then_some(mark);
        Self { kinds, mark }
    }

    pub fn of_value(value: &'a Json) -> Self {
        match value {
            Json::String(text) => Self::marked(Kinds::STRING, Discriminant::Value(text)),
            Json::Array(_) => Self::of(Kinds::ARRAY),
            Json::Object(_) => Self::of(Kinds::OBJECT),
            Json::Token(token) => match token.as_str() {
                "null" => Self::of(Kinds::NULL),
                "true" | "false" => Self::marked(Kinds::BOOLEAN, Discriminant::Value(token)),
                // These have several spellings, so their text cannot tell them apart.
                "-0" => Self::of(Kinds::INTEGER),
                _ if token.contains(['.', 'e', 'E']) => Self::of(Kinds::NUMBER),
                _ => Self::marked(Kinds::INTEGER, Discriminant::Value(token)),
            },
        }
    }
}

/// Whether it is plain that no value lies in two of the spans.
pub(super) fn are_disjoint(domains: &[Domain<'_>]) -> bool {
    let mut taken = Kinds::NONE;
    let mut taken_whole = Kinds::NONE;
    let mut marks = HashSet::new();
    for domain in domains {
        let overlaps = match domain.mark {
            Some(mark) => domain.kinds.meets(taken_whole) || !marks.insert(mark),
            None => domain.kinds.meets(taken),
        };
        if overlaps {
            return false;
        }
        taken = taken.with(domain.kinds);
        if domain.mark.is_none() {
            taken_whole = taken_whole.with(domain.kinds);
        }
    }
    // One object can carry two tags, so all objects must be told apart in the same way.
    let tag_keys: HashSet<Option<&str>> = marks
        .into_iter()
        .filter_map(|mark| match mark {
            Discriminant::Value(_) => None,
            Discriminant::Tag { key, .. } => Some(Some(key)),
            Discriminant::SoleKey(_) => Some(None),
        })
        .collect();
    tag_keys.len() <= 1
}
