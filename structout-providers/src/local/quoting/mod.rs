//! Constrained decoding of values that must be quoted from the source.

mod assignment;
mod candidates;
mod grammar;
mod marks;
mod scoring;

pub(super) use grammar::grammar;
pub(super) use scoring::QuoteScorer;
