//! Matching the keys and variant names of a reply to those of a type.

use crate::report::RepairKind;
use crate::shape::{Field, Kind, Shape, Tagging};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spelling {
    Exact,
    /// Aliases count, and case and separators do not.
    Loose,
}

impl Spelling {
    pub(super) fn allowed(is_tolerant: bool) -> Self {
        if is_tolerant {
            Self::Loose
        } else {
            Self::Exact
        }
    }

    pub(super) fn matches(self, text: &str, name: &str, aliases: &[&str]) -> bool {
        if text == name {
            return true;
        }
        if self == Self::Exact {
            return false;
        }
        loosely_equal(text, name) || aliases.iter().any(|alias| loosely_equal(text, alias))
    }
}

/// Whether two names differ only in case and separators.
pub(crate) fn loosely_equal(left: &str, right: &str) -> bool {
    significant(left).eq(significant(right))
}

/// The characters of a name that count in a loose comparison. Separators count between digits (`1-5`),
/// and a hyphen also at either end (`A-`).
pub(crate) fn significant(name: &str) -> impl Iterator<Item = char> {
    let name = name.trim();
    let is_digit = |c: char| c.is_ascii_digit();
    name.char_indices()
        .filter_map(move |(at, c)| {
            if !matches!(c, ' ' | '_' | '-') {
                return Some(c);
            }
            let before = &name[..at];
            let after = &name[at + 1..];
            let is_sign = c == '-' && (before.is_empty() || after.is_empty());
            let is_between_digits = before.ends_with(is_digit) && after.starts_with(is_digit);
            (is_sign || is_between_digits).then_some('-')
        })
        .flat_map(char::to_lowercase)
}

/// The position of the only entry that `text` names, by an alias or else loosely, and the kind of that
/// repair.
pub(super) fn find_loosely<'n>(
    text: &str,
    names: impl Iterator<Item = (usize, &'n str, &'n [&'n str])> + Clone,
) -> Option<(usize, RepairKind)> {
    let by_alias = names
        .clone()
        .find(|(_, _, aliases)| aliases.contains(&text));
    if let Some((position, ..)) = by_alias {
        return Some((position, RepairKind::Alias));
    }
    let mut matching =
        names.filter(|(_, name, aliases)| Spelling::Loose.matches(text, name, aliases));
    let (position, ..) = matching.next()?;
    let is_only_match = matching.next().is_none();
    is_only_match.then_some((position, RepairKind::Name))
}

/// Whether an object of this shape, in any of its forms, has the key.
pub(crate) fn declares(shape: &'static Shape, key: &str, spelling: Spelling) -> bool {
    let is = |name| spelling.matches(key, name, &[]);
    any_reading(shape, &|kind| match kind {
        Kind::Object(object) => {
            let is_named = |field: &Field| spelling.matches(key, field.name, field.about.aliases);
            object
                .fields
                .iter()
                .any(|field| !field.is_flattened() && is_named(field))
        }
        Kind::Enum(choice) => match choice.tagging {
            Tagging::External => choice.variants.iter().any(|variant| {
                variant.payload.is_some() && spelling.matches(key, variant.name, variant.aliases)
            }),
            Tagging::Internal { tag } => is(tag),
            Tagging::Adjacent { tag, content } => is(tag) || is(content),
            Tagging::Untagged => false,
        },
        _ => false,
    })
}

/// Whether an object of this shape may have any key.
pub(crate) fn takes_any_key(shape: &'static Shape) -> bool {
    any_reading(shape, &|kind| matches!(kind, Kind::Map { .. } | Kind::Any))
}

/// Whether a value of this shape can be an object, and says which.
pub(crate) fn is_object_like(shape: &'static Shape) -> bool {
    any_reading(shape, &|kind| match kind {
        Kind::Object(_) | Kind::Map { .. } | Kind::Back { .. } => true,
        Kind::Enum(choice) => !choice.is_names() && !matches!(choice.tagging, Tagging::Untagged),
        _ => false,
    })
}

/// Whether `test` holds for the shape, or for a shape that shares its place in the JSON.
pub(crate) fn any_reading(shape: &'static Shape, test: &dyn Fn(&Kind) -> bool) -> bool {
    any_reading_below(shape, 0, test)
}

fn any_reading_below(shape: &'static Shape, depth: usize, test: &dyn Fn(&Kind) -> bool) -> bool {
    let kind = &shape.present().kind;
    // An untagged enum can hold itself with no bracket in between.
    let inner = |shape: &'static Shape| depth < 8 && any_reading_below(shape, depth + 1, test);
    if test(kind) {
        return true;
    }
    match kind {
        Kind::Object(object) => object
            .fields
            .iter()
            .any(|field| field.is_flattened() && inner(field.shape)),
        Kind::Enum(choice) => {
            let spreads_payload =
                matches!(choice.tagging, Tagging::Internal { .. } | Tagging::Untagged);
            let mut payloads = choice.variants.iter().map(|variant| variant.untagged());
            spreads_payload && payloads.any(inner)
        }
        _ => false,
    }
}

/// A set of names that are looked up with case and separators ignored.
#[derive(Default)]
pub(crate) struct LooseNames(HashMap<String, Option<String>>);

impl LooseNames {
    /// Adds a name. Two names that differ only in case and separators are both left out.
    pub fn add(&mut self, name: &str) {
        let entry = self.0.entry(significant(name).collect());
        let only = entry.or_insert_with(|| Some(name.to_owned()));
        only.take_if(|other| other != name);
    }

    /// The one name that `text` spells.
    pub fn find(&self, text: &str) -> Option<&str> {
        let key: String = significant(text).collect();
        self.0.get(&key)?.as_deref()
    }
}
