//! The result of a successful conversation.

use crate::chat::Mode;
use crate::report::{Evidence, Repair, Spans};
use crate::schema::Schema;
use crate::value::{Answer, Confidence};

/// A valid answer. Its value has been [handed over](crate::converter::ValueSlot::hand_over).
pub(crate) struct Accepted {
    pub body: AcceptedBody,
    pub repairs: Vec<Repair>,
    pub mode: Mode,
}

pub(crate) enum AcceptedBody {
    Json(Answer),
    /// An answer that was merged from votes, with their agreement.
    #[cfg(feature = "eval")]
    Voted(Answer, Confidence),
    /// The reply to a converter that has no schema.
    Text {
        text: String,
        logprob: Option<f64>,
    },
}

impl AcceptedBody {
    pub fn confidence(&self) -> Option<Confidence> {
        match self {
            Self::Json(answer) => Confidence::of(answer.tree()?),
            #[cfg(feature = "eval")]
            Self::Voted(_, agreement) => Some(agreement.clone()),
            Self::Text { logprob, .. } => logprob.map(|logprob| Confidence {
                logprob: Some(logprob),
                ..Confidence::default()
            }),
        }
    }

    #[cfg(feature = "eval")]
    pub fn tree(&self) -> Option<&crate::value::AnswerNode> {
        match self {
            Self::Json(answer) | Self::Voted(answer, _) => answer.tree(),
            Self::Text { .. } => None,
        }
    }

    pub fn evidence(&self, schema: Option<&Schema>, source: &str) -> Evidence {
        match self {
            Self::Json(answer) => Evidence::of(answer, schema, source),
            #[cfg(feature = "eval")]
            Self::Voted(answer, _) => Evidence::of(answer, schema, source),
            Self::Text { text, .. } => Evidence::new(text.clone(), Spans::new(), source),
        }
    }

    pub fn into_text(self) -> String {
        match self {
            Self::Json(answer) => answer.into_json(),
            #[cfg(feature = "eval")]
            Self::Voted(answer, _) => answer.into_json(),
            Self::Text { text, .. } => text,
        }
    }
}
