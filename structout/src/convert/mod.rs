//! Converters: what to ask a model for, and how to read what it says.
//!
//! Pass one to [`Client::call`](crate::Client::call), and it gets retries with feedback, and native
//! output if it has a schema. Each also works alone:
//!
//! ```
//! use structout::ParseOptions;
//! use structout::chat::{Provider, Request, Scripted};
//! use structout::convert::{Converter, List};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), structout::Error> {
//! let provider = Scripted::new(["1. tin\n2. zinc"]);
//! let reply = provider.complete(&Request::new(format!("Two metals.\n{}", List.format()))).await?;
//! assert_eq!(List.parse(&reply.text, &ParseOptions::new())?.value, ["tin", "zinc"]);
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "csv")]
mod csv;
mod layout;
mod list;
#[cfg(any(feature = "csv", feature = "yaml"))]
mod plain;
#[cfg(feature = "runtime-schema")]
mod runtime_schema;
#[cfg(feature = "yaml")]
mod yaml;

#[cfg(feature = "csv")]
pub use self::csv::Csv;
pub use list::List;
#[cfg(feature = "runtime-schema")]
pub use runtime_schema::RuntimeSchema;
#[cfg(feature = "yaml")]
pub use yaml::Yaml;

use crate::Structured;
use crate::parse::ParseOptions;
use crate::report::{ParseError, Parsed};
use std::borrow::Cow;
use std::sync::Arc;

/// A format that a model can be asked for.
pub trait Converter: Send + Sync {
    /// What a valid reply gives.
    type Output;

    /// The instructions that are added to the prompt.
    fn format(&self) -> Cow<'_, str>;

    /// Reads a reply. The model is sent the violations. A call may parse one reply twice, so the
    /// result must depend on the text alone.
    fn parse(
        &self,
        reply: &str,
        options: &ParseOptions,
    ) -> Result<Parsed<Self::Output>, ParseError>;

    /// The JSON Schema of the replies, if they are JSON.
    fn schema(&self) -> Option<&str> {
        None
    }
}

macro_rules! forward_converter {
    ($($pointer:ty),*) => {$(
        impl<C: Converter + ?Sized> Converter for $pointer {
            type Output = C::Output;

            fn format(&self) -> Cow<'_, str> {
                (**self).format()
            }

            fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<Self::Output>, ParseError> {
                (**self).parse(reply, options)
            }

            fn schema(&self) -> Option<&str> {
                (**self).schema()
            }
        }
    )*};
}
forward_converter!(&C, Arc<C>);

/// Declares a converter that has nothing but a type.
macro_rules! typed_converter {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub struct $name<T>(std::marker::PhantomData<fn() -> T>);

        impl<T> $name<T> {
            /// The converter for `T`.
            pub const fn new() -> Self {
                Self(std::marker::PhantomData)
            }
        }

        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}<{}>", stringify!($name), std::any::type_name::<T>())
            }
        }
    };
}
#[cfg(any(feature = "csv", feature = "yaml"))]
use typed_converter;

typed_converter! {
    /// JSON into a `T`. This is what [`Structured::generate`] uses.
    Json
}

impl<T: Structured> Converter for Json<T> {
    type Output = T;

    fn format(&self) -> Cow<'_, str> {
        T::FORMAT.into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<T>, ParseError> {
        T::parse_with(reply, options)
    }

    fn schema(&self) -> Option<&str> {
        Some(T::SCHEMA)
    }
}

/// Any JSON object, as a free-form map: `Map::new()`.
pub type Map = Json<serde_json::Map<String, serde_json::Value>>;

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
