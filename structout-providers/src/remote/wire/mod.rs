//! Each API as pure functions: a request to a body, and a body or its events to a reply.
//!
//! Nothing here sends. [`Wire::encode`] makes a [`Body`] of an [`Ask`], and a [`Reader`] takes the
//! response, however it was obtained.

#[cfg(feature = "anthropic")]
mod anthropic;
mod api;
mod ask;
mod assembly;
mod body;
#[cfg(feature = "openai")]
mod chat;
mod event;
#[cfg(feature = "gemini")]
mod gemini;
#[cfg(feature = "ollama")]
mod ollama;
mod reader;
mod rejection;
#[cfg(feature = "openai")]
mod responses;

#[cfg(feature = "anthropic")]
pub(super) use anthropic::Anthropic;
pub(super) use api::Wire;
pub(super) use ask::{Ask, Target};
pub(super) use body::Body;
#[cfg(feature = "openai")]
pub(super) use chat::Chat;
#[cfg(feature = "gemini")]
pub(super) use gemini::Gemini;
#[cfg(feature = "ollama")]
pub(super) use ollama::Ollama;
pub(super) use reader::{Ending, Place, Reader};
#[cfg(feature = "openai")]
pub(super) use responses::Responses;
