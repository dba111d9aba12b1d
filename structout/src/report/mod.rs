//! What reading a reply reports: the violations that refuse it, or the repairs that saved it.

mod repair;
mod text;
mod violation;

pub use repair::{Parsed, Repair, RepairKind};
pub(crate) use text::{Span, excerpt, push_segment};
pub use violation::{ParseError, Violation, ViolationKind};
