//! A bad file gives a clear error, and never a panic or a part of its text.

use crate::files::{INVOICE, Pdf, docx, mail, text, xlsx, zip};
use fastrand::Rng;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use std::io::Write;
use structout_documents::{ErrorKind, Reader};

fn kind_of(bytes: impl AsRef<[u8]>) -> ErrorKind {
    Reader::new().without_ocr().read(bytes).unwrap_err().kind()
}

fn deflated(data: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

fn packed_pdf(data: &[u8]) -> Vec<u8> {
    let mut pdf = Pdf::default().page(data, "");
    pdf.content_filter = "/Filter/FlateDecode";
    pdf.bytes()
}

fn samples() -> [Vec<u8>; 4] {
    [
        packed_pdf(&deflated(text(50, 100, "Total 12.50").as_bytes())),
        docx("<p><r><t>Total 12.50</t></r></p>", &[]),
        xlsx("<sheetData><row><c><v>12.5</v></c></row></sheetData>"),
        mail("Total 12.50", &[("a.txt", b"and more")]).into(),
    ]
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    for sample in samples().iter().map(Vec::as_slice).chain([INVOICE]) {
        assert!(Reader::new().read(sample).is_ok());
        for tenths in 4..10 {
            let kind = kind_of(&sample[..sample.len() * tenths / 10]);
            assert!(
                matches!(kind, ErrorKind::Damaged | ErrorKind::Unsupported),
                "{kind:?}"
            );
        }
    }
}

#[test]
fn a_pdf_that_lacks_a_page_or_a_part_of_one_is_refused() {
    let whole = String::from_utf8(Pdf::of(&[text(50, 100, "One"), text(50, 100, "Two")])).unwrap();
    for damaged in [
        whole.replace("6 0 R ]", "9 0 R ]"),
        whole.replace("Contents 5", "Contents 9"),
    ] {
        assert_eq!(kind_of(damaged), ErrorKind::Damaged);
    }
    let content =
        deflated(String::from_iter((0..60).map(|line| text(50, 12 * line, "A line"))).as_bytes());
    assert_eq!(
        kind_of(packed_pdf(&content[..content.len() / 2])),
        ErrorKind::Damaged
    );
}

#[test]
fn a_file_that_is_not_what_its_name_says_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [_, word, ..] = samples();
    for (name, bytes, message) in [
        (
            "a.pdf",
            &b"<html>Not found</html>"[..],
            "the name is that of a PDF, but the content is HTML",
        ),
        (
            "a.TXT",
            INVOICE,
            "the name is that of plain text, but the content is a PDF",
        ),
        (
            "a.xlsx",
            &word,
            "the name is that of an Excel file, but the content is a Word file",
        ),
        (
            "a.docx",
            &zip(&[("a", "b")]),
            "the file is a ZIP archive, but no Word or Excel file",
        ),
        (
            "a.eml",
            b"Dear all,",
            "the file does not start with the headers of a mail",
        ),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        let error = Reader::new().open(&path).unwrap_err();
        assert_eq!(
            (error.kind(), error.to_string()),
            (
                ErrorKind::Mislabelled,
                format!("{}: {message}", path.display())
            )
        );
    }
    assert_eq!(
        Reader::new()
            .open(folder.path().join("none"))
            .unwrap_err()
            .kind(),
        ErrorKind::Io
    );
}

#[test]
fn other_formats_and_charsets_and_blank_files_are_refused() {
    assert_eq!(kind_of(b"\xd0\xcf\x11\xe0 old"), ErrorKind::Unsupported);
    assert_eq!(kind_of(b"\x7fELF\x02\x01\0\0"), ErrorKind::Unsupported);
    assert_eq!(kind_of(b"Zo\xeb pays"), ErrorKind::Encoding);
    assert_eq!(kind_of(b"<html>\xd1\xf7\xe5\xf2 1"), ErrorKind::Encoding);
    for blank in [
        Vec::new(),
        b" \n".to_vec(),
        Pdf::of(&[String::new()]),
        docx("<p/>", &[]),
    ] {
        assert_eq!(kind_of(blank), ErrorKind::NoText);
    }
}

#[test]
fn endless_nesting_is_refused() {
    let attached = "From: a@example.com\nContent-Type: message/rfc822\n\n";
    let mails = |depth: usize| attached.repeat(depth) + "Subject: a\n\nb";
    for nested in [
        docx(&"<tbl><tr><tc>".repeat(9999), &[]),
        "<div>".repeat(99_999).into(),
        mails(20).into(),
        mails(9999).into(),
    ] {
        assert_eq!(kind_of(nested), ErrorKind::TooLarge);
    }
    let cells = [
        "<tbl><tr><tc>".repeat(168),
        "<p><r><t>Shown</t></r></p>".into(),
        "</tc></tr></tbl>".repeat(168),
    ];
    let pages = [
        ("<table><tr><td>", 126),
        ("<div style=display:flex>", 505),
        ("<div><font>", 252),
    ];
    for deep in pages
        .map(|(tags, depth)| Vec::from(tags.repeat(depth) + "Shown"))
        .into_iter()
        .chain([docx(&cells.concat(), &[])])
    {
        assert_eq!(Reader::new().read(deep).unwrap().text(), "Shown");
    }
}

#[test]
fn a_zip_bomb_is_refused_whether_or_not_it_states_its_size() {
    let word = docx(
        &format!("<p><r><t>a{}</t></r></p>", " ".repeat(1 << 16)),
        &[],
    );
    let entry = word
        .windows(4)
        .rposition(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    for (stated, kind) in [
        (1_u32 << 30, ErrorKind::TooLarge),
        (100, ErrorKind::Damaged),
    ] {
        let mut bomb = word.clone();
        bomb[entry + 24..][..4].copy_from_slice(&stated.to_le_bytes());
        assert_eq!(kind_of(bomb), kind);
    }
}

#[test]
fn a_pdf_that_unpacks_without_end_is_refused() {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    let mut flushed = || {
        encoder.write_all(&[b' '; 1 << 20]).unwrap();
        encoder.flush().unwrap();
        std::mem::take(encoder.get_mut())
    };
    let (start, megabyte) = (flushed(), flushed());
    assert_eq!(
        kind_of(packed_pdf(&[start, megabyte.repeat(300)].concat())),
        ErrorKind::TooLarge
    );
    let picture = Pdf::default().with_x_object("/Subtype/Image/Width 99999/Height 99999", b"");
    assert_eq!(
        kind_of(picture.page("/X Do", "").bytes()),
        ErrorKind::TooLarge
    );
}

#[test]
#[ignore = "needs qpdf"]
fn an_encrypted_pdf_needs_its_password_which_no_message_holds() {
    let folder = tempfile::tempdir().unwrap();
    let (plain, locked) = (
        folder.path().join("plain.pdf"),
        folder.path().join("locked.pdf"),
    );
    std::fs::write(&plain, INVOICE).unwrap();
    let mut qpdf = std::process::Command::new("qpdf");
    assert!(
        qpdf.args(["--encrypt", "sesame", "owner", "256", "--"])
            .args([&plain, &locked])
            .status()
            .unwrap()
            .success()
    );
    for reader in [Reader::new(), Reader::new().password("sesam")] {
        let error = reader.open(&locked).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Encrypted);
        assert!(!format!("{reader:?} {error:?}").contains("sesam"));
    }
    assert_eq!(
        Reader::new()
            .password("sesame")
            .open(&locked)
            .unwrap()
            .text(),
        crate::read(INVOICE).text()
    );
}

#[test]
fn no_reader_panics_on_a_file_with_bytes_changed() {
    let table = (0..12).map(|cell| {
        text(
            50 + cell % 3 * 90,
            100 + cell / 3 * 14,
            ["Oak boards", "4", "12.50"][cell as usize % 3],
        )
    });
    let html = "<html><style>td{color:#123}</style><table><tr><td rowspan=2>é<td colspan=3><ol start=2><li>b</table>";
    let mut read = 0;
    for sample in samples()
        .into_iter()
        .chain([Pdf::of(&[table.collect()]), html.into()])
    {
        for seed in 0..150 {
            let mut random = Rng::with_seed(seed);
            let mut bytes = sample.clone();
            for _ in 0..random.usize(1..5) {
                let at = random.usize(..bytes.len());
                bytes[at] = *random.choice(b"0199-. /<(\xff").unwrap();
            }
            match Reader::new().without_ocr().read(bytes) {
                Ok(document) => {
                    read += usize::from(document.place(0..document.text().len()).is_some())
                }
                Err(error) => assert!(
                    !error.to_string().contains("its reader has failed"),
                    "seed {seed}"
                ),
            }
        }
    }
    assert!(read > 100);
}
