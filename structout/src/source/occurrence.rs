//! A verified match of a quote in the source, and how exact the match is.

use crate::report::Span;

#[derive(Debug, Clone)]
pub(crate) struct Occurrence {
    pub span: Span,
    pub(super) quality: MatchQuality,
}

/// The better comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchQuality {
    AsWritten,
    Respelled,
    InCompound,
    OtherCase,
}
