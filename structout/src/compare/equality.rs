//! When two values count as the same. Nothing is fuzzy: one wrong digit is a wrong identifier.

use crate::schema::{ObjectKind, OutlineEntry};
use crate::value::{AnswerNode, Content};
use chrono::DateTime;
use unicode_normalization::UnicodeNormalization;

/// Whether a value says nothing: `null` and an empty list count as left out.
pub(crate) fn is_absent(node: &AnswerNode) -> bool {
    node.is_null() || (node.is_list() && node.items().is_empty())
}

/// A text that is equal for equal scalars, whatever their spelling.
pub(crate) fn scalar_key(entry: &OutlineEntry, node: &AnswerNode) -> String {
    let Content::String(text) = &node.content else {
        return node.canonical();
    };
    let mut key = String::from('"');
    match entry.format.as_deref() {
        Some("date-time") if let Ok(time) = DateTime::parse_from_rfc3339(text) => {
            key += &format!("{:?}", time.to_utc());
        }
        Some("uuid" | "hostname") => key += &text.to_lowercase(),
        _ => {
            for word in text.split_whitespace() {
                if word.is_ascii() {
                    key += word;
                } else {
                    key.extend(word.nfc());
                }
                key.push(' ');
            }
        }
    }
    key
}

/// A text that is equal for objects of the same variant, and empty where the type has only one.
pub(crate) fn variant_key(entry: &OutlineEntry, node: &AnswerNode) -> String {
    match &entry.kind {
        ObjectKind::Record | ObjectKind::Cited => String::new(),
        ObjectKind::KeyedEnum => node.members().iter().map(|(key, _)| &**key).collect(),
        ObjectKind::Enum { tags } => {
            let values = tags.iter().filter_map(|tag| node.part(tag));
            values.map(AnswerNode::canonical).collect()
        }
    }
}
