//! Structs and tuples, read field by field.

use super::binding::flattened_shapes;
use super::expected::{between, counted, expected};
use super::view::View;
use super::{Decoded, Edit, Input, Invalid};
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
        if let Kind::Object(object) = &shape.body().kind
            && let Some(slots) = self.values_as_declared::<N>(object.fields)
        {
            return build(&Fields {
                input: self,
                fields: object.fields,
                slots: &slots,
            });
        }
        let mut value = Err(Invalid(()));
        self.bind_object(shape, &mut [Document::ABSENT; N], &mut |fields| {
            value = Ok(build(fields)?);
            Ok(())
        })?;
        value
    }

    /// The part of [`object`](Self::object) that is compiled once for all types: an object whose keys
    /// are not just those declared.
    fn bind_object(
        self,
        shape: &'static Shape,
        slots: &mut [u32],
        build: &mut dyn FnMut(&Fields<'_>) -> Decoded<()>,
    ) -> Decoded<()> {
        let object = match &shape.body().kind {
            Kind::Object(object) if self.node().kind == NodeKind::Object => object,
            _ => {
                let decode = &mut |inner: Input<'_>| inner.bind_object(shape, slots, build);
                return self.read_embedded("an object", decode);
            }
        };
        self.with_view(|input, view| {
            input.bind(object.fields, slots, view, self.view.is_none());
            if object.denies_unknown {
                view.denies_unknown.set(true);
            }
            build(&Fields {
                input,
                fields: object.fields,
                slots,
            })
        })
    }

    pub fn tuple<T, const N: usize>(
        self,
        shape: &'static Shape,
        build: fn(&Fields<'_>) -> Decoded<T>,
    ) -> Decoded<T> {
        let fields = match &shape.body().kind {
            Kind::Tuple(fields) if self.node().kind == NodeKind::Array => *fields,
            _ => return self.embedded("an array", &|inner| inner.tuple::<T, N>(shape, build)),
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
                let own = View::default();
                let view = self.view.unwrap_or(&own);
                let mut slots = [Document::ABSENT; N];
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
    #[inline(always)]
    fn values_as_declared<const N: usize>(self, fields: &[Field]) -> Option<[u32; N]> {
        let tree = self.tree();
        let object = self.node();
        if object.kind != NodeKind::Object
            || object.len() != N
            || object.has(flags::OPEN)
            || self.view.is_some()
        {
            return None;
        }
        let mut slots = [Document::ABSENT; N];
        let mut key = self.index + 1;
        for (slot, field) in slots.iter_mut().zip(fields) {
            if !tree.is_written_as(key, field.name) || field.is_flattened() {
                return None;
            }
            let value = key + 1;
            *slot = value;
            key = tree.after(value);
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
        let field = &self.fields[position];
        if field.is_flattened() {
            return self.flattened(position, decode);
        }
        if field.is_required() {
            return Err(self.input.missing(field.name, expected(field.shape)));
        }
        self.input.note_absence();
        let cx = self.input.cx;
        let mark = cx.mark();
        let value = decode(self.input.at(Document::ABSENT, None));
        if value.is_err() {
            cx.relocate(mark, self.input.index, field.name);
        }
        value
    }

    /// Reads a field that has a default. `None` if the default applies.
    pub fn read_or_default<T>(
        &self,
        position: usize,
        decode: fn(Input<'_>) -> Decoded<T>,
    ) -> Decoded<Option<T>> {
        let slot = self.slots[position];
        if slot == Document::ABSENT {
            self.input.note_absence();
            return Ok(None);
        }
        let shape = self.fields[position].shape;
        let value = self.input.at(slot, None);
        let null_means_default =
            value.is_null_for(shape) && value.is_tolerant() && !shape.is_nullable();
        if null_means_default {
            let key = self.input.at(slot - 1, None);
            key.repaired(RepairKind::NullAsDefault, Edit::Drop);
            return Ok(None);
        }
        self.read(position, decode).map(Some)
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
        let Some(view) = self.input.view else {
            return decode(self.input);
        };
        let later = flattened_shapes(&self.fields[position + 1..]);
        let input = Input {
            rules: None,
            ..self.input
        };
        view.before(later, || decode(input))
    }
}
