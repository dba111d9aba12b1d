//! The converter for a type that has schemars' `JsonSchema` in place of `Structured`.

mod prepare;

use super::RuntimeSchema;
use crate::answer::{self, Format, Syntax};
use crate::chat::Error;
use crate::converter::{Converter, Inner};
use crate::decode::{Decoded, Input};
use crate::report::{ParseError, Parsed};
use crate::scope::ParseOptions;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// JSON into a `T` that only has `JsonSchema` and `Deserialize`, such as one of another crate.
///
/// A reply is repaired and validated as by a [`RuntimeSchema`], and then read by serde. Objects are
/// closed, so that a misnamed key is repaired or reported, and not dropped.
///
/// ```
/// use structout::ParseOptions;
/// use structout::convert::{Converter, Schemars};
///
/// let range = Schemars::<std::ops::Range<u8>>::new()?;
/// assert_eq!(range.parse(r#"{"Start": 1, "end": "5"}"#, &ParseOptions::new())?.value, 1..5);
/// assert!(range.parse(r#"{"start": 1, "end": 500}"#, &ParseOptions::new()).is_err());
/// # Ok::<(), structout::Error>(())
/// ```
pub struct Schemars<T> {
    schema: RuntimeSchema,
    output: PhantomData<fn() -> T>,
}

impl<T: JsonSchema> Schemars<T> {
    /// Makes and compiles the type's schema, so keep the converter for many calls. A bad schema is an error.
    pub fn new() -> Result<Self, Error> {
        let schema = prepare::closed(schemars::schema_for!(T).to_value());
        Ok(Self {
            schema: RuntimeSchema::from_value(prepare::InOrder::of(&schema))?,
            output: PhantomData,
        })
    }
}

impl<T: DeserializeOwned> Converter for Schemars<T> {
    type Output = T;

    fn format(&self) -> Cow<'_, str> {
        self.schema.format()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<T>, ParseError> {
        answer::parse(reply, self, options)
    }

    fn schema(&self) -> Option<&str> {
        self.schema.schema()
    }

    fn inner(&self) -> Option<Inner<'_, T>> {
        Some(Inner(self))
    }
}

impl<T: DeserializeOwned> Format for Schemars<T> {
    type Output = T;

    fn syntax(&self) -> &dyn Syntax {
        &self.schema
    }

    fn decode(&self, input: Input<'_>) -> Decoded<T> {
        input.convert(self.schema.decode(input), serde_json::from_value)
    }
}

impl<T> fmt::Debug for Schemars<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schemars<{}>", std::any::type_name::<T>())
    }
}
