//! The error for choices or an example that do not fit the converter.

use crate::chat::{Error, ErrorKind};
use std::fmt::Display;

pub(super) fn unusable(subject: impl Display, why: impl Display) -> Error {
    Error::new(
        ErrorKind::Config,
        format_args!("{subject} cannot be used: {why}"),
    )
}
