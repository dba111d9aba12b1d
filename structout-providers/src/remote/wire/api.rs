//! What each API's wire format implements.

use super::body::Body;
use super::event::Event;
use super::reply_builder::ReplyBuilder;
use super::request::WireRequest;

pub(in crate::remote) trait Wire: Sync {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body;

    /// Takes in a whole response, or one event of a stream.
    fn decode(&self, event: &Event<'_>, builder: &mut ReplyBuilder);

    /// A last look at a finished reply.
    fn post_process(&self, _wire_request: &WireRequest<'_>, _assembly: &mut ReplyBuilder) {}

    /// Whether a stream is one JSON value a line, and not server-sent events.
    fn streams_lines(&self) -> bool {
        false
    }
}
