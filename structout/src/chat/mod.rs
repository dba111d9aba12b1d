//! What a provider is sent and what it answers, with no types involved.
//!
//! Implement [`Provider`] to add a model, or use [`Scripted`] to test with none.

mod message;
mod provider;
mod reply;
mod request;
mod scripted;

pub use message::{Attachment, Message, Prompt, Role};
pub use provider::{Chunk, Profile, Provider};
pub use reply::{Attempt, Reply, Stop, Usage};
pub use request::{Mode, Output, OutputSchema, Request};
pub use scripted::Scripted;
