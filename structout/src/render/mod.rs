//! Renders shapes as JSON Schemas and format prompts at compile time.

mod constant;
mod drift;
mod format;
mod integer_keys;
mod schema;
mod writer;

pub(crate) use constant::{FormatOf, SchemaOf, Source};
pub use drift::drift;
pub(crate) use format::{QUOTED_NOTE, type_in};
pub(crate) use schema::{DISTINCT_NULL, OWN_DEFAULT, QUOTED};
pub use writer::Message;
pub(crate) use writer::Writer;
