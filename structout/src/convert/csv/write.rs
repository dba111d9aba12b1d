//! A list of records as CSV, for examples.

use crate::schema::Json;

pub(super) fn table(columns: &[&str], records: &Json) -> String {
    let Json::Array(records) = records else {
        return records.to_string();
    };
    let mut lines = vec![columns.join(",")];
    for record in records.iter().filter_map(Json::as_object) {
        let cells: Vec<_> = columns.iter().map(|name| cell(record.get(name))).collect();
        let line = cells.join(",");
        // A blank line is no row.
        lines.push(if line.is_empty() { "null".into() } else { line });
    }
    lines.join("\n")
}

/// Text always has quotes, which set it apart from `null` and from a remark.
fn cell(value: Option<&Json>) -> String {
    let text = match value {
        None => return String::new(),
        Some(null) if null.is("null") => return String::new(),
        Some(Json::Token(token)) => return token.clone(),
        Some(Json::String(text)) => text.clone(),
        Some(nested) => nested.to_string(),
    };
    format!("\"{}\"", text.replace('"', "\"\""))
}
