//! Binding the keys of an object to fields, and judging the keys that are left.

use super::names::{find_loosely, takes_any_key};
use super::view::View;
use super::{Decoded, Edit, Input, Invalid, Style};
use crate::read::{Document, flags};
use crate::report::{RepairKind, ViolationKind};
use crate::shape::{Field, Shape};

impl Input<'_> {
    /// Runs `body` on this object's view. The caller that creates the view judges the keys that are left.
    #[inline]
    pub(super) fn with_view<T>(
        self,
        body: impl FnOnce(Input<'_>, &View) -> Decoded<T>,
    ) -> Decoded<T> {
        let own = View::default();
        let view = self.view.unwrap_or(&own);
        let input = Input {
            view: Some(view),
            ..self
        };
        let value = body(input, view);
        if self.view.is_some() {
            return value;
        }
        let has_unclaimed = !own.unclaimed.borrow().is_empty();
        if own.is_faulty.get() || has_unclaimed || !self.is_complete() {
            self.settle(&own)?;
        }
        value
    }

    /// Fills `slots` from all the object's keys if `is_first`, or else from those still unclaimed.
    #[inline]
    pub(super) fn bind(self, fields: &[Field], slots: &mut [u32], view: &View, is_first: bool) {
        let tree = self.tree();
        let mut others = Vec::new();
        let mut next = 0;
        let mut place = |key: u32| {
            let text = tree.text(key);
            let is_it = |field: &Field| field.name == text && !field.is_flattened();
            // Replies nearly always keep the declared order.
            let position = if fields.get(next).is_some_and(is_it) {
                Some(next)
            } else {
                fields.iter().position(is_it)
            };
            match position {
                Some(position) if slots[position] == Document::ABSENT => {
                    slots[position] = key + 1;
                    next = position + 1;
                }
                _ => others.push(key),
            }
        };
        if is_first {
            tree.children(self.index).for_each(&mut place);
        } else {
            view.unclaimed.take().into_iter().for_each(&mut place);
        }
        if !others.is_empty() {
            self.bind_others(fields, slots, view, others);
        }
    }

    /// Binds repeated keys and keys in another spelling, and leaves the rest unclaimed.
    #[cold]
    fn bind_others(self, fields: &[Field], slots: &mut [u32], view: &View, mut keys: Vec<u32>) {
        let mut first_values: Vec<Option<String>> = vec![None; fields.len()];
        view.before(flattened_shapes(fields), || {
            let has_map = awaits_map(view);
            let mut claim = |index: u32| {
                let key = self.at(index, None);
                let Some(position) = key.match_field(fields, slots, view, has_map) else {
                    return false;
                };
                let first = slots[position];
                if first == Document::ABSENT {
                    slots[position] = index + 1;
                } else if key.repeats(first, &mut first_values[position]).is_err() {
                    view.is_faulty.set(true);
                }
                true
            };
            keys.retain(|&key| !claim(key));
        });
        view.unclaimed.replace(keys);
    }

    /// The position of the field that this key names. Another spelling is noted as a repair.
    fn match_field(
        self,
        fields: &[Field],
        slots: &[u32],
        view: &View,
        has_map: bool,
    ) -> Option<usize> {
        let text = self.text();
        let named = fields
            .iter()
            .enumerate()
            .filter(|(_, field)| !field.is_flattened());
        let names = named.map(|(position, field)| (position, field.name, field.about.aliases));
        if let Some((position, ..)) = names.clone().find(|(_, name, _)| *name == text) {
            return Some(position);
        }
        if !self.is_tolerant() {
            return None;
        }
        let (position, repair) = find_loosely(&text, names)?;
        let field = &fields[position];
        // Beside a flattened map, a similar key is data of its own unless the field needs it.
        let is_needed = slots[position] == Document::ABSENT && field.is_required();
        let belongs_to_map = has_map && !is_needed && repair != RepairKind::Alias;
        if belongs_to_map || view.is_reserved(&text) {
            return None;
        }
        self.repaired(repair, Edit::Name(field.name.into()));
        Some(position)
    }

    /// Drops this repeated key if its value equals the value at `first`, whose JSON `cache` keeps.
    pub(crate) fn repeats(self, first: u32, cache: &mut Option<String>) -> Decoded<()> {
        let unedited = self.cx.normalizer(self.cx.mark());
        let first = cache.get_or_insert_with(|| unedited.json(first, Style::Canonical));
        let may_drop =
            self.is_tolerant() && *first == unedited.json(self.index + 1, Style::Canonical);
        if !may_drop {
            return Err(self.differs(ViolationKind::Duplicate, "this key once", "it twice"));
        }
        self.repaired(RepairKind::DuplicateKey, Edit::Drop);
        Ok(())
    }

    /// Judges the keys that no field took, and an object that the text leaves open.
    #[cold]
    fn settle(self, view: &View) -> Decoded<()> {
        let tree = self.tree();
        let mut outcome = if view.is_faulty.get() {
            Err(Invalid(()))
        } else {
            Ok(())
        };
        if view.lacks_field.get() {
            outcome = self.require_closed().and(outcome);
        }
        // What looks like a key after an unquoted value may be the rest of that value.
        let first_guess = tree
            .children(self.index)
            .find(|key| tree.node(key + 1).has(flags::GUESSED));
        let may_drop = self.is_tolerant() && !view.denies_unknown.get() && !view.lacks_field.get();
        for index in view.unclaimed.take() {
            let key = self.at(index, None);
            let value = self.at(index + 1, None);
            let is_surely_key = first_guess.is_none_or(|guess| index <= guess);
            if may_drop && is_surely_key && value.is_complete() {
                key.repaired(RepairKind::UnknownKey, Edit::Drop);
            } else {
                outcome = Err(key.differs(
                    ViolationKind::UnknownKey,
                    "only the declared fields",
                    "an unknown key",
                ));
            }
        }
        outcome
    }
}

pub(super) fn flattened_shapes(fields: &[Field]) -> impl Iterator<Item = &'static Shape> {
    let flattened = fields.iter().filter(|field| field.is_flattened());
    flattened.map(|field| field.shape)
}

/// Whether a type that comes later takes any key.
fn awaits_map(view: &View) -> bool {
    let waiting = view.waiting.borrow();
    waiting.iter().any(|shape| takes_any_key(shape))
}
