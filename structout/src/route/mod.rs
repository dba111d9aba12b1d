//! Finding the provider and the mode that give a valid answer.

mod attempt;
mod cached_route;
mod conversation;
mod last_verdict;
mod modes;
mod router;
mod settings;
mod stored;

pub(crate) use conversation::Answered;
pub(crate) use router::{Routed, Router};
pub(crate) use settings::{Settings, setters};
