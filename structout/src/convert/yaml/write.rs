//! A value as YAML in block style, for examples. Its scalars are JSON's, which YAML reads alike.

use crate::read::json_string;
use crate::schema::Json;

pub(super) fn lines(value: &Json) -> Vec<String> {
    match value {
        _ if !is_block(value) => vec![value.to_string()],
        Json::Object(object) => {
            let members = object.members.iter();
            members
                .flat_map(|(key, value)| member(key, value))
                .collect()
        }
        Json::Array(items) => items.iter().flat_map(item).collect(),
        _ => Vec::new(),
    }
}

fn is_block(value: &Json) -> bool {
    match value {
        Json::Object(object) => !object.members.is_empty(),
        Json::Array(items) => !items.is_empty(),
        Json::Token(_) | Json::String(_) => false,
    }
}

fn member(key: &str, value: &Json) -> Vec<String> {
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    let key = if is_word {
        key.into()
    } else {
        json_string(key)
    };
    if !is_block(value) {
        return vec![format!("{key}: {value}")];
    }
    let content = lines(value).into_iter().map(|line| format!("  {line}"));
    [format!("{key}:")].into_iter().chain(content).collect()
}

fn item(value: &Json) -> Vec<String> {
    let leads = ["- "].into_iter().chain(std::iter::repeat("  "));
    let lines = leads.zip(lines(value));
    lines.map(|(lead, line)| format!("{lead}{line}")).collect()
}
