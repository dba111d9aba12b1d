//! Each API as pure functions: a request to a body, and a body or an event to a reply.
//!
//! Envelopes are read as `Value`s, where a missing or `null` field is just empty, so nothing that a
//! vendor adds or leaves out can cost a good answer.

#[cfg(feature = "anthropic")]
mod anthropic;
mod body;
#[cfg(feature = "openai")]
mod chat;
#[cfg(feature = "gemini")]
mod gemini;
#[cfg(feature = "ollama")]
mod ollama;
#[cfg(feature = "openai")]
mod responses;

#[cfg(feature = "anthropic")]
pub(super) use anthropic::Anthropic;
pub(super) use body::Body;
#[cfg(feature = "openai")]
pub(super) use chat::Chat;
#[cfg(feature = "gemini")]
pub(super) use gemini::Gemini;
#[cfg(feature = "ollama")]
pub(super) use ollama::Ollama;
#[cfg(feature = "openai")]
pub(super) use responses::Responses;

use super::vendor::Preset;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::HashMap;
use structout::chat::{Attachment, Message, Profile, Request, Role, Stop, Usage};
use structout::{Dialect, Error};

pub(super) trait Wire: Sync {
    fn encode(&self, target: &Target<'_>, request: &Request, streaming: bool) -> Body;

    /// Takes in a whole response, or one event of a stream.
    fn absorb(&self, event: &Event<'_>, draft: &mut Draft);

    /// A last look at a finished reply.
    fn review(
        &self,
        _target: &Target<'_>,
        _request: &Request,
        _draft: &mut Draft,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Whether a stream is one JSON value a line, and not server-sent events.
    fn streams_lines(&self) -> bool {
        false
    }

    fn has_version_in_base(&self) -> bool {
        false
    }
}

/// The model that a request goes to.
pub(super) struct Target<'a> {
    pub preset: &'static Preset,
    pub model: &'a str,
    /// Whether the address is not the vendor's own, so that the server may be Ollama or llama.cpp.
    pub is_stand_in: bool,
}

impl Target<'_> {
    pub fn profile(&self) -> Profile {
        let mut profile = Profile::new(self.preset.name, self.model);
        profile.dialect = if self.is_stand_in {
            Dialect::OpenAiCompatible
        } else {
            self.preset.dialect
        };
        profile.sees_schema = self.preset.sees_schema && self.is_vendors_model();
        (profile.native, profile.tool, profile.json) =
            (self.preset.native, self.preset.tool, self.preset.json);
        profile
    }

    /// Behind another address, only the name shows that a gateway leads to one of OpenAI's models.
    /// On Azure a deployment can have any name, and is OpenAI's unless the name says otherwise.
    fn is_vendors_model(&self) -> bool {
        const OTHER_FAMILIES: [&str; 8] = [
            "mistral",
            "ministral",
            "llama",
            "deepseek",
            "phi-",
            "grok",
            "cohere",
            "oss",
        ];
        let name = self
            .model
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let version = name.strip_prefix("gpt-").or(name.strip_prefix('o'));
        match self.is_stand_in {
            true => {
                version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
            }
            false => {
                self.preset.dialect != Dialect::OpenAi
                    || !OTHER_FAMILIES.iter().any(|family| name.contains(family))
            }
        }
    }
}

pub(super) struct Event<'a> {
    pub json: &'a Value,
    pub text: &'a str,
}

impl Event<'_> {
    /// A tool call's arguments as text. Sent as an object, they are taken as written, since a
    /// `Value` would round their numbers and drop a repeated key.
    fn arguments(&self, pointer: &str) -> String {
        let step = |text, step: &str| match step.parse::<usize>() {
            Ok(index) => Some(
                serde_json::from_str::<Vec<&RawValue>>(text)
                    .ok()?
                    .get(index)?
                    .get(),
            ),
            Err(_) => Some(
                serde_json::from_str::<HashMap<String, &RawValue>>(text)
                    .ok()?
                    .get(step)?
                    .get(),
            ),
        };
        match self.json.pointer(pointer) {
            Some(Value::String(text)) => text.clone(),
            None | Some(Value::Null) => String::new(),
            Some(_) => pointer
                .split('/')
                .skip(1)
                .try_fold(self.text, step)
                .unwrap_or_default()
                .to_owned(),
        }
    }
}

/// A reply while it is being read.
#[derive(Default)]
pub(super) struct Draft {
    pub text: String,
    pub arguments: String,
    pub refusal: String,
    /// Set once the server has said why the model stopped.
    pub stop: Option<Stop>,
    pub usage: Usage,
    /// Whether the server has said that nothing more follows.
    pub is_closed: bool,
    /// What a wire format must remember from one event to the next.
    #[cfg(feature = "openai")]
    notes: chat::Notes,
}

/// Starts another tool call or message. Two stay two values, for the parser to compare.
fn begin_part(text: &mut String) {
    if !text.is_empty() {
        text.push('\n');
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn base64(attachment: &Attachment) -> String {
    BASE64_STANDARD.encode(&attachment.bytes)
}

/// The name of a role, given the vendor's word for the model.
fn role(message: &Message, model: &'static str) -> &'static str {
    if message.role == Role::User {
        "user"
    } else {
        model
    }
}
