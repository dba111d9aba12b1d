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
mod search;
mod seeker;
mod sentences;
mod text;
mod verify;

pub(crate) use cut::{Cutter, around};
pub(crate) use occurrence::Occurrence;
pub(crate) use place::{Claim, Record, place};
pub(crate) use search::TooRepetitive;
pub(crate) use seeker::Seeker;
pub(crate) use text::Quote;
pub use text::Source;
