//! Writing values that must be in the source.

mod candidates;
mod contest;
mod grammar;
mod marks;
mod weighing;

pub(super) use grammar::grammar;
pub(super) use weighing::Weigher;
