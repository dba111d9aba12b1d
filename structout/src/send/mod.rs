//! What lies beneath the advisors: sending one request, within the call's limits.

mod backend;
mod budget;
#[cfg(feature = "cache")]
mod cache;
mod call_cache;
mod cost_limit;
mod events;
mod limiter;
mod live;
mod log;
mod monitor;
mod rate;
mod stats;
mod stores;
pub(crate) mod trace;

pub(crate) use backend::Backend;
pub(crate) use budget::{Budget, Room};
#[cfg(feature = "cache")]
pub use cache::Cache;
pub(crate) use call_cache::CallCache;
pub(crate) use cost_limit::CostLimit;
pub(crate) use events::{EventSender, Signal};
pub(crate) use limiter::{Limiter, LimiterState};
pub(crate) use live::Dispatch;
pub(crate) use log::{LoggedRequest, RequestLog};
pub(crate) use monitor::ProgressSink;
pub use monitor::{BatchProgress, Monitor};
pub(crate) use rate::Rates;
pub(crate) use stats::{CallStats, Totals};
pub(crate) use stores::{CachedRoute, CallFacts, JobStore, Past, ReplyStore, RequestSlot, Stores};
