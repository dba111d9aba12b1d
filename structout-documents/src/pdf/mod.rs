//! PDFs. `hayro` interprets each page, and tells our device what is drawn.

mod checks;
mod device;
mod drawing;
mod forms;
mod glyphs;
mod paths;
mod render;
mod scans;
mod strings;
mod visibility;

use crate::content::Writer;
use crate::layout::{self, PageRows, PageText};
use crate::raster::PageSource;
use crate::{Error, ErrorKind, Ocr, Omitted};
use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use image::RgbImage;
use render::Renderer;
use std::panic::{AssertUnwindSafe, catch_unwind};

struct PdfFile(AssertUnwindSafe<Pdf>);

pub(crate) fn write(
    bytes: &[u8],
    password: &str,
    ocr: Option<&dyn Ocr>,
    writer: &mut Writer,
) -> Result<(), Error> {
    checks::check_bytes(bytes, writer)?;
    let pdf = Pdf::new_with_password(bytes.to_vec(), password)
        .map_err(|cause| load_error(cause, password))?;
    let file = PdfFile(AssertUnwindSafe(pdf));
    let pages = file.rows_of_pages(ocr, writer)?;
    layout::write(pages, file, writer)
}

impl PdfFile {
    fn rows_of_pages(
        &self,
        ocr: Option<&dyn Ocr>,
        writer: &mut Writer,
    ) -> Result<Vec<PageRows>, Error> {
        let mut checker = checks::Checker::new(&self.0)?;
        let mut pages = Pages {
            ocr,
            cache: InterpreterCache::new(),
            renderer: Renderer::default(),
        };
        let rows_of = |(number, page)| {
            let mut rows = || {
                checker.check_page(page, writer)?;
                let text = pages.text_of(page, &mut |kind| writer.omit(kind, Some(number)))?;
                PageRows::new(text, number, writer)
            };
            rows().map_err(|error| error.on_page(number))
        };
        (1..).zip(self.0.pages().iter()).map(rows_of).collect()
    }
}

impl PageSource for PdfFile {
    fn draw_pages(&self, pixels: &[u32], show: &mut dyn FnMut(Option<RgbImage>)) {
        let renderer = Renderer::default();
        for (page, &pixels) in self.0.pages().iter().zip(pixels) {
            let (width, height) = page.render_dimensions();
            let draw = || renderer.draw(page, pixels as f32 / width.max(height));
            show(catch_unwind(AssertUnwindSafe(draw)).ok());
        }
    }
}

/// What the pages of one file share.
struct Pages<'r, 'a> {
    ocr: Option<&'r dyn Ocr>,
    cache: InterpreterCache<'a>,
    renderer: Renderer<'a>,
}

impl<'a> Pages<'_, 'a> {
    fn text_of(
        &mut self,
        page: &'a Page<'a>,
        omit: &mut dyn FnMut(Omitted),
    ) -> Result<PageText, Error> {
        let mut drawing = device::interpret(page, &self.cache);
        forms::add_fields(page, &mut drawing, omit);
        let mut text =
            visibility::visible_text(&mut drawing, &|scale| self.renderer.draw(page, scale), omit);
        if drawing.lacks_font {
            omit(Omitted::Unreadable);
        }
        scans::complete(
            &mut text,
            &drawing,
            self.ocr,
            &|scale| self.renderer.draw(page, scale),
            omit,
        )?;
        Ok(text)
    }
}

fn load_error(cause: LoadPdfError, password: &str) -> Error {
    let why = match cause {
        LoadPdfError::Invalid => return Error::damaged("its pages cannot be found"),
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) if password.is_empty() => {
            "the PDF is encrypted: set its password with `Reader::password`"
        }
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {
            "the PDF is encrypted, and the password is wrong"
        }
        LoadPdfError::Decryption(_) => {
            "the PDF is encrypted in a way that cannot be read: save it without encryption"
        }
    };
    Error::new(ErrorKind::Encrypted, why)
}
