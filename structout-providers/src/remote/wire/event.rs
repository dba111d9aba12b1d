//! A parsed response or stream event, with helpers to read its fields.
//!
//! Events are read as `Value`s, where a missing or `null` field is just empty, so no field that a
//! vendor adds or omits can lose a good answer.

use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::HashMap;

pub(in crate::remote) struct Event<'a> {
    pub json: &'a Value,
    pub text: &'a str,
}

impl Event<'_> {
    /// The text of the value at `pointer`, such as a tool call's arguments. An object is taken
    /// verbatim, since a `Value` would round its numbers and drop a repeated key.
    pub fn raw_text(&self, pointer: &str) -> String {
        match self.json.pointer(pointer) {
            Some(Value::String(text)) => text.clone(),
            None | Some(Value::Null) => String::new(),
            Some(_) => {
                let mut steps = pointer.split('/').skip(1);
                let written = steps.try_fold(self.text, raw_child);
                written.unwrap_or_default().to_owned()
            }
        }
    }
}

/// The verbatim text of an item or field of `json`.
fn raw_child<'a>(json: &'a str, step: &str) -> Option<&'a str> {
    let child: &'a RawValue = if let Ok(index) = step.parse::<usize>() {
        let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
        items.get(index).copied()?
    } else {
        let fields: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
        fields.get(step).copied()?
    };
    Some(child.get())
}

pub(in crate::remote) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(in crate::remote) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(in crate::remote) fn count(value: &Value) -> u64 {
    given_count(value).unwrap_or_default()
}

/// A count, which some servers write as `120.0` or `"120"`.
pub(super) fn given_count(value: &Value) -> Option<u64> {
    let number = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let rounded = || number().filter(|number| *number >= 0.0 && number.is_finite());
    value
        .as_u64()
        .or_else(|| rounded().map(|number| number.ceil() as u64))
}

/// Starts another tool call or message on a new line, so that the parser sees separate values to
/// compare.
pub(super) fn begin_part(text: &mut String) {
    if !text.is_empty() {
        text.push('\n');
    }
}
