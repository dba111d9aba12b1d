//! The format of a cache entry, and its key.
//!
//! A new field of a request must be left out while it is unset, so that older entries keep their keys.

use crate::chat::{
    Attachment, Effort, ErrorKind, Message, Output, Profile, Prompt, RawTurn, Reply, Request, Role,
    Stop, Token, ToolCall, ToolDefinition, ToolResult, Usage,
};
use crate::codec::{FormatIdentity, PromptIdentity, SettingsIdentity};
use crate::disk::{Digest, digest_of};
use crate::send::{CachedRoute, CallIdentity};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Entry<R> {
    pub key: String,
    /// The request, stored for people to read. Only its digest, the key, is ever compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<R>,
    #[serde(rename = "outcome")]
    pub content: StoredOutcome,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StoredOutcome {
    Reply(StoredReply),
    /// A reply of a conversation that ended with no valid answer. Only a replay reads it.
    Failed(StoredReply),
    /// The server rejected a patch request, and then answered the request for the whole.
    TurnedDown(ErrorKind),
    #[serde(rename = "detour")]
    Route(CachedRoute),
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredReply {
    text: String,
    stop: Stop,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop_reason: Option<String>,
    model: Option<String>,
    request_id: Option<String>,
    /// The usage of the original request.
    usage: Usage,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tokens: Vec<Token>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    raw_turn: Option<Box<RawTurn>>,
}

/// A reply, or the kind of error with which the server turned down a patch request.
pub(super) type CachedReply = Result<Reply, ErrorKind>;

impl From<CachedReply> for StoredOutcome {
    fn from(reply: CachedReply) -> Self {
        match reply {
            Ok(reply) => Self::Reply(StoredReply {
                text: reply.text,
                stop: reply.stop,
                stop_reason: reply.stop_reason,
                model: reply.model,
                request_id: reply.request_id,
                usage: reply.usage,
                tokens: reply.tokens,
                tool_calls: reply.tool_calls,
                raw_turn: reply.raw_turn,
            }),
            Err(kind) => Self::TurnedDown(kind),
        }
    }
}

impl StoredOutcome {
    pub fn into_failed(self) -> Self {
        match self {
            Self::Reply(reply) => Self::Failed(reply),
            other => other,
        }
    }

    pub fn into_reply(self) -> Option<CachedReply> {
        match self {
            Self::Reply(answered) | Self::Failed(answered) => Some(Ok(Reply {
                text: answered.text,
                stop: answered.stop,
                stop_reason: answered.stop_reason,
                model: answered.model,
                request_id: answered.request_id,
                tokens: answered.tokens,
                tool_calls: answered.tool_calls,
                raw_turn: answered.raw_turn,
                usage: answered.usage,
                ..Reply::default()
            })),
            Self::TurnedDown(kind) => Some(Err(kind)),
            Self::Route(_) => None,
        }
    }
}

/// Everything in a request that can change its reply.
#[derive(Serialize)]
pub(super) struct RequestKey<'a> {
    #[serde(flatten)]
    pub model: ModelKey<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: Vec<MessageKey<'a>>,
    output: &'a Output,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tools: &'a [ToolDefinition],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    forbids_tool_calls: bool,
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
pub(super) struct ModelKey<'a> {
    pub vendor: &'a str,
    pub model: &'a str,
    /// The digest of the provider's address and own settings, which may hold a credential.
    server: String,
}

#[derive(Serialize)]
struct MessageKey<'a> {
    role: Role,
    text: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<AttachmentKey<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tool_calls: &'a [ToolCall],
    #[serde(skip_serializing_if = "Option::is_none")]
    raw_turn: Option<&'a RawTurn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_result: Option<&'a ToolResult>,
}

#[derive(Serialize)]
struct AttachmentKey<'a> {
    media_type: &'a str,
    digest: String,
}

impl<'a> RequestKey<'a> {
    pub fn new(profile: &'a Profile, request: &'a Request, repeat: usize) -> Self {
        Self {
            model: ModelKey::of(profile),
            system: request.system.as_deref(),
            messages: request.messages.iter().map(MessageKey::of).collect(),
            output: &request.output,
            tools: &request.tools,
            forbids_tool_calls: request.forbids_tool_calls,
            max_tokens: request.max_tokens,
            temperature: request.temperature,
            reasoning_effort: request.reasoning_effort,
            seed: request.seed,
            logprobs: request.logprobs,
            repeat,
        }
    }

    pub fn digest(&self) -> String {
        digest_of(self)
    }
}

impl<'a> ModelKey<'a> {
    fn of(profile: &'a Profile) -> Self {
        Self {
            vendor: &profile.name,
            model: &profile.model,
            server: digest_of(&[profile.address.text(), profile.settings.text()]),
        }
    }
}

impl<'a> MessageKey<'a> {
    fn of(message: &'a Message) -> Self {
        let attached = |attachment: &'a Attachment| AttachmentKey {
            media_type: &attachment.media_type,
            digest: Digest::of_bytes(&attachment.bytes),
        };
        Self {
            role: message.role,
            text: &message.text,
            attachments: message.attachments.iter().map(attached).collect(),
            tool_calls: &message.tool_calls,
            raw_turn: message.raw_turn.as_deref(),
            tool_result: message.tool_result.as_deref(),
        }
    }
}

/// The key of a [`CachedRoute`].
pub(super) fn route_key(call: &CallIdentity<'_>, prompt: &Prompt) -> String {
    let backends = call.backends.iter();
    let models: Vec<_> = backends
        .map(|backend| ModelKey::of(&backend.profile))
        .collect();
    let codec = call.codec;
    let steering = SettingsIdentity::of(call.mode, codec.generation, codec.constraints);
    let form = FormatIdentity::of(codec.converter);
    digest_of(&(models, form, steering, PromptIdentity::of(prompt)))
}
