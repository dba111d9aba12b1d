//! The policy for which value of a reply is the answer, for complete and for streaming replies.
//!
//! It goes by layout and never by what the prose means:
//!
//! - A reading that loses nothing is the answer.
//! - A reading that drops something that the model wrote is the answer with a doubtful repair.
//! - A value that is part of a sentence or a program, or that has a rival, is refused.

mod candidate;
mod declined;
mod dropped;
mod format;
mod item;
mod layout;
mod pick;
mod reading;
mod repair;
mod so_far;
#[cfg(test)]
mod tests;
mod whole;

pub(crate) use declined::{Declined, declined, has_mark};
#[cfg(feature = "runtime-schema")]
pub(crate) use format::is_plural;
pub(crate) use format::{AsJson, Decoder, Format, ShapeSyntax, Syntax, target_of};
pub(crate) use item::{NextItem, next_item};
pub(crate) use reading::{DecodedTree, Reading};
pub use repair::{Repaired, repair};
pub(crate) use so_far::so_far;
pub(crate) use whole::{parse, parse_with, read, with_value};
