//! Collects the tool calls of a reply. Only calls of the requested tool can be the answer.

use super::event::begin_part;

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
}

impl ToolCalls {
    pub(super) fn of_tool(name: Option<&str>) -> Self {
        Self {
            wanted: name.map(str::to_owned),
            ..Self::default()
        }
    }

    /// Adds a complete call.
    pub(super) fn add(&mut self, name: &str, arguments: &str) {
        self.begin(0, name);
        self.push(0, arguments);
    }

    pub(super) fn begin(&mut self, index: u64, name: &str) {
        if self.wanted.as_deref() == Some(name) {
            begin_part(&mut self.arguments);
            self.wanted_calls += 1;
            self.open = Some(index);
        } else {
            self.unknown_tool = Some(name.to_owned());
            self.open_unknown = Some(index);
            self.open.take_if(|open| *open == index);
        }
    }

    pub(super) fn push(&mut self, index: u64, piece: &str) {
        // The index is ignored if there is only a single call, since some servers number the deltas
        // and not the calls.
        let is_only_call = self.wanted_calls == 1 && self.unknown_tool.is_none();
        if self.open == Some(index) || is_only_call {
            self.arguments.push_str(piece);
        } else if self.open_unknown != Some(index) && !piece.is_empty() {
            self.is_interleaved = true;
        }
    }

    /// Sets empty arguments to `{}`, since a call with no arguments may have no text at all.
    pub(super) fn close(&mut self) {
        if self.wanted_calls > 0 && self.arguments.is_empty() {
            self.arguments.push_str("{}");
        }
    }
}
