//! Batches: one converter over many prompts.

mod builder;
#[cfg(feature = "cache")]
mod deferred;
mod live;
mod options;
#[cfg(feature = "cache")]
mod polling;
mod suspects;

pub use builder::Batch;
#[cfg(feature = "eval")]
pub(crate) use {builder::start, options::BatchOptions};
