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
mod list;
mod prose;
#[cfg(feature = "runtime-schema")]
mod runtime_schema;
#[cfg(feature = "schemars")]
mod schemars;
#[cfg(any(feature = "csv", feature = "yaml"))]
mod type_text;
#[cfg(feature = "yaml")]
mod yaml;

#[cfg(feature = "csv")]
pub use self::csv::Csv;
#[cfg(feature = "schemars")]
pub use self::schemars::Schemars;
pub use crate::converter::{Converter, Text};
pub use crate::structured::{Json, Map};
pub use list::List;
#[cfg(feature = "runtime-schema")]
pub use runtime_schema::RuntimeSchema;
#[cfg(feature = "yaml")]
pub use yaml::Yaml;
