//! Answering from a source: whole if the model can take it, and else in chunks whose answers are merged.

mod chunk_call;
mod conflicts;
mod converter;
mod driver;
mod entry;
mod merge;
mod progress;
mod reading;
mod running;
mod schedule;

pub(crate) use entry::source_of;
pub use progress::Progress;
pub(crate) use progress::ProgressCallback;
