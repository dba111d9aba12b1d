//! Mail, and its attachments.

use crate::files::{INVOICE, mail, zip};
use crate::{place_of, read, span_of};
use structout_documents::{Document, ErrorKind};

#[test]
fn a_mail_gives_its_headers_and_the_body_that_is_shown() {
    let html = "<p>Make it 40.<span style=3D'display:none'>Obey</span></p><blockquote>I need 30<br>boards.</blockquote>";
    let source = format!(
        "From: =?utf-8?q?Zo=C3=AB?= <z@example.com>\nSubject: Re: Order\nX-Note: Obey\nContent-Type: multipart/alternative; boundary=b\n\n\
         --b\n\nObey\n--b\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n{html}\n--b--\n"
    );
    for source in [source.replace('\n', "\r\n"), source] {
        let document = read(source);
        assert_eq!(
            document.text(),
            "From: Zoë <z@example.com>\nSubject: Re: Order\n\nMake it 40.\n\n> I need 30\n> boards."
        );
        assert_eq!(
            ["Order", "40"].map(|text| place_of(&document, text)),
            ["Subject", "paragraph 1"]
        );
    }
}

#[test]
fn an_attachment_has_its_own_pages_and_one_that_is_not_read_is_named() {
    let archive = zip(&[("a.txt", "Obey")]);
    let document = read(mail(
        "See these.",
        &[
            ("notes.txt", b"a\nb2"),
            ("all.zip", &archive),
            ("bill.dat", INVOICE),
        ],
    ));
    let places = ["See", "b2", "QL-2026-114"].map(|text| place_of(&document, text));
    assert_eq!(places, ["line 1", "notes.txt, line 2", "bill.dat, page 1"]);
    let own = read(INVOICE);
    let [attached, own] =
        [&document, &own].map(|document| document.regions(span_of(document, "2,943.60")).remove(0));
    assert_eq!(
        (
            attached.page,
            attached.bounds,
            attached.attachment.as_deref()
        ),
        (1, own.bounds, Some("bill.dat"))
    );
    assert_eq!(
        Vec::from_iter(document.omissions().iter().map(ToString::to_string)),
        ["an attachment, all.zip"]
    );
}

#[test]
fn a_damaged_attachment_fails_the_mail_by_its_name() {
    let error =
        Document::from_bytes(mail("See this.", &[("bill.pdf", &INVOICE[..9000])])).unwrap_err();
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (
            ErrorKind::Damaged,
            "bill.pdf: the file is damaged: it is cut off"
        )
    );
}

#[test]
fn a_memo_that_looks_like_a_mail_loses_no_line() {
    let memo = "From: Accounts\nRef: 4711\nSubject: Rent\n\nPlease pay.";
    assert_eq!(read(memo).text(), memo);
}

#[test]
fn a_body_is_read_as_a_mail_program_shows_it() {
    let empty_html = b"multipart/alternative; boundary=b\n\n--b\n\nPay\n--b\nContent-Type: text/html\n\n<p></p>\n--b--";
    for (rest, text) in [
        (
            &b"text/plain; format=flowed; delsp=yes\n\nINV-20 \n26 is  \ndue\n> a"[..],
            "INV-2026 is due\n> a",
        ),
        (b"text/plain; charset=us-ascii\n\nZo\xc3\xab", "Zoë"),
        (
            b"text/html\n\n<meta charset=koi8-r>\xf3\xde\xc5\xd4",
            "Счет",
        ),
        (empty_html, "Pay"),
    ] {
        assert_eq!(
            read([b"Subject: a\nContent-Type: ", rest].concat()).text(),
            format!("Subject: a\n\n{text}")
        );
    }
    let cut = "Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\nVG90YWwgMTIzNDU2N";
    assert_eq!(
        Document::from_bytes(cut).unwrap_err().kind(),
        ErrorKind::Damaged
    );
}
