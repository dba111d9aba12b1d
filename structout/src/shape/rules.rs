//! Constraints on a value.

use super::{Number, hash_text, mix, same_text};
use std::cmp::Ordering;

#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Rules {
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    pub multiple_of: Option<Number>,
    pub min_len: usize,
    pub max_len: usize,
    /// Like `min_len`, but a string is measured in bytes, as garde measures it.
    pub min_size: usize,
    pub max_size: usize,
    pub pattern: Option<Pattern>,
    pub format: Option<FormatRule>,
    pub unique: bool,
    pub quoted: Quoted,
    /// Rules for each item of a list, or each value of a map.
    pub items: Option<&'static Rules>,
}

#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Bound {
    pub value: Number,
    pub exclusive: bool,
}

#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Pattern {
    pub source: &'static str,
    pub matches: fn(&str) -> bool,
}

#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub enum Format {
    Email,
    Uri,
    Uuid,
    Date,
    DateTime,
    Ipv4,
    Ipv6,
}

/// A format with its check. Each rule brings its own, so that a program links only those that it uses.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct FormatRule {
    pub kind: Format,
    pub admits: fn(&str) -> bool,
}

/// Whether a value must appear in the source.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Quoted {
    No,
    /// Quoted if the value is a string, a number or a date. A field inherits this from a `quoted` struct.
    IfScalar,
    /// Explicitly quoted. On a struct, this applies to each string, number or date field.
    Yes,
}

impl Quoted {
    pub(super) const fn or(self, other: Self) -> Self {
        if self as u8 > other as u8 {
            self
        } else {
            other
        }
    }

    pub(crate) const fn is_asked(self) -> bool {
        !matches!(self, Self::No)
    }

    /// The setting that the fields of a struct inherit from the struct's setting.
    pub(crate) const fn of_fields(self) -> Self {
        match self {
            Self::Yes => Self::IfScalar,
            Self::No | Self::IfScalar => Self::No,
        }
    }
}

impl Format {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Email => "email",
            Self::Uri => "uri",
            Self::Uuid => "uuid",
            Self::Date => "date",
            Self::DateTime => "date-time",
            Self::Ipv4 => "ipv4",
            Self::Ipv6 => "ipv6",
        }
    }
}

impl Bound {
    /// Whether `number` satisfies this bound. `inside` is how a valid number compares with the bound.
    pub(crate) const fn admits(self, number: Number, inside: Ordering) -> bool {
        match number.compare(self.value) {
            Ordering::Equal => !self.exclusive,
            side => side as i8 == inside as i8,
        }
    }

    const fn fingerprint(self) -> u64 {
        mix(self.value.fingerprint(), self.exclusive as u64)
    }

    const fn tighter(left: Option<Self>, right: Option<Self>, inside: Ordering) -> Option<Self> {
        match (left, right) {
            (Some(a), Some(b)) if a.admits(b.value, inside) => right,
            (Some(_), _) => left,
            (None, _) => right,
        }
    }
}

/// `Option::or`, which a `const fn` cannot call.
macro_rules! either {
    ($left:expr, $right:expr) => {
        if $left.is_some() { $left } else { $right }
    };
}

impl Rules {
    pub const NONE: Self = Self {
        min: None,
        max: None,
        multiple_of: None,
        min_len: 0,
        max_len: usize::MAX,
        min_size: 0,
        max_size: usize::MAX,
        pattern: None,
        format: None,
        unique: false,
        quoted: Quoted::No,
        items: None,
    };

    pub(crate) const fn or_none(rules: Option<&Self>) -> &Self {
        match rules {
            Some(rules) => rules,
            None => &Self::NONE,
        }
    }

    /// The range of an integer type.
    pub(crate) const fn between(min: i128, max: u128) -> Self {
        Self {
            min: Some(Bound {
                value: Number::signed(min),
                exclusive: false,
            }),
            max: Some(Bound {
                value: Number::whole(false, max),
                exclusive: false,
            }),
            ..Self::NONE
        }
    }

    /// Combines two sets of rules so that both hold. The derive refuses sets that
    /// [clash](Self::clashes_with).
    pub const fn and(&self, inner: &Self) -> Self {
        Self {
            min: Bound::tighter(self.min, inner.min, Ordering::Greater),
            max: Bound::tighter(self.max, inner.max, Ordering::Less),
            multiple_of: either!(self.multiple_of, inner.multiple_of),
            min_len: larger(self.min_len, inner.min_len),
            max_len: smaller(self.max_len, inner.max_len),
            min_size: larger(self.min_size, inner.min_size),
            max_size: smaller(self.max_size, inner.max_size),
            pattern: either!(self.pattern, inner.pattern),
            format: either!(self.format, inner.format),
            unique: self.unique || inner.unique,
            quoted: self.quoted.or(inner.quoted),
            items: either!(self.items, inner.items),
        }
    }

    /// Whether both sets of rules use a keyword that a schema can hold only once.
    pub(super) const fn clashes_with(&self, inner: &Self) -> bool {
        let both_step = self.multiple_of.is_some() && inner.multiple_of.is_some();
        let both_limit_items = self.items.is_some() && inner.items.is_some();
        let patterns_differ = match (self.pattern, inner.pattern) {
            (Some(outer), Some(inner)) => !same_text(outer.source, inner.source),
            _ => false,
        };
        let formats_differ = match (self.format, inner.format) {
            (Some(outer), Some(inner)) => outer.kind as u8 != inner.kind as u8,
            _ => false,
        };
        both_step || both_limit_items || patterns_differ || formats_differ
    }

    /// Whether `number` is within both bounds.
    pub(crate) const fn admits(&self, number: Number) -> bool {
        if let Some(min) = self.min
            && !min.admits(number, Ordering::Greater)
        {
            return false;
        }
        match self.max {
            Some(max) => max.admits(number, Ordering::Less),
            None => true,
        }
    }

    /// Whether the rules hold anything besides the setting inherited from a `quoted` struct, which
    /// suits any type.
    pub(super) const fn has_own_constraints(&self) -> bool {
        let limits_text = self.pattern.is_some() || self.format.is_some();
        let limits_items = self.unique || self.items.is_some();
        let is_quoted = matches!(self.quoted, Quoted::Yes);
        self.limits_number() || self.limits_len() || limits_text || limits_items || is_quoted
    }

    pub(crate) const fn limits_len(&self) -> bool {
        let (min, max) = self.len_bounds(false);
        min > 0 || max < usize::MAX
    }

    /// The fewest and the most characters or items that a valid value can have.
    #[inline]
    pub(crate) const fn len_bounds(&self, is_text: bool) -> (usize, usize) {
        let widest = if is_text { char::MAX.len_utf8() } else { 1 };
        let min = larger(self.min_len, self.min_size.div_ceil(widest));
        (min, smaller(self.max_len, self.max_size))
    }

    pub(crate) const fn limits_number(&self) -> bool {
        self.min.is_some() || self.max.is_some() || self.multiple_of.is_some()
    }

    /// A hash of every rule, which tells apart instances of a generic type that differ only in one.
    pub const fn fingerprint(&self) -> u64 {
        let mut hash = mix(self.min_len as u64, self.max_len as u64);
        hash = mix(hash, mix(self.min_size as u64, self.max_size as u64));
        hash = mix(hash, self.unique as u64);
        hash = mix(hash, self.quoted as u64);
        // Each rule is mixed with its own number, so that `1..` and `..=1` differ.
        if let Some(min) = self.min {
            hash = mix(hash, mix(1, min.fingerprint()));
        }
        if let Some(max) = self.max {
            hash = mix(hash, mix(2, max.fingerprint()));
        }
        if let Some(step) = self.multiple_of {
            hash = mix(hash, mix(3, step.fingerprint()));
        }
        if let Some(pattern) = self.pattern {
            hash = mix(hash, mix(4, hash_text(pattern.source)));
        }
        if let Some(format) = self.format {
            hash = mix(hash, mix(5, format.kind as u64));
        }
        if let Some(items) = self.items {
            hash = mix(hash, mix(6, items.fingerprint()));
        }
        hash
    }
}

const fn larger(left: usize, right: usize) -> usize {
    if left > right { left } else { right }
}

const fn smaller(left: usize, right: usize) -> usize {
    if left < right { left } else { right }
}
