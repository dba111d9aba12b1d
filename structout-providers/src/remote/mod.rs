//! Providers behind HTTP.
//!
//! `wire` turns requests into bodies and events into replies, and `http` sends bytes. Neither knows
//! the other, or the table in `vendor`. `route` and `transfer` join the three, and `jobs` does so
//! for the batch APIs.

mod address;
mod cloud;
mod context_check;
mod endpoint;
mod environment;
mod failure;
mod final_chunks;
mod http;
mod identity;
#[cfg(feature = "_jobs")]
mod jobs;
mod model;
mod preset;
mod provider;
mod quirks;
mod route;
mod transfer;
mod vendor;
mod wire;

pub use provider::Remote;
pub use vendor::Vendor;
