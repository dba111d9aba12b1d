//! The answer for one chunk of a long source, and how those of all chunks become one.

mod dispute;
mod form;
mod join;
mod merge;
mod node;
mod share;
mod single;
mod whole;

pub(crate) use dispute::ConflictQuery;
pub(crate) use form::ChunkConverter;
pub(crate) use merge::Merged;
pub(crate) use node::Node;
pub(crate) use share::ChunkValue;
