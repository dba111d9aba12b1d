//! Collects the tool calls of a reply. Only calls of the requested tool can be the answer, and the
//! others count only if the request has the user's tools.

use super::event::begin_part;
use structout::chat::ToolCall;

#[derive(Default)]
pub(in crate::remote) struct ToolCalls {
    wanted: Option<String>,
    /// The stream index of the requested tool's latest call. `open_unknown` is the index of any
    /// other tool's latest call.
    open: Option<u64>,
    open_unknown: Option<u64>,
    wanted_calls: usize,
    pub arguments: String,
    /// The name of a tool that was called but not offered.
    pub unknown_tool: Option<String>,
    /// Whether arguments have arrived that cannot be attributed to a call.
    pub is_interleaved: bool,
    has_user_tools: bool,
    /// The calls for the user's tools, with their stream indices. A name may be unknown.
    of_user: Vec<(u64, ToolCall)>,
    user_bytes: usize,
}

impl ToolCalls {
    pub(super) fn new(name: Option<&str>, has_user_tools: bool) -> Self {
        Self {
            wanted: name.map(str::to_owned),
            has_user_tools,
            ..Self::default()
        }
    }

    /// Adds a complete call.
    pub(super) fn add(&mut self, id: &str, name: &str, arguments: &str) {
        self.begin(0, id, name);
        self.push(0, arguments);
    }

    pub(super) fn begin(&mut self, index: u64, id: &str, name: &str) {
        if self.wanted.as_deref() == Some(name) {
            begin_part(&mut self.arguments);
            self.wanted_calls += 1;
            self.open = Some(index);
        } else {
            if self.has_user_tools {
                let mut call = ToolCall::new(name, "");
                // Mistral writes `"null"` for no id.
                call.id = if id == "null" { "" } else { id }.to_owned();
                self.user_bytes += id.len() + name.len();
                self.of_user.push((index, call));
            } else {
                self.unknown_tool = Some(name.to_owned());
            }
            self.open_unknown = Some(index);
            self.open.take_if(|open| *open == index);
        }
    }

    pub(super) fn push(&mut self, index: u64, piece: &str) {
        // The index is ignored if there is only a single call, since some servers number the deltas
        // and not the calls.
        let is_only_call =
            self.wanted_calls + self.of_user.len() == 1 && self.unknown_tool.is_none();
        let mut of_user = self.of_user.iter_mut().rev();
        if self.open == Some(index) || (is_only_call && self.wanted_calls == 1) {
            self.arguments.push_str(piece);
        } else if let Some((_, call)) = of_user.find(|(own, _)| *own == index || is_only_call) {
            // Some servers open a call with empty arguments, and then send the real ones.
            if call.arguments == "{}" && piece.starts_with('{') {
                call.arguments.clear();
            }
            call.arguments.push_str(piece);
            self.user_bytes += piece.len();
        } else if self.open_unknown != Some(index) && !piece.is_empty() {
            self.is_interleaved = true;
        }
    }

    /// Takes the whole arguments of a streamed call, since a server may send none of their pieces.
    #[cfg(any(feature = "anthropic", feature = "openai"))]
    pub(super) fn complete(&mut self, index: u64, arguments: &str) {
        let call = self.of_user.iter().rfind(|(own, _)| *own == index);
        if call.is_some_and(|(_, call)| call.arguments.is_empty()) {
            self.push(index, arguments);
        }
    }

    /// Whether the last call has whole arguments, so that another object belongs to a new call.
    #[cfg(feature = "openai")]
    pub(super) fn is_last_whole(&self) -> bool {
        let arguments = self.of_user.last().map_or("", |(_, call)| &call.arguments);
        let is_json = || serde_json::from_str::<&serde_json::value::RawValue>(arguments).is_ok();
        arguments.ends_with('}') && arguments != "{}" && is_json()
    }

    #[cfg(any(feature = "anthropic", feature = "gemini", feature = "openai"))]
    pub(super) fn has_user_tools(&self) -> bool {
        self.has_user_tools
    }

    pub(super) fn user_calls(&self) -> impl ExactSizeIterator<Item = &ToolCall> {
        self.of_user.iter().map(|(_, call)| call)
    }

    pub(super) fn bytes(&self) -> usize {
        self.arguments.len() + self.user_bytes
    }

    /// Sets empty arguments to `{}`, since a call with no arguments may have no text at all.
    pub(super) fn close(&mut self) {
        if self.wanted_calls > 0 && self.arguments.is_empty() {
            self.arguments.push_str("{}");
        }
    }
}
