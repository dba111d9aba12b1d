//! When two values count as the same. Nothing is fuzzy: one wrong digit is a wrong identifier.

use crate::schema::{Absence, ObjectKind, Outline, OutlineEntry};
use crate::value::{AnswerNode, Content};
use chrono::DateTime;
use std::net::IpAddr;
use unicode_normalization::UnicodeNormalization;

const EMPTY_VALUES: [&str; 6] = ["null", "false", "0", "\"\"", "[]", "{}"];

/// How a value is compared.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// It means the same as leaving it out.
    Absent,
    /// As a whole. That includes an empty value whose being there says something, such as a list's item.
    Leaf,
    List,
    Object,
}

pub(crate) fn form_of(outline: &Outline, entry: &OutlineEntry, node: &AnswerNode) -> Form {
    if is_absent(entry, node) {
        return Form::Absent;
    }
    let has_value =
        |(key, value): &(String, _)| !is_absent(outline.entry(entry.member(key)), value);
    let is_empty_record =
        || entry.kind == ObjectKind::Record && !node.members().iter().any(has_value);
    match &node.content {
        Content::List(items) if !items.is_empty() => Form::List,
        Content::Object(_) if entry.absence != Absence::Never || !is_empty_record() => Form::Object,
        _ => Form::Leaf,
    }
}

fn is_absent(entry: &OutlineEntry, node: &AnswerNode) -> bool {
    let has_no_parts = node.children().next().is_none();
    match &entry.absence {
        Absence::Nothing => node.is_null() || (node.is_list() && has_no_parts),
        Absence::Empty => has_no_parts && EMPTY_VALUES.contains(&&*node.canonical()),
        Absence::Default(default) => node.canonical() == *default,
        Absence::Never => false,
    }
}

/// A text that is equal for equal leaves, whatever their spelling.
pub(crate) fn leaf_key(entry: &OutlineEntry, node: &AnswerNode) -> String {
    match &node.content {
        Content::String(text) => format!("\"{}", normal_form(entry.format.as_deref(), text)),
        Content::Object(_) => "{}".to_owned(),
        _ => node.canonical(),
    }
}

fn normal_form(format: Option<&str>, text: &str) -> String {
    match format {
        Some("date-time") if let Ok(time) = DateTime::parse_from_rfc3339(text) => {
            format!("{:?}", time.to_utc())
        }
        Some("time") if let Some((whole, fraction)) = text.split_once('.') => {
            let len = fraction.bytes().take_while(u8::is_ascii_digit).count();
            let (digits, offset) = fraction.split_at(len);
            match digits.trim_end_matches('0') {
                "" => format!("{whole}{offset}"),
                digits => format!("{whole}.{digits}{offset}"),
            }
        }
        Some("ipv4" | "ipv6") if let Ok(address) = text.parse::<IpAddr>() => address.to_string(),
        Some("uuid" | "hostname") => text.to_lowercase(),
        _ => {
            let spaced = Vec::from_iter(text.split_whitespace()).join(" ");
            if spaced.is_ascii() {
                spaced
            } else {
                spaced.nfc().collect()
            }
        }
    }
}

/// A text that is equal for objects of the same variant, and empty where the type has only one.
pub(crate) fn variant_key(entry: &OutlineEntry, node: &AnswerNode) -> String {
    let keys = || node.members().iter().map(|(key, _)| &**key);
    match &entry.kind {
        ObjectKind::Record | ObjectKind::Cited => String::new(),
        ObjectKind::KeyedEnum => keys().collect(),
        ObjectKind::Tagged { tags } => {
            let values = tags.iter().filter_map(|tag| node.part(tag));
            values.map(AnswerNode::canonical).collect()
        }
        ObjectKind::Untagged(variants) => {
            let position = variants.iter().position(|variant| {
                let has_required = variant.required.iter().all(|key| node.part(key).is_some());
                has_required && keys().all(|key| variant.declared.contains(key))
            });
            format!("{position:?}")
        }
    }
}
