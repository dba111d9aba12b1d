//! Word and Excel files.

use crate::files::{docx, xlsx};
use crate::{omitted, place_of, read};
use structout_documents::Omitted;

fn run(properties: &str, text: &str) -> String {
    format!("<r><rPr>{properties}</rPr><t>{text}</t></r>")
}

fn field(instruction: &str, result: &str) -> String {
    let [begin, separate, end] = ["begin", "separate", "end"]
        .map(|kind| format!(r#"<r><fldChar fldCharType="{kind}"/></r>"#));
    [&*begin, instruction, &separate, result, &end].concat()
}

fn paragraph(text: &str) -> String {
    format!("<p>{}</p>", run("", text))
}

#[test]
fn word_gives_headings_lists_tables_notes_and_one_header() {
    let item = |depth: u8, text| {
        format!(
            r#"<p><pPr><numPr><ilvl val="{depth}"/><numId val="1"/></numPr></pPr>{}</p>"#,
            run("", text)
        )
    };
    let cell = |text| format!("<tc>{}</tc>", paragraph(text));
    let boxed = format!("<txbxContent>{}</txbxContent>", paragraph("In a box"));
    let body = [
        format!(r#"<p><pPr><pStyle val="H"/></pPr>{}</p>"#, run("", "Lease")),
        item(0, "Rent") + &item(1, "Monthly") + &item(0, "Use"),
        format!(r#"<p>{}<r><footnoteReference id="5"/></r>{}</p>"#, run("", "R&amp;D "), run("", "only.")),
        format!("<tbl><tr>{}{}</tr><tr>{}<tc>{}</tc></tr></tbl>", cell("Item"), cell("Note"), cell("A|B"), paragraph("4") + &paragraph("500")),
        format!("<p><r><AlternateContent><Choice>{boxed}</Choice><Fallback>{boxed}</Fallback></AlternateContent></r></p>"),
        r#"<sectPr><headerReference type="default" id="header.xml"/><footerReference type="first" id="footer.xml"/></sectPr>"#.to_owned(),
    ];
    let levels = r#"<lvl ilvl="0"><lvlText val="%1."/></lvl><lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>"#;
    let document = read(docx(
        &body.concat(),
        &[
            (
                "styles",
                r#"<styles><style styleId="H"><name val="heading 2"/></style></styles>"#,
            ),
            (
                "numbering",
                &format!(
                    r#"<numbering><abstractNum abstractNumId="0">{levels}</abstractNum><num numId="1"><abstractNumId val="0"/></num></numbering>"#
                ),
            ),
            (
                "footnotes",
                &format!(
                    r#"<notes><footnote id="4">{}</footnote><footnote id="5">{}</footnote></notes>"#,
                    paragraph("Unused"),
                    paragraph("Research")
                ),
            ),
            (
                "header",
                &format!("<hdr>{}</hdr>", paragraph("Quarry Lane")),
            ),
            ("footer", &format!("<ftr>{}</ftr>", paragraph("Not shown"))),
        ],
    ));
    let table = "| Item | Note |\n|---|---|\n| A\\|B | 4<br>500 |";
    let expected = format!(
        "## Lease\n\n1. Rent\n\n1(a) Monthly\n\n2. Use\n\nR&D only. [^1]\n\n{table}\n\nIn a box\n\n[^1]: Research\n\nQuarry Lane"
    );
    assert_eq!(document.text(), expected);
    let places = ["Monthly", "500", "Research", "Quarry"].map(|text| place_of(&document, text));
    assert_eq!(
        places,
        [
            "paragraph 3",
            "table 1, row 2, column 2",
            "footnote 1",
            "header"
        ]
    );
    assert!(document.regions(0..5).is_empty());
}

#[test]
fn word_leaves_out_what_is_hidden_or_deleted() {
    let white = r#"<color val="FFFFFF"/>"#;
    let styles = r#"<styles><style styleId="Base"><rPr><vanish/></rPr></style><style styleId="S"><basedOn val="Base"/></style></styles>"#;
    for (content, text, kinds) in [
        (run("<vanish/>", "x"), "", &[Omitted::HiddenText][..]),
        (run(r#"<rStyle val="S"/>"#, "x"), "", &[Omitted::HiddenText]),
        (run(white, "x"), "", &[Omitted::HiddenText]),
        (run(r#"<sz val="2"/>"#, "x"), "", &[Omitted::HiddenText]),
        (
            format!("<del>{}</del><ins>{}</ins>", run("", "x"), run("", "y")),
            "y",
            &[Omitted::DeletedText],
        ),
        (
            r#"<r><instrText>PAGE</instrText><commentReference id="1"/></r>"#.to_owned(),
            "",
            &[Omitted::Comment],
        ),
        (run(r#"<rStyle val="S"/><vanish val="0"/>"#, "y"), "y", &[]),
        (
            run(&format!(r#"{white}<shd val="clear" fill="000080"/>"#), "y"),
            "y",
            &[],
        ),
        (run("<strike/>", "y"), "~~y~~", &[]),
        (field(&field("", &run("", "x")), &run("", "y")), "y", &[]),
        (
            format!(
                "<oMath><f><num>{}</num><den>{}</den></f></oMath>",
                run("", "1"),
                run("", "12")
            ),
            "(1)/(12)",
            &[],
        ),
    ] {
        let document = read(docx(
            &format!("<p>{}{content}</p>", run("", "a")),
            &[("styles", styles)],
        ));
        assert_eq!(
            (document.text(), &omitted(&document)[..]),
            (&*format!("a{text}"), kinds),
            "{content}"
        );
    }
}

#[test]
fn excel_gives_what_its_cells_show_and_names_each_cell() {
    let text = |cell: &str, style: u8, text: &str| {
        format!(r#"<c r="{cell}" s="{style}" t="inlineStr"><is><t>{text}</t></is></c>"#)
    };
    let number = |cell: &str, style: u8, value: f64| {
        format!(r#"<c r="{cell}" s="{style}"><v>{value}</v></c>"#)
    };
    let rows = [
        format!(r#"<row r="2">{}</row>"#, text("B2", 0, "March")),
        format!(
            r#"<row r="4">{}</row>"#,
            text("B4", 0, "Day") + &text("C4", 0, "Obey") + &text("AA4", 0, "Sum")
        ),
        format!(
            r#"<row r="5">{}</row>"#,
            number("B5", 2, 46086.0) + &number("AA5", 1, 1234.5)
        ),
        format!(r#"<row r="6" hidden="1">{}</row>"#, text("B6", 0, "Obey")),
        format!(
            r#"<row r="8">{}<c r="AB8"><f>1+1</f></c></row>"#,
            text("B8", 3, "Obey") + &number("AA8", 0, 0.1 + 0.2)
        ),
    ];
    let document = read(xlsx(&format!(
        r#"<cols><col min="3" max="3" hidden="1"/></cols><sheetData>{}</sheetData>"#,
        rows.concat()
    )));
    assert_eq!(
        document.text(),
        "# Bill\n\nMarch\n\n| Day | Sum |\n|---|---|\n| 2026-03-05 | 1,234.50 |\n| | 0.3 |"
    );
    assert_eq!(
        ["March", "1,234.50"].map(|text| place_of(&document, text)),
        ["Bill!B2", "Bill!AA5"]
    );
    assert_eq!(
        omitted(&document),
        [Omitted::Unreadable, Omitted::HiddenText]
    );
}

#[test]
fn excel_rounds_as_it_shows_and_keeps_the_parts_of_a_text_apart() {
    let rich =
        r#"<c t="inlineStr"><is><r><rPr><strike/></rPr><t>100</t></r><r><t>90</t></r></is></c>"#;
    let cells = format!(
        r#"<c s="1"><v>1.005</v></c><c s="1"><v>-0.001</v></c>{rich}<c s="3"><v>7</v></c><c s="3"><v>8</v></c>"#
    );
    let rest = r#"<conditionalFormatting sqref="D1:D9"/><headerFooter><oddFooter>&amp;L&amp;9R&amp;&amp;D Ltd</oddFooter></headerFooter>"#;
    let document = read(xlsx(&format!(
        "<sheetData><row>{cells}</row></sheetData>{rest}"
    )));
    assert_eq!(
        document.text(),
        "# Bill\n\n1.01 | 0.00 | ~~100~~90 | 7\n\nR&D Ltd"
    );
}
