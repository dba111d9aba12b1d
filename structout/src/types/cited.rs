//! A value with the passage that it rests on.

use crate::Structured;
use serde::{Deserialize, Serialize};

/// Any value, after the passage of the source that it rests on.
///
/// The passage must be in the source. That the value follows from it is the model's word.
///
/// ```
/// use structout::{Cited, Structured};
///
/// let source = "No animals may be kept in the flat.";
/// let reply = r#"{"quote": "No animals may be kept", "value": false}"#;
/// let pets = Cited::<bool>::parse_from(reply, source)?;
/// assert!(!pets.value.value);
/// assert_eq!(pets.span(""), Some(0..22));
/// # Ok::<(), structout::ParseError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, Structured)]
#[structured(crate = crate, description = "")]
pub struct Cited<T> {
    /// The passage, as the model spelled it.
    #[structured(quoted, description = "The passage that shows the value")]
    pub quote: String,
    /// The value that the model has derived from the passage.
    #[structured(description = "")]
    pub value: T,
}
