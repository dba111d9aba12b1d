//! A PDF's reading order, tables and boxes.

use crate::files::{INVOICE, Pdf, lines, text};
use crate::{place_of, read, span_of};
use fastrand::Rng;

#[test]
fn an_invoice_from_a_browser_is_read_as_a_person_reads_it() {
    let document = read(INVOICE);
    for part in [
        "# Invoice\n\nNumber: QL-2026-114\nDate: 3 March 2026",
        "Bill to\nHarbor Mills Ltd\n4 Quay Road, Hull HU1 2CD\n\nTerms\n",
        "| Description | Quantity | Unit price | Amount |\n|---|---|---|---|\n",
        "| Oak boards, kiln dried and planed on both faces, 27 mm | 40 | £31.50 | £1,260.00 |\n",
        "| | | Total | £2,943.60 |",
    ] {
        span_of(&document, part);
    }
    assert_eq!(document.omissions(), []);
    assert!(!format!("{document:?}").contains("Harbor"));
}

#[test]
fn a_span_has_a_box_for_each_line_on_the_page_as_it_is_shown() {
    let content = lines(100, 200, &["Pay to Harbor", "Mills today"]);
    for (entries, size, first_box) in [
        ("", [600.0, 800.0], [142.0, 192.0, 178.0, 202.0]),
        ("/Rotate 90", [800.0, 600.0], [598.0, 142.0, 608.0, 178.0]),
        ("/Rotate 180", [600.0, 800.0], [422.0, 598.0, 458.0, 608.0]),
        (
            "/CropBox[50 0 600 700]",
            [550.0, 700.0],
            [92.0, 92.0, 128.0, 102.0],
        ),
    ] {
        let document = read(
            Pdf::default()
                .page(text(9, 9, "First"), "")
                .page(&content, entries)
                .bytes(),
        );
        let regions = document.regions(span_of(&document, "Harbor\nMills"));
        assert_eq!(
            (regions.len(), regions[0].page, regions[0].bounds),
            (2, 2, first_box),
            "{entries}"
        );
        assert_eq!(
            [document.pages()[1].width, document.pages()[1].height],
            size
        );
        assert_eq!(place_of(&document, "today"), "page 2");
        assert!(document.regions(500..600).is_empty() && document.place(500..600).is_none());
    }
}

#[test]
fn columns_of_prose_are_not_interleaved_in_any_drawing_order() {
    let column = |name: &str| {
        Vec::from_iter((0..9).map(|line| format!("and {name} goes on in line {line} of it")))
    };
    let (left, right) = (column("one"), column("two"));
    let line =
        |x: i32, lines: &[String], index: usize| text(x, 100 + 12 * index as i32, &lines[index]);
    let whole = |x, lines| String::from_iter((0..9).map(|index| line(x, lines, index)));
    let across =
        String::from_iter((0..9).map(|index| line(50, &left, index) + &line(260, &right, index)));
    for content in [
        whole(50, &left) + &whole(260, &right),
        whole(260, &right) + &whole(50, &left),
        across,
    ] {
        assert_eq!(
            read(Pdf::of(&[content])).text(),
            [&left[..], &right].concat().join("\n")
        );
    }
}

/// Each piece of text, with its row, column and baseline.
type Pieces = Vec<(usize, usize, i32, String)>;

fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < 24 => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// The pages of a table whose second column wraps. `align` is 0 for the top, 1 for the middle and 2 for the bottom.
fn table_pages(rows: &[[String; 4]], align: i32) -> Vec<Pieces> {
    let mut pages: Vec<Pieces> = Vec::new();
    let mut y = i32::MAX;
    for (index, row) in rows.iter().enumerate().skip(1) {
        if y > 660 {
            y = 122;
            pages.push(
                (0..4)
                    .map(|column| (0, column, 100, rows[0][column].clone()))
                    .collect(),
            );
        }
        let (page, lines) = (pages.last_mut().unwrap(), wrapped(&row[1]));
        let height = 12 * (lines.len() as i32 - 1);
        page.extend(
            [0, 2, 3].map(|column| (index, column, y + height * align / 2, row[column].clone())),
        );
        page.extend(
            (0..)
                .zip(lines)
                .map(|(line, text)| (index, 1, y + 12 * line, text)),
        );
        y += height + 22;
    }
    pages
}

#[test]
fn a_table_has_each_wrapped_cell_whole_and_one_header_over_its_pages() {
    let words = [
        "oak",
        "boards",
        "planed",
        "hinges",
        "Leeds",
        "delivery",
        "with",
        "galvanised",
        "Depot",
    ];
    for seed in 0..90 {
        let mut random = Rng::with_seed(seed);
        let mut rows = vec![["Pos", "Description", "Qty", "Amount"].map(String::from)];
        for number in 1..random.usize(4..50) {
            let rest = (0..random.usize(..9)).map(|_| random.choice(words).unwrap());
            let name = Vec::from_iter(["Item"].into_iter().chain(rest)).join(" ");
            rows.push([
                number.to_string(),
                name,
                random.u8(1..).to_string(),
                format!("{}.50", random.u16(100..999)),
            ]);
        }
        let draw = |(number, mut pieces): (usize, Pieces)| {
            match seed / 3 % 3 {
                0 => pieces.sort_by_key(|(row, column, y, _)| (*row, *column, *y)),
                1 => pieces.sort_by_key(|(_, column, y, _)| (*y, *column)),
                _ => pieces.sort_by_key(|(_, column, y, _)| (*column, *y)),
            }
            let body = String::from_iter(
                pieces
                    .iter()
                    .map(|(_, column, y, own)| text([50, 90, 260, 310][*column], *y, own)),
            );
            text(50, 40, "Quarry Lane") + &body + &text(50, 770, &format!("Page {number}"))
        };
        let pages = Vec::from_iter((1..).zip(table_pages(&rows, seed as i32 % 3)).map(draw));
        let mut table = Vec::from_iter(rows.iter().map(|row| format!("| {} |", row.join(" | "))));
        table.insert(1, "|---|---|---|---|".to_owned());
        let expected = format!("Quarry Lane\n\n{}\n\nPage 1\n", table.join("\n"));
        let got = read(Pdf::of(&pages)).text().to_owned() + "\n";
        let difference = got
            .split('\n')
            .zip(expected.split('\n'))
            .find(|(got, expected)| got != expected);
        assert_eq!(difference, None, "seed {seed}");
    }
}

#[test]
fn a_footer_cuts_no_sentence_and_one_copy_of_it_is_kept() {
    let page = |number: u8, body: &str| {
        text(50, 40, "Lease")
            + &text(50, 400, body)
            + &text(50, 770, &format!("IBAN DE02 1203, page {number} of 2"))
    };
    let document = read(Pdf::of(&[
        page(1, "The tenant pays the"),
        page(2, "rent in advance."),
    ]));
    assert_eq!(
        document.text(),
        "Lease\n\nThe tenant pays the\nrent in advance.\n\nIBAN DE02 1203, page 1 of 2"
    );
    let pages = document
        .regions(span_of(&document, "the\nrent"))
        .into_iter()
        .map(|region| region.page);
    assert!(pages.eq([1, 2]));
}

#[test]
fn equal_rows_at_the_edges_of_pages_are_all_kept() {
    let page = String::from_iter(
        [30, 60, 400, 740, 770].map(|y| text(50, y, "Parking") + &text(300, y, "20.00")),
    );
    assert_eq!(
        read(Pdf::of(&vec![page; 3]))
            .text()
            .matches("20.00")
            .count(),
        15
    );
}

#[test]
fn two_numbers_never_become_one() {
    let raised = "BT /F 6 Tf 68 604 Td (1) Tj ET\n";
    let content = text(50, 100, "4") + &text(62, 100, "500") + &text(50, 200, "250") + raised;
    assert_eq!(read(Pdf::of(&[content])).text(), "4 | 500\n\n250^1");
}

#[test]
fn text_that_is_drawn_twice_or_spaced_out_is_read_once_and_whole() {
    let twice = text(50, 100, "Total due") + "BT /F 10 Tf 50.3 700 Td (Total due) Tj ET\n";
    let spaced = format!("q 3 Tc {} Q", text(50, 200, "TAX INVOICE"));
    assert_eq!(
        read(Pdf::of(&[twice + &spaced])).text(),
        "Total due\n\nTAX INVOICE"
    );
}

#[test]
fn a_form_gives_the_values_that_have_no_appearance() {
    let field = |y: u32, entries: &str| {
        format!(
            "<</Subtype/Widget/Rect[150 {} 300 {}]{entries}>>",
            796 - y,
            810 - y
        )
    };
    let fields = [
        field(100, "/Parent<</FT/Tx/V<FEFF005A006F00EB>>>"),
        field(120, "/FT/Btn/AS/Yes"),
        field(140, "/FT/Ch/V(de)/Opt[[(fr)(France)][(de)(Germany)]]"),
        field(160, "/FT/Tx/F 2/V(hidden)"),
    ];
    let labels = text(50, 100, "Name:") + &text(50, 120, "Paid:") + &text(50, 140, "Country:");
    let document = read(
        Pdf::default()
            .page(labels, &format!("/Annots[{}]", fields.concat()))
            .bytes(),
    );
    assert_eq!(document.text(), "Name: Zoë\nPaid: ☒\nCountry: Germany");
    let [left, top, _, bottom] = document.regions(span_of(&document, "Zoë"))[0].bounds;
    assert!(left == 150.0 && top >= 90.0 && bottom <= 104.0);
}

#[test]
fn invoices_that_are_numbered_in_turn_each_keep_their_number_and_their_total() {
    for first in [1, 1001] {
        let page = |number| {
            [
                (40, format!("Invoice {number}")),
                (400, "Rent".into()),
                (770, "Amount due 49.00".into()),
            ]
        };
        let pages = Vec::from_iter((first..first + 3).map(page));
        let drawn = pages
            .iter()
            .map(|page| String::from_iter(page.iter().map(|(y, line)| text(50, *y, line))));
        let expected = Vec::from_iter(pages.iter().flatten().map(|(_, line)| &**line));
        assert_eq!(
            read(Pdf::of(&Vec::from_iter(drawn))).text(),
            expected.join("\n\n")
        );
    }
}

#[test]
fn equal_lines_of_a_widely_spaced_text_are_no_headers() {
    let page = String::from_iter((0..37).map(|line| text(50, 30 + 21 * line, "and so on")));
    assert_eq!(
        read(Pdf::of(&vec![page; 3]))
            .text()
            .matches("and so on")
            .count(),
        111
    );
}

#[test]
fn two_addresses_that_are_drawn_line_by_line_follow_one_another() {
    let [left, right] = [
        ["Harbor Mills", "14 Canal Street", "Leeds LS1 4AB"],
        ["Pinewood Depot", "220 Airport Road", "Bristol BS48 3DY"],
    ];
    let content = (0..3).map(|line| {
        text(50, 100 + 12 * line as i32, left[line])
            + &text(300, 100 + 12 * line as i32, right[line])
    });
    assert_eq!(
        read(Pdf::of(&[content.collect()])).text(),
        [left, right].map(|lines| lines.join("\n")).join("\n\n")
    );
}

#[test]
fn an_entry_of_a_statement_is_one_row_though_its_amount_is_on_its_second_line() {
    let entry = |y, day| {
        text(50, y, day) + &lines(120, y, &["Card payment", "Bakery"]) + &text(300, y + 12, "10.50")
    };
    let header = text(50, 80, "Date") + &text(120, 80, "Details") + &text(300, 80, "Paid");
    let document = read(Pdf::of(&[header
        + &entry(100, "01 Mar")
        + &entry(128, "03 Mar")]));
    span_of(
        &document,
        "| 01 Mar | Card payment Bakery | 10.50 |\n| 03 Mar | Card payment Bakery | 10.50 |",
    );
}

#[test]
fn wide_spaces_of_a_justified_cell_part_nothing_and_a_struck_price_is_marked() {
    let justified = format!("q 14 Tw {} Q\n", text(50, 100, "Annual care of"))
        + &text(50, 112, "the rooftop units");
    let content = justified
        + &text(200, 100, "12.50")
        + &text(50, 200, "Was 99.00 now 79.00")
        + "74 603 m 104 603 l S";
    assert_eq!(
        read(Pdf::of(&[content])).text(),
        "Annual care of the rooftop units | 12.50\n\nWas ~~99.00~~ now 79.00"
    );
}

#[test]
fn a_first_row_that_starts_alike_on_two_pages_is_not_taken_for_the_header() {
    let row = text(100, 124, "Repair of the")
        + &text(100, 145, "main breaker")
        + &text(250, 134, "10.50");
    let page = text(100, 100, "Description") + &text(250, 100, "Amount") + &row;
    let row = "| Repair of the main breaker | 10.50 |";
    assert_eq!(
        read(Pdf::of(&vec![page; 2])).text(),
        format!("| Description | Amount |\n|---|---|\n{row}\n{row}")
    );
}

#[test]
fn a_name_beside_an_address_is_not_joined_to_its_first_line() {
    let content =
        text(50, 112, "Northgate") + &lines(300, 100, &["Sold to", "Harbor Mills", "Leeds"]);
    assert_eq!(
        read(Pdf::of(&[content])).text(),
        "Northgate\n\nSold to\nHarbor Mills\nLeeds"
    );
}
