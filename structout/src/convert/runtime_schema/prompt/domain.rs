//! A rough outline of the values that a schema accepts: enough to tell that two schemas are disjoint.

use crate::schema::{Json, Types};
use std::collections::HashSet;

/// The longest discriminant. It is compared at every reference to its type, so a long one would cost
/// quadratic time.
const MAX_MARK_LEN: usize = 128;

/// What sets a schema's values apart from others of their JSON type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Discriminant<'a> {
    /// The value is this scalar.
    Value(&'a str),
    /// The value is an object that must have this scalar at this key.
    Tag { key: &'a str, value: &'a str },
    /// The value is an object with this key alone.
    SoleKey(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Domain<'a> {
    pub kinds: Types,
    pub mark: Option<Discriminant<'a>>,
}

impl<'a> Domain<'a> {
    pub fn of(kinds: Types) -> Self {
        Self { kinds, mark: None }
    }

    pub fn marked(kinds: Types, mark: Discriminant<'a>) -> Self {
        let len = match mark {
            Discriminant::Value(text) | Discriminant::SoleKey(text) => text.len(),
            Discriminant::Tag { key, value } => key.len() + value.len(),
        };
        let mark = (len <= MAX_MARK_LEN).then_some(mark);
        Self { kinds, mark }
    }

    pub fn of_value(value: &'a Json) -> Self {
        match value {
            Json::String(text) => Self::marked(Types::STRING, Discriminant::Value(text)),
            Json::Array(_) => Self::of(Types::ARRAY),
            Json::Object(_) => Self::of(Types::OBJECT),
            Json::Token(token) => match token.as_str() {
                "null" => Self::of(Types::NULL),
                "true" | "false" => Self::marked(Types::BOOLEAN, Discriminant::Value(token)),
                // These numbers have several spellings, so their text cannot tell them apart.
                "-0" => Self::of(Types::INTEGER),
                _ if token.contains(['.', 'e', 'E']) => Self::of(Types::NUMBER),
                _ => Self::marked(Types::INTEGER, Discriminant::Value(token)),
            },
        }
    }
}

/// Whether the domains plainly share no value.
pub(super) fn are_disjoint(domains: &[Domain<'_>]) -> bool {
    let mut taken = Types::NONE;
    let mut taken_whole = Types::NONE;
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
