//! The transformer behind the embedded model of `structout-providers`. Use that crate's `Local`:
//! this API may change in any release.
//!
//! It is a crate of its own so that a debug build can optimise it and nothing else.

mod attention;
mod config;
mod error;
mod floats;
mod kernel;
mod kv_cache;
mod layer;
mod logprobs;
mod matrix;
mod network;
mod simd;
mod weights;

pub use config::Config;
pub use error::LoadError;
pub use kv_cache::KvCache;
pub use logprobs::Logprobs;
pub use network::{Network, StepInput};
pub use weights::is_whole_weights_file;
