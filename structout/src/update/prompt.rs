//! What a model is told of a record and of how to change it.

use crate::chat::{Message, framed};
use crate::read::json_string;
use crate::render::type_in;
use crate::report::escaped_step;
use crate::value::AnswerNode;

const RULES: &str = r#"List the changes that a source makes to a record, as JSON. All that you do not name is kept.
"set" changes one value, and null clears it. "add" puts an item at the end of a list ("-") or before an index. "remove" takes out an item or a map's key.
Each path refers to the record as it is shown, whatever else you add or remove."#;

/// The record of the worked cases.
const SAMPLE: &str = r#"{"room": "B2", "seats": 4, "host": "Sales", "tasks": [{"name": "print maps", "hours": 1}, {"name": "book hall", "hours": 2}, {"name": "buy tea", "hours": 1}]}"#;

/// Sources and their changes. Without them, a small model states the whole record again or moves its rows.
const CASES: [(&str, &str); 5] = [
    (
        "Booking the hall will take 6 hours.",
        r#"{"set": "/tasks/1/hours", "value": 6}"#,
    ),
    ("We need no tea after all.", r#"{"remove": "/tasks/2"}"#),
    ("Thanks, see you there.", ""),
    (
        "Please also order lunch, 3 hours.",
        r#"{"add": "/tasks/-", "value": {"name": "order lunch", "hours": 3}}"#,
    ),
    (
        "We meet in C7 now, and there is no host.",
        r#"{"set": "/room", "value": "C7"}, {"set": "/host", "value": null}"#,
    ),
];

/// The longest list whose items are spaced as models write them. In a longer one, the tokens count for more.
const MAX_SPACED_ITEMS: usize = 32;

const HOW_TO_QUOTE: &str =
    "Copy each new value that is marked \"from the source\" exactly as it stands there.";

/// The messages of an update, up to its source. `format` is the format prompt of the record's type.
pub(super) fn messages(record: &AnswerNode, format: &str, has_quotes: bool) -> Vec<Message> {
    let sample = AnswerNode::parse(SAMPLE, usize::MAX).unwrap_or_else(AnswerNode::null);
    let mut opening = Some(format!("{RULES}\n\n{}\n", shown(&sample)));
    let mut messages = Vec::new();
    for (source, changes) in CASES {
        messages.push(Message::user(
            opening.take().unwrap_or_default() + &framed(source),
        ));
        messages.push(answer(changes));
    }
    let type_text = type_in(format);
    let mut words = format!("Now another record, of this type:\n{type_text}\n");
    if has_quotes {
        words.extend([HOW_TO_QUOTE, "\n"]);
    }
    words.extend(["\n", shown(record).trim_end()]);
    // A first case on the record itself sets it apart from the source, and shows that it is not to be copied.
    words.extend(["\n\n", &framed("Hello.")]);
    messages.push(Message::user(words));
    messages.push(answer(""));
    messages
}

fn answer(changes: &str) -> Message {
    Message::assistant(format!(r#"{{"changes": [{changes}]}}"#))
}

fn shown(record: &AnswerNode) -> String {
    let mut text = String::from("The record:\n");
    write_values(record, "", &mut text);
    text
}

/// Writes a line for each field and for each item, since a model cannot count its way to the 142nd row.
fn write_values(node: &AnswerNode, pointer: &str, text: &mut String) {
    if node.children().next().is_none() {
        return write_line(pointer, &node.to_string(), text);
    }
    for (step, part) in node.parts() {
        let pointer = format!("{pointer}/{}", escaped_step(&step));
        match node.is_list() && !has_items(part) {
            true if node.items().len() > MAX_SPACED_ITEMS => {
                write_line(&pointer, &part.to_string(), text)
            }
            true => write_line(&pointer, &format!("{part:#}"), text),
            false => write_values(part, &pointer, text),
        }
    }
}

fn write_line(pointer: &str, json: &str, text: &mut String) {
    text.extend([&json_string(pointer), ": ", json, "\n"]);
}

fn has_items(node: &AnswerNode) -> bool {
    !node.items().is_empty() || node.children().any(has_items)
}
