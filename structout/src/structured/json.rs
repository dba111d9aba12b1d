//! JSON of a type.

use super::Structured;
use crate::answer::{self, Format, ShapeSyntax, Syntax};
use crate::converter::{Converter, Inner, typed_converter};
use crate::decode::{Decoded, Input};
use crate::report::{ParseError, Parsed};
use crate::scope::ParseOptions;
use std::borrow::Cow;

typed_converter! {
    /// JSON into a `T`. This is what [`Structured::generate`] uses.
    Json
}

/// Any JSON object, as a free-form map: `Map::new()`.
pub type Map = Json<serde_json::Map<String, serde_json::Value>>;

impl<T: Structured> Converter for Json<T> {
    type Output = T;

    fn format(&self) -> Cow<'_, str> {
        T::FORMAT.into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<T>, ParseError> {
        answer::parse(reply, self, options)
    }

    fn schema(&self) -> Option<&str> {
        Some(T::SCHEMA)
    }

    fn inner(&self) -> Option<Inner<'_, T>> {
        Some(Inner(self))
    }
}

impl<T: Structured> Format for Json<T> {
    type Output = T;

    fn syntax(&self) -> &dyn Syntax {
        const { &ShapeSyntax::of(T::SHAPE) }
    }

    fn decode(&self, input: Input<'_>) -> Decoded<T> {
        T::decode(input)
    }
}
