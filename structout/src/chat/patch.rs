//! The state that a patch request and its reply carry.

use crate::report::{ParseError, Repair, Span, Violation};
use crate::value::{Answer, Confidence};
use serde::{Deserialize, Serialize};

/// An answer with a few faults, and the parts of it that are asked for again.
#[derive(Debug, PartialEq)]
pub(crate) struct PatchTarget {
    pub answer: Answer,
    /// The parts to ask for. No part contains another.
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

/// Marks a reply whose text is the JSON of an earlier answer, with patched parts put in.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Patched {
    /// How many faults the earlier answer had.
    pub earlier_faults: usize,
    /// The faults of the parts that the model has not given anew.
    #[serde(rename = "unmended")]
    pub unpatched: Vec<Violation>,
    /// The repairs of the replies that the text is made of.
    pub repairs: Vec<Repair>,
    /// The confidence, with the text that it applies to, since an advisor may change the reply's text.
    pub confidence: Option<(String, Confidence)>,
}
