//! The review page: a source with its marks, beside the values that quote it.
//!
//! Links and `:target` do all the work, so the page needs no script, and forbids any.

mod escape;
mod marks;
mod values;

use crate::report::{Evidence, Parsed};
use values::Rows;

const STYLE: &str = include_str!("style.css");

impl<T> Parsed<T> {
    /// After [`parse_from`](crate::Structured::parse_from), the same page as
    /// [`Response::review_html`](crate::Response::review_html) gives.
    pub fn review_html(&self, source: impl AsRef<str>) -> String {
        page(self.evidence.as_deref(), source.as_ref())
    }
}

pub(crate) fn page(evidence: Option<&Evidence>, source: &str) -> String {
    let own = evidence.filter(|evidence| evidence.is_of(source));
    let rows = evidence.map_or_else(Rows::default, |evidence| Rows::of(&evidence.answer, own));
    let summary = match (evidence, own) {
        (None, _) => "The call had no source, so nothing is marked.".to_owned(),
        (_, None) => {
            "This is not the text that the values came from, so nothing is marked.".to_owned()
        }
        _ => rows.summary(),
    };
    let marked = marks::source_with(&rows, source);
    let values = rows.html(source);
    format!(
        r##"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Review of extracted values</title>
<style>
{STYLE}</style>
</head>
<body>
<header>
<h1>Review</h1>
<p>{summary}</p>
<nav><a href="#values">Go to the values</a> <a href="#source">Go to the source</a></nav>
</header>
<main>
<section id="values" tabindex="0" aria-label="Values">{values}</section>
<section id="source" tabindex="0" aria-label="Source" lang="">{marked}</section>
</main>
</body>
</html>
"##
    )
}
