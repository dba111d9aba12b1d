//! Enums that name their variant: externally, internally or adjacently tagged.

use super::expected::{expected, one_of};
use super::names::{Spelling, find_loosely};
use super::view::View;
use super::{Decoded, Edit, Input};
use crate::read::{Document, NodeKind};
use crate::report::{RepairKind, ViolationKind};
use crate::shape::{Enum, Field, Kind, Shape, Tagging};

/// Builds the variant at a position from its payload, which has the given shape.
pub(super) type Build<'b, T> = &'b dyn Fn(usize, &'static Shape, Input<'_>) -> Decoded<T>;

#[doc(hidden)]
impl Input<'_> {
    pub fn variant<T>(
        self,
        shape: &'static Shape,
        build: fn(usize, &'static Shape, Input<'_>) -> Decoded<T>,
    ) -> Decoded<T> {
        match &shape.body().kind {
            Kind::Enum(choice) if matches!(choice.tagging, Tagging::Untagged) => {
                self.untagged(shape.fingerprint(), choice, build)
            }
            _ => self.tagged(shape, &build),
        }
    }

    /// The partial form of an enum, once it is known which variant it is.
    pub fn peek_variant<P>(
        self,
        shape: &'static Shape,
        build: fn(usize, &'static Shape, Input<'_>) -> Option<P>,
    ) -> Option<P> {
        let Kind::Enum(choice) = &shape.body().kind else {
            return None;
        };
        if matches!(choice.tagging, Tagging::Untagged) {
            return self.peek_untagged(choice, build);
        }
        // An unfinished object is invalid, but the variant is still built on the way.
        let partial = std::cell::Cell::new(None);
        _ = self.tagged(shape, &|position, shape, payload| {
            partial.set(build(position, shape, payload));
            Ok(())
        });
        partial.into_inner()
    }
}

impl Input<'_> {
    fn tagged<T>(self, shape: &'static Shape, build: Build<'_, T>) -> Decoded<T> {
        let Kind::Enum(choice) = &shape.body().kind else {
            return Err(self.mismatch("an enum"));
        };
        let is_object = self.node().kind == NodeKind::Object;
        match choice.tagging {
            Tagging::External if is_object && !choice.is_names() => self
                .with_view(|input, view| input.external(choice, view, self.view.is_none(), build)),
            Tagging::External if choice.is_names() || !self.holds_brace() => {
                let position = self.variant_named(choice)?;
                let variant = &choice.variants[position];
                match variant.payload {
                    None => build(position, variant.untagged(), self),
                    Some(_) => Err(self.wrong(
                        ViolationKind::WrongType,
                        format_args!("an object with the key {:?}", variant.name),
                    )),
                }
            }
            Tagging::Internal { tag } | Tagging::Adjacent { tag, .. } if is_object => self
                .with_view(|input, view| {
                    view.denies_unknown
                        .update(|denies| denies || choice.denies_unknown);
                    let position = view.before([shape].into_iter(), || {
                        input.tag(tag, choice, view, self.view.is_none())
                    })?;
                    input.content(choice, position, view, build)
                }),
            _ => self.embedded("an object", &|inner| inner.tagged(shape, build)),
        }
    }

    fn holds_brace(self) -> bool {
        self.node().kind == NodeKind::String && self.text().trim_start().starts_with('{')
    }

    /// The variant that this string or key names.
    fn variant_named(self, choice: &Enum) -> Decoded<usize> {
        let kind = self.node().kind;
        let is_text = matches!(kind, NodeKind::String | NodeKind::Plain);
        let is_scalar = is_text
            || (self.is_tolerant()
                && matches!(kind, NodeKind::Word | NodeKind::Number | NodeKind::Bool));
        if !is_scalar || !self.is_complete() {
            return Err(self.wrong(ViolationKind::NotAllowed, one_of(choice)));
        }
        let text = self.text();
        if let Some(position) = choice
            .variants
            .iter()
            .position(|variant| variant.name == text)
            .filter(|_| is_text)
        {
            return Ok(position);
        }
        let names = choice
            .variants
            .iter()
            .enumerate()
            .map(|(position, variant)| (position, variant.name, variant.aliases));
        let known = find_loosely(&text, names);
        let other = choice
            .other
            .filter(|_| is_text)
            .map(|position| (position, RepairKind::UnknownVariant));
        let Some((position, repair)) = known.or(other).filter(|_| self.is_tolerant()) else {
            return Err(self.wrong(ViolationKind::NotAllowed, one_of(choice)));
        };
        self.repaired(repair, Edit::Name(choice.variants[position].name.into()));
        Ok(position)
    }

    /// `{"Variant": payload}`.
    fn external<T>(
        self,
        choice: &Enum,
        view: &View,
        is_first: bool,
        build: Build<'_, T>,
    ) -> Decoded<T> {
        let mut keys = if is_first {
            self.tree().children(self.index).collect()
        } else {
            view.unclaimed.take()
        };
        let spelling = if self.is_tolerant() {
            Spelling::Loose
        } else {
            Spelling::Exact
        };
        let names_variant = |key: &mut u32| {
            let text = self.tree().text(*key);
            choice
                .variants
                .iter()
                .any(|variant| spelling.matches(&text, variant.name, variant.aliases))
        };
        let named: Vec<u32> = keys.extract_if(.., names_variant).collect();
        let key = match (&named[..], &keys[..]) {
            ([key], _) => *key,
            ([], [key]) if is_first => {
                return Err(self
                    .at(*key, None)
                    .wrong(ViolationKind::NotAllowed, one_of(choice)));
            }
            _ => {
                return Err(self.differs(
                    ViolationKind::NotAllowed,
                    format_args!("{} as a key", one_of(choice)),
                    format_args!("{} of them", named.len()),
                ));
            }
        };
        view.unclaimed.replace(keys);
        view.denies_unknown.update(|denies| denies || is_first);
        let position = self.at(key, None).variant_named(choice)?;
        let (variant, payload) = (&choice.variants[position], self.at(key + 1, None));
        if variant.payload.is_none() {
            if !self.is_tolerant() || !payload.is_null() {
                return Err(self.mismatch(format_args!("the string {:?}", variant.name)));
            }
            self.repaired(RepairKind::Wrapper, Edit::Name(variant.name.into()));
        }
        let value = build(position, variant.untagged(), payload);
        self.require_closed().and(value)
    }

    /// Takes the tag out of the object, and says which variant it names.
    fn tag(self, tag: &'static str, choice: &Enum, view: &View, is_first: bool) -> Decoded<usize> {
        let mut slot = [Document::ABSENT];
        self.bind(
            &[Field {
                name: tag,
                ..Field::unnamed(&Shape { kind: Kind::String })
            }],
            &mut slot,
            view,
            is_first,
        );
        let position = match slot {
            [Document::ABSENT] => Err(self.missing(tag, one_of(choice))),
            [value] => self.at(value, None).variant_named(choice),
        };
        // With no variant, it is not known which other keys are wrong.
        position.inspect_err(|_| view.unclaimed.borrow_mut().clear())
    }

    fn content<T>(
        self,
        choice: &Enum,
        position: usize,
        view: &View,
        build: Build<'_, T>,
    ) -> Decoded<T> {
        let variant = &choice.variants[position];
        let shape = variant.untagged();
        let Tagging::Adjacent { content, .. } = choice.tagging else {
            return build(position, shape, self);
        };
        if variant.payload.is_none() && !self.is_tolerant() {
            return build(position, shape, self);
        }
        let (field, mut slots) = (
            [Field {
                name: content,
                ..Field::unnamed(shape)
            }],
            [Document::ABSENT],
        );
        self.bind(&field, &mut slots, view, false);
        let payload = self.at(slots[0], None);
        match (variant.payload, slots[0]) {
            (None, Document::ABSENT) => {}
            (None, slot) => {
                payload.unit()?;
                self.at(slot - 1, None)
                    .repaired(RepairKind::NullAsDefault, Edit::Drop);
            }
            (Some(_), Document::ABSENT) => return Err(self.missing(content, expected(shape))),
            (Some(_), _) => {}
        }
        build(position, shape, payload)
    }
}
