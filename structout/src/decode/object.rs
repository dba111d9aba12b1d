//! Structs and tuples: binding the members of a reply to fields.

use super::expected::{between, counted, expected};
use super::names::{find_loosely, takes_any_key};
use super::view::View;
use super::{Decoded, Edit, Input, Invalid, Style};
use crate::read::{Document, NodeKind, flags};
use crate::report::{RepairKind, ViolationKind};
use crate::shape::{Field, Kind, Shape};
use std::fmt::Display;

/// The fields of a struct or tuple, each bound to its value in the reply.
#[doc(hidden)]
pub struct Fields<'a> {
    input: Input<'a>,
    fields: &'a [Field],
    /// The node of each field's value, or [`Document::ABSENT`].
    slots: &'a [u32],
}

#[doc(hidden)]
impl Input<'_> {
    #[inline]
    pub fn object<T, const N: usize>(
        self,
        shape: &'static Shape,
        build: fn(&Fields<'_>) -> Decoded<T>,
    ) -> Decoded<T> {
        let (NodeKind::Object, Kind::Object(object)) = (self.node().kind, &shape.body().kind)
        else {
            return self.embedded("an object", &|inner| inner.object::<T, N>(shape, build));
        };
        if let Some(slots) = self.values_as_declared::<N>(object.fields) {
            return build(&Fields {
                input: self,
                fields: object.fields,
                slots: &slots,
            });
        }
        let mut slots = [Document::ABSENT; N];
        self.with_view(|input, view| {
            input.bind(object.fields, &mut slots, view, self.view.is_none());
            view.denies_unknown
                .update(|denies| denies || object.denies_unknown);
            build(&Fields {
                input,
                fields: object.fields,
                slots: &slots,
            })
        })
    }

    pub fn tuple<T, const N: usize>(
        self,
        shape: &'static Shape,
        build: fn(&Fields<'_>) -> Decoded<T>,
    ) -> Decoded<T> {
        let (NodeKind::Array, Kind::Tuple(fields)) = (self.node().kind, &shape.body().kind) else {
            return self.embedded("an array", &|inner| inner.tuple::<T, N>(shape, build));
        };
        self.require_closed()?;
        if self.node().len() != N {
            return Err(self.differs(
                ViolationKind::Length,
                between(N, N, "item"),
                counted(self.node().len(), "item"),
            ));
        }
        build(&Fields {
            input: self,
            fields,
            slots: &self.leading_items::<N>(),
        })
    }

    /// Builds the partial form of a struct or tuple from what has arrived.
    pub fn peek<P, const N: usize>(
        self,
        shape: &'static Shape,
        build: fn(&Fields<'_>) -> P,
    ) -> Option<P> {
        match (self.node().kind, &shape.body().kind) {
            (NodeKind::Object, Kind::Object(object)) => {
                let (own, mut slots) = (View::default(), [Document::ABSENT; N]);
                let view = self.view.unwrap_or(&own);
                self.bind(object.fields, &mut slots, view, self.view.is_none());
                Some(build(&Fields {
                    input: Input {
                        view: Some(view),
                        ..self
                    },
                    fields: object.fields,
                    slots: &slots,
                }))
            }
            (NodeKind::Array, Kind::Tuple(fields)) => Some(build(&Fields {
                input: self,
                fields,
                slots: &self.leading_items::<N>(),
            })),
            _ => None,
        }
    }
}

impl Input<'_> {
    /// The usual object has every field, in order, and nothing else, and needs no bookkeeping.
    #[inline]
    fn values_as_declared<const N: usize>(self, fields: &[Field]) -> Option<[u32; N]> {
        let (tree, object) = (self.tree(), self.node());
        if object.len() != N || object.has(flags::OPEN) || self.view.is_some() {
            return None;
        }
        let (mut slots, mut key) = ([Document::ABSENT; N], self.index + 1);
        for (slot, field) in slots.iter_mut().zip(fields) {
            if !tree.is_written_as(key, field.name) || field.is_flattened() {
                return None;
            }
            (*slot, key) = (key + 1, tree.after(key + 1));
        }
        Some(slots)
    }

    fn leading_items<const N: usize>(self) -> [u32; N] {
        let mut items = self.tree().children(self.index);
        std::array::from_fn(|_| items.next().unwrap_or(Document::ABSENT))
    }

    fn note_absence(self) {
        if let Some(view) = self.view {
            view.lacks_field.set(true);
        }
    }

    /// Refuses this object for lacking a required key.
    pub(super) fn missing(self, key: &str, expected: impl Display) -> Invalid {
        self.note_absence();
        let mark = self.cx.mark();
        let invalid = self.differs(
            ViolationKind::Missing,
            expected,
            "nothing: the field is missing",
        );
        self.cx.relocate(mark, self.index, key);
        invalid
    }

    /// Runs `body` on this object. Whoever made the view answers for the keys that are left.
    #[inline]
    pub(super) fn with_view<T>(
        self,
        body: impl FnOnce(Input<'_>, &View) -> Decoded<T>,
    ) -> Decoded<T> {
        let own = View::default();
        let view = self.view.unwrap_or(&own);
        let value = body(
            Input {
                view: Some(view),
                ..self
            },
            view,
        );
        if self.view.is_none()
            && (own.is_faulty.get() || !own.unclaimed.borrow().is_empty() || !self.is_complete())
        {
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
                    (slots[position], next) = (key + 1, position + 1)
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
        let named = fields
            .iter()
            .enumerate()
            .filter(|(_, field)| !field.is_flattened());
        let names = named.map(|(position, field)| (position, field.name, field.about.aliases));
        let flattened = fields
            .iter()
            .filter(|field| field.is_flattened())
            .map(|field| field.shape);
        let mut first_values = vec![None; fields.len()];
        view.before(flattened, || {
            let has_map = view
                .waiting
                .borrow()
                .iter()
                .any(|shape| takes_any_key(shape));
            keys.retain(|&key| {
                let text = self.tree().text(key);
                let exact = names
                    .clone()
                    .find(|(_, name, _)| *name == text)
                    .map(|(position, ..)| position);
                let key_input = self.at(key, None);
                let loose = || {
                    let (position, repair) = find_loosely(&text, names.clone())?;
                    // Beside a flattened map, a similar key is data of its own unless the field needs it.
                    let is_needed =
                        slots[position] == Document::ABSENT && fields[position].is_required();
                    ((!has_map || is_needed || repair == RepairKind::Alias)
                        && !view.is_reserved(&text))
                    .then(|| {
                        key_input.repaired(repair, Edit::Name(fields[position].name.into()));
                        position
                    })
                };
                let Some(position) = exact.or_else(|| self.is_tolerant().then(loose).flatten())
                else {
                    return true;
                };
                if slots[position] == Document::ABSENT {
                    slots[position] = key + 1;
                } else if key_input
                    .repeats(slots[position], &mut first_values[position])
                    .is_err()
                {
                    view.is_faulty.set(true);
                }
                false
            });
        });
        view.unclaimed.replace(keys);
    }

    /// Drops this key if its value is the same as the one at `first`, whose JSON `cache` keeps.
    pub(crate) fn repeats(self, first: u32, cache: &mut Option<String>) -> Decoded<()> {
        let unedited = self.cx.normalizer(self.cx.mark());
        let first = cache.get_or_insert_with(|| unedited.json(first, Style::Canonical));
        if !self.is_tolerant() || *first != unedited.json(self.index + 1, Style::Canonical) {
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
        for key in view.unclaimed.take() {
            let (is_sure, key) = (
                first_guess.is_none_or(|guess| key <= guess),
                self.at(key, None),
            );
            if may_drop && is_sure && self.at(key.index + 1, None).is_complete() {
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

impl Fields<'_> {
    #[inline(always)]
    pub fn read<T>(&self, position: usize, decode: fn(Input<'_>) -> Decoded<T>) -> Decoded<T> {
        match self.slots[position] {
            Document::ABSENT => self.read_absent(position, decode),
            slot => decode(self.input.at(slot, self.fields[position].about.rules)),
        }
    }

    #[cold]
    fn read_absent<T>(&self, position: usize, decode: fn(Input<'_>) -> Decoded<T>) -> Decoded<T> {
        let (field, cx) = (&self.fields[position], self.input.cx);
        if field.is_flattened() {
            return self.flattened(position, decode);
        }
        if field.is_required() {
            return Err(self.input.missing(field.name, expected(field.shape)));
        }
        self.input.note_absence();
        let mark = cx.mark();
        decode(self.input.at(Document::ABSENT, None))
            .inspect_err(|_| cx.relocate(mark, self.input.index, field.name))
    }

    /// Reads a field that has a default. `None` if the default applies.
    pub fn read_or_default<T>(
        &self,
        position: usize,
        decode: fn(Input<'_>) -> Decoded<T>,
    ) -> Decoded<Option<T>> {
        let (slot, field) = (self.slots[position], &self.fields[position]);
        let value = self.input.at(slot, None);
        if slot == Document::ABSENT {
            self.input.note_absence();
        } else if value.is_null_for(field.shape)
            && value.is_tolerant()
            && !field.shape.is_nullable()
        {
            value
                .at(slot - 1, None)
                .repaired(RepairKind::NullAsDefault, Edit::Drop);
        } else {
            return self.read(position, decode).map(Some);
        }
        Ok(None)
    }

    /// Stands for the faults of the fields, which are on record.
    pub fn invalid(&self) -> Invalid {
        Invalid(())
    }

    pub fn peek<P>(&self, position: usize, partial: fn(Input<'_>) -> Option<P>) -> Option<P> {
        match self.slots[position] {
            Document::ABSENT if self.fields[position].is_flattened() => {
                self.flattened(position, partial)
            }
            Document::ABSENT => None,
            slot => partial(self.input.at(slot, None)),
        }
    }

    fn flattened<T>(&self, position: usize, decode: fn(Input<'_>) -> T) -> T {
        let later = self.fields[position + 1..]
            .iter()
            .filter(|field| field.is_flattened());
        match self.input.view {
            Some(view) => view.before(later.map(|field| field.shape), || {
                decode(Input {
                    rules: None,
                    ..self.input
                })
            }),
            None => decode(self.input),
        }
    }
}
