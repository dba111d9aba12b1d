//! The last invalid answer of a failed call, as a `Value`.

use crate::decode::hold_exactly;
use crate::value::{AnswerNode, Content};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::OnceLock;

/// An invalid answer. It is kept as text, which loses no digit, and becomes a `Value` only on demand.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct LastValue {
    json: String,
    #[serde(skip)]
    value: OnceLock<Option<Value>>,
}

/// The limit on nesting, since an error may have been deserialized from anywhere. It is above a call's
/// default.
const MAX_DEPTH: usize = 512;

impl From<String> for LastValue {
    fn from(json: String) -> Self {
        Self {
            json,
            value: OnceLock::new(),
        }
    }
}

impl LastValue {
    pub fn value(&self) -> Option<&Value> {
        let convert = || AnswerNode::parse(&self.json, MAX_DEPTH).map(value_of);
        self.value.get_or_init(convert).as_ref()
    }
}

pub(crate) fn value_of(node: AnswerNode) -> Value {
    match node.content {
        Content::Object(members) => {
            let members = members.into_iter();
            members.map(|(key, part)| (key, value_of(part))).collect()
        }
        Content::List(items) => items.into_iter().map(value_of).collect(),
        Content::Number(digits) => hold_exactly(&digits).map_or(digits.into(), Value::Number),
        Content::Bool(value) => value.into(),
        Content::Null => Value::Null,
        Content::String(text) => text.into(),
    }
}
