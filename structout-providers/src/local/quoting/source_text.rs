//! The source as a model would copy it into a JSON string.

use super::grammar::escaped;
use structout::chat::Source;

pub(super) struct SourceText {
    /// The source's pieces, joined and escaped.
    text: String,
    /// Where a quote may start or end: each piece's start, and the end of the last.
    boundaries: Vec<Boundary>,
}

#[derive(Clone, Copy)]
struct Boundary {
    in_text: usize,
    in_document: usize,
}

impl SourceText {
    pub fn of(source: &Source) -> Self {
        let mut text = String::new();
        let mut boundaries = Vec::new();
        for (in_document, piece) in source.placed_pieces() {
            boundaries.push(Boundary {
                in_text: text.len(),
                in_document,
            });
            text += &escaped(&piece);
        }
        let passages = source.placed_passages();
        let end = passages.last().map(|(start, last)| start + last.len());
        boundaries.push(Boundary {
            in_text: text.len(),
            in_document: end.unwrap_or(0),
        });
        Self { text, boundaries }
    }

    /// Each byte of the document at which a quote may start, with the text from there on.
    pub fn starts(&self) -> impl Iterator<Item = (usize, &str)> {
        let rest = |start: &Boundary| (start.in_document, &self.text[start.in_text..]);
        let starts = self.boundaries.iter().map(rest);
        starts.filter(|(_, rest)| !rest.is_empty() && !rest.starts_with(' '))
    }

    /// The byte of the document at which a quote ends that leaves `rest_len` bytes of the text.
    /// `None` if no quote may end there.
    pub fn end_before(&self, rest_len: usize) -> Option<usize> {
        let in_text = self.text.len().checked_sub(rest_len)?;
        let index = self
            .boundaries
            .binary_search_by_key(&in_text, |boundary| boundary.in_text);
        Some(self.boundaries[index.ok()?].in_document)
    }
}
