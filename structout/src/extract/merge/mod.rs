//! Merging the answers for the chunks of a long source.

mod chunk_value;
mod conflict;
mod join;
mod merged;
mod single;
mod values;

pub(crate) use chunk_value::ChunkValue;
pub(crate) use conflict::ConflictQuery;
pub(crate) use merged::Merged;
