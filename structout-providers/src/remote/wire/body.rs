//! An encoded request's URL path and JSON body.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_core::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use structout::chat::{Attachment, Message, Role};

pub(in crate::remote) struct Body {
    /// The path segments after the base URL. Each is escaped, so a model's name stays a single segment.
    pub path: Vec<String>,
    pub query: Option<(&'static str, &'static str)>,
    pub json: Value,
}

impl Body {
    pub(super) fn new(path: &[&str], json: Value) -> Self {
        Self {
            path: path.iter().map(|segment| (*segment).to_owned()).collect(),
            query: None,
            json,
        }
    }

    /// Sets the field at a path such as `options/temperature`.
    pub(super) fn set(&mut self, path: &str, value: impl Into<Value>) {
        let mut field = &mut self.json;
        for key in path.split('/') {
            field = &mut field[key];
        }
        *field = value.into();
    }

    /// Sets the field if there is a value.
    pub(super) fn set_some(&mut self, path: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.set(path, value);
        }
    }

    pub fn into_bytes(mut self, extra: &Map<String, Value>) -> serde_json::Result<Vec<u8>> {
        merge(&mut self.json, extra);
        serde_json::to_vec(&WithVerbatim(&self.json))
    }
}

fn merge(target: &mut Value, extra: &Map<String, Value>) {
    let Value::Object(fields) = target else {
        return;
    };
    for (key, value) in extra {
        match (fields.get_mut(key), value) {
            (_, Value::Null) => _ = fields.remove(key),
            (Some(own @ Value::Object(_)), Value::Object(more)) => merge(own, more),
            _ => _ = fields.insert(key.clone(), value.clone()),
        }
    }
}

/// The first of the two items that stand for a verbatim value. Users' texts are never a list's items.
const VERBATIM: &str = "\0verbatim";

/// Stands for JSON that is written as it is. A `Value` would sort a schema's keys, and round the numbers
/// of a model's turn.
pub(super) fn verbatim(json: &str) -> Value {
    Value::from([VERBATIM, json])
}

/// Serializes a value, with the text of each [`verbatim`] in it.
pub(super) struct WithVerbatim<'a>(pub &'a Value);

impl Serialize for WithVerbatim<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(key, value)| (key, Self(value))))
            }
            Value::Array(items) => match &items[..] {
                [mark, Value::String(json)] if mark == VERBATIM => {
                    let raw: &RawValue = serde_json::from_str(json).map_err(S::Error::custom)?;
                    raw.serialize(serializer)
                }
                _ => serializer.collect_seq(items.iter().map(Self)),
            },
            scalar => scalar.serialize(serializer),
        }
    }
}

pub(super) fn base64(attachment: &Attachment) -> String {
    BASE64_STANDARD.encode(&attachment.bytes)
}

/// The name of a message's role. `model` is the vendor's name for the assistant role.
pub(super) fn role(message: &Message, model: &'static str) -> &'static str {
    if message.role == Role::Assistant {
        model
    } else {
        "user"
    }
}
