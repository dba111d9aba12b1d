//! The layer beneath the advisors: sending one request, within the call's limits.

mod backend;
mod budget;
mod context;
mod cost_limit;
mod events;
mod limiter;
mod live;
mod monitor;
mod rate;
mod sender;
mod stats;
pub(crate) mod trace;

pub(crate) use backend::Backend;
pub(crate) use budget::{Budget, TokenBudget};
pub(crate) use context::SendContext;
pub(crate) use cost_limit::CostLimit;
pub(crate) use events::{EventSender, Signal};
#[cfg(feature = "cache")]
pub(crate) use limiter::PATIENCE_BEFORE_FIRST_REPLY;
pub(crate) use limiter::{Limiter, RowLimiter};
pub(crate) use live::LiveTransport;
pub(crate) use monitor::ProgressSink;
pub use monitor::{BatchProgress, Monitor};
pub(crate) use rate::Rates;
pub(crate) use sender::{
    CachedRoute, CallIdentity, ChunkPolicy, Position, Received, Sender, Transport, TransportLayer,
};
pub(crate) use stats::{CallStats, RecordedAttempt, Totals};
