//! Advisors: middleware between a call and its provider.
//!
//! The first advisor added is the outermost, and a client's come before a call's. The automatic
//! [`Retry`] is innermost, so your advisors see one request and its valid reply for each provider,
//! mode and chunk that a call tries. To see every attempt, add a `Retry` yourself and your advisor after it.

mod chain;
mod next;
mod retry;

pub(crate) use chain::AdvisorChain;
pub use next::{Advisor, Next};
pub(crate) use next::{Endpoint, FollowUp};
pub use retry::Retry;
#[cfg(feature = "cache")]
pub(crate) use retry::may_be_request_rejection;
