//! Answering from a source: whole if the model can take it, and else in chunks whose answers are merged.

mod chunk_call;
mod conflicts;
mod converter;
mod driver;
mod merge;
mod progress;
mod reading;
mod running;
mod schedule;

pub(crate) use driver::answer_from_source;
pub use progress::Progress;
pub(crate) use progress::ProgressCallback;
