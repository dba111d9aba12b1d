//! Writing values that must be in the source.

mod assignment;
mod candidates;
mod grammar;
mod marks;
mod scoring;

pub(super) use grammar::grammar;
pub(super) use scoring::QuoteScorer;
