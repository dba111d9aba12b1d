//! Files as text for [`structout`], with a page and a box for each value.
//!
//! A [`Document`] is the text that a person sees in a PDF, a scan, a Word or Excel file, a web page or
//! a mail, as plain Markdown. It knows where each byte of that text stands in the file.
//!
//! ```no_run
//! use structout::{Client, Structured};
//! use structout_documents::Document;
//!
//! #[derive(Structured)]
//! #[structured(quoted)]
//! struct Invoice {
//!     number: String,
//!     total: f64,
//! }
//!
//! # async fn run(client: Client) -> Result<(), Box<dyn std::error::Error>> {
//! let document = Document::open("invoice.pdf")?;
//! let full = Invoice::extract(&client, &document).response().await?;
//! for (pointer, span) in full.spans() {
//!     for region in document.regions(span) {
//!         println!("{pointer}: page {}, {:?}", region.page, region.bounds);
//!     }
//! }
//! std::fs::write("review.html", document.review_html(&full))?;
//! # Ok(()) }
//! ```
//!
//! Each format is a feature, and all are on by default: `pdf`, `image`, `docx`, `xlsx`, `html`, `mail`
//! and `text`. A [`Reader`] takes a password, or another [`Ocr`].

// The formats share code, of which each uses only a part.
#![cfg_attr(
    not(all(feature = "pdf", feature = "docx", feature = "xlsx", feature = "mail")),
    allow(dead_code, unused_imports, unused_variables)
)]

mod colour;
mod content;
mod document;
mod error;
mod format;
#[cfg(feature = "html")]
mod html;
#[cfg(feature = "image")]
mod layout;
mod limits;
#[cfg(feature = "mail")]
mod mail;
mod ocr;
#[cfg(any(feature = "docx", feature = "xlsx"))]
mod office;
#[cfg(feature = "pdf")]
mod pdf;
#[cfg(feature = "image")]
mod picture;
mod place;
#[cfg(feature = "image")]
mod raster;
mod reader;
mod review;
mod text;

pub use document::Document;
pub use error::{Error, ErrorKind};
pub use ocr::{Ocr, OcrError, OcrWord, Tesseract};
pub use place::{Omission, Omitted, Page, Place, Position, Region};
pub use reader::Reader;
