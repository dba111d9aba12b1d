//! The review page of a document, as text and in a browser.

use crate::files::{INVOICE, Pdf, mail, text};
use crate::{read, span_of};
use serde_json::json;
use structout::Structured;
use structout_documents::Document;
use structout_tests::browser::{Browser, ENTER, TAB};

#[derive(Structured)]
#[structured(quoted)]
#[expect(dead_code)]
struct Invoice {
    number: String,
    lines: Vec<Line>,
    total: f64,
}

#[derive(Structured)]
#[structured(quoted)]
#[expect(dead_code)]
struct Line {
    description: String,
    quantity: Option<u32>,
    amount: f64,
}

fn page_of(document: &Document) -> String {
    let answer = json!({"total": 2943.6, "number": "QL-2026-114", "lines": [
        {"amount": 1260, "description": "Oak boards, kiln dried and planed on both faces, 27 mm"},
        {"amount": 768, "quantity": 12, "description": "Birch plywood, 18 mm"},
    ]});
    document.review_html(&Invoice::parse_from(&answer.to_string(), document.text()).unwrap())
}

#[test]
fn a_mail_is_shown_as_text_and_its_pdf_as_a_picture() {
    let page = page_of(&read(mail(
        "See <this>.",
        &[("<b>.pdf", INVOICE), ("a.bin", b"\0")],
    )));
    assert!(
        page.contains("See &lt;this&gt;.") && page.contains("<figcaption>&lt;b&gt;.pdf, page 1<")
    );
    assert!(page.contains("Left out of the text: an attachment, a.bin."));
    assert_eq!(
        (
            page.matches("<img src=\"data:image/").count(),
            page.matches("class=\"box ").count()
        ),
        (1, 8)
    );
    assert!(!page.contains("Quay Road") && !page.contains("<script") && !page.contains("://"));
}

#[tokio::test]
#[ignore = "needs Chromium and its driver"]
async fn a_browser_shows_each_box_on_its_words_and_follows_links_by_keyboard() {
    let document = read(INVOICE);
    let browser = Browser::start().await;
    browser.show(&page_of(&document)).await;
    let header = browser
        .eval("[...values.querySelectorAll('thead th')].map(th => th.textContent)")
        .await;
    assert_eq!(header, json!(["description", "quantity", "amount"]));
    let bounds = document.regions(span_of(&document, "QL-2026-114"))[0].bounds;
    for (width, height) in [(1300, 650), (400, 800)] {
        browser.resize(width, height).await;
        let scrolling = "[...document.querySelectorAll('html, body, body *')].filter(element => {
            const across = element.scrollWidth > element.clientWidth, down = element.scrollHeight > element.clientHeight;
            const scrolls = element.matches('html') || getComputedStyle(element).overflowY == 'auto';
            return scrolls && (across || (down && !element.matches('section')));
        }).map(element => element.tagName)";
        assert_eq!(browser.eval(scrolling).await, json!([]), "{width}");
        let centre = "(([box, page]) => [(box.x + box.width / 2 - page.x) / page.width, (box.y + box.height / 2 - page.y) / page.height])
            ([s0, source.querySelector('img')].map(element => element.getBoundingClientRect()))";
        let [x, y]: [f64; 2] = serde_json::from_value(browser.eval(centre).await).unwrap();
        let page = &document.pages()[0];
        assert!(
            (x * page.width - bounds[0].midpoint(bounds[2])).abs() < 1.0
                && (y * page.height - bounds[1].midpoint(bounds[3])).abs() < 1.0
        );
    }
    assert_eq!(
        browser
            .eval("source.querySelector('img').decode().then(() => true)")
            .await,
        true
    );

    // Past the two links that skip to a pane, the pane itself and the number, to the first cell.
    browser.press(&[TAB, TAB, TAB, TAB, TAB, ENTER]).await;
    assert_eq!(
        browser
            .eval("document.activeElement.matches('#s1.box:target')")
            .await,
        true
    );
    browser.press(&[ENTER]).await;
    assert_eq!(
        browser
            .eval("document.activeElement.matches('td #v1:target')")
            .await,
        true
    );
    browser.quit().await;
}

#[tokio::test]
#[ignore = "needs Chromium and its driver"]
async fn a_browser_finds_a_value_on_the_last_of_many_pages() {
    let pages =
        Vec::from_iter((1..=12).map(|number| text(50, 400, &format!("Amount {number}.50"))));
    let document = read(Pdf::of(&pages));
    let answer = r#"{"description": "Amount", "amount": 12.5}"#;
    let browser = Browser::start().await;
    browser
        .show(&document.review_html(&Line::parse_from(answer, document.text()).unwrap()))
        .await;
    browser.eval("v1.focus()").await;
    browser.press(&[ENTER]).await;
    let shown = "(box => box.top > 0 && box.bottom < innerHeight)(s1.getBoundingClientRect()) && s1.closest('figure').textContent";
    assert_eq!(browser.eval(shown).await, "page 12");
    browser.quit().await;
}
