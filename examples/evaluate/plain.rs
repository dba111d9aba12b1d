//! The way without structout: the schema in the prompt, and the reply to `serde_json`.

use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::marker::PhantomData;
use structout::convert::Converter;
use structout::{ParseError, ParseOptions, Parsed, Structured};

pub struct PlainSerde<T>(PhantomData<fn() -> T>);

impl<T> PlainSerde<T> {
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Structured + DeserializeOwned> Converter for PlainSerde<T> {
    type Output = T;

    fn format(&self) -> Cow<'_, str> {
        format!(
            "Answer only with JSON that matches this JSON Schema:\n{}",
            T::SCHEMA
        )
        .into()
    }

    fn parse(&self, reply: &str, _: &ParseOptions) -> Result<Parsed<T>, ParseError> {
        let value: T = serde_json::from_str(reply).map_err(ParseError::new)?;
        Ok(value.into())
    }

    fn schema(&self) -> Option<&str> {
        Some(T::SCHEMA)
    }
}
