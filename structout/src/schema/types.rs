//! Sets of JSON types.

use super::json::Json;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Types {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(1 << 1);
    pub const INTEGER: Self = Self(1 << 2);
    /// Numbers that are not integers.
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

    /// The types that the value of a `type` keyword names.
    pub(super) fn of_keyword(names: &Json) -> Option<Self> {
        let Json::Array(names) = names else {
            return Self::named(names.as_str()?);
        };
        let types = names.iter().filter_map(Self::of_keyword);
        Some(types.fold(Self::NONE, Self::with))
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two sets share a type.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[cfg(feature = "runtime-schema")]
    pub fn covers(self, other: Self) -> bool {
        self.with(other) == self
    }

    #[cfg(feature = "runtime-schema")]
    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
