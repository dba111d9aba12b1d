//! Plain text.

use super::Converter;
use crate::report::{ParseError, Parsed};
use crate::scope::ParseOptions;
use std::borrow::Cow;

/// The reply as it is. This is what [`Client::text`](crate::Client::text) uses.
#[derive(Debug, Clone, Copy, Default)]
pub struct Text;

impl Converter for Text {
    type Output = String;

    fn format(&self) -> Cow<'_, str> {
        "".into()
    }

    fn parse(&self, reply: &str, _: &ParseOptions) -> Result<Parsed<String>, ParseError> {
        Ok(reply.to_owned().into())
    }
}
