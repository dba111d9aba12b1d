//! Options, lists, sets and maps.

use super::context::Mark;
use super::names::{Spelling, declares, is_object_like, takes_any_key};
use super::{Decoded, Edit, Input, Invalid, Style};
use crate::read::NodeKind;
use crate::report::{RepairKind, ViolationKind};
use crate::shape::{Rules, Shape};
use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};

/// A long list of wrong items must not reserve room for as many right ones.
const MAX_RESERVED_BYTES: usize = 16 << 20;

impl<'a> Input<'a> {
    /// Whether an `Option` of `inner` is `None` here. A flattened one is if none of its keys is there.
    #[inline]
    pub(crate) fn is_none(self, inner: &'static Shape) -> bool {
        let Some(view) = self.view else {
            let is_none = self.is_null_for(inner);
            if is_none {
                self.note_null();
            }
            return is_none;
        };
        let spelling = Spelling::allowed(self.is_tolerant());
        let is_inner = |&key: &u32| declares(inner, &self.tree().text(key), spelling);
        let is_present = takes_any_key(inner) || view.unclaimed.borrow().iter().any(is_inner);
        if !is_present {
            view.lacks_field.set(true);
        }
        !is_present
    }

    pub(crate) fn unit(self) -> Decoded<()> {
        if self.view.is_some() {
            return Ok(());
        }
        if !self.is_null() {
            return Err(self.mismatch("null"));
        }
        self.note_null();
        Ok(())
    }

    #[inline]
    fn note_null(self) {
        if self.node().kind == NodeKind::Plain {
            self.cx.fix(self.index, None, Edit::Json("null".into()));
        }
    }

    /// Decodes a list. `add` says whether the item was new, which only a set denies.
    #[inline]
    pub(crate) fn list<T, C>(
        self,
        item: &'static Shape,
        decode: fn(Input<'_>) -> Decoded<T>,
        with_capacity: fn(usize) -> C,
        add: impl Fn(&mut C, T) -> bool + Copy,
    ) -> Decoded<C> {
        let node = self.node();
        let rules = Rules::or_none(self.rules);
        let is_lone_item = node.kind == NodeKind::Object
            && node.len() > 0
            && self.is_tolerant()
            && is_object_like(item);
        if node.kind != NodeKind::Array && !is_lone_item {
            return self.embedded("an array", &|inner| {
                inner.list(item, decode, with_capacity, add)
            });
        }
        let len = if is_lone_item { 1 } else { node.len() };
        let mark = self.cx.mark();
        let mut outcome = self
            .require_closed()
            .and_then(|()| self.len_obeys(len, rules, "item"));
        let max_reserved = MAX_RESERVED_BYTES / size_of::<T>().max(1);
        let mut list = with_capacity(len.min(max_reserved));
        let mut has_repeat = false;
        let mut take = |index| {
            let input = self.at(index, rules.items);
            match decode(input) {
                Ok(value) => {
                    let is_new = add(&mut list, value);
                    if !is_new {
                        outcome = Err(input.repeated_item());
                        has_repeat = true;
                    }
                }
                Err(invalid) => outcome = Err(invalid),
            }
        };
        if is_lone_item {
            self.note_missing_list(item);
            take(self.index);
        } else {
            self.tree().children(self.index).for_each(take);
            if rules.unique && !has_repeat {
                outcome = self.require_distinct(mark).and(outcome);
            }
        }
        outcome.map(|()| list)
    }

    fn note_missing_list(self, item: &'static Shape) {
        self.repaired(RepairKind::MissingList, Edit::IntoList);
        // Any object passes for a map, and so does a note that there is no list.
        if takes_any_key(item) {
            self.repaired(RepairKind::StrayRow, Edit::None);
        }
    }

    fn repeated_item(self) -> Invalid {
        self.differs(
            ViolationKind::Duplicate,
            "no item twice",
            "a repeat of an earlier item",
        )
    }

    fn require_distinct(self, mark: Mark) -> Decoded<()> {
        let normalizer = self.cx.normalizer(mark);
        let mut seen = HashSet::new();
        let mut outcome = Ok(());
        for item in self.tree().children(self.index) {
            let is_new = seen.insert(normalizer.json(item, Style::Canonical));
            if !is_new {
                outcome = Err(self.at(item, None).repeated_item());
            }
        }
        outcome
    }

    /// Decodes a map. `add` says whether the key was new.
    pub(crate) fn map<K, V, C: Default>(
        self,
        decode_key: fn(Input<'_>) -> Decoded<K>,
        decode_value: fn(Input<'_>) -> Decoded<V>,
        add: fn(&mut C, K, V) -> bool,
    ) -> Decoded<C> {
        if self.node().kind != NodeKind::Object {
            return self.embedded("an object", &|inner| {
                inner.map(decode_key, decode_value, add)
            });
        }
        let keys = self.map_keys();
        let rules = Rules::or_none(self.rules);
        let mark = self.cx.mark();
        let mut outcome = self.require_closed();
        let mut map = C::default();
        let mut collisions = 0;
        for &index in &keys {
            let key = decode_key(self.at(index, None));
            let value = decode_value(self.at(index + 1, rules.items));
            match (key, value) {
                (Ok(key), Ok(value)) => {
                    let is_new = add(&mut map, key, value);
                    collisions += usize::from(!is_new);
                }
                (Err(invalid), _) | (_, Err(invalid)) => outcome = Err(invalid),
            }
        }
        if collisions > 0 {
            outcome = self.judge_collisions(&keys, collisions, mark).and(outcome);
        }
        self.len_obeys(keys.len() - collisions, rules, "key")?;
        outcome.map(|()| map)
    }

    /// The keys that belong to a map: all of them, or in a shared object those of no other type.
    pub(crate) fn map_keys(self) -> Vec<u32> {
        let Some(view) = self.view else {
            return self.tree().children(self.index).collect();
        };
        let is_reserved = |&key: &u32| view.is_reserved(&self.tree().text(key));
        let (reserved, own) = view.unclaimed.take().into_iter().partition(is_reserved);
        view.unclaimed.replace(reserved);
        // Beside a map no key is unknown, so none may be dropped.
        view.denies_unknown.set(true);
        own
    }

    #[cold]
    fn judge_collisions(self, keys: &[u32], collisions: usize, mark: Mark) -> Decoded<()> {
        let normalizer = self.cx.normalizer(mark);
        let mut firsts = HashMap::new();
        let mut outcome = Ok(());
        let mut repeats = 0;
        for &key in keys {
            match firsts.entry(normalizer.key(key)) {
                Entry::Vacant(entry) => _ = entry.insert((key + 1, None)),
                Entry::Occupied(mut entry) => {
                    let (first, cache) = entry.get_mut();
                    outcome = self.at(key, None).repeats(*first, cache).and(outcome);
                    repeats += 1;
                }
            }
        }
        if repeats < collisions {
            Err(self.differs(
                ViolationKind::Duplicate,
                "each key once",
                "two spellings of one key",
            ))
        } else {
            outcome
        }
    }

    /// The partial forms of a list's items, up to the first that has none yet.
    pub(crate) fn peek_items<P>(self, partial: fn(Input<'_>) -> Option<P>) -> Option<Vec<P>> {
        if self.node().kind != NodeKind::Array {
            return None;
        }
        let items = self.tree().children(self.index);
        let partials = items.map_while(|item| partial(self.at(item, None)));
        Some(partials.collect())
    }

    pub(crate) fn peek_entries<K, P, C: FromIterator<(K, P)>>(
        self,
        decode_key: fn(Input<'_>) -> Decoded<K>,
        partial: fn(Input<'_>) -> Option<P>,
    ) -> Option<C> {
        if self.node().kind != NodeKind::Object {
            return None;
        }
        let entry = |index: u32| {
            let key = decode_key(self.at(index, None)).ok()?;
            let value = partial(self.at(index + 1, None))?;
            Some((key, value))
        };
        Some(self.map_keys().into_iter().filter_map(entry).collect())
    }
}
