//! Routing: finding the provider and the mode that give a valid answer.

mod accepted;
mod conversation;
mod last_verdict;
#[cfg(feature = "eval")]
mod neighbours;
mod router;
mod settings;

pub(crate) use accepted::{Accepted, AcceptedBody};
pub(crate) use router::{CallContext, Router};
pub(crate) use settings::{Settings, setters};
