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
        let is_first = self.view.is_none();
        match choice.tagging {
            Tagging::External if is_object && !choice.is_names() => {
                self.with_view(|input, view| input.external(choice, view, is_first, build))
            }
            Tagging::External if choice.is_names() || !self.holds_brace() => {
                self.name_alone(choice, build)
            }
            Tagging::Internal { tag } | Tagging::Adjacent { tag, .. } if is_object => self
                .with_view(|input, view| {
                    if choice.denies_unknown {
                        view.denies_unknown.set(true);
                    }
                    let read_tag = || input.tag(tag, choice, view, is_first);
                    let position = view.before([shape].into_iter(), read_tag)?;
                    input.content(choice, position, view, build)
                }),
            _ => self.embedded("an object", &|inner| inner.tagged(shape, build)),
        }
    }

    /// Decodes `"Variant"`, which only a variant without a payload may be.
    fn name_alone<T>(self, choice: &Enum, build: Build<'_, T>) -> Decoded<T> {
        let position = self.variant_named(choice)?;
        let variant = &choice.variants[position];
        if variant.payload.is_some() {
            return Err(self.wrong(
                ViolationKind::WrongType,
                format_args!("an object with the key {:?}", variant.name),
            ));
        }
        build(position, variant.untagged(), self)
    }

    fn holds_brace(self) -> bool {
        self.node().kind == NodeKind::String && self.text().trim_start().starts_with('{')
    }

    /// The variant that this string or key names.
    fn variant_named(self, choice: &Enum) -> Decoded<usize> {
        let kind = self.node().kind;
        let is_text = matches!(kind, NodeKind::String | NodeKind::Plain);
        let is_bare = matches!(kind, NodeKind::Word | NodeKind::Number | NodeKind::Bool)
            || self.is_python_none();
        let may_be_name = is_text || (is_bare && self.is_tolerant());
        let not_allowed = || self.wrong(ViolationKind::NotAllowed, one_of(choice));
        if !may_be_name || !self.is_complete() {
            return Err(not_allowed());
        }
        let text = self.text();
        let exact = choice
            .variants
            .iter()
            .position(|variant| variant.name == text);
        if is_text && let Some(position) = exact {
            return Ok(position);
        }
        if !self.is_tolerant() {
            return Err(not_allowed());
        }
        let variants = choice.variants.iter().enumerate();
        let names = variants.map(|(position, variant)| (position, variant.name, variant.aliases));
        let (position, repair) = match (find_loosely(&text, names), choice.other) {
            (Some(known), _) => known,
            (None, Some(other)) if is_text => (other, RepairKind::UnknownVariant),
            (None, _) => return Err(not_allowed()),
        };
        self.repaired(repair, Edit::Name(choice.variants[position].name.into()));
        Ok(position)
    }

    /// Decodes `{"Variant": payload}`.
    fn external<T>(
        self,
        choice: &Enum,
        view: &View,
        is_first: bool,
        build: Build<'_, T>,
    ) -> Decoded<T> {
        let key = self.take_variant_key(choice, view, is_first)?;
        if is_first {
            view.denies_unknown.set(true);
        }
        let position = self.at(key, None).variant_named(choice)?;
        let variant = &choice.variants[position];
        let payload = self.at(key + 1, None);
        if variant.payload.is_none() {
            if !self.is_tolerant() || !payload.is_null() {
                return Err(self.mismatch(format_args!("the string {:?}", variant.name)));
            }
            self.repaired(RepairKind::Wrapper, Edit::Name(variant.name.into()));
        }
        let value = build(position, variant.untagged(), payload);
        self.require_closed().and(value)
    }

    /// Takes the one key that names a variant out of the object.
    fn take_variant_key(self, choice: &Enum, view: &View, is_first: bool) -> Decoded<u32> {
        let mut keys: Vec<u32> = if is_first {
            self.tree().children(self.index).collect()
        } else {
            view.unclaimed.take()
        };
        let spelling = Spelling::allowed(self.is_tolerant());
        let names_variant = |key: &mut u32| {
            let text = self.tree().text(*key);
            choice
                .variants
                .iter()
                .any(|variant| spelling.matches(&text, variant.name, variant.aliases))
        };
        let named: Vec<u32> = keys.extract_if(.., names_variant).collect();
        if let [key] = named[..] {
            view.unclaimed.replace(keys);
            return Ok(key);
        }
        if is_first
            && named.is_empty()
            && let [only] = keys[..]
        {
            let key = self.at(only, None);
            return Err(key.wrong(ViolationKind::NotAllowed, one_of(choice)));
        }
        Err(self.differs(
            ViolationKind::NotAllowed,
            format_args!("{} as a key", one_of(choice)),
            format_args!("{} of them", named.len()),
        ))
    }

    /// Takes the tag out of the object, and says which variant it names.
    fn tag(self, tag: &'static str, choice: &Enum, view: &View, is_first: bool) -> Decoded<usize> {
        let slot = self.bind_one(tag, &Shape { kind: Kind::String }, view, is_first);
        let position = match slot {
            Document::ABSENT => Err(self.missing(tag, one_of(choice))),
            value => self.at(value, None).variant_named(choice),
        };
        if position.is_err() {
            // With no variant, it is not known which other keys are wrong.
            view.unclaimed.borrow_mut().clear();
        }
        position
    }

    /// Takes one key out of the object, and gives its value's node or [`Document::ABSENT`].
    fn bind_one(
        self,
        name: &'static str,
        shape: &'static Shape,
        view: &View,
        is_first: bool,
    ) -> u32 {
        let field = Field {
            name,
            ..Field::unnamed(shape)
        };
        let mut slots = [Document::ABSENT];
        self.bind(&[field], &mut slots, view, is_first);
        slots[0]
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
        let slot = self.bind_one(content, shape, view, false);
        let payload = self.at(slot, None);
        let is_absent = slot == Document::ABSENT;
        if variant.payload.is_some() && is_absent {
            return Err(self.missing(content, expected(shape)));
        }
        if variant.payload.is_none() && !is_absent {
            payload.unit()?;
            let key = self.at(slot - 1, None);
            key.repaired(RepairKind::NullAsDefault, Edit::Drop);
        }
        build(position, shape, payload)
    }
}
