//! The cache of replies on disk, as a layer over a call's transport.

mod entry;
mod in_flight;
mod sender;
mod stale;
mod store;
mod transport;

pub use store::Cache;
