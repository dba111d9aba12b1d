//! What a model is told of a record and of how to change it.

use crate::read::json_string;
use crate::report::escaped_step;
use crate::value::AnswerNode;

pub(crate) const FORMAT: &str = r#"Answer only with JSON of this type:
{changes: Array<{set: path, value: any} | {add: path, value: any} | {remove: path}>}"#;

const RULES: &str = r#"List the changes that the source makes to this record. All that you do not name is kept.
- {"set": "/field", "value": ..} changes one value, and null clears it.
- {"add": "/list/-", "value": ..} appends an item. With an index for "-", it goes before that item.
- {"remove": "/list/0"} removes an item or a map's key.
Each path refers to the record as it is shown, whatever else you add or remove. If nothing changes, the list is empty."#;

const HOW_TO_QUOTE: &str =
    "Copy each new value that is marked \"from the source\" exactly as it stands there.";

/// The instructions for an update. `format` is the format prompt of the record's type.
pub(super) fn instructions(record: &AnswerNode, format: &str, has_quotes: bool) -> String {
    let (_, type_text) = format.split_once('\n').unwrap_or_default();
    let mut text =
        format!("A record has this type:\n{type_text}\n\nThese are its values, by path:\n");
    write_values(record, "", &mut text);
    text.extend(["\n", RULES]);
    if has_quotes {
        text.extend(["\n", HOW_TO_QUOTE]);
    }
    text
}

/// Writes a line for each field and for each item, since a model cannot count its way to the 142nd row.
fn write_values(node: &AnswerNode, pointer: &str, text: &mut String) {
    if node.children().next().is_none() {
        return write_line(node, pointer, text);
    }
    for (step, part) in node.parts() {
        let pointer = format!("{pointer}/{}", escaped_step(&step));
        match node.is_list() && !has_items(part) {
            true => write_line(part, &pointer, text),
            false => write_values(part, &pointer, text),
        }
    }
}

fn write_line(node: &AnswerNode, pointer: &str, text: &mut String) {
    text.extend([&json_string(pointer), ": ", &node.to_string(), "\n"]);
}

fn has_items(node: &AnswerNode) -> bool {
    !node.items().is_empty() || node.children().any(has_items)
}
