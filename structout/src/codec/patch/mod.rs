//! Patching: asking only for the broken parts of a large answer, and putting them in.

mod apply;
mod completeness;
mod locate;
mod parts;
mod request;
mod rows;

pub(super) use apply::patched_reply;
pub(super) use locate::InvalidAnswer;
