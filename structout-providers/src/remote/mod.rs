//! Providers behind HTTP.
//!
//! `wire` turns requests into bodies and events into replies, and `http` sends bytes. Neither knows
//! the other, or the table in `vendor`. `endpoint` and `transfer` join the three.

mod endpoint;
mod failure;
mod http;
mod preset;
mod provider;
mod transfer;
mod vendor;
mod wire;

pub use provider::Remote;
pub use vendor::Vendor;
