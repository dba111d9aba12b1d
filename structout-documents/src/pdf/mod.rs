//! PDFs. `hayro` interprets each page, and tells our device what is drawn.

mod checks;
mod device;
mod drawing;
mod forms;
mod glyphs;
mod render;
mod scans;
mod strings;
mod visibility;

use crate::content::Writer;
use crate::layout::{PageRows, PageText};
use crate::picture::{PageSource, write_pages};
use crate::{Error, ErrorKind, Omitted, Reader};
use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use image::RgbImage;
use render::Renderer;
use std::sync::Arc;

/// An open PDF.
#[derive(Clone)]
pub(crate) struct PdfFile(Arc<Pdf>);

pub(crate) fn write(bytes: &[u8], reader: &Reader, writer: &mut Writer) -> Result<(), Error> {
    checks::check_bytes(bytes, writer)?;
    let pdf = Pdf::new_with_password(bytes.to_vec(), &reader.password);
    let file = PdfFile(Arc::new(pdf.map_err(|cause| load_error(cause, reader))?));
    let pages = file.rows_of_pages(reader, writer)?;
    write_pages(pages, PageSource::Pdf(file), writer)
}

impl PdfFile {
    fn rows_of_pages(&self, reader: &Reader, writer: &mut Writer) -> Result<Vec<PageRows>, Error> {
        let mut checker = checks::Checker::new(&self.0)?;
        let mut pages = Pages {
            reader,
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

    pub fn draw_pages(&self, pixels: &[u32], show: &mut dyn FnMut(Option<RgbImage>)) {
        let renderer = Renderer::default();
        for (page, &pixels) in self.0.pages().iter().zip(pixels) {
            let (width, height) = page.render_dimensions();
            let draw = || renderer.draw(page, pixels as f32 / width.max(height));
            show(std::panic::catch_unwind(std::panic::AssertUnwindSafe(draw)).ok());
        }
    }
}

/// What the pages of one file share.
struct Pages<'r, 'a> {
    reader: &'r Reader,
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
            self.reader,
            &|scale| self.renderer.draw(page, scale),
            omit,
        )?;
        Ok(text)
    }
}

fn load_error(cause: LoadPdfError, reader: &Reader) -> Error {
    let why = match cause {
        LoadPdfError::Invalid => return Error::damaged("its pages cannot be found"),
        LoadPdfError::Decryption(DecryptionError::PasswordProtected)
            if reader.password.is_empty() =>
        {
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
