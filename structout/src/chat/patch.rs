//! What a request for some parts of an answer, and its reply, carry with them.

use crate::report::{ParseError, Repair, Span, Violation};
use crate::value::{Answer, Confidence};
use serde::{Deserialize, Serialize};

/// An answer with a few faults, and the parts of it that are asked for again.
#[derive(Debug, PartialEq)]
pub(crate) struct PatchTarget {
    pub answer: Answer,
    /// The parts, of which none holds another.
    pub parts: Vec<Part>,
    pub repairs: Vec<Repair>,
    /// The bytes of the answer that the model is shown.
    pub records: Vec<Span>,
}

impl PatchTarget {
    pub fn faults(&self) -> ParseError {
        let faults = self.parts.iter().flat_map(|part| &part.faults);
        faults.cloned().collect()
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Part {
    pub steps: Vec<String>,
    pub faults: Vec<Violation>,
}

/// Marks a reply whose text is an earlier answer, in the type's own form, with new parts put in.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Patched {
    /// How many faults the earlier answer had.
    pub earlier_faults: usize,
    /// The faults of the parts that the model has not given anew.
    #[serde(rename = "unmended")]
    pub unpatched: Vec<Violation>,
    /// What was forgiven in the replies that it is made of.
    pub repairs: Vec<Repair>,
    /// With the text that it is of, since an advisor may change the reply's.
    pub confidence: Option<(String, Confidence)>,
}
