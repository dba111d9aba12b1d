//! The answer for one chunk or window of a source, with the text that the model was shown.

use super::schedule::ChunkSize;
use crate::report::Span;
use crate::source::{Quote, Source};
use crate::value::{AnswerNode, Content};
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

/// The shortest free value that is looked for. A shorter one would be found by chance.
const MIN_FREE_BYTES: usize = 3;

pub(super) struct ChunkAnswer {
    /// The chunk with its context.
    pub view: Source,
    pub size: ChunkSize,
    pub root: AnswerNode,
    occurrences: OnceLock<HashMap<Quote, Vec<Span>>>,
}

impl ChunkAnswer {
    pub fn new(view: Source, size: ChunkSize, root: AnswerNode) -> Self {
        Self {
            view,
            size,
            root,
            occurrences: OnceLock::new(),
        }
    }

    /// The bytes that the chunk owns.
    pub fn span(&self) -> Span {
        self.view.span()
    }

    /// Each place in the view at which a scalar of this answer is written, whether it is quoted or not.
    pub fn occurrences_of<'a>(&'a self, scalar: &'a AnswerNode) -> &'a [Span] {
        let all = self.occurrences.get_or_init(|| self.find_scalars());
        let found = quotes_for(scalar).find_map(|quote| all.get(&quote));
        found.map_or(scalar.source.as_slice(), Vec::as_slice)
    }

    /// Each place in the view at which the key of a list or an object in this answer is written.
    pub fn occurrences_of_key(&self, key: &str) -> &[Span] {
        let all = self.occurrences.get_or_init(|| self.find_scalars());
        let found = all.get(&Quote::Text(key.to_owned()));
        found.map_or(&[], Vec::as_slice)
    }

    /// Whether the value at `span` may be cut short: it ends where the view does, or runs from the chunk
    /// far into the text after it.
    pub fn may_cut_short(&self, span: &Span) -> bool {
        let is_last = self.view.end() == self.view.document().len();
        let (own, end) = (self.span(), self.view.end());
        let runs_on = span.start < own.end && span.end >= own.end.midpoint(end);
        let rest = self.view.document().get(span.end..end).unwrap_or_default();
        !is_last && (runs_on || (rest.trim_start().is_empty() && !rest.contains('\n')))
    }

    fn find_scalars(&self) -> HashMap<Quote, Vec<Span>> {
        let mut quotes = HashSet::new();
        self.root.visit(&mut |node| {
            let members = node.members().iter();
            let containers = members.filter(|(_, member)| member.is_container());
            quotes.extend(containers.map(|(key, _)| Quote::Text(key.clone())));
            quotes.extend(quotes_for(node));
        });
        let quotes = Vec::from_iter(quotes);
        // With no occurrences, the merge only has more to ask.
        let found = self.view.find_all(&quotes).unwrap_or_default();
        let mut all = HashMap::new();
        for (quote, occurrences) in quotes.into_iter().zip(found) {
            if !occurrences.is_empty() {
                let spans = occurrences.into_iter().map(|occurrence| occurrence.span);
                all.insert(quote, spans.collect());
            }
        }
        all
    }
}

/// The forms in which a scalar may stand in the source.
fn quotes_for(node: &AnswerNode) -> impl Iterator<Item = Quote> + use<> {
    let is_sought = |text: &str| node.source.is_some() || text.len() >= MIN_FREE_BYTES;
    let forms = match &node.content {
        Content::String(text) if is_sought(text) => {
            let is_date = text.parse::<chrono::NaiveDate>().is_ok();
            let date = is_date.then(|| Quote::Date(text.clone()));
            [date, Some(Quote::Text(text.clone()))]
        }
        Content::Number(digits) if is_sought(digits) => {
            [Some(Quote::Number(node.canonical())), None]
        }
        _ => [None, None],
    };
    forms.into_iter().flatten()
}
