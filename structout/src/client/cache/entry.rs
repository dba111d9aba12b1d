//! What a cache's file holds, and its name.
//!
//! A new field of a request must be left out while it is unset, so that older entries keep their keys.

use crate::chat::{Attachment, Effort, ErrorKind, Message, Output, Profile, Prompt, Reply};
use crate::chat::{Role, Stop, Token, Usage};
use crate::client::stores::{CallFacts, Detour, Kept};
use crate::client::trail::Turn;
use crate::disk::{Digest, digest_of};
use crate::job::{PromptIdentity, SteeringIdentity};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Entry<R> {
    pub key: String,
    /// For people. Only its digest, the key, is ever compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<R>,
    #[serde(rename = "outcome")]
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Content {
    Reply(Answered),
    /// The server did not take a request for parts, and then answered the one for the whole.
    TurnedDown(ErrorKind),
    Detour(Detour),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answered {
    text: String,
    stop: Stop,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop_reason: Option<String>,
    model: Option<String>,
    request_id: Option<String>,
    /// What it cost when it was first asked for.
    usage: Usage,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tokens: Vec<Token>,
}

impl From<&Kept> for Content {
    fn from(kept: &Kept) -> Self {
        match kept.clone() {
            Ok(reply) => Self::Reply(Answered {
                text: reply.text,
                stop: reply.stop,
                stop_reason: reply.stop_reason,
                model: reply.model,
                request_id: reply.request_id,
                usage: reply.usage,
                tokens: reply.tokens,
            }),
            Err(kind) => Self::TurnedDown(kind),
        }
    }
}

impl Content {
    pub fn into_kept(self) -> Option<Kept> {
        match self {
            Self::Reply(answered) => Some(Ok(Reply {
                text: answered.text,
                stop: answered.stop,
                stop_reason: answered.stop_reason,
                model: answered.model,
                request_id: answered.request_id,
                tokens: answered.tokens,
                ..Reply::default()
            })),
            Self::TurnedDown(kind) => Some(Err(kind)),
            Self::Detour(_) => None,
        }
    }
}

/// All that can change a reply.
#[derive(Serialize)]
pub(super) struct Asked<'a> {
    #[serde(flatten)]
    model: Model<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: Vec<Said<'a>>,
    output: &'a Output,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u32>,
    logprobs: bool,
    repeat: usize,
}

#[derive(Serialize)]
struct Model<'a> {
    vendor: &'a str,
    model: &'a str,
    /// The digest of the provider's address and own settings, which may hold a credential.
    server: String,
}

#[derive(Serialize)]
struct Said<'a> {
    role: Role,
    text: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Attached<'a>>,
}

#[derive(Serialize)]
struct Attached<'a> {
    media_type: &'a str,
    digest: String,
}

impl<'a> Asked<'a> {
    pub fn new(profile: &'a Profile, turn: &'a Turn) -> Self {
        let request = &turn.request;
        Self {
            model: Model::of(profile),
            system: request.system.as_deref(),
            messages: request.messages.iter().map(Said::of).collect(),
            output: &request.output,
            max_tokens: request.max_tokens,
            temperature: request.temperature,
            reasoning_effort: request.reasoning_effort,
            seed: request.seed,
            logprobs: request.logprobs,
            repeat: turn.repeat,
        }
    }

    pub fn key(&self) -> String {
        digest_of(self)
    }
}

impl<'a> Model<'a> {
    fn of(profile: &'a Profile) -> Self {
        Self {
            vendor: &profile.name,
            model: &profile.model,
            server: digest_of(&[&profile.address.0, &profile.settings.0]),
        }
    }
}

impl<'a> Said<'a> {
    fn of(message: &'a Message) -> Self {
        let attached = |attachment: &'a Attachment| Attached {
            media_type: &attachment.media_type,
            digest: Digest::of_bytes(&attachment.bytes),
        };
        Self {
            role: message.role,
            text: &message.text,
            attachments: message.attachments.iter().map(attached).collect(),
        }
    }
}

/// The key of a detour.
pub(super) fn key_of_call(call: &CallFacts<'_>, prompt: &Prompt) -> String {
    let backends = call.backends.iter();
    let models: Vec<_> = backends
        .map(|backend| Model::of(&backend.profile))
        .collect();
    let settings = call.settings;
    let steering = SteeringIdentity::of(settings.mode, &settings.steering, call.guidance);
    let form = call.converter.form();
    digest_of(&(models, form, steering, PromptIdentity::of(prompt)))
}
