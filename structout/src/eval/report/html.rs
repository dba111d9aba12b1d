//! An evaluation as one page of HTML.

use super::curve::{curve, plot};
use super::summary::{HEADINGS, name_of, table, totals};
use crate::eval::evaluation::Evaluation;
use crate::eval::row::{Mistake, RowName, ScoredRow};
use crate::labelled::Row;
use crate::review::{COLORS, escaped};
use serde_json::Value;

const STYLE: &str = include_str!("style.css");

/// A longer text is folded away.
const MAX_OPEN_BYTES: usize = 600;

impl Evaluation {
    /// The report as one file of HTML, with no script and no use of the network: the scores, a plot of
    /// errors against the share accepted, and each mistake beside its label.
    ///
    /// It holds the text of each row with a mistake, so share it as you would those.
    pub fn to_html(&self) -> String {
        let scores = scores_table(self);
        let term = |(name, figure): (&str, String)| format!("<dt>{name}</dt><dd>{figure}</dd>");
        let totals = String::from_iter(totals(self).into_iter().map(term));
        let plot = match &curve(self)[..] {
            [] => "<p>No value has a confidence. Add <code>.confidence(true)</code> or <code>.votes(5)</code>.</p>".into(),
            points => plot(points),
        };
        let rows = self.rows.rows().iter().zip(&self.scored);
        let faulty = rows.filter(|(_, scored)| !scored.is_whole());
        let mistakes = String::from_iter(faulty.map(|(row, scored)| row_section(row, scored)));
        let count = self.rows() - self.whole_records();
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Evaluation</title>
<style>
{COLORS}{STYLE}</style>
</head>
<body>
<h1>Evaluation</h1>
<div class="wide">{scores}</div>
<dl>{totals}</dl>
<p>In brackets are 95% intervals.</p>
<h2>Errors against the share accepted</h2>
{plot}
<h2>Rows with mistakes: {count}</h2>
{mistakes}
</body>
</html>
"#
        )
    }
}

fn scores_table(run: &Evaluation) -> String {
    let rows = String::from_iter(table(run).iter().map(|cells| table_row("td", cells)));
    format!(
        r#"<table class="scores">{}{rows}</table>"#,
        table_row("th", &HEADINGS)
    )
}

fn table_row(tag: &str, cells: &[impl AsRef<str>]) -> String {
    let cells = cells
        .iter()
        .map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell.as_ref())));
    format!("<tr>{}</tr>\n", String::from_iter(cells))
}

fn row_section(row: &Row, scored: &ScoredRow) -> String {
    let name = RowName::of(row).to_string();
    let mut html = format!("<section><h3>{}</h3>", escaped(&name));
    let text = format!("<blockquote>{}</blockquote>", escaped(&row.text));
    if row.text.len() > MAX_OPEN_BYTES {
        html += &format!("<details><summary>The text</summary>{text}</details>");
    } else {
        html += &text;
    }
    if let Some(error) = &scored.result.error {
        html += &format!("<p>The call failed: {}</p>", escaped(error));
    }
    if !scored.mistakes.is_empty() {
        let headings = table_row("th", &["field", "mistake", "label", "answer", "confidence"]);
        let rows = String::from_iter(scored.mistakes.iter().map(mistake_row));
        html += &format!(r#"<table class="mistakes">{headings}{rows}</table>"#);
    }
    html + "</section>\n"
}

fn mistake_row(mistake: &Mistake) -> String {
    let shown = |value: &Value| {
        if value.is_null() {
            String::new()
        } else {
            value.to_string()
        }
    };
    let confidence = mistake
        .confidence
        .map(|confidence| format!("{confidence:.2}"));
    let cells = [
        name_of(&mistake.pointer).to_owned(),
        mistake.kind.to_string(),
        shown(&mistake.label),
        shown(&mistake.answer),
        confidence.unwrap_or_default(),
    ];
    table_row("td", &cells)
}
