//! Providers behind HTTP.
//!
//! `wire` turns requests into bodies and events into replies, and `http` sends bytes. Neither
//! module knows the other, or the table in `vendor`. `route` and `transfer` join all three for
//! direct requests, and `jobs` joins them for the batch APIs.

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
