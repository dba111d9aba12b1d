//! What a call gives.

use crate::chat::{Attempt, Mode, Usage};
use crate::report::Repair;
use serde::{Deserialize, Serialize};

/// A valid value, and how it came about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Response<T> {
    /// The value.
    pub value: T,
    /// The tokens of all the call's requests.
    pub usage: Usage,
    /// Each reply of a provider, the valid one last. Empty if an advisor answered by itself.
    pub attempts: Vec<Attempt>,
    /// What had to be forgiven in the valid reply.
    pub repairs: Vec<Repair>,
    /// The mode that gave the value. Never [`Mode::Auto`].
    pub mode: Mode,
}
