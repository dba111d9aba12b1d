//! Messages, attachments and prompts.

use super::frame::{framed_with_context, without_source};
use super::tool::{RawTurn, ToolCall, ToolResult};
use crate::source::Source;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// Who says a [`Message`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The user.
    User,
    /// The model.
    Assistant,
    /// A tool, whose result is the text.
    Tool,
}

/// One turn of a conversation. Its `Debug` form leaves out the text of a source.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// The speaker.
    pub role: Role,
    /// The message's text.
    pub text: String,
    /// Images and PDFs, which the model is shown before the text.
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    /// The tools that the model has called in this turn. A message of the role `Tool` follows for each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The turn as the provider gave it, if it has calls. The provider sends it in place of the text and the calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw_turn: Option<Box<RawTurn>>,
    /// The call that the message answers, if its role is `Tool`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_result: Option<Box<ToolResult>>,
}

impl Message {
    /// A turn of the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self {
            role: Role::User,
            text: text.into(),
            attachments: Vec::new(),
            tool_calls: Vec::new(),
            raw_turn: None,
            tool_result: None,
        }
    }

    /// An earlier turn of the model.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self {
            role: Role::Assistant,
            ..Self::user(text)
        }
    }

    /// A tool's result for a call, or its error.
    pub(crate) fn answering(call: &ToolCall, result: Result<String, String>) -> Self {
        let tool_result = ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            is_error: result.is_err(),
        };
        let (Ok(text) | Err(text)) = result;
        Self {
            role: Role::Tool,
            tool_result: Some(Box::new(tool_result)),
            ..Self::user(text)
        }
    }

    /// Attaches an image of a media type such as `image/png`.
    #[must_use]
    pub fn image(mut self, media_type: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.attachments.push(Attachment {
            media_type: media_type.into(),
            bytes: bytes.into(),
        });
        self
    }

    /// Attaches a PDF.
    #[must_use]
    pub fn pdf(self, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.image(Attachment::PDF, bytes)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Message");
        fields
            .field("role", &self.role)
            .field("text", &without_source(&self.text))
            .field("attachments", &self.attachments);
        if !self.tool_calls.is_empty() {
            fields.field("tool_calls", &self.tool_calls);
        }
        if let Some(result) = &self.tool_result {
            fields.field("tool_result", result);
        }
        fields.finish()
    }
}

/// An image or a PDF.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attachment {
    /// The media type, such as `image/png`.
    pub media_type: String,
    /// The file's content. It serializes as base64.
    #[serde(with = "as_base64")]
    pub bytes: Arc<[u8]>,
}

mod as_base64 {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de};
    use std::sync::Arc;

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        bytes.map(Arc::from).map_err(de::Error::custom)
    }
}

impl Attachment {
    const PDF: &str = "application/pdf";

    /// Whether this is a PDF, and not an image.
    pub fn is_pdf(&self) -> bool {
        self.media_type == Self::PDF
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} bytes", self.media_type, self.bytes.len())
    }
}

/// The prefix that a request shares with others, for a vendor's prompt cache. The system prompt and the
/// schema always belong to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SharedPrefix {
    /// The number of whole messages in the prefix.
    pub messages: usize,
    /// The number of bytes of the next message's text that are in the prefix.
    pub bytes: usize,
}

/// What a call asks: made from a string, a [`Message`], a list of them, or a
/// [`Template`](crate::Template).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    messages: Vec<Message>,
    /// The offsets at which a template's only message takes the format prompt.
    pub(crate) format_slots: Vec<usize>,
    pub(crate) source: Option<Source>,
}

impl Prompt {
    pub(crate) fn with_format_slots(text: String, format_slots: Vec<usize>) -> Self {
        Self {
            format_slots,
            ..text.into()
        }
    }

    /// Appends text to the user's last message.
    pub(crate) fn and(mut self, words: String) -> Self {
        add_words(&mut self.messages, &words);
        self
    }

    fn with_source_shown(mut self) -> Self {
        match self
            .source
            .take()
            .filter(|source| !source.text().is_empty())
        {
            Some(source) => self.and(framed_with_context(&source)),
            None => self,
        }
    }

    /// The conversation, without a format prompt or a source.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The conversation with `format` in its slots, or else before the user's last words, where
    /// small models follow it best.
    #[must_use]
    pub fn with_format(mut self, format: &str) -> Self {
        let slots = std::mem::take(&mut self.format_slots);
        if format.is_empty() {
            return self;
        }
        match self.messages.last_mut() {
            Some(only) if !slots.is_empty() => {
                // From the back, so that the earlier offsets stay true.
                for &at in slots.iter().rev() {
                    only.text.insert_str(at, format);
                }
            }
            Some(last) if last.role == Role::User => last.text = [format, &last.text].join("\n\n"),
            _ => self.messages.push(Message::user(format)),
        }
        self
    }

    /// The turns of the examples, and then the conversation. What other calls share comes first, so
    /// `format` opens the first example, unless a template has a slot for it. The first `shared_turns`
    /// are the same in other calls.
    pub(crate) fn after_examples(
        self,
        mut turns: Vec<Message>,
        shared_turns: usize,
        format: &str,
    ) -> (Vec<Message>, SharedPrefix) {
        let mut own_format = format;
        if let Some(first) = turns.first_mut()
            && self.format_slots.is_empty()
            && !format.is_empty()
        {
            first.text = [format, &first.text].join("\n\n");
            own_format = "";
        }
        let own = self.with_source_shown().with_format(own_format).messages;
        // The format is shared if it opens the first message that is not.
        let next_format = if shared_turns == 0 {
            format
        } else {
            own_format
        };
        turns.extend(own);
        let starts_with_format = turns
            .get(shared_turns)
            .is_some_and(|next| next.attachments.is_empty() && next.text.starts_with(next_format));
        let shared = SharedPrefix {
            messages: shared_turns,
            bytes: if starts_with_format {
                next_format.len()
            } else {
                0
            },
        };
        (turns, shared)
    }
}

impl From<Vec<Message>> for Prompt {
    fn from(messages: Vec<Message>) -> Self {
        Self {
            messages,
            format_slots: Vec::new(),
            source: None,
        }
    }
}

impl From<Prompt> for Vec<Message> {
    fn from(prompt: Prompt) -> Self {
        prompt.with_source_shown().messages
    }
}

impl<const N: usize> From<[Message; N]> for Prompt {
    fn from(messages: [Message; N]) -> Self {
        Vec::from(messages).into()
    }
}

impl From<Message> for Prompt {
    fn from(message: Message) -> Self {
        vec![message].into()
    }
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Message::user(text).into()
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Prompt {
    fn from(text: &T) -> Self {
        Message::user(text.as_ref()).into()
    }
}

/// Appends text to the last message if that is the user's, since several chat templates reject two user
/// turns in a row.
pub(crate) fn add_words(messages: &mut Vec<Message>, words: &str) {
    match messages.last_mut() {
        Some(last) if last.role == Role::User && last.text.is_empty() => last.text += words,
        Some(last) if last.role == Role::User => last.text.extend(["\n\n", words]),
        _ => messages.push(Message::user(words)),
    }
}

/// Whether one of the messages holds `text`.
pub(crate) fn any_holds(messages: &[Message], text: &str) -> bool {
    messages.iter().any(|message| message.text.contains(text))
}
