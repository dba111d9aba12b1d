//! Updates: a model names the changes to a record, and the record with them is judged as a whole.
//!
//! | Step | File |
//! | --- | --- |
//! | Check the record, and show it with its paths | `record.rs`, `json.rs`, `prompt.rs` |
//! | Read the reply's changes | `operation.rs` |
//! | Resolve them against the record | `resolve.rs`, into the tree of `edits.rs` |
//! | Apply them, and validate the result | `apply.rs` |
//! | Find the new quotes in the text | `quotes.rs` |
//! | Carry over what JSON does not hold | `kept.rs`, which the derive calls |

mod apply;
mod change;
mod edits;
mod json;
mod kept;
mod operation;
mod prompt;
mod quotes;
mod record;
mod resolve;

pub use change::Change;
pub(crate) use json::is_written_alike;
pub use kept::{Cloner, Kept};
pub(crate) use record::{Record, unusable};
