//! Places the marks (cache breakpoints) for a vendor's prompt cache in a request.
#![allow(dead_code, reason = "each feature has only some of the vendors")]

use super::body::{Body, role};
use serde_json::{Value, json};
use structout::chat::{Message, Output, Request};

/// The shortest prefix that is marked: about 512 tokens. No vendor caches less.
const LEAST_BYTES: usize = 2048;

/// How a vendor is asked to cache a request's prefix.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum Caching {
    /// No marks: the vendor caches automatically, or cannot be asked to.
    Unmarked,
    /// Anthropic's `cache_control` on a block.
    Control,
    /// OpenAI's `prompt_cache_breakpoint` on a part.
    Breakpoint,
    /// Mistral's `prompt_cache_key`.
    Key,
}

/// The cache breakpoints: the ends of long prefixes that other requests share. A batch row's own
/// text is never in such a prefix.
#[derive(Clone, Copy)]
pub(super) struct CacheMarks {
    pub caching: Caching,
    pub after_schema: bool,
    pub after_system: bool,
    /// The breakpoint in the messages, as a message's index and a byte offset in its text.
    pub in_message: Option<(usize, usize)>,
}

impl CacheMarks {
    pub const NONE: Self = Self {
        caching: Caching::Unmarked,
        after_schema: false,
        after_system: false,
        in_message: None,
    };

    pub fn of(request: &Request, caching: Caching) -> Self {
        if caching == Caching::Unmarked {
            return Self::NONE;
        }
        let tools = request
            .tools
            .iter()
            .map(|tool| tool.description.len() + tool.parameters.len());
        let schema_bytes = schema_of(request).len() + tools.sum::<usize>();
        let system = request.system.as_deref().unwrap_or_default();
        let head_bytes = schema_bytes + system.len();
        let is_long = |end: &(usize, usize)| {
            let turn_bytes: usize = shared_texts(request, *end).map(str::len).sum();
            head_bytes + turn_bytes >= LEAST_BYTES
        };
        Self {
            caching,
            after_schema: schema_bytes >= LEAST_BYTES,
            after_system: head_bytes >= LEAST_BYTES && !system.trim().is_empty(),
            in_message: end_of_shared_turns(request).filter(is_long),
        }
    }

    pub fn is_any(&self) -> bool {
        self.after_schema || self.after_system || self.in_message.is_some()
    }

    /// Turns off OpenAI's own breakpoint, which would bill each request's own text as a cache write.
    pub fn set_options(&self, body: &mut Body) {
        if self.caching == Caching::Breakpoint {
            body.set("prompt_cache_options/mode", "explicit");
        }
    }

    /// Adds the vendor's cache mark to a block, a part or a tool.
    pub fn mark(&self, mut part: Value) -> Value {
        match self.caching {
            Caching::Control => part["cache_control"] = json!({"type": "ephemeral"}),
            Caching::Breakpoint => part["prompt_cache_breakpoint"] = json!({"mode": "explicit"}),
            Caching::Unmarked | Caching::Key => {}
        }
        part
    }

    /// The system prompt as a single marked part of type `kind`, if a breakpoint follows the prompt.
    pub fn system(&self, text: &str, kind: &str) -> Option<Value> {
        let is_marked = self.after_system && self.caching != Caching::Key;
        is_marked.then(|| json!([self.mark(json!({"type": kind, "text": text}))]))
    }

    /// Encodes the message at `position` with its role and `content`. The marked message becomes parts of
    /// type `kind`.
    pub fn turn(
        &self,
        position: usize,
        message: &Message,
        kind: &str,
        content: impl Fn(&Message) -> Value,
    ) -> Value {
        let marked = self.message(position, message, kind);
        let content = marked.unwrap_or_else(|| content(message));
        json!({"role": role(message, "assistant"), "content": content})
    }

    /// The text of the message at `position` as parts of type `kind`, if the message has the
    /// breakpoint.
    fn message(&self, position: usize, message: &Message, kind: &str) -> Option<Value> {
        let (marked, bytes) = self.in_message.filter(|_| self.caching != Caching::Key)?;
        if marked != position {
            return None;
        }
        let part = |text: &str| json!({"type": kind, "text": text});
        let (shared, own) = message.text.split_at_checked(bytes)?;
        // The API rejects a blank part, so a blank remainder stays in the marked part.
        Some(if own.trim().is_empty() {
            json!([self.mark(part(&message.text))])
        } else {
            json!([self.mark(part(shared)), part(own)])
        })
    }

    /// The `prompt_cache_key`: a hash of the shared prefix, so requests with equal prefixes get
    /// equal keys.
    pub fn key(&self, request: &Request) -> Option<String> {
        use std::hash::{DefaultHasher, Hash, Hasher};
        if self.caching != Caching::Key || !self.is_any() {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        (schema_of(request), &request.system).hash(&mut hasher);
        for text in shared_texts(request, self.in_message.unwrap_or_default()) {
            text.hash(&mut hasher);
        }
        Some(format!("{:016x}", hasher.finish()))
    }
}

fn schema_of(request: &Request) -> &str {
    match &request.output {
        Output::Native(schema) | Output::Tool(schema) => &schema.json,
        _ => "",
    }
}

/// The end of the shared messages. The position is validated, since an advisor may have changed the
/// messages.
fn end_of_shared_turns(request: &Request) -> Option<(usize, usize)> {
    let shared = request.shared;
    let (position, bytes) = match shared.bytes {
        0 => {
            let last = shared.messages.checked_sub(1)?;
            (last, request.messages.get(last)?.text.len())
        }
        bytes => (shared.messages, bytes),
    };
    let message = request.messages.get(position)?;
    let has_text = !message.text.get(..bytes)?.trim().is_empty();
    (has_text && message.attachments.is_empty()).then_some((position, bytes))
}

fn shared_texts(request: &Request, end: (usize, usize)) -> impl Iterator<Item = &str> {
    let (position, bytes) = end;
    let whole = request.messages.iter().take(position);
    let last = request.messages.get(position);
    let start_of_last = last.and_then(|message| message.text.get(..bytes));
    whole.map(|message| &*message.text).chain(start_of_last)
}
