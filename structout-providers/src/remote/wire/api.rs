//! The trait that each API's wire format implements.

use super::body::Body;
use super::event::Event;
use super::reply_builder::ReplyBuilder;
use super::request::WireRequest;
use super::turn::ToolTurns;

pub(in crate::remote) trait Wire: Sync {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body;

    /// Decodes a whole response, or an event of a stream, into `builder`.
    fn decode(&self, event: &Event<'_>, builder: &mut ReplyBuilder);

    fn tool_turns(&self) -> &dyn ToolTurns;

    /// Corrects a finished reply, for servers that misreport how it ended.
    fn post_process(&self, _wire_request: &WireRequest<'_>, _builder: &mut ReplyBuilder) {}

    /// Whether a stream is JSON Lines rather than server-sent events.
    fn streams_lines(&self) -> bool {
        false
    }
}
