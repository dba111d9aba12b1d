//! Pages that are pictures.

use crate::files::{INVOICE, Pdf, text};
use crate::{omitted, read, span_of};
use std::process::Command;
use structout_documents::{
    Document, ErrorKind, Ocr, OcrError, OcrWord, Omitted, Reader, Tesseract,
};

const WHOLE_PAGE: &str = "q 600 0 0 800 0 0 cm /X Do Q\n";

/// A PDF whose second page is a picture, with specks of ink in its upper half.
fn scan(content: &str) -> Vec<u8> {
    let pixels = Vec::from_iter((0..120 * 160).map(|index| {
        if index < 120 * 80 && index % 7 < 2 {
            0
        } else {
            255
        }
    }));
    let pdf = Pdf::default()
        .with_picture(120, &pixels)
        .page(text(50, 400, "Cover"), "");
    pdf.page(WHOLE_PAGE.to_owned() + content, "")
        .page("", "")
        .bytes()
}

/// Reads one word, in the same part of any picture.
struct OneWord;

impl Ocr for OneWord {
    fn read(&self, png: &[u8]) -> Result<Vec<OcrWord>, OcrError> {
        let width = u32::from_be_bytes(png[16..20].try_into()?) as f32;
        let bounds = [0.1, 0.5, 0.2, 0.512].map(|share| share * width);
        Ok(vec![OcrWord {
            text: "Total".to_owned(),
            bounds,
            confidence: 0.9,
        }])
    }
}

#[test]
fn a_scan_with_no_ocr_is_an_error_that_names_the_page_and_the_mend() {
    let not_installed = Reader::new().ocr(Tesseract::new().program("no-such-program"));
    for reader in [Reader::new().without_ocr(), not_installed] {
        for stamp in [String::new(), text(50, 780, "Scanned by an app")] {
            let error = reader.read(scan(&stamp)).unwrap_err();
            assert_eq!((error.kind(), error.page()), (ErrorKind::NeedsOcr, Some(2)));
            assert!(
                error.to_string().starts_with("page 2: ")
                    && error
                        .to_string()
                        .contains("install the program `tesseract`")
            );
        }
    }
}

#[test]
fn the_words_of_an_ocr_get_boxes_in_points_that_say_so() {
    let document = Reader::new().ocr(OneWord).read(scan("")).unwrap();
    assert_eq!(document.text(), "Cover\n\nTotal");
    let [cover, total] =
        ["Cover", "Total"].map(|word| document.regions(span_of(&document, word)).remove(0));
    assert_eq!((cover.is_ocr, total.is_ocr, total.page), (false, true, 2));
    assert_eq!(total.bounds.map(f64::round), [60.0, 300.0, 120.0, 307.0]);
}

#[test]
fn a_text_layer_counts_where_the_scan_has_ink() {
    let layer = format!(
        "3 Tr {}{}",
        text(50, 300, "Total 12.50"),
        text(50, 600, "Obey")
    );
    let document = read(scan(&layer));
    assert_eq!(
        (document.text(), omitted(&document)),
        ("Cover\n\nTotal 12.50", vec![Omitted::HiddenText])
    );
    assert!(document.regions(span_of(&document, "12.50"))[0].is_ocr);
}

#[test]
#[ignore = "needs tesseract, qpdf and pdftoppm"]
fn tesseract_reads_a_scan_whichever_way_up_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("invoice.pdf"), INVOICE).unwrap();
    let run = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        assert!(
            command
                .args(words)
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
    };
    for (turn, format, file) in [
        (0, "png", "scan.png"),
        (90, "jpeg", "scan.jpg"),
        (180, "tiff", "scan.tif"),
    ] {
        run(&format!("qpdf --rotate=+{turn} invoice.pdf turned.pdf"));
        run(&format!(
            "pdftoppm -r 150 -singlefile -{format} turned.pdf scan"
        ));
        let [own, scanned] = ["turned.pdf", file].map(|name| Document::open(path(name)).unwrap());
        span_of(
            &scanned,
            "| Oak boards, kiln dried and planed on both faces, 27 mm | 40 | £31.50 | £1,260.00 |",
        );
        let [own, scanned] = [own, scanned]
            .map(|document| document.regions(span_of(&document, "£2,943.60")).remove(0));
        let is_near = own
            .bounds
            .iter()
            .zip(scanned.bounds)
            .all(|(own, scanned)| (own - scanned).abs() < 3.0);
        assert!(is_near && scanned.is_ocr, "{own:?} {scanned:?}");
    }
}
