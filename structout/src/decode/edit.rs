//! What the decoder changed in a node.

use crate::report::Repair;
use std::borrow::Cow;

pub(super) struct Fix {
    pub node: u32,
    /// The repair to report. `None` for a reading that counts as exact, such as `42.0` for an integer.
    pub repair: Option<Repair>,
    pub edit: Edit,
}

/// How a node would have to be written to mean, as strict JSON, what it was read as.
#[derive(Clone)]
pub(crate) enum Edit {
    None,
    Name(Cow<'static, str>),
    AsString,
    Json(String),
    /// Set on a key: leave the member out.
    Drop,
    IntoList,
}
