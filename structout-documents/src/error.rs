//! Why a file gave no document.

use std::fmt;
use std::sync::Arc;

/// Why a file gave no document. It holds none of the file's text.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    page: Option<usize>,
    /// The file, and the attachments in it that lead to the fault.
    files: Vec<String>,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// The kind of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read from the disk.
    Io,
    /// The format is not one that is read, or its feature is off.
    Unsupported,
    /// The file is not what its name says.
    Mislabelled,
    /// The file is cut off, or a part of it cannot be read.
    Damaged,
    /// The file is encrypted, and the password is missing or wrong.
    Encrypted,
    /// The text is not in the encoding that the file declares, or it declares none and is not UTF-8.
    Encoding,
    /// The file is past a limit on size or depth.
    TooLarge,
    /// A page is a picture, and there is no OCR.
    NeedsOcr,
    /// The OCR has failed.
    Ocr,
    /// The file shows no text.
    NoText,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            page: None,
            files: Vec::new(),
            cause: None,
        }
    }

    pub(crate) fn damaged(why: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, format!("the file is damaged: {why}"))
    }

    pub(crate) fn too_large(what: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::TooLarge,
            format!("the file is past a limit: {what}"),
        )
    }

    pub(crate) fn too_deep() -> Self {
        let most = crate::limits::MAX_DEPTH;
        Self::too_large(format_args!("its elements nest more than {most} deep"))
    }

    pub(crate) fn on_page(mut self, page: usize) -> Self {
        self.page = Some(page);
        self
    }

    pub(crate) fn in_file(mut self, name: impl fmt::Display) -> Self {
        self.files.insert(0, name.to_string());
        self
    }

    pub(crate) fn caused_by(
        mut self,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.cause = Some(cause.into().into());
        self
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The page that the error is about, from 1.
    pub fn page(&self) -> Option<usize> {
        self.page
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for file in &self.files {
            write!(f, "{file}: ")?;
        }
        if let Some(page) = self.page {
            write!(f, "page {page}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}
