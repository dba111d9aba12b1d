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

mod converter;
#[macro_use]
mod typed;

#[cfg(feature = "csv")]
mod csv;
mod json;
mod list;
mod prose;
#[cfg(feature = "runtime-schema")]
mod runtime_schema;
#[cfg(feature = "schemars")]
mod schemars;
mod text;
#[cfg(feature = "yaml")]
mod yaml;

#[cfg(feature = "csv")]
pub use self::csv::Csv;
#[cfg(feature = "schemars")]
pub use self::schemars::Schemars;
pub use converter::Converter;
pub(crate) use converter::{Inner, own_schema};
pub use json::{Json, Map};
pub use list::List;
#[cfg(feature = "runtime-schema")]
pub use runtime_schema::RuntimeSchema;
pub use text::Text;
#[cfg(feature = "yaml")]
pub use yaml::Yaml;
