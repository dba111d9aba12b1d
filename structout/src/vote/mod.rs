//! Votes: several answers to one prompt, merged by majority, with their agreement as the confidence.

mod agreement;
mod clusters;
mod converter;
mod driver;
mod majority;

pub(crate) use driver::answer_by_votes;
