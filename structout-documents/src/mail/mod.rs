//! Mail: its main headers, the body that a mail program shows, and its attachments.

mod parts;

use crate::content::{Block, Inline, Writer};
use crate::format::Format;
use crate::limits::MAX_ATTACHMENT_DEPTH;
use crate::{Error, ErrorKind, Omitted, Position, html};
use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

/// The most attached mails in one file. The parser needs stack for each that is inside another.
const MAX_MAILS: usize = 1000;

/// Adds the text of an attachment.
type WriteFile<'w> = &'w dyn Fn(&[u8], Format, &mut Writer) -> Result<(), Error>;

pub(crate) fn write(
    bytes: &[u8],
    write_file: WriteFile<'_>,
    writer: &mut Writer,
) -> Result<(), Error> {
    let kind = b"message/";
    if bytes
        .windows(kind.len())
        .filter(|window| window.eq_ignore_ascii_case(kind))
        .count()
        > MAX_MAILS
    {
        return Err(Error::too_large(format_args!(
            "it has over {MAX_MAILS} attached mails"
        )));
    }
    let bytes = bytes
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(bytes)
        .trim_ascii_start();
    let mail = MessageParser::new().parse(bytes);
    match mail.filter(|mail| {
        mail.from().is_some() || mail.subject().is_some() || mail.content_type().is_some()
    }) {
        Some(_) if !has_blank_line(bytes) => {
            Err(Error::damaged("the mail is cut off in its headers"))
        }
        Some(mail) => write_mail(&mail, write_file, writer),
        None => Err(Error::new(
            ErrorKind::Mislabelled,
            "the file does not start with the headers of a mail",
        )),
    }
}

fn has_blank_line(bytes: &[u8]) -> bool {
    bytes
        .split_inclusive(|byte| *byte == b'\n')
        .any(|line| line.trim_ascii().is_empty())
}

fn write_mail(
    mail: &Message<'_>,
    write_file: WriteFile<'_>,
    writer: &mut Writer,
) -> Result<(), Error> {
    if !parts::is_whole(mail) {
        return Err(Error::damaged(
            "a part of the mail is cut off, or does not decode",
        ));
    }
    if mail.is_content_type("multipart", "encrypted")
        || mail.is_content_type("application", "pkcs7-mime")
    {
        return Err(Error::new(
            ErrorKind::Encrypted,
            "the mail is encrypted: save a decrypted copy",
        ));
    }
    writer.tight_lines(headers(mail));
    // Where a mail has both forms, a person is shown the HTML. Some programs leave that empty.
    let start = (writer.document.text.len(), writer.document.omissions.len());
    write_bodies(mail, mail.html_bodies(), writer)?;
    if start == (writer.document.text.len(), writer.document.omissions.len()) {
        write_bodies(mail, mail.text_bodies(), writer)?;
    }
    for (number, part) in (1..).zip(mail.attachments()) {
        let name = part
            .attachment_name()
            .map_or(format!("attachment {number}"), one_line);
        let outcome = writer.in_attachment(&name, |writer| {
            write_attachment(mail, part, &name, write_file, writer)
        });
        outcome.map_err(|error| error.in_file(&name))?;
    }
    Ok(())
}

fn write_bodies<'p>(
    mail: &Message<'_>,
    bodies: impl Iterator<Item = &'p MessagePart<'p>>,
    writer: &mut Writer,
) -> Result<(), Error> {
    for part in bodies {
        match &part.body {
            PartType::Html(_) => html::write(&parts::text_of(mail, part)?, writer)?,
            PartType::Text(text) if !text.trim().is_empty() => {
                writer.lines(parts::text_of(mail, part)?.trim_end())?
            }
            _ => {}
        }
    }
    Ok(())
}

fn headers(mail: &Message<'_>) -> Vec<Inline> {
    let headers = [
        ("From", mail.from().map(addresses)),
        ("To", mail.to().map(addresses)),
        ("Cc", mail.cc().map(addresses)),
        ("Date", mail.header_raw("Date").map(str::to_owned)),
        ("Subject", mail.subject().map(str::to_owned)),
    ];
    let line = |(name, value): (&str, Option<String>)| {
        Some(Inline {
            position: Some(Box::new(Position::Part(name.into()))),
            ..Inline::new(format!("{name}: {}", one_line(&value?)))
        })
    };
    headers.into_iter().filter_map(line).collect()
}

fn addresses(list: &Address<'_>) -> String {
    let shown = list.iter().map(|one| match (one.name(), one.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    });
    Vec::from_iter(shown).join(", ")
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn write_attachment(
    mail: &Message<'_>,
    part: &MessagePart<'_>,
    name: &str,
    write_file: WriteFile<'_>,
    writer: &mut Writer,
) -> Result<(), Error> {
    if writer.attachment_depth() > MAX_ATTACHMENT_DEPTH {
        return Err(Error::too_large(format_args!(
            "its attachments nest more than {MAX_ATTACHMENT_DEPTH} deep"
        )));
    }
    let bytes = part.contents();
    let format = match &part.body {
        PartType::Message(_) => Format::Mail,
        _ => match format_of(part, name)? {
            Ok(format) => format,
            Err(kind) => {
                writer.omit(kind, None);
                return Ok(());
            }
        },
    };
    writer.part(
        "name",
        vec![Block::Heading(
            1,
            Inline::new(format!("Attachment: {name}")),
        )],
    )?;
    match (&part.body, format) {
        (PartType::Message(mail), _) => write_mail(mail, write_file, writer),
        (PartType::Text(_) | PartType::Html(_), Format::Html) => {
            html::write(&parts::text_of(mail, part)?, writer)
        }
        (PartType::Text(_), Format::Text) => {
            writer.lines(parts::text_of(mail, part)?.trim_start_matches('\u{feff}'))
        }
        _ => write_file(bytes, format, writer),
    }
}

/// The format of an attachment, or why it is left out. Mail programs name and type them carelessly, so the content counts first.
fn format_of(part: &MessagePart<'_>, name: &str) -> Result<Result<Format, Omitted>, Error> {
    let (bytes, named) = (part.contents(), Format::of_name(name));
    let format = match Format::of_binary(bytes, named) {
        Ok(Some(format)) => format,
        Err(error) if error.kind() != ErrorKind::Unsupported => return Err(error),
        _ if bytes.is_empty() => return Ok(Err(Omitted::Attachment)),
        _ if named.is_some() => Format::of(bytes, named)?,
        Ok(None) if part.is_text_html() => Format::Html,
        Ok(None) if part.is_text() => Format::Text,
        _ => return Ok(Err(Omitted::Attachment)),
    };
    #[cfg(feature = "image")]
    let is_logo = format == Format::Image && crate::picture::is_small(bytes);
    #[cfg(not(feature = "image"))]
    let is_logo = format == Format::Image;
    Ok(if is_logo {
        Err(Omitted::Picture)
    } else {
        Ok(format)
    })
}
