//! The errors of a local model.

use std::fmt;
use structout::chat::Outlook;
use structout::{Error, ErrorKind};

/// The error for model files that are missing or invalid.
pub(super) fn load_error(why: impl fmt::Display) -> Error {
    Error::new(
        ErrorKind::Config,
        format_args!("the local model cannot be loaded: {why}"),
    )
}

/// The error for a failure at run time, which does not affect other calls.
pub(super) fn inference_error(why: impl fmt::Display) -> Error {
    Error::new(
        ErrorKind::Unavailable,
        format_args!("the local model failed: {why}"),
    )
    .with_outlook(Outlook::Isolated)
}
