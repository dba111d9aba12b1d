//! An answer that is not valid, as a `Value`.

use crate::decode::hold_exactly;
use crate::read::{NodeKind, Outline};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::OnceLock;

/// It is kept as text, which loses no digit, and becomes a `Value` only if someone asks.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct LastValue {
    json: String,
    #[serde(skip)]
    value: OnceLock<Option<Value>>,
}

/// Deeper than a call reads by default. An error may also have been deserialized from anywhere.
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
        let convert = || {
            let outline = Outline::within(&self.json, MAX_DEPTH)?;
            Some(value_of(&outline, Outline::ROOT))
        };
        self.value.get_or_init(convert).as_ref()
    }
}

fn value_of(outline: &Outline<'_>, node: u32) -> Value {
    let parts = outline.parts(node).into_iter();
    let tree = outline.tree();
    match outline.kind(node) {
        NodeKind::Object => parts
            .map(|(key, part)| (key, value_of(outline, part)))
            .collect(),
        NodeKind::Array => parts.map(|(_, part)| value_of(outline, part)).collect(),
        NodeKind::Number => number(outline.written(node)),
        NodeKind::Bool => tree.is_true(tree.node(node)).into(),
        NodeKind::Null => Value::Null,
        _ => tree.text(node).into(),
    }
}

fn number(digits: &str) -> Value {
    hold_exactly(digits).map_or_else(|| digits.into(), Value::Number)
}
