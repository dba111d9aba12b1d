//! The cache of replies on disk, as a layer over a call's transport.

mod entry;
mod sender;
mod store;
mod transport;

pub use store::Cache;
