//! Merges a value that is taken as one, such as a string, an enum or an optional struct.

use super::Merger;
use super::keys::last_members;
use crate::chat::ErrorKind;
use crate::extract::merge::dispute::{Candidate, Dispute, Step};
use crate::extract::merge::list::REACH_CHARS;
use crate::extract::merge::piece::Piece;
use crate::report::Span;
use crate::schema::Place;
use crate::value::{AnswerNode, Content};
use std::collections::HashMap;

/// The most JSON of a value's lists that a closing question shows.
const MAX_SHOWN_LIST_BYTES: usize = 2000;

/// How far a quote that may be cut short is followed, in windows.
const QUOTE_REACH_WINDOWS: usize = 4;

impl<'a> Merger<'a> {
    /// Takes the chunks' one value, or notes a dispute. Only the lists inside the value are joined.
    pub(super) fn single(
        &mut self,
        place: &Place<'_>,
        pieces: Vec<Piece<'a>>,
    ) -> Option<AnswerNode> {
        let pieces: Vec<_> = pieces
            .into_iter()
            .map(|piece| self.completed(piece))
            .collect();
        let mut lists = Vec::new();
        let mut nodes: Vec<_> = pieces.iter().map(|piece| piece.node.clone()).collect();
        let is_cited = pieces.iter().any(|piece| cited_value(piece.node).is_some());
        if !is_cited && !are_short_rivals(&pieces) {
            self.join_lists_in(place, &pieces, &mut Vec::new(), &mut lists);
        }
        for (keys, _) in &lists {
            for node in nodes.iter_mut().filter(|node| node.at(keys).is_some()) {
                node.set(keys, Content::List(Vec::new()).into());
            }
        }
        let mut value = nodes.first()?.clone();
        let mut are_lists_kept = true;
        for (keys, list) in &lists {
            are_lists_kept &= value.put(keys, list.clone()) || list.items().is_empty();
        }
        if !are_lists_kept || !self.agree(&nodes, !lists.is_empty()) {
            let candidates = nodes.into_iter().zip(pieces);
            self.disputes.push(Dispute {
                steps: self.steps.clone(),
                candidates: candidates
                    .map(|(node, piece)| Candidate::of(node, piece))
                    .collect(),
                lists,
                faults: Vec::new(),
            });
        }
        Some(value)
    }

    /// Joins each list that is in the objects of `pieces`, and adds it to `lists` with its keys.
    fn join_lists_in(
        &mut self,
        place: &Place<'_>,
        pieces: &[Piece<'a>],
        keys: &mut Vec<String>,
        lists: &mut Vec<(Vec<String>, AnswerNode)>,
    ) {
        let mut order = Vec::new();
        let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
        for piece in pieces {
            let members = piece.node.members().iter();
            for (key, node) in members.filter(|(_, node)| node.is_container()) {
                let of_key = by_key.entry(key).or_insert_with(|| {
                    order.push(key);
                    Vec::new()
                });
                of_key.push(piece.with(node));
            }
        }
        let is_map = place.keys().is_empty();
        let mut last_members = if is_map {
            last_members(pieces)
        } else {
            HashMap::new()
        };
        for key in order {
            let (place, pieces) = (place.part(key), by_key.remove(key).unwrap_or_default());
            keys.push(key.clone());
            self.steps.push(Step::Key(key.clone()));
            self.maps
                .extend(is_map.then(|| last_members.remove(&**key).unwrap_or_default()));
            if place.is_list() && pieces.iter().all(|piece| piece.node.is_list()) {
                lists.push((keys.clone(), self.list(&place, pieces)));
            } else {
                self.join_lists_in(&place, &pieces, keys, lists);
            }
            self.maps.pop_if(|_| is_map);
            self.steps.pop();
            keys.pop();
        }
    }

    /// Whether the chunks' values say one thing, with no question. Equal free values do not: each
    /// chunk may have counted one.
    fn agree(&self, nodes: &[AnswerNode], has_lists: bool) -> bool {
        let [first, others @ ..] = nodes else {
            return true;
        };
        let said = |node: &AnswerNode| cited_value(node).unwrap_or(node).canonical();
        let first_said = said(first);
        if others.iter().any(|other| said(other) != first_said) {
            return false;
        }
        // Here a free text or flag names a variant or an item, or rests on a passage.
        let only_numbers_add_up =
            has_lists || !self.groups.is_empty() || cited_value(first).is_some();
        let may_add_up = |scalar: &&AnswerNode| {
            let is_number = matches!(scalar.content, Content::Number(_));
            scalar.source.is_none() && (is_number || !only_numbers_add_up)
        };
        others.is_empty() || !first.scalars().iter().any(may_add_up)
    }

    /// The piece, read again with more of the text after it if a quote of it may be cut short.
    fn completed(&self, piece: Piece<'a>) -> Piece<'a> {
        let Piece { answer, node } = piece;
        let own = answer.span();
        let skeleton = node.without_items();
        let mut quotes = skeleton
            .scalars()
            .into_iter()
            .filter_map(|scalar| scalar.source.clone());
        let is_cut = |span: &Span| span.start < own.end && answer.may_cut_short(span);
        if !self.groups.is_empty() || node.is_list() || !quotes.any(|span| is_cut(&span)) {
            return piece;
        }
        let end = answer.view.cut_after(
            own.end,
            REACH_CHARS.min(answer.size.of_window().saturating_mul(QUOTE_REACH_WINDOWS)),
        );
        let view = answer
            .view
            .with_context(std::slice::from_ref(&(own.end..end)));
        match self.questions.ask(view, answer.size) {
            Ok(Some(answer)) => {
                let node = answer.root.at(&Step::texts(&self.steps));
                let node = node.filter(|node| !node.is_null());
                node.map_or(piece, |node| Piece { answer, node })
            }
            Ok(None) => {
                let why = "a quote runs on past what the model can be shown at once";
                self.questions.fail(ErrorKind::ContextTooLong, why, own);
                piece
            }
            Err(_) => piece,
        }
    }
}

/// The value of a `Cited`.
fn cited_value(node: &AnswerNode) -> Option<&AnswerNode> {
    let has_quote = node
        .part("quote")
        .is_some_and(|quote| quote.source.is_some());
    node.part("value")
        .filter(|_| has_quote && node.members().len() == 2)
}

/// Whether the pieces are objects that contradict each other, and whose lists are short enough for the
/// model to choose among them too.
fn are_short_rivals(pieces: &[Piece<'_>]) -> bool {
    let mut texts = HashMap::new();
    let mut members = pieces.iter().flat_map(|piece| piece.node.members());
    let contradicts = members.any(|(key, member)| {
        let text = member.as_str();
        text.is_some_and(|text| *texts.entry(key).or_insert(text) != text)
    });
    let sizes = pieces.iter().map(|piece| piece.node.written.len());
    contradicts && sizes.sum::<usize>() <= MAX_SHOWN_LIST_BYTES
}
