//! A threshold, and its use on responses.

use super::calibration::Calibration;
use super::error::ThresholdError;
use crate::call::{Origin, Response};
use crate::chat::{Error, ErrorKind};
use crate::eval::evaluation::Evaluation;
use crate::eval::results::write_file;
use crate::eval::row::{Rated, ScoredRow};
use crate::labelled::{fault_at, read_file};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;

const FORMAT: u32 = 1;

/// A confidence at and above which at most a given share of values are wrong, with 90% certainty.
///
/// It holds for texts like the rows that it came from, and for the same model, type and settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    format: u32,
    error_rate: f64,
    confidence: f64,
    share_accepted: f64,
    /// The same for absent values, if the rows can show one.
    absence_confidence: Option<f64>,
    /// `None` for results that did not say where they came from.
    origin: Option<Origin>,
}

impl Evaluation {
    /// The lowest confidence at which at most `error_rate` of the accepted values are wrong, with 90%
    /// certainty. The run must have had [`confidence`](crate::Call::confidence) or [`votes`](crate::Call::votes).
    ///
    /// The rows must be a random sample of your texts, and must not have served to choose the prompt,
    /// the examples or the model. Plan on 300 or more.
    pub fn threshold(&self, error_rate: f64) -> Result<Threshold, ThresholdError> {
        if !(error_rate > 0.0 && error_rate < 1.0) {
            return Err(ThresholdError::InvalidRate(error_rate));
        }
        let origin = self.origin()?;
        let calibrate = |of_row: fn(&ScoredRow) -> &[Rated]| {
            Calibration::new(&Vec::from_iter(self.scored.iter().map(of_row)), error_rate)
        };
        let values = calibrate(|row| &row.values);
        if !values.has_confidences() {
            return Err(ThresholdError::NoConfidence);
        }
        let rows = self.rows();
        let certified = values
            .certified()
            .ok_or_else(|| match values.rows_needed() {
                Some(needed) => ThresholdError::TooFewRows { rows, needed },
                None => ThresholdError::TooManyErrors,
            })?;
        let of_absences = calibrate(|row| &row.absences).certified();
        Ok(Threshold {
            format: FORMAT,
            error_rate,
            confidence: certified.confidence,
            share_accepted: certified.share_accepted,
            absence_confidence: of_absences.map(|certified| certified.confidence),
            origin,
        })
    }

    /// The origin of all rows, with each model that has answered one.
    fn origin(&self) -> Result<Option<Origin>, ThresholdError> {
        let mut origins = self
            .scored
            .iter()
            .filter_map(|row| row.result.origin.as_ref());
        let Some(mut all) = origins.next().cloned() else {
            return Ok(None);
        };
        for origin in origins {
            if origin.schema != all.schema || origin.settings != all.settings {
                return Err(ThresholdError::MixedResults);
            }
            all.models.extend(origin.models.iter().cloned());
        }
        Ok(Some(all))
    }
}

impl Threshold {
    /// The least confidence that it accepts.
    pub fn confidence(&self) -> f64 {
        self.confidence
    }

    /// The error rate that it promises.
    pub fn error_rate(&self) -> f64 {
        self.error_rate
    }

    /// The share of the values that it accepts, on the rows that it came from.
    pub fn share_accepted(&self) -> f64 {
        self.share_accepted
    }

    /// The least confidence at which it accepts that a value is absent, at the same error rate. `None`
    /// if the rows cannot show one. Each absent value is then [unsure](Self::unsure).
    pub fn absence_confidence(&self) -> Option<f64> {
        self.absence_confidence
    }

    /// The JSON Pointers that a person should look at: the values and the absences that it does not accept.
    ///
    /// A response with no confidence, or from another model, type or setting, is a
    /// [`Config`](ErrorKind::Config) error, since the promise says nothing of it.
    pub fn unsure<T>(&self, response: &Response<T>) -> Result<Vec<String>, Error> {
        let refusal = |why: &str| {
            Error::new(
                ErrorKind::Config,
                format_args!("the threshold does not hold for this response: {why}"),
            )
        };
        let provenance = response.provenance.as_deref();
        let provenance = provenance
            .ok_or_else(|| refusal("it has no confidence. Call it as the rows were called"))?;
        if let Some(why) = self.mismatch(&provenance.origin) {
            return Err(refusal(&why));
        }
        let is_unsure = |(pointer, is_absent): &&(String, bool)| {
            let least = if *is_absent {
                self.absence_confidence
            } else {
                Some(self.confidence)
            };
            let confidences = response.confidence(pointer).zip(least);
            !confidences.is_some_and(|(own, least)| own >= least)
        };
        let unsure = provenance.leaves.iter().filter(is_unsure);
        Ok(unsure.map(|(pointer, _)| pointer.clone()).collect())
    }

    fn mismatch(&self, other: &Origin) -> Option<String> {
        let Some(own) = &self.origin else {
            return Some("the results that it came from do not name their model".into());
        };
        if let Some(model) = other.models.difference(&own.models).next() {
            Some(format!("it comes from another model, `{model}`"))
        } else if other.schema != own.schema {
            Some("it is of another type".into())
        } else if other.settings != own.settings {
            Some("its call has other providers, settings, choices, examples or votes".into())
        } else {
            None
        }
    }

    /// Writes the threshold as JSON, for [`open`](Self::open). A file at `path` is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_file(path.as_ref(), |file| {
            serde_json::to_writer_pretty(&mut *file, self)?;
            writeln!(file)
        })
    }

    /// Reads a threshold that was [saved](Self::save).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display();
        let threshold: Self = serde_json::from_str(&read_file(path.as_ref())?)
            .map_err(|error| fault_at(&name, format_args!("it is not a threshold: {error}")))?;
        if threshold.format != FORMAT {
            let why = format!(
                "it has format {}, and this release reads {FORMAT}",
                threshold.format
            );
            return Err(fault_at(name, why));
        }
        Ok(threshold)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rate, share] = [self.error_rate, self.share_accepted].map(|share| 100.0 * share);
        write!(
            f,
            "from a confidence of {:.4}, at most {rate:.1}% of values are wrong",
            self.confidence
        )?;
        write!(
            f,
            ", with 90% certainty. That accepts {share:.0}% of the values"
        )
    }
}
