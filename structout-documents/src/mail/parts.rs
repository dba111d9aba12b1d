//! The text of a mail's parts, and whether they are whole.

use crate::{Error, ErrorKind, html, text};
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Encoding, Message, MessagePart, MimeHeaders};
use std::borrow::Cow;

/// The parser gives what it can of a mail that is cut off.
pub(super) fn is_whole(mail: &Message<'_>) -> bool {
    let root = mail.root_part();
    let is_complete = match attribute(root, "boundary") {
        Some(boundary) => {
            let last_line = format!("--{boundary}--");
            let mut lines = mail.raw_message().rsplit(|byte| *byte == b'\n');
            lines.any(|line| line.starts_with(last_line.as_bytes()))
        }
        None if root.encoding == Encoding::Base64 => {
            raw_body(mail, root)
                .iter()
                .filter(|byte| !byte.is_ascii_whitespace())
                .count()
                % 4
                == 0
        }
        None => true,
    };
    is_complete && !mail.parts.iter().any(|part| part.is_encoding_problem)
}

pub(super) fn text_of<'p>(
    mail: &Message<'_>,
    part: &'p MessagePart<'_>,
) -> Result<Cow<'p, str>, Error> {
    let parsed = part.text_contents().unwrap_or_default();
    let is_declared = attribute(part, "charset")
        .is_some_and(|charset| !charset.to_ascii_lowercase().ends_with("ascii"));
    let text = match parsed {
        _ if is_declared
            && parsed.contains(char::REPLACEMENT_CHARACTER)
            && !has_own_replacements(mail, part) =>
        {
            return Err(Error::new(
                ErrorKind::Encoding,
                "the mail's text is not in the charset that it declares",
            ));
        }
        _ if is_declared || parsed.is_ascii() => Cow::Borrowed(parsed),
        _ if part.is_text_html() => html::decode(&bytes_of(mail, part))?.into_owned().into(),
        _ => text::decode(&bytes_of(mail, part), encoding_rs::UTF_8)?
            .into_owned()
            .into(),
    };
    let is = |name, value: &str| {
        attribute(part, name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    };
    Ok(if is("format", "flowed") {
        unflowed(&text, is("delsp", "yes")).into()
    } else {
        text
    })
}

/// Whether the text is valid, and an earlier program has put the replacement characters in it.
fn has_own_replacements(mail: &Message<'_>, part: &MessagePart<'_>) -> bool {
    str::from_utf8(&bytes_of(mail, part)).is_ok()
}

fn attribute<'p>(part: &'p MessagePart<'_>, name: &str) -> Option<&'p str> {
    part.content_type()?.attribute(name)
}

fn raw_body<'m>(mail: &'m Message<'_>, part: &MessagePart<'_>) -> &'m [u8] {
    mail.raw_message
        .get(part.offset_body as usize..part.offset_end as usize)
        .unwrap_or_default()
}

fn bytes_of(mail: &Message<'_>, part: &MessagePart<'_>) -> Vec<u8> {
    let raw = raw_body(mail, part);
    let decoded = match part.encoding {
        Encoding::Base64 => base64_decode(raw),
        Encoding::QuotedPrintable => quoted_printable_decode(raw),
        Encoding::None => None,
    };
    decoded.unwrap_or_else(|| raw.to_vec())
}

/// Joins the lines that the sender's program has wrapped, each of which ends with a space.
fn unflowed(text: &str, deletes_space: bool) -> String {
    let mut joined = String::new();
    let mut open_depth = None;
    for line in text.lines() {
        let body = line.trim_start_matches('>');
        let depth = line.len() - body.len();
        if open_depth == Some(depth) {
            joined.truncate(joined.len() - 1 - usize::from(deletes_space));
            joined.push_str(body.strip_prefix(' ').unwrap_or(body));
        } else {
            joined.push_str(line);
        }
        joined.push('\n');
        open_depth =
            Some(depth).filter(|_| body.ends_with(' ') && !body.trim().is_empty() && body != "-- ");
    }
    joined
}
