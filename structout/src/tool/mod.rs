//! Tools: checking a model's calls of them, and running each once.

mod arguments;
mod erased;
mod journal;
mod options;
mod session;
mod toolbox;

pub(crate) use erased::ErasedTool;
pub(crate) use journal::Caller;
pub(crate) use options::{ToolOptions, Tools};
pub(crate) use session::{ToolRunner, Turn};
