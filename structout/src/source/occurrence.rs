//! A verified match of a quote in the source, and how exact the match is.

use crate::report::Span;

/// One place at which a quote appears in the source.
#[derive(Debug, Clone)]
pub(crate) struct Occurrence {
    pub span: Span,
    pub(super) quality: MatchQuality,
}

impl Occurrence {
    pub fn narrowed_to(&self, span: Span) -> Self {
        Self { span, ..*self }
    }
}

/// One reading of a number or a date in a text.
pub(super) struct Token {
    /// The value as JSON spells it.
    pub value: String,
    pub span: Span,
    pub certainty: Certainty,
}

/// Whether a token has only this reading. Surer readings sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Sure,
    Ambiguous,
}

impl Certainty {
    pub fn sure_if(is_sure: bool) -> Self {
        if is_sure { Self::Sure } else { Self::Ambiguous }
    }
}

impl From<&Token> for Occurrence {
    fn from(token: &Token) -> Self {
        Self {
            span: token.span.clone(),
            quality: match token.certainty {
                Certainty::Sure => MatchQuality::AsWritten,
                Certainty::Ambiguous => MatchQuality::InCompound,
            },
        }
    }
}

/// How exactly an occurrence matches its quote. Better matches sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchQuality {
    AsWritten,
    Respelled,
    /// In a compound, or in a token that has another reading too.
    InCompound,
    OtherCase,
}
