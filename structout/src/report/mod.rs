//! What reading a reply reports: the violations that refuse it, or the repairs that saved it.

mod pointer;
mod repair;
mod text;
mod violation;

pub(crate) use pointer::{EACH, index_of, pointer_to, push_segment, steps_of};
pub use repair::{Parsed, Repair, RepairKind};
pub(crate) use text::{Span, excerpt};
pub use violation::{ParseError, Violation, ViolationKind};
