//! Reading words from pictures.

#[cfg(feature = "image")]
mod glyphs;
#[cfg(feature = "image")]
mod page;
mod tesseract;

#[cfg(feature = "image")]
pub(crate) use page::read_page;
pub use tesseract::Tesseract;

/// Why an [`Ocr`] has failed. An [`std::io::Error`] of the kind `NotFound` means that it is not installed.
pub type OcrError = Box<dyn std::error::Error + Send + Sync>;

/// Reads the words in a picture of one page.
///
/// It need only read upright text: if the words have little confidence, it is given the picture turned.
pub trait Ocr: Send + Sync {
    /// The words in a PNG, line by line.
    fn read(&self, png: &[u8]) -> Result<Vec<OcrWord>, OcrError>;
}

/// A word that an [`Ocr`] has read.
#[derive(Debug, Clone, PartialEq)]
pub struct OcrWord {
    /// The word.
    pub text: String,
    /// Left, top, right and bottom of its ink, in pixels from the picture's top left.
    pub bounds: [f32; 4],
    /// From 0 to 1.
    pub confidence: f32,
}
