//! The answer for one chunk of a long source, and how those of all chunks become one.

mod chunk_value;
mod conflict;
mod join;
mod merged;
mod single;
mod values;

pub(crate) use chunk_value::ChunkValue;
pub(crate) use conflict::ConflictQuery;
pub(crate) use merged::Merged;
