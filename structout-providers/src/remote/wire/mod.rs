//! The wire formats, as pure functions: a request to a body, and a response or its events to a reply.
//!
//! Nothing here does I/O. [`Wire::encode`] turns a [`WireRequest`] into a [`Body`], and a
//! [`ReplyReader`] decodes the response, however it was obtained.

#[cfg(feature = "anthropic")]
mod anthropic;
mod api;
mod body;
mod calls;
#[cfg(feature = "openai")]
mod chat;
mod classify;
mod cost;
mod event;
mod finish_reason;
#[cfg(feature = "gemini")]
mod gemini;
mod logprobs;
#[cfg(any(feature = "ollama", feature = "openai"))]
mod ollama;
mod prompt_cache;
mod reader;
mod rejection;
mod reply_builder;
mod request;
#[cfg(feature = "openai")]
mod responses;
mod secret_scanner;
mod stop_reason;
mod turn;

#[cfg(feature = "anthropic")]
pub(super) use anthropic::Anthropic;
#[cfg(feature = "vertex")]
pub(super) use anthropic::ClaudeOnVertex;
pub(super) use api::Wire;
pub(super) use body::Body;
#[cfg(feature = "openai")]
pub(super) use chat::Chat;
#[cfg(feature = "_jobs")]
pub(super) use event::{Event, count, text};
#[cfg(any(feature = "ollama", feature = "openai"))]
pub(super) use ollama::Ollama;
pub(super) use prompt_cache::Caching;
#[cfg(feature = "_jobs")]
pub(super) use reader::usage_in;
pub(super) use reader::{EventPosition, ReplyReader};
#[cfg(feature = "_jobs")]
pub(super) use rejection::rejection;
pub(super) use request::{Target, ToolChoice, WireRequest, has_pdf};
#[cfg(feature = "openai")]
pub(super) use responses::Responses;
pub(super) use secret_scanner::SecretScanner;
#[cfg(feature = "gemini")]
pub(super) use {
    event::items,
    gemini::{Gemini, gemini_path},
};
