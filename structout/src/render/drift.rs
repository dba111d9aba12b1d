//! The comparison behind [`assert_schema!`](crate::assert_schema).

use super::{Message, Writer};

/// Compares `saved` with `schema`, which has no white space between its tokens. Returns a message
/// that shows the first difference, if any.
pub const fn drift(schema: &str, saved: &str) -> Option<Message> {
    let mut schema_rest = schema.as_bytes();
    let mut saved_rest = saved.as_bytes();
    // An editor may have saved a byte order mark.
    if let [0xef, 0xbb, 0xbf, rest @ ..] = saved_rest {
        saved_rest = rest;
    }
    let mut in_string = false;
    let mut escaped = false;
    let mut line = 1;
    loop {
        match (schema_rest, saved_rest) {
            ([], []) => return None,
            (_, [space @ (b' ' | b'\t' | b'\r' | b'\n'), rest @ ..]) if !in_string => {
                if *space == b'\n' {
                    line += 1;
                }
                saved_rest = rest;
            }
            ([byte, left @ ..], [other, right @ ..]) if *byte == *other => {
                let is_quote = *byte == b'"' && !escaped;
                if is_quote {
                    in_string = !in_string;
                }
                escaped = *byte == b'\\' && !escaped;
                schema_rest = left;
                saved_rest = right;
            }
            _ => break,
        }
    }
    let mut digits = [0; 20];
    let mut number = Writer::new(&mut digits);
    number.count(line);
    let digit_count = number.len;

    let mut message = Message::new();
    message.push(b"the schema differs from the saved one at its line ");
    message.push(digits.split_at(digit_count).0);
    message.push(b"\n  now:   ");
    message.push(around(schema, schema.len() - schema_rest.len()));
    message.push(b"\n  saved: ");
    message.push(around(saved, saved.len() - saved_rest.len()));
    Some(message)
}

/// Up to 60 bytes on each side of `at`, within its line.
const fn around(text: &str, at: usize) -> &[u8] {
    let bytes = text.as_bytes();
    let mut start = at;
    while start > 0 && bytes[start - 1] != b'\n' {
        let is_far_enough = at - start >= 60 && text.is_char_boundary(start);
        if is_far_enough {
            break;
        }
        start -= 1;
    }
    let mut end = at;
    while end < bytes.len() && bytes[end] != b'\n' {
        let is_far_enough = end - at >= 60 && text.is_char_boundary(end);
        if is_far_enough {
            break;
        }
        end += 1;
    }
    let (up_to_end, _) = bytes.split_at(end);
    let (_, excerpt) = up_to_end.split_at(start);
    excerpt.trim_ascii()
}
