//! Labelled rows, and the search for those that are nearest to a text.

mod index;
mod lines;
mod rows;
mod terms;

pub(crate) use lines::{RowId, fault_at, json_lines, read_file};
pub use rows::Labelled;
pub(crate) use rows::Row;
