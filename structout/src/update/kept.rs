//! Carrying the fields that JSON does not hold from an old record into its update.
//!
//! The new record is decoded from JSON, so a field that serde skips has its default. The derive then walks
//! both records, with a [`Kept`] that tells which parts belong together. It also clones each untouched
//! field that JSON may not hold exactly.

use super::edits::Edits;
use crate::value::AnswerNode;
use std::cell::OnceCell;
use std::collections::HashSet;

/// A place in the old record, and what the update does there.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Kept<'a> {
    old: Option<&'a AnswerNode>,
    edits: Option<&'a Edits>,
    /// Whether the value, or one around it, has been set anew.
    is_replaced: bool,
    /// The starts of the fields that share their object with a flattened map's entries.
    fields: &'a HashSet<usize>,
    /// Why the first field that could not be kept could not.
    failure: &'a OnceCell<String>,
}

impl<'a> Kept<'a> {
    pub(super) fn walk(
        old: Option<&AnswerNode>,
        fields: &HashSet<usize>,
        edits: &Edits,
        keep: &mut dyn FnMut(Kept<'_>),
    ) -> Result<(), String> {
        let failure = OnceCell::new();
        keep(Kept {
            old,
            edits: Some(edits),
            is_replaced: edits.own.is_some(),
            fields,
            failure: &failure,
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn below(self, step: &str, old: Option<&'a AnswerNode>) -> Self {
        let edits = self.edits.and_then(|edits| edits.parts.get(step));
        Self {
            old,
            edits,
            is_replaced: self.is_replaced || edits.is_some_and(|edits| edits.own.is_some()),
            ..self
        }
    }

    /// The place of a field, or of a tuple's element.
    pub fn part(self, step: &str) -> Self {
        self.below(step, self.old.and_then(|old| old.part(step)))
    }

    /// The place of each entry of a map, in the order in which the map serializes.
    pub(crate) fn entries(self) -> impl Iterator<Item = Self> {
        let members = self.old.map_or(&[][..], AnswerNode::members).iter();
        let members = members.filter(move |(_, value)| !self.fields.contains(&value.written.start));
        members.map(move |(key, value)| self.below(key, Some(value)))
    }

    /// For each old item of a list, its new index and its place. `None` for one that is gone.
    pub(crate) fn items(self) -> impl Iterator<Item = Option<(usize, Self)>> {
        let items = self.old.map_or(&[][..], AnswerNode::items).iter();
        let mut next = 0;
        items.enumerate().map(move |(index, item)| {
            let added = self.edits.and_then(|edits| edits.added.get(&index));
            next += added.map_or(0, Vec::len);
            let place = self.below(&index.to_string(), Some(item));
            if self.is_replaced || place.edits.is_some_and(Edits::is_removed) {
                return None;
            }
            next += 1;
            Some((next - 1, place))
        })
    }

    /// Fails unless the JSON holds all the `len` items or entries of a value that is changed in part.
    pub(crate) fn require_all(self, len: usize) {
        let shown = self.old.map_or(0, |old| old.items().len()) + self.entries().count();
        if shown != len && !self.is_replaced {
            self.fail(|| {
                "a list or a map is not serialized whole, and would lose its content".into()
            });
        }
    }

    /// Fails unless the value has been set anew. It is for one that JSON has turned into another.
    pub fn require_replaced(self) {
        if !self.is_replaced {
            self.fail(|| "a variant or an `Option` would be read back as another, since their JSON is the same: make its type `Clone`".into());
        }
    }

    /// Whether the update leaves the value as it is.
    pub fn is_untouched(self) -> bool {
        let is_empty = |edits: &Edits| edits.parts.is_empty() && edits.added.is_empty();
        !self.is_replaced && self.edits.is_none_or(is_empty)
    }

    pub(crate) fn fail(self, why: impl FnOnce() -> String) {
        self.failure.get_or_init(why);
    }

    /// Keeps a field that is never read.
    pub fn skipped<T>(self, new: &mut T, old: Option<T>, name: &str) {
        match old {
            Some(old) => *new = old,
            None => self.fail(|| {
                format!("the field `{name}` is skipped and is not `Clone`, so it would be lost")
            }),
        }
    }

    /// Keeps a field that is read, but never written. The model has not seen it, and may not change it.
    pub fn unwritten<T>(self, new: &mut T, old: Option<T>, name: &str) {
        if self.edits.is_some() {
            self.fail(|| format!("the field `{name}` cannot be changed"));
        }
        self.skipped(new, old, name);
    }

    /// Runs a `check` again, now that the value has its skipped fields.
    pub fn check<T>(self, value: &T, check: fn(&T) -> Result<(), String>) {
        if let Err(why) = check(value) {
            self.fail(|| why);
        }
    }

    /// Refuses a packed struct that has fields to keep, since they cannot be borrowed.
    pub fn packed(self) {
        self.fail(|| "a packed struct would lose its skipped fields".to_owned());
    }
}

/// Clones a value if its type is `Clone`, so that deriving `Structured` does not demand that.
#[doc(hidden)]
pub struct Cloner<'a, T>(pub &'a T);

impl<T: Clone> Cloner<'_, T> {
    pub fn cloned(&self) -> Option<T> {
        Some(self.0.clone())
    }
}

impl<T> std::ops::Deref for Cloner<'_, T> {
    type Target = NotClone;

    fn deref(&self) -> &NotClone {
        &NotClone
    }
}

#[doc(hidden)]
pub struct NotClone;

impl NotClone {
    pub fn cloned<T>(&self) -> Option<T> {
        None
    }
}
