//! Streams of a call's text, partial values or items.

mod emitted;
mod item_reader;
mod items;
mod partials;
mod public;
mod reparse_budget;
mod snapshots;
mod text;
mod updates;

pub use items::ItemEvent;
pub use partials::Event;
pub use public::PublicEvent;
pub use text::TextEvent;
