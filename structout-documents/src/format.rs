//! A file's format, by its content and its name.

use crate::{Error, ErrorKind};
use std::fmt;

/// How much of a text is looked at for tags and mail headers.
const HEAD_BYTES: usize = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Pdf,
    Image,
    Docx,
    Xlsx,
    Html,
    Mail,
    Text,
}

impl Format {
    pub fn of_name(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        Some(match &*extension.to_ascii_lowercase() {
            "pdf" => Self::Pdf,
            "png" | "jpg" | "jpeg" | "tif" | "tiff" | "webp" => Self::Image,
            "docx" | "docm" | "dotx" => Self::Docx,
            "xlsx" | "xlsm" | "xltx" => Self::Xlsx,
            "html" | "htm" | "xhtml" => Self::Html,
            "eml" => Self::Mail,
            "txt" | "md" | "markdown" | "csv" | "tsv" | "json" | "xml" | "log" => Self::Text,
            _ => return None,
        })
    }

    /// The format of a file whose name says that it is `named`. Only the name can tell the kinds of text apart for sure.
    pub fn of(bytes: &[u8], named: Option<Self>) -> Result<Self, Error> {
        if bytes.is_empty() {
            return Err(Error::new(ErrorKind::NoText, "the file is empty"));
        }
        let is_zip = bytes.starts_with(b"PK\x03\x04");
        let found = match (Self::of_binary(bytes, named), named) {
            (Ok(Some(format)), _) => format,
            (Ok(None), Some(named)) if named.is_text() => named,
            (Ok(None), _) => Self::of_text(bytes),
            // Its reader says what the archive lacks.
            (Err(_), Some(named @ (Self::Docx | Self::Xlsx))) if is_zip => named,
            (Err(error), _) => return Err(error),
        };
        match named.filter(|named| *named != found) {
            None => Ok(found),
            Some(named) => {
                let why = format!("the name is that of {named}, but the content is {found}");
                Err(Error::new(ErrorKind::Mislabelled, why))
            }
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Html | Self::Mail | Self::Text)
    }

    /// `None` for any kind of text.
    pub fn of_binary(bytes: &[u8], named: Option<Self>) -> Result<Option<Self>, Error> {
        let unsupported = |what: &str| Err(Error::new(ErrorKind::Unsupported, what));
        let head = &bytes[..bytes.len().min(1024)];
        // A viewer allows other bytes before a PDF's header. So does a text that speaks of PDFs.
        let is_pdf = head.trim_ascii_start().starts_with(b"%PDF-")
            || (named == Some(Self::Pdf) && contains(head, b"%PDF-"));
        match bytes {
            _ if is_pdf => Ok(Some(Self::Pdf)),
            [0x89, b'P', b'N', b'G', ..]
            | [0xff, 0xd8, 0xff, ..]
            | [b'I', b'I', 42, 0, ..]
            | [b'M', b'M', 0, 42, ..]
            | [
                b'R',
                b'I',
                b'F',
                b'F',
                _,
                _,
                _,
                _,
                b'W',
                b'E',
                b'B',
                b'P',
                ..,
            ] => Ok(Some(Self::Image)),
            [b'P', b'K', 3, 4, ..] => match Self::of_zip(bytes) {
                Some(format) => Ok(Some(format)),
                None => unsupported("the file is a ZIP archive, but no Word or Excel file"),
            },
            [0xd0, 0xcf, 0x11, 0xe0, ..]
                if contains(bytes, b"E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k") =>
            {
                let why = "the Office file is encrypted: save it without a password";
                Err(Error::new(ErrorKind::Encrypted, why))
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                unsupported("the file is in an old Office format: save it as .docx, .xlsx or .eml")
            }
            [b'{', b'\\', b'r', b't', b'f', ..] => unsupported("the file is RTF: save it as .docx"),
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Err(Error::new(
                ErrorKind::Encoding,
                "the text is UTF-32: save the file as UTF-8",
            )),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Ok(None),
            _ if head.iter().any(|byte| (0..8).contains(byte)) => match named {
                Some(named) if !named.is_text() => Err(Error::damaged(format_args!(
                    "it does not start as {named} does"
                ))),
                _ => unsupported(
                    "the file is in no format that is read: it has NUL or other control bytes, which text has only as UTF-16 with a byte-order mark",
                ),
            },
            _ => Ok(None),
        }
    }

    /// By the names of the parts, which a ZIP archive stores as they are.
    fn of_zip(bytes: &[u8]) -> Option<Self> {
        let last = |name: &[u8]| bytes.windows(name.len()).rposition(|window| window == name);
        // The archive's own directory comes after any file that is embedded in it.
        match (last(b"word/document"), last(b"xl/workbook.xml")) {
            (None, None) => None,
            (word, excel) if word > excel => Some(Self::Docx),
            _ => Some(Self::Xlsx),
        }
    }

    fn of_text(bytes: &[u8]) -> Self {
        let (head, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(HEAD_BYTES)]);
        let head = head.trim_start().to_ascii_lowercase();
        let tags = [
            "<!doctype html",
            "<html",
            "<body",
            "<table",
            "<div",
            "<p>",
            "<p ",
            "<h1",
        ];
        if head.starts_with('<') && tags.iter().any(|tag| head.contains(tag)) {
            return Self::Html;
        }
        match has_mail_headers(&head) {
            true => Self::Mail,
            false => Self::Text,
        }
    }

    pub fn feature(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Whether the text starts with nothing but headers, among them a sender's address. A memo that starts
/// with `From:` and `Date:` has none, and would lose its other lines if it were read as a mail.
fn has_mail_headers(head: &str) -> bool {
    let lines = head.lines().take_while(|line| !line.is_empty());
    let headers: Vec<_> = lines
        .filter(|line| !line.starts_with([' ', '\t']) && !line.starts_with("from "))
        .collect();
    let is_header = |line: &&str| {
        line.split_once(':')
            .is_some_and(|(name, _)| !name.contains(' '))
    };
    let has = |name: &str| headers.iter().any(|line| line.starts_with(name));
    let has_address = headers
        .iter()
        .any(|line| line.starts_with("from:") && line.contains('@'));
    let is_from_mailer = ["mime-version:", "message-id:", "received:", "content-type:"]
        .into_iter()
        .any(has);
    headers.iter().all(is_header) && (is_from_mailer || (has_address && has("subject:")))
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pdf => "a PDF",
            Self::Image => "a picture",
            Self::Docx => "a Word file",
            Self::Xlsx => "an Excel file",
            Self::Html => "HTML",
            Self::Mail => "a mail",
            Self::Text => "plain text",
        })
    }
}
