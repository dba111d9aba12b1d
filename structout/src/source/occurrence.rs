//! A verified match of a quote in the source, and how exact the match is.

use crate::report::Span;

/// One place at which a quote appears in the source.
#[derive(Debug, Clone)]
pub(crate) struct Occurrence {
    pub span: Span,
    pub(super) quality: MatchQuality,
}

/// How exactly an occurrence matches its quote. Better matches sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchQuality {
    AsWritten,
    Respelled,
    InCompound,
    OtherCase,
}
