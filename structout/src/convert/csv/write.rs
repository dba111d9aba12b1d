//! A list of records as CSV, for examples.

use crate::value::{AnswerNode, Content};

pub(super) fn table(columns: &[&str], records: &AnswerNode) -> String {
    if !records.is_list() {
        return records.to_string();
    }
    let mut lines = vec![columns.join(",")];
    for record in records.children().filter(|record| record.is_object()) {
        let cells: Vec<_> = columns.iter().map(|name| cell(record.part(name))).collect();
        let line = cells.join(",");
        // A blank line is no row.
        lines.push(if line.is_empty() { "null".into() } else { line });
    }
    lines.join("\n")
}

/// One cell. Text always has quotes, which set it apart from `null` and from a remark.
fn cell(value: Option<&AnswerNode>) -> String {
    let Some(value) = value else {
        return String::new();
    };
    let text = match &value.content {
        Content::Null => return String::new(),
        Content::Bool(_) | Content::Number(_) => return value.to_string(),
        Content::String(text) => text.clone(),
        Content::List(_) | Content::Object(_) => value.to_string(),
    };
    format!("\"{}\"", text.replace('"', "\"\""))
}
