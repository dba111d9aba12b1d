//! Makes small files of each format.

use std::io::{Cursor, Write};
use zip::write::SimpleFileOptions;

pub const INVOICE: &[u8] = include_bytes!("../../../examples/data/invoice.pdf");

/// A PDF of pages of 600 by 800 points. Its font `/F` is Courier, whose glyphs are 0.6 ems wide.
#[derive(Default)]
pub struct Pdf {
    /// Each page's content, and more entries of its dictionary.
    pages: Vec<(Vec<u8>, String)>,
    /// The objects from number 3 on.
    objects: Vec<Vec<u8>>,
    pub resources: String,
    pub content_filter: &'static str,
}

impl Pdf {
    pub fn of(pages: &[String]) -> Vec<u8> {
        pages
            .iter()
            .fold(Self::default(), |pdf, page| pdf.page(page, ""))
            .bytes()
    }

    pub fn page(mut self, content: impl AsRef<[u8]>, entries: &str) -> Self {
        self.pages
            .push((content.as_ref().to_vec(), entries.to_owned()));
        self
    }

    /// Adds a stream that pages can draw as `/X`.
    pub fn with_x_object(mut self, entries: &str, data: &[u8]) -> Self {
        self.objects.push(stream(entries, data));
        self.resources = format!("/XObject<</X {} 0 R>>", self.objects.len() + 2);
        self
    }

    /// Adds a grey picture, with a byte for each pixel.
    pub fn with_picture(self, width: usize, pixels: &[u8]) -> Self {
        let height = pixels.len() / width;
        let entries = format!(
            "/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceGray/BitsPerComponent 8"
        );
        self.with_x_object(&entries, pixels)
    }

    pub fn bytes(mut self) -> Vec<u8> {
        let font =
            "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>>>";
        let mut kids = String::new();
        for (content, entries) in &self.pages {
            self.objects.push(stream(self.content_filter, content));
            let (contents, resources) = (self.objects.len() + 2, &self.resources);
            let page = format!(
                "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {contents} 0 R/Resources<<{font}{resources}>>{entries}>>"
            );
            self.objects.push(page.into());
            kids += &format!("{} 0 R ", contents + 1);
        }
        let pages = format!("<</Type/Pages/Kids[{kids}]/Count {}>>", self.pages.len());
        let objects = [b"<</Type/Catalog/Pages 2 0 R>>".to_vec(), pages.into()]
            .into_iter()
            .chain(self.objects);
        let (mut file, mut table) = (
            b"%PDF-1.7\n".to_vec(),
            vec!["0000000000 65535 f \n".to_owned()],
        );
        for object in objects {
            table.push(format!("{:010} 00000 n \n", file.len()));
            file.extend(
                [
                    format!("{} 0 obj\n", table.len() - 1).as_bytes(),
                    &object,
                    b"\nendobj\n",
                ]
                .concat(),
            );
        }
        let (size, start) = (table.len(), file.len());
        write!(
            file,
            "xref\n0 {size}\n{}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF",
            table.concat()
        )
        .unwrap();
        file
    }
}

fn stream(entries: &str, data: &[u8]) -> Vec<u8> {
    [
        format!("<<{entries}/Length {}>>\nstream\n", data.len()).as_bytes(),
        data,
        b"\nendstream",
    ]
    .concat()
}

/// Draws text of 10 points, with its baseline `y` points from the top.
pub fn text(x: i32, y: i32, text: &str) -> String {
    format!("BT /F 10 Tf {x} {} Td ({text}) Tj ET\n", 800 - y)
}

/// Draws lines 12 points apart.
pub fn lines(x: i32, y: i32, lines: &[&str]) -> String {
    (0..)
        .zip(lines)
        .map(|(index, line)| text(x, y + 12 * index, line))
        .collect()
}

pub fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each link is a kind and a target, and has its target as its id.
fn relationships(links: &[(&str, &str)]) -> String {
    let base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |(kind, target): &(&str, &str)| {
        format!(r#"<Relationship Id="{target}" Type="{base}/{kind}" Target="{target}"/>"#)
    };
    format!(
        "<Relationships>{}</Relationships>",
        String::from_iter(links.iter().map(link))
    )
}

/// A Word file with this body, and other parts by their kind. The part `header` has the id `header.xml`.
pub fn docx(body: &str, others: &[(&str, &str)]) -> Vec<u8> {
    let names = Vec::from_iter(others.iter().map(|(kind, _)| format!("word/{kind}.xml")));
    let links = Vec::from_iter(
        others
            .iter()
            .zip(&names)
            .map(|((kind, _), name)| (*kind, &name["word/".len()..])),
    );
    let (root, links) = (
        relationships(&[("officeDocument", "word/document.xml")]),
        relationships(&links),
    );
    let document = format!("<document><body>{body}</body></document>");
    let mut parts = vec![
        ("_rels/.rels", &*root),
        ("word/_rels/document.xml.rels", &links),
        ("word/document.xml", &document),
    ];
    parts.extend(
        names
            .iter()
            .zip(others)
            .map(|(name, (_, content))| (&**name, *content)),
    );
    zip(&parts)
}

/// An Excel file with the sheet `Bill`, and a hidden one. Its styles are: plain, money, a date, and white text.
pub fn xlsx(sheet: &str) -> Vec<u8> {
    let styles = r##"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.00"/></numFmts>
        <fonts><font><sz val="11"/></font><font><color rgb="FFFFFFFF"/></font></fonts><fills><fill><patternFill patternType="none"/></fill></fills>
        <cellXfs><xf numFmtId="0" fontId="0"/><xf numFmtId="164" fontId="0"/><xf numFmtId="14" fontId="0"/><xf numFmtId="0" fontId="1"/></cellXfs></styleSheet>"##;
    let workbook = r#"<workbook xmlns:r="r"><sheets><sheet name="Bill" r:id="worksheets/1.xml"/><sheet name="Notes" state="hidden" r:id="worksheets/2.xml"/></sheets></workbook>"#;
    zip(&[
        (
            "_rels/.rels",
            &relationships(&[("officeDocument", "xl/workbook.xml")]),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &relationships(&[
                ("worksheet", "worksheets/1.xml"),
                ("worksheet", "worksheets/2.xml"),
            ]),
        ),
        ("xl/workbook.xml", workbook),
        ("xl/styles.xml", styles),
        (
            "xl/worksheets/1.xml",
            &format!("<worksheet>{sheet}</worksheet>"),
        ),
        (
            "xl/worksheets/2.xml",
            "<worksheet><sheetData><row><c><v>666</v></c></row></sheetData></worksheet>",
        ),
    ])
}

/// A mail with a text and attachments, each with its name.
pub fn mail(body: &str, attachments: &[(&str, &[u8])]) -> String {
    use base64::Engine;
    let mut mail = format!(
        "From: a@example.com\nSubject: Bill\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n{body}\n"
    );
    for (name, bytes) in attachments {
        let data = base64::engine::general_purpose::STANDARD.encode(bytes);
        mail += &format!(
            "--b\nContent-Type: application/octet-stream\nContent-Disposition: attachment; filename={name}\nContent-Transfer-Encoding: base64\n\n{data}\n"
        );
    }
    mail + "--b--\n"
}
