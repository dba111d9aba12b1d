//! Streams of a call's text, partial values or items.

mod emitted;
mod events;
mod items;
mod partials;
mod reparse_budget;

pub use events::{Event, Events, TextEvent};
