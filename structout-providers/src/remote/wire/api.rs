//! What each API's wire format implements.

use super::ask::Ask;
use super::assembly::Assembly;
use super::body::Body;
use super::event::Event;

pub(in crate::remote) trait Wire: Sync {
    fn encode(&self, ask: &Ask<'_>) -> Body;

    /// Takes in a whole response, or one event of a stream.
    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly);

    /// A last look at a finished reply.
    fn review(&self, _ask: &Ask<'_>, _assembly: &mut Assembly) {}

    /// Whether a stream is one JSON value a line, and not server-sent events.
    fn streams_lines(&self) -> bool {
        false
    }
}
