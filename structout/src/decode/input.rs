//! One value on its way to a type, and the ways to refuse it.

use super::context::{Context, Decoded, Invalid};
use super::edit::Edit;
use super::names::{any_reading, loosely_equal};
use super::normalize::Style;
use super::view::View;
use crate::read::{Document, Fault, Node, NodeKind, Reader, Tree, flags};
use crate::report::{RepairKind, Violation, ViolationKind, excerpt};
use crate::shape::{Kind, Rules, Shape};
use std::borrow::Cow;
use std::fmt::{self, Display};

/// One value of a reply, on its way to [`Structured::decode`](crate::Structured::decode).
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub(crate) cx: &'a Context<'a>,
    pub(crate) index: u32,
    /// Constraints on their way down to the number, string or collection that they apply to.
    pub(super) rules: Option<&'a Rules>,
    /// Set if the value shares its object with others.
    pub(super) view: Option<&'a View>,
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

impl<'a> Input<'a> {
    /// Refuses this value. The model is sent `reason` with the value's path.
    pub fn reject(self, reason: impl Display) -> Invalid {
        self.cx.refuse(self.index, || Violation::new("", reason))
    }

    /// Whether the text holds all of this value. In a stream it may still be arriving.
    pub fn is_complete(self) -> bool {
        !self.node().has(flags::OPEN)
    }

    #[inline]
    pub(crate) fn new(cx: &'a Context<'a>, index: u32) -> Self {
        Self {
            cx,
            index,
            rules: None,
            view: None,
        }
    }

    #[inline]
    pub(crate) fn at(self, index: u32, rules: Option<&'a Rules>) -> Self {
        Self {
            cx: self.cx,
            index,
            rules,
            view: None,
        }
    }

    #[inline]
    pub(crate) fn tree(self) -> Tree<'a> {
        self.cx.tree
    }

    #[inline]
    pub(crate) fn node(self) -> Node {
        self.tree().node(self.index)
    }

    #[inline]
    pub(crate) fn text(self) -> Cow<'a, str> {
        self.tree().text(self.index)
    }

    #[inline]
    pub(crate) fn is_tolerant(self) -> bool {
        self.cx.tolerant.get()
    }

    /// `null`, or its spelling in a format that has no quotes.
    #[inline]
    pub(crate) fn is_null(self) -> bool {
        let node = self.node();
        let is_null_word = || {
            matches!(
                self.tree().raw(node),
                "" | "null" | "Null" | "NULL" | "None"
            )
        };
        node.kind == NodeKind::Null || (node.kind == NodeKind::Plain && is_null_word())
    }

    /// Where no null is allowed, the word may be a variant's name.
    pub(crate) fn is_python_none(self) -> bool {
        self.node().kind == NodeKind::Null && self.tree().raw(self.node()) == "None"
    }

    /// Whether it stands for no value of `shape`. A bare `None` may instead name a variant.
    #[inline]
    pub(super) fn is_null_for(self, shape: &'static Shape) -> bool {
        let names_variant = |kind: &Kind| match kind {
            Kind::Enum(choice) => {
                let text = self.text();
                choice
                    .variants
                    .iter()
                    .any(|variant| loosely_equal(&text, variant.name))
            }
            _ => false,
        };
        let is_word = self.node().kind == NodeKind::Plain;
        self.is_null() && !(is_word && any_reading(shape, &names_variant))
    }

    /// Refuses this value for being of another kind.
    #[cold]
    pub(crate) fn mismatch(self, expected: impl Display) -> Invalid {
        self.differs(ViolationKind::WrongType, expected, self.kind_name())
    }

    /// Refuses this value, and quotes it.
    #[cold]
    pub(crate) fn wrong(self, kind: ViolationKind, expected: impl Display) -> Invalid {
        let found = fmt::from_fn(|f| match self.node().kind {
            _ if self.is_null() => f.write_str(self.kind_name()),
            NodeKind::String | NodeKind::Plain => write!(f, "{:?}", excerpt(&self.text(), 60)),
            NodeKind::Word => write!(f, "{} without quotes", excerpt(&self.text(), 60)),
            NodeKind::Number | NodeKind::Bool => f.write_str(&excerpt(&self.text(), 60)),
            _ => f.write_str(self.kind_name()),
        });
        self.differs(kind, expected, found)
    }

    #[cold]
    pub(crate) fn differs(
        self,
        kind: ViolationKind,
        expected: impl Display,
        found: impl Display,
    ) -> Invalid {
        self.cx
            .refuse(self.index, || Violation::mismatch(kind, expected, found))
    }

    fn kind_name(self) -> &'static str {
        match self.node().kind {
            NodeKind::Null => "null",
            NodeKind::Bool => "a boolean",
            NodeKind::Number => "a number",
            NodeKind::Plain if self.is_null() => "nothing",
            NodeKind::String | NodeKind::Plain => "a string",
            NodeKind::Word => "text without quotes",
            NodeKind::Missing => "nothing",
            NodeKind::Array => "an array",
            NodeKind::Object => "an object",
        }
    }

    /// Refuses a container that the text leaves open, since more may have been coming.
    #[inline]
    pub(crate) fn require_closed(self) -> Decoded<()> {
        if self.is_complete() {
            Ok(())
        } else {
            Err(self.differs(
                ViolationKind::Incomplete,
                "complete JSON",
                "text that ends early",
            ))
        }
    }

    pub(crate) fn repaired(self, kind: RepairKind, edit: Edit) {
        self.cx.fix(self.index, Some(kind), edit);
    }

    /// Decodes the JSON that this string holds, if it holds any.
    #[cold]
    pub(crate) fn embedded<T>(
        self,
        expected: &str,
        decode: &dyn Fn(Input<'_>) -> Decoded<T>,
    ) -> Decoded<T> {
        let mut value = Err(Invalid(()));
        self.read_embedded(expected, &mut |inner| {
            value = Ok(decode(inner)?);
            Ok(())
        })?;
        value
    }

    /// The part of [`embedded`](Self::embedded) that is compiled once for all types.
    pub(super) fn read_embedded(
        self,
        expected: &str,
        decode: &mut dyn FnMut(Input<'_>) -> Decoded<()>,
    ) -> Decoded<()> {
        const MAX_EMBEDDING: u8 = 2;
        let is_text = matches!(self.node().kind, NodeKind::String | NodeKind::Plain);
        let may_embed = is_text && self.is_tolerant() && self.cx.embedding < MAX_EMBEDDING;
        let text = may_embed.then(|| self.text());
        let text = text.filter(|text| text.trim_start().starts_with(['{', '[']));
        let text = text.ok_or_else(|| self.mismatch(expected))?;
        let mut reader = Reader::new(&text, self.cx.depth_left_at(self.index));
        match reader.whole() {
            Ok(()) => {}
            Err(halt) if halt == Fault::TooDeep.into() => {
                let limit = self.cx.scope.options.max_depth;
                return Err(self.cx.refuse(self.index, || Violation::too_deep(limit)));
            }
            Err(_) => return Err(self.mismatch(expected)),
        }
        let inner = self.cx.nested(&reader);
        let outcome = decode(Input {
            rules: self.rules,
            ..Input::new(&inner, Document::ROOT)
        });
        self.cx.adopt(self.index, inner, outcome.is_ok());
        outcome
    }
}

/// What the derive's expansion calls.
#[doc(hidden)]
impl Input<'_> {
    /// Decodes the content of a newtype, whose own rules join those that it was given.
    #[inline]
    pub fn wrapper<T>(self, shape: &'static Shape, decode: impl FnOnce(Input<'_>) -> T) -> T {
        let Kind::Wrapper { inner, .. } = &shape.body().kind else {
            return decode(self);
        };
        match (self.rules, inner.about.rules) {
            (Some(outer), Some(own)) => decode(Input {
                rules: Some(&outer.and(own)),
                ..self
            }),
            (outer, own) => decode(Input {
                rules: outer.or(own),
                ..self
            }),
        }
    }

    /// Passes a decoded value through a function of the user's that may refuse it.
    #[inline]
    pub fn convert<T, U, E: Display>(
        self,
        value: Decoded<T>,
        convert: impl FnOnce(T) -> Result<U, E>,
    ) -> Decoded<U> {
        convert(value?).map_err(|reason| self.reject(reason))
    }

    /// Runs a `check` function of the user's on a decoded value.
    pub fn check<T>(self, value: Decoded<T>, check: fn(&T) -> Result<(), String>) -> Decoded<T> {
        self.convert(value, |value| check(&value).map(|()| value))
    }

    /// Validates the value as its wire type, and then hands it, repaired, to serde.
    pub fn through_serde<W, T>(
        self,
        validate: fn(Input<'_>) -> Decoded<W>,
        deserialize: fn(
            &mut serde_json::Deserializer<serde_json::de::StrRead<'_>>,
        ) -> serde_json::Result<T>,
    ) -> Decoded<T> {
        let mark = self.cx.mark();
        let offered = self.view.map(|view| view.unclaimed.borrow().clone());
        validate(self)?;
        let normalizer = self.cx.normalizer(mark);
        let json = match (self.view, offered) {
            (Some(view), Some(mut taken)) => {
                taken.retain(|key| view.unclaimed.borrow().binary_search(key).is_err());
                normalizer.object_of(taken)
            }
            _ => normalizer.json(self.index, Style::AsWritten),
        };
        deserialize(&mut serde_json::Deserializer::from_str(&json)).map_err(|error| {
            // The position is one in the repaired text, which nobody else has seen.
            let message = error.to_string();
            self.reject(
                message
                    .rsplit_once(" at line ")
                    .map_or(&*message, |(reason, _)| reason),
            )
        })
    }
}
