//! The error for choices, an example or a schema that a call cannot use.

use crate::chat::{Error, ErrorKind};
use std::fmt::Display;

pub(crate) fn unusable(subject: impl Display, why: impl Display) -> Error {
    Error::new(
        ErrorKind::Config,
        format_args!("{subject} cannot be used: {why}"),
    )
}
