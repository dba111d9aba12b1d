//! The source pane of the review page. Spans may overlap, so the text is cut at each start and end of a span.

use super::escape::escaped;
use super::quotes::Quote;
use crate::report::Span;
use std::collections::BTreeSet;
use std::fmt::Write;

/// The size after which a block ends at the next line end. A browser lays out only the blocks that are
/// in view.
const BLOCK_BYTES: usize = 4096;

/// The largest block. A longer line is broken at a space.
const MAX_BLOCK_BYTES: usize = 4 * BLOCK_BYTES;

/// About how many bytes a line of the pane holds.
const LINE_BYTES: usize = 90;

const MAX_NAMES_IN_TITLE: usize = 8;

/// The bytes of the source at `part`.
pub(super) fn source_with(quotes: &[Quote], source: &str, part: Span) -> String {
    let source = &source[..part.end];
    let mut edges = Vec::new();
    for Quote { span, number, .. } in quotes
        .iter()
        .filter(|quote| part.contains(&quote.span.start))
    {
        edges.extend([
            (span.start, Edge::Start(*number)),
            (span.end, Edge::End(*number)),
        ]);
    }
    edges.sort_unstable();
    let mut edges = edges.into_iter().peekable();
    let mut pane = Pane {
        quotes,
        html: String::new(),
        open: BTreeSet::new(),
        starting: Vec::new(),
    };
    let mut at = part.start;
    while at < source.len() {
        let block_end = at + block_len(&source[at..]);
        let lines: usize = source[at..block_end]
            .lines()
            .map(|line| line.len() / LINE_BYTES + 1)
            .sum();
        _ = write!(pane.html, r#"<div class="block" style="--lines:{lines}">"#);
        while at < block_end {
            while let Some((_, edge)) = edges.next_if(|(byte, _)| *byte <= at) {
                pane.pass(edge);
            }
            let end = edges
                .peek()
                .map_or(block_end, |(byte, _)| block_end.min(*byte));
            pane.write(&source[at..end]);
            at = end;
        }
        pane.html.push_str("</div>");
    }
    pane.html
}

fn block_len(rest: &str) -> usize {
    let least = rest.ceil_char_boundary(BLOCK_BYTES);
    let most = rest.ceil_char_boundary(MAX_BLOCK_BYTES);
    let tail = &rest[least..most];
    let cut = tail
        .find('\n')
        .or_else(|| tail.rfind(' ').filter(|_| most < rest.len()));
    cut.map_or(most, |at| least + at + 1)
}

/// The start or the end of a span, with the number of its quote.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    End(usize),
    Start(usize),
}

struct Pane<'a> {
    quotes: &'a [Quote],
    html: String,
    /// The quotes that hold the next piece, as the span's length and the quote's number.
    open: BTreeSet<(usize, usize)>,
    /// The quotes that start with the next piece.
    starting: Vec<usize>,
}

impl Pane<'_> {
    fn pass(&mut self, edge: Edge) {
        let entry = |number: usize| (self.quotes[number].span.len(), number);
        match edge {
            Edge::End(number) => _ = self.open.remove(&entry(number)),
            Edge::Start(number) => {
                self.open.insert(entry(number));
                self.starting.push(number);
            }
        }
    }

    /// Writes a piece of the source, with the colour and the link of its shortest span. Each span opens
    /// with a label that links to its own row. The label holds no text, so that the pane can be copied
    /// as the source.
    fn write(&mut self, piece: &str) {
        let text = escaped(piece);
        let Some(&(_, shortest)) = self.open.first() else {
            _ = write!(self.html, "{text}");
            return;
        };
        for number in self.starting.drain(..) {
            self.html += &self.quotes[number].link("label", "", true);
        }
        let named = self.open.iter().take(MAX_NAMES_IN_TITLE);
        let pointers: Vec<_> = named
            .map(|(_, number)| &*self.quotes[*number].pointer)
            .collect();
        _ = write!(
            self.html,
            r##"<a class="mark c{}" href="#v{shortest}" tabindex="-1" title="{}"><mark>{text}</mark></a>"##,
            self.quotes[shortest].colour,
            escaped(&pointers.join(", ")),
        );
    }
}
