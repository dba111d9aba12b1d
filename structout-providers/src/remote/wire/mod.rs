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
mod calls;
mod cause;
#[cfg(feature = "openai")]
mod chat;
mod conclusion;
mod cost;
mod event;
#[cfg(feature = "gemini")]
mod gemini;
mod leak;
mod logprobs;
#[cfg(any(feature = "ollama", feature = "openai"))]
mod ollama;
mod prefix;
mod reader;
mod rejection;
#[cfg(feature = "openai")]
mod responses;
mod stop;

#[cfg(feature = "anthropic")]
pub(super) use anthropic::Anthropic;
#[cfg(feature = "vertex")]
pub(super) use anthropic::ClaudeOnVertex;
pub(super) use api::Wire;
pub(super) use ask::{Ask, Target, ToolChoice, has_pdf};
pub(super) use body::Body;
#[cfg(feature = "openai")]
pub(super) use chat::Chat;
#[cfg(feature = "_jobs")]
pub(super) use event::{Event, count, text};
pub(super) use leak::Watch;
#[cfg(any(feature = "ollama", feature = "openai"))]
pub(super) use ollama::Ollama;
pub(super) use prefix::Caching;
#[cfg(feature = "_jobs")]
pub(super) use reader::usage_in;
pub(super) use reader::{Place, Reader};
#[cfg(feature = "_jobs")]
pub(super) use rejection::rejection;
#[cfg(feature = "openai")]
pub(super) use responses::Responses;
#[cfg(feature = "gemini")]
pub(super) use {event::items, gemini::Gemini};
