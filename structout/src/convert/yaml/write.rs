//! A value as YAML in block style, for examples. Its scalars are JSON's, which YAML reads alike.

use crate::read::json_string;
use crate::value::AnswerNode;

pub(super) fn lines(value: &AnswerNode) -> Vec<String> {
    if !is_block(value) {
        return vec![value.to_string()];
    }
    let members = value.members().iter();
    let members = members.flat_map(|(key, value)| member(key, value));
    members.chain(value.items().iter().flat_map(item)).collect()
}

fn is_block(value: &AnswerNode) -> bool {
    value.children().next().is_some()
}

fn member(key: &str, value: &AnswerNode) -> Vec<String> {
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

fn item(value: &AnswerNode) -> Vec<String> {
    let leads = ["- "].into_iter().chain(std::iter::repeat("  "));
    let lines = leads.zip(lines(value));
    lines.map(|(lead, line)| format!("{lead}{line}")).collect()
}
