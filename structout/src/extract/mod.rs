//! Answering from a source: whole if the model can take it, and else in chunks whose answers are merged.

mod chunk_answer;
mod chunk_call;
mod closing;
mod converter;
mod driver;
mod entry;
mod merge;
mod progress;
mod reader;
mod running;
mod schedule;
mod tally;

pub(crate) use entry::answer_prompt;
pub use progress::Progress;
pub(crate) use progress::ProgressCallback;
