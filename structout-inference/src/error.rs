//! The error of loading a model.

use std::fmt;

/// Why a model's files cannot be used.
#[derive(Debug)]
pub struct LoadError(String);

impl LoadError {
    pub(crate) fn new(why: impl fmt::Display) -> Self {
        Self(why.to_string())
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}
