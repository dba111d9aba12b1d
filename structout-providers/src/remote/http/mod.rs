//! The one transport: time limits, backoff, size limits, framing and redaction.
//!
//! It sends bytes and returns texts, and knows no vendor and no wire format.

mod connection;
mod events;
mod headers;
mod limits;
mod post;
mod redact;
mod report;
mod schedule;

pub(super) use connection::{Connection, redirected};
pub(super) use events::{Events, Framing};
pub(super) use headers::{add_headers, request_id, served_model};
pub(super) use limits::Limits;
pub(super) use post::Post;
pub(super) use redact::Secrets;
pub(super) use report::{Circumstances, report};
pub(super) use schedule::Schedule;
