//! An encoded request's URL path and JSON body.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_core::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::sync::Arc;
use structout::chat::{Attachment, Message, OutputSchema, Role};

pub(in crate::remote) struct Body {
    /// The path segments after the base URL. Each is escaped, so a model's name stays a single segment.
    pub path: Vec<String>,
    pub query: Option<(&'static str, &'static str)>,
    pub json: Value,
    /// The schema's JSON Pointer and text. A `Value` may sort its keys, so the text is spliced in
    /// while serializing.
    schema: Option<(&'static str, Arc<str>)>,
}

impl Body {
    pub(super) fn new(path: &[&str], json: Value) -> Self {
        Self {
            path: path.iter().map(|segment| (*segment).to_owned()).collect(),
            query: None,
            json,
            schema: None,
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

    /// Registers `schema` to be written in place of the `null` at `pointer`.
    pub(super) fn put_schema(&mut self, pointer: &'static str, schema: &OutputSchema) {
        self.schema = Some((pointer, schema.json.clone()));
    }

    pub fn into_bytes(mut self, extra: &Map<String, Value>) -> serde_json::Result<Vec<u8>> {
        merge(&mut self.json, extra);
        serde_json::to_vec(&WithSchema {
            value: &self.json,
            schema: self.placed_schema(),
        })
    }

    /// The placeholder and the schema's text, unless an extra field has removed the placeholder.
    fn placed_schema(&self) -> Option<(&Value, &str)> {
        let (pointer, text) = self.schema.as_ref()?;
        let placeholder = self.json.pointer(pointer)?;
        Some((placeholder, &**text))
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

/// Serializes `value`, with the schema's text in place of its placeholder.
struct WithSchema<'a> {
    value: &'a Value,
    schema: Option<(&'a Value, &'a str)>,
}

impl Serialize for WithSchema<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let inner = |value| WithSchema {
            value,
            schema: self.schema,
        };
        if let Some((placeholder, text)) = self.schema
            && std::ptr::eq(self.value, placeholder)
            && placeholder.is_null()
        {
            let schema: &RawValue = serde_json::from_str(text).map_err(S::Error::custom)?;
            return schema.serialize(serializer);
        }
        match self.value {
            Value::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(key, value)| (key, inner(value))))
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(inner)),
            scalar => scalar.serialize(serializer),
        }
    }
}

pub(super) fn base64(attachment: &Attachment) -> String {
    BASE64_STANDARD.encode(&attachment.bytes)
}

/// The name of a message's role. `model` is the vendor's name for the assistant role.
pub(super) fn role(message: &Message, model: &'static str) -> &'static str {
    if message.role == Role::User {
        "user"
    } else {
        model
    }
}
