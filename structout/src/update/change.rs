//! One difference between a record and its update.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A value that an [update](crate::Client::update) has set, added or removed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The value's JSON Pointer in the new record. For a removed value, its pointer in the old one.
    pub pointer: String,
    /// The old value. `None` for one that was added.
    pub old: Option<Value>,
    /// The new value, which is `null` for a cleared one. `None` for one that was removed.
    pub new: Option<Value>,
}
