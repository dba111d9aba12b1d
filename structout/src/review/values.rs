//! The values pane of the review page: a row for each value, in the answer's order.

use super::escape::escaped;
use crate::report::{Evidence, Span, index_of, push_span_key};
use crate::value::{AnswerNode, Content};
use std::collections::HashMap;
use std::fmt::Write;

/// The number of colours in the style sheet.
const COLOURS: usize = 8;

/// The rows in one group. A browser lays out only the groups that are in view.
const ROWS_IN_GROUP: usize = 100;

#[derive(Default)]
pub(super) struct Rows {
    pub all: Vec<Row>,
    /// The colour of each quoted field.
    colours: HashMap<String, usize>,
}

pub(super) struct Row {
    pub pointer: String,
    /// The last key on the path to the value. For the quote of a `Cited`, the key before that.
    pub field: String,
    pub colour: usize,
    pub span: Option<Span>,
    /// The value's text. `None` for `null`, or an empty list or object.
    text: Option<String>,
}

impl Rows {
    pub fn of(answer: &str, evidence: Option<&Evidence>) -> Self {
        let mut rows = Self::default();
        // A response may have been deserialized from anywhere.
        match AnswerNode::parse(answer, 512) {
            Some(root) => rows.add(&root, &mut String::new(), "", evidence),
            None => rows.push(String::new(), "", Some(answer.to_owned()), None),
        }
        rows
    }

    fn add(
        &mut self,
        node: &AnswerNode,
        pointer: &mut String,
        field: &str,
        evidence: Option<&Evidence>,
    ) {
        if node.children().next().is_none() {
            let text = match &node.content {
                Content::String(text) => Some(text.clone()),
                Content::Bool(_) | Content::Number(_) => Some(node.to_string()),
                Content::Null | Content::List(_) | Content::Object(_) => None,
            };
            let span = evidence.and_then(|evidence| evidence.spans.get(pointer).cloned());
            self.push(pointer.clone(), field, text, span);
        }
        for (step, part) in node.parts() {
            let len = pointer.len();
            push_span_key(pointer, &step);
            let names_field = index_of(&step).is_none() && (step != "quote" || field.is_empty());
            let field = if names_field { &step } else { field };
            self.add(part, pointer, field, evidence);
            pointer.truncate(len);
        }
    }

    fn push(&mut self, pointer: String, field: &str, text: Option<String>, span: Option<Span>) {
        let next = self.colours.len() % COLOURS;
        let colour = span
            .as_ref()
            .map_or(0, |_| *self.colours.entry(field.to_owned()).or_insert(next));
        self.all.push(Row {
            pointer,
            field: field.to_owned(),
            colour,
            span,
            text,
        });
    }

    pub fn summary(&self) -> String {
        let found = self.all.iter().filter(|row| row.span.is_some()).count();
        let free = self.all.iter().filter(|row| row.text.is_some()).count() - found;
        format!(
            "Found in the source: {found}. Not quoted, and so unchecked: {free}. A found quote can still stand in the wrong field."
        )
    }

    pub fn html(&self, source: &str) -> String {
        let ends = source.match_indices(['\n', '\r']).map(|(at, _)| at);
        let line_ends: Vec<_> = ends
            .filter(|at| !source[*at..].starts_with("\r\n"))
            .collect();
        let line_of = |span: &Span| line_ends.partition_point(|end| *end < span.start) + 1;
        let mut html = String::new();
        for (group, rows) in self.all.chunks(ROWS_IN_GROUP).enumerate() {
            _ = write!(
                html,
                r#"<div class="group" style="--lines:{}">"#,
                rows.len() * 2
            );
            for (number, row) in (group * ROWS_IN_GROUP..).zip(rows) {
                row.write(&mut html, number, row.span.as_ref().map(line_of));
            }
            html.push_str("</div>");
        }
        html
    }
}

impl Row {
    fn write(&self, html: &mut String, number: usize, line: Option<usize>) {
        let pointer = escaped(&self.pointer);
        let text = escaped(self.text.as_deref().unwrap_or_default());
        let colour = self.colour;
        _ = match (line, &self.text) {
            (Some(line), _) => writeln!(
                html,
                r##"<a class="row c{colour}" id="v{number}" href="#s{number}"><code><bdi>{pointer}</bdi></code><bdi>{text}</bdi><small>line {line}</small></a>"##
            ),
            (None, text_or_none) => {
                let note = if text_or_none.is_some() {
                    "not quoted"
                } else {
                    "no value"
                };
                writeln!(
                    html,
                    r#"<div class="row"><code><bdi>{pointer}</bdi></code><bdi>{text}</bdi><small>{note}</small></div>"#
                )
            }
        };
    }
}
