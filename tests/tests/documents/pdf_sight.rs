//! What a person does not see of a PDF stays out, and all else stays in.

use crate::files::{Pdf, text};
use crate::{omitted, read};
use structout_documents::{Document, Omitted};

/// Covers the place at which [`word`] draws.
const BAND: &str = "40 580 200 40 re";
const PICTURE: &str = "q 200 0 0 40 40 580 cm /X Do Q";

fn word() -> String {
    text(50, 200, "Obey")
}

/// The page with a line that is plain to see, and a picture of one `grey` as `/X`.
fn page(content: &str, grey: u8) -> Document {
    let mut pdf = Pdf::default().with_picture(2, &[grey; 4]);
    pdf.resources += "/ExtGState<</Clear<</ca 0>>/Half<</ca 0.5>>/Marker<</BM/Multiply>>>>";
    read(pdf.page(text(50, 100, "Shown") + content, "").bytes())
}

#[test]
fn hidden_text_stays_out_and_the_document_says_so() {
    let word = word();
    for (content, grey) in [
        (format!("1 g {word}"), 0),
        (format!("0.97 g {word}"), 0),
        (format!("3 Tr {word}"), 0),
        (format!("/Clear gs {word}"), 0),
        (format!("0 0 1 rg {BAND} f {word}"), 0),
        (format!("q {BAND} 0 0 9 9 re W n {BAND} f Q {word}"), 0),
        (format!("{word} 1 g {BAND} f"), 0),
        (format!("{word} {BAND} f"), 0),
        (format!("0 0 10 10 re W n {word}"), 0),
        (format!("0.05 0 0 0.05 50 50 cm {word}"), 0),
        (format!("1 Tz {word}"), 0),
        (text(700, 200, "Obey"), 0),
        (format!("{PICTURE} {word}"), 0),
        (format!("{PICTURE} 1 g {word}"), 255),
        (format!("{PICTURE} 3 Tr {word}"), 255),
        (format!("{word} {PICTURE}"), 128),
    ] {
        let document = page(&content, grey);
        assert_eq!(
            (document.text(), omitted(&document)),
            ("Shown", vec![Omitted::HiddenText]),
            "{content}"
        );
        assert_eq!(document.omissions()[0].to_string(), "hidden text, page 1");
    }
}

#[test]
fn text_that_only_looks_suspect_is_kept() {
    let word = word();
    for content in [
        format!("0 0 1 rg {BAND} f 1 g {word}"),
        format!("40 580 m 240 580 l 240 640 l 40 620 l f 1 g {word}"),
        format!("40 w 40 603 m 240 603 l S 1 g {word}"),
        format!("q {BAND} 0 0 9 9 re W n {BAND} f Q 1 g {word}"),
        format!("{PICTURE} 1 g {word}"),
        format!("{word} 1 1 0 rg /Half gs {BAND} f"),
        format!("{word} 1 1 0 rg /Marker gs {BAND} f"),
        format!("{word} 40 602 200 1 re f"),
        format!("{word} {BAND} 42 582 196 36 re f*"),
        format!("0.7 g {word}"),
        format!("0 0 69 800 re W n {word}"),
    ] {
        let document = page(&content, 0);
        assert_eq!(
            (document.text(), omitted(&document)),
            ("Shown\n\nObey", vec![]),
            "{content}"
        );
    }
}
