//! Merging the answers for the chunks of a long source.
//!
//! A merge sends nothing. Where it cannot tell how two answers meet, it looks for the answer to a
//! *window*, which is a further chunk around that seam. It reports the windows that it lacks, and is run
//! again once they are answered.

mod dispute;
mod list;
mod merged;
mod merger;
mod piece;
mod values;
mod windows;

pub(super) use dispute::{Candidate, Dispute, Step};
pub(super) use merged::Merged;
pub(super) use merger::Extent;
pub(super) use windows::{Window, Windows};
