//! Why there is no threshold.

use crate::chat::{Error, ErrorKind};
use std::fmt;

/// Why the rows give no [`Threshold`](super::Threshold).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum ThresholdError {
    /// There are too few rows to be certain.
    TooFewRows {
        /// The rows that were scored.
        rows: usize,
        /// An estimate of how many it would take.
        needed: usize,
    },
    /// Even the surest values are wrong too often, so more rows that fare as these would not help.
    TooManyErrors,
    /// No value has a confidence.
    NoConfidence,
    /// The results come from several types or settings.
    MixedResults,
    /// The error rate is not above 0 and below 1.
    InvalidRate(f64),
}

impl fmt::Display for ThresholdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooFewRows { rows, needed } => {
                write!(f, "{rows} rows cannot show this error rate: it would take about {needed}, and perhaps more")
            }
            Self::TooManyErrors => f.write_str(
                "these rows cannot show this error rate: even their surest values are wrong more often",
            ),
            Self::NoConfidence => f.write_str(
                "no value has a confidence: add `.confidence(true)`, or `.votes(5)` if the provider gives no log-probabilities",
            ),
            Self::MixedResults => f.write_str("the results come from several types or settings, and a threshold holds for one"),
            Self::InvalidRate(rate) => write!(f, "an error rate is above 0 and below 1, such as 0.05, and not {rate}"),
        }
    }
}

impl std::error::Error for ThresholdError {}

impl From<ThresholdError> for Error {
    fn from(error: ThresholdError) -> Self {
        Self::new(ErrorKind::Config, &error).with_source(error)
    }
}
