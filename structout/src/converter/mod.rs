//! The trait of converters, and its form without a type, on which calls run.

mod erased;
mod read;
mod text;
mod typed_macro;

pub(crate) use erased::{CheckResults, ErasedConverter, ValueSlot};
pub(crate) use read::{AnyJson, ValueReader, decode_any_json, read_any_json};
pub use text::Text;
pub(crate) use typed_macro::typed_converter;

use crate::answer::Format;
use crate::report::{ParseError, Parsed};
use crate::scope::ParseOptions;
use std::borrow::Cow;
use std::sync::Arc;

/// A format that a model can be asked for.
pub trait Converter: Send + Sync {
    /// What a valid reply gives.
    type Output;

    /// The instructions that are added to the prompt.
    fn format(&self) -> Cow<'_, str>;

    /// Reads a reply. The model is sent the violations, or is asked about a
    /// [doubtful repair](crate::RepairKind::is_doubtful). A call that has advisors parses the valid
    /// reply twice, so the result must depend on the text alone.
    fn parse(
        &self,
        reply: &str,
        options: &ParseOptions,
    ) -> Result<Parsed<Self::Output>, ParseError>;

    /// The JSON Schema of the replies, if they are JSON.
    fn schema(&self) -> Option<&str> {
        None
    }

    /// The inner form of one of our own converters, which reads a reply within a call's scope.
    #[doc(hidden)]
    fn inner(&self) -> Option<Inner<'_, Self::Output>> {
        None
    }
}

#[doc(hidden)]
pub struct Inner<'a, T>(pub(crate) &'a dyn Format<Output = T>);

macro_rules! forward_converter {
    ($($pointer:ty),*) => {$(
        impl<C: Converter + ?Sized> Converter for $pointer {
            type Output = C::Output;

            fn format(&self) -> Cow<'_, str> {
                (**self).format()
            }

            fn parse(
                &self,
                reply: &str,
                options: &ParseOptions,
            ) -> Result<Parsed<Self::Output>, ParseError> {
                (**self).parse(reply, options)
            }

            fn schema(&self) -> Option<&str> {
                (**self).schema()
            }

            fn inner(&self) -> Option<Inner<'_, Self::Output>> {
                (**self).inner()
            }
        }
    )*};
}
forward_converter!(&C, Arc<C>);
