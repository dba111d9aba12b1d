//! The confidence above which values can be accepted, at a known error rate.

mod accept;
mod calibration;
mod error;
mod evidence;

pub use accept::Threshold;
pub use error::ThresholdError;
