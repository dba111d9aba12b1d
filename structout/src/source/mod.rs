//! The document that values are quoted from: searching it for quotes, choosing among their
//! occurrences, and splitting it into chunks with their context.

mod boundary;
mod characters;
mod context;
mod cut;
mod dates;
mod fold;
mod furniture;
mod gap;
mod layout;
mod layout_marks;
mod line_kinds;
mod lines;
mod nearest;
mod numbers;
mod occurrence;
mod pieces;
mod place;
mod quote_search;
mod search;
mod sentences;
mod text;
mod verify;

pub(crate) use context::ContextSize;
pub(crate) use cut::{Chunker, Seams, around};
pub(crate) use occurrence::Occurrence;
pub(crate) use place::{QuoteGroup, QuotedValue, crossed_rows, place};
pub(crate) use quote_search::QuoteSearch;
pub(crate) use search::TooRepetitive;
pub(crate) use text::Quote;
pub use text::Source;
