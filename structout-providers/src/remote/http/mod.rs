//! The HTTP transport: timeouts, backoff, size limits, framing and redaction.
//!
//! The transport sends bytes and returns text, and knows no vendor and no wire format.

mod connection;
mod events;
mod frame;
mod headers;
mod key;
mod limits;
mod pause;
mod post;
mod redact;
mod report;
mod schedule;
mod sse_errors;
mod token;

pub(super) use connection::{Connection, Credential, redirected};
pub(super) use events::{Events, Framing};
pub(super) use frame::Frame;
pub(super) use headers::{add_headers, cost, request_id, served_model};
pub(super) use key::Key;
pub(super) use limits::Limits;
pub(super) use pause::Admission;
pub(super) use post::Post;
pub(super) use redact::Secrets;
pub(super) use report::{ErrorContext, report};
pub(super) use schedule::RetrySchedule;
pub(super) use token::TokenSource;
#[cfg(feature = "_jobs")]
pub(super) use {limits::after, post::send};

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
