//! The document that values are quoted from: searching it for quotes, choosing among their
//! occurrences, and splitting it into chunks.

mod boundary;
mod characters;
mod cut;
mod dates;
mod fold;
mod gap;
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

pub(crate) use cut::{Chunker, around};
pub(crate) use occurrence::Occurrence;
pub(crate) use place::{QuoteGroup, QuotedValue, place};
pub(crate) use quote_search::QuoteSearch;
pub(crate) use search::TooRepetitive;
pub(crate) use text::Quote;
pub use text::Source;
