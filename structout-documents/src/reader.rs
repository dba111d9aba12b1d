//! The settings for reading files, and the choice of each format's reader.

use crate::content::Writer;
use crate::format::Format;
use crate::limits::MAX_FILE_BYTES;
use crate::{Document, Error, ErrorKind, Ocr, Tesseract};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, ScopedJoinHandle};

const STACK_BYTES: usize = 32 << 20;

/// Reads files with a password, or with another OCR than the default.
///
/// Reading blocks the thread, with OCR for seconds a page.
///
/// ```no_run
/// use structout_documents::{Reader, Tesseract};
///
/// let reader = Reader::new().password("secret").ocr(Tesseract::new().languages("deu+eng"));
/// let document = reader.open("statement.pdf")?;
/// # Ok::<(), structout_documents::Error>(())
/// ```
#[derive(Clone)]
pub struct Reader {
    password: String,
    ocr: Option<Arc<dyn Ocr>>,
}

impl Reader {
    /// A reader with no password, which uses [`Tesseract`] if that is installed.
    pub fn new() -> Self {
        Self {
            password: String::new(),
            ocr: Some(Arc::new(Tesseract::new())),
        }
    }

    /// Sets the password for encrypted PDFs.
    #[must_use]
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.password = password.into();
        self
    }

    /// Sets what reads scans and photos.
    #[must_use]
    pub fn ocr(mut self, ocr: impl Ocr + 'static) -> Self {
        self.ocr = Some(Arc::new(ocr));
        self
    }

    /// Runs no OCR, so that a scan is an error.
    #[must_use]
    pub fn without_ocr(mut self) -> Self {
        self.ocr = None;
        self
    }

    /// Reads a file. If the extension of its name is that of a format, its content must be too.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Document, Error> {
        let path = path.as_ref();
        let read = || {
            let bytes = bytes_of(path)?;
            self.read_named(&bytes, Format::of_name(&path.to_string_lossy()))
        };
        read().map_err(|error| error.in_file(path.display()))
    }

    /// Reads a file's bytes, whose content tells the format.
    pub fn read(&self, bytes: impl AsRef<[u8]>) -> Result<Document, Error> {
        self.read_named(bytes.as_ref(), None)
    }

    fn read_named(&self, bytes: &[u8], named: Option<Format>) -> Result<Document, Error> {
        check_size(bytes.len() as u64)?;
        let read = || {
            let mut writer = Writer::default();
            self.write(bytes, Format::of(bytes, named)?, &mut writer)?;
            writer.finish()
        };
        // On a thread of its own, deep nesting has room, and a panic in a format's crate ends only that thread.
        let outcome = thread::scope(|scope| {
            let reading = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, read);
            reading.map(ScopedJoinHandle::join).map_err(io_error)
        })?;
        outcome.unwrap_or_else(|payload| match payload.downcast::<Error>() {
            Ok(error) => Err(*error),
            Err(_) => Err(Error::damaged("its reader has failed on it")),
        })
    }

    /// Adds the text of a file or an attachment.
    fn write(&self, bytes: &[u8], format: Format, writer: &mut Writer) -> Result<(), Error> {
        match format {
            #[cfg(feature = "pdf")]
            Format::Pdf => crate::pdf::write(bytes, &self.password, self.ocr.as_deref(), writer),
            #[cfg(feature = "image")]
            Format::Image => crate::picture::write(bytes, self.ocr.as_deref(), writer),
            #[cfg(feature = "docx")]
            Format::Docx => crate::office::docx::write(bytes, writer),
            #[cfg(feature = "xlsx")]
            Format::Xlsx => crate::office::xlsx::write(bytes, writer),
            #[cfg(feature = "html")]
            Format::Html => crate::html::write(&crate::html::decode(bytes)?, writer),
            #[cfg(feature = "mail")]
            Format::Mail => crate::mail::write(
                bytes,
                &|bytes, format, writer| self.write(bytes, format, writer),
                writer,
            ),
            #[cfg(feature = "text")]
            Format::Text => writer.lines(&crate::text::decode(bytes, encoding_rs::UTF_8)?),
            #[allow(unreachable_patterns)]
            _ => {
                let why = format!(
                    "{format} needs the feature `{}` of structout-documents",
                    format.feature()
                );
                Err(Error::new(ErrorKind::Unsupported, why))
            }
        }
    }
}

impl Document {
    /// Reads a file, with the defaults of a [`Reader`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Reader::new().open(path)
    }

    /// Reads a file's bytes, whose content tells the format.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        Reader::new().read(bytes)
    }
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, Error> {
    let file = File::open(path).map_err(io_error)?;
    let size = file.metadata().map_err(io_error)?.len();
    check_size(size)?;
    // A pipe or a device has no size to check.
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(io_error)?;
    Ok(bytes)
}

fn io_error(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, cause.to_string()).caused_by(cause)
}

fn check_size(bytes: u64) -> Result<(), Error> {
    match bytes > MAX_FILE_BYTES {
        true => Err(Error::too_large(format_args!(
            "it has over {} MiB",
            MAX_FILE_BYTES >> 20
        ))),
        false => Ok(()),
    }
}

impl Default for Reader {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("has_password", &!self.password.is_empty())
            .field("has_ocr", &self.ocr.is_some())
            .finish()
    }
}
