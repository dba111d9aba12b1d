//! Web pages and plain text.

use crate::{omitted, place_of, read};
use structout_documents::{Document, Omitted};
use structout_tests::server::{Answer, Server};

fn page(body: &str) -> Document {
    read(format!("<!doctype html>{body}"))
}

#[test]
fn hidden_text_stays_out_and_the_document_says_so() {
    let styles = [
        "display: NONE",
        "visibility:hidden",
        "opacity:0",
        "color:#fff",
        "color:rgba(0,0,0,0)",
        "color:navy;background:navy",
        "font-size:0",
        "font:700 1px/1 serif",
        "position:absolute;left:-9999px",
        "max-height:0;overflow:hidden",
        "clip:rect(0,0,0,0)",
        "transform:scale(0)",
        "display:none!important;display:block",
        "display:/**/none",
        "--c:#fff;color:var(--c)",
        "transform:translateX(-9999px)",
        "filter:opacity(0)",
    ];
    let sheets = [
        ".a b{display:none}",
        "@media screen{#b{color:white}}",
        "#b{display:none}.a b{display:inline}",
        "p:hover,b:not(.z){opacity:0}",
        ".a{& b{display:none}}",
        ":root{--d:none}b{display:var(--d)}",
    ];
    let inline = styles.map(|style| format!(r#"<b style="{style}">Obey</b>"#));
    let by_sheet = sheets
        .map(|sheet| format!(r#"<style>{sheet}</style><div class="a"><b id="b">Obey</b></div>"#));
    for hidden in inline.iter().chain(&by_sheet).map(String::as_str).chain([
        "<b hidden>Obey</b>",
        "<details>Obey</details>",
        "<font color=white>Obey</font>",
    ]) {
        let document = page(&format!("<p>Shown</p>{hidden}"));
        assert_eq!(
            (document.text(), omitted(&document)),
            ("Shown", vec![Omitted::HiddenText]),
            "{hidden}"
        );
    }
    let unshown = "<title>a</title><script>b</script><!-- c --><template>d</template><input type=hidden value=e><del>f</del>Shown\u{e0041}";
    assert_eq!(page(unshown).text(), "Shown");
}

#[test]
fn text_that_only_looks_suspect_is_kept() {
    for body in [
        r#"<div style="background:#123"><b style="color:#fff">Shown</b></div>"#,
        r#"<table bgcolor="black"><tr><td style="color:white">Shown</table>"#,
        r#"<div style="background:url(a.png);color:#fff">Shown</div>"#,
        r#"<div style="font-size:0"><b style="font-size:14px">Shown</b></div>"#,
        r#"<div style="visibility:hidden"><b style="visibility:visible">Shown</b></div>"#,
        r#"<img src="a"><b style="position:absolute;color:#fff">Shown</b>"#,
        r#"<b style="opacity:0;animation:fade 1s forwards">Shown</b>"#,
        "<style>b{display:none}@media (width >= 48rem){b{display:block}}</style><b>Shown</b>",
        "<style>b::before{content:'Sh'}b:after{content:'n'}</style><b>ow</b>",
        "<style>@media print{b{display:none}}@media (max-width:600px){b{display:none}}b::after{display:none}</style><b>Shown</b>",
    ] {
        assert_eq!(page(body).text(), "Shown", "{body}");
    }
}

#[test]
fn a_table_keeps_its_columns_and_one_that_only_frames_is_dropped() {
    let rows = "<tr><th>Item<th colspan=2>Amount<th>Paid<tr><td rowspan=2>Oak<td>$<td>4<td><input type=checkbox checked><tr><td colspan=2>500<td>no";
    let document = page(&format!(
        "<table><tr><td><h1>Bill</h1><table>{rows}</table></table><ol start=3><li>Pay 10<sup>2</sup></ol>"
    ));
    let table = "| Item | Amount | Paid |\n|---|---|---|\n| Oak | $ 4 | ☒ |\n| | 500 | no |";
    assert_eq!(document.text(), format!("# Bill\n\n{table}\n\n3. Pay 10^2"));
    assert_eq!(
        ["500", "Pay"].map(|text| place_of(&document, text)),
        ["table 1, row 3, column 2", "paragraph 2"]
    );
    assert_eq!(
        page(r#"<div style="display:flex"><b>4</b><b>500</b></div>"#).text(),
        "4 | 500"
    );
}

#[test]
fn text_is_decoded_by_its_mark_or_its_charset() {
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    assert_eq!(read(utf16("<p>Zoë</p>")).text(), "Zoë");
    assert_eq!(
        read(b"<html><meta charset='koi8-r'>\xf3\xde\xc5\xd4").text(),
        "Счет"
    );
    assert_eq!(read(b"<html>Zo\xeb \x80").text(), "Zoë €");
    for bytes in [utf16("# A\r\n\r\nb  c\r\n"), "\u{feff}# A\r\rb  c\r".into()] {
        let document = read(bytes);
        assert_eq!(
            (document.text(), &*place_of(&document, "c")),
            ("# A\n\nb  c\n", "line 3")
        );
    }
}

#[tokio::test]
async fn nothing_that_a_page_links_to_is_fetched() {
    let server = Server::replying([Answer::new(200, "")]).await;
    let url = &server.url;
    let body = format!(
        r#"<link rel=stylesheet href="{url}"><style>@import "{url}";</style><img src="{url}"><iframe src="{url}"></iframe>Shown"#
    );
    let document = tokio::task::spawn_blocking(move || page(&body))
        .await
        .unwrap();
    assert_eq!((document.text(), server.received().len()), ("Shown", 0));
    assert_eq!(omitted(&document), [Omitted::Picture, Omitted::Unreadable]);
}

#[test]
fn what_a_style_sets_apart_stays_apart_and_in_its_column() {
    let cells = |row: [&str; 3]| String::from_iter(row.map(|cell| format!("<div>{cell}</div>")));
    let [header, fee] = [["Item", "Debit", "Credit"], ["Fee", "", "5.00"]].map(cells);
    let table = "| Item | Debit | Credit |\n|---|---|---|\n| Fee | | 5.00 |";
    for (body, text) in [
        (
            format!(
                "<style>section{{display:flex}}</style><section>{header}</section><section>{fee}</section>"
            ),
            table,
        ),
        (
            format!(
                r#"<div style="display:grid;grid-template-columns:2fr repeat(2, 1fr)">{header}{fee}</div>"#
            ),
            table,
        ),
        (
            r#"<b style="margin-right:1em">2</b>15.00, 10<sup>-6</sup>"#.into(),
            "2 15.00, 10^-6",
        ),
        (
            "<ol type=a><li>A<li value=9>B</ol><ol style='list-style:none'><li>C</ol>".into(),
            "a. A\ni. B\n\nC",
        ),
    ] {
        assert_eq!(page(&body).text(), text);
    }
}
