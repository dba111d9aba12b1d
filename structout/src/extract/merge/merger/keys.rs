//! Where the keys of a map stand in the source.

use super::Merger;
use crate::chat::ErrorKind;
use crate::extract::chunk_answer::ChunkAnswer;
use crate::extract::merge::dispute::Step;
use crate::extract::merge::list::REACH_CHARS;
use crate::extract::merge::piece::Piece;
use crate::report::Span;
use crate::value::AnswerNode;
use std::collections::{HashMap, HashSet};

impl<'a> Merger<'a> {
    /// The chunks' pieces of a map that is in no list or other map, each read with the heading that
    /// is the current key. Without that line, a model leaves entries out or puts them under an earlier key.
    pub(super) fn with_keys_shown(&self, pieces: Vec<Piece<'a>>) -> Vec<Piece<'a>> {
        let mut given = pieces.into_iter().peekable();
        let mut read = Vec::new();
        let mut heading: Option<Span> = None;
        let mut reach_end = 0;
        for answer in self.answers {
            let mut piece = given.next_if(|piece| std::ptr::eq(piece.answer, *answer));
            let is_unseen =
                |line: &Span| answer.span().start < reach_end && !answer.view.shows(line);
            if let Some(line) = heading.clone().filter(is_unseen)
                && let Some(again) = self.read_with(answer, line)
            {
                piece = self.piece_in(again);
            }
            let Some(piece) = piece.filter(|piece| !piece.node.members().is_empty()) else {
                continue;
            };
            heading = last_heading(piece).or(heading);
            reach_end = answer.span().end + REACH_CHARS;
            read.push(piece);
        }
        read
    }

    /// The answer for a chunk that is shown `line` too. `None` while that is open, or if it has failed.
    fn read_with(&self, answer: &ChunkAnswer, line: Span) -> Option<&'a ChunkAnswer> {
        let view = answer.view.with_context(&[line]);
        let again = self.questions.ask(view, answer.size).ok()?;
        if again.is_none() {
            let why = "a chunk does not fit the model together with its heading";
            self.questions
                .fail(ErrorKind::ContextTooLong, why, answer.span());
        }
        again
    }

    fn piece_in(&self, answer: &'a ChunkAnswer) -> Option<Piece<'a>> {
        let mut steps = self.steps.iter();
        let node = steps.try_fold(&answer.root, |node, step| match step {
            Step::Key(key) => node.part(key),
            Step::Item(_) => None,
        })?;
        Some(Piece { answer, node })
    }
}

/// The last line of the chunk that has a key of the map above all of that key's values.
fn last_heading(piece: Piece<'_>) -> Option<Span> {
    let own = piece.answer.span();
    let heading_of = |(key, node): &(String, _)| {
        let places = piece.answer.occurrences_of_key(key);
        let place = places.iter().find(|place| own.contains(&place.start))?;
        let line = piece.answer.view.lines_around(place);
        let values = piece.with(node).extent();
        let is_above = values.is_none_or(|values| line.end <= values.end);
        is_above.then_some(line)
    };
    let headings = piece.node.members().iter().filter_map(heading_of);
    headings.max_by_key(|line| line.start)
}

/// For each key of a map, the starts of the chunks in which its value comes last, and may go on unseen.
pub(super) fn last_members<'a>(pieces: &[Piece<'a>]) -> HashMap<&'a str, HashSet<usize>> {
    let mut last_members: HashMap<_, HashSet<_>> = HashMap::new();
    for (position, piece) in pieces.iter().enumerate() {
        let next = pieces.get(position + 1);
        if next.is_some_and(|next| shows_item_of(*piece, *next)) {
            continue;
        }
        let members = piece.node.members().iter();
        let containers = members.filter(|(_, node)| node.is_container());
        let end_of = |node| piece.with(node).extent().map(|extent| extent.end);
        if let Some((key, _)) = containers.max_by_key(|(_, node)| end_of(node)) {
            last_members
                .entry(&**key)
                .or_default()
                .insert(piece.answer.span().start);
        }
    }
    last_members
}

/// Whether a chunk was shown an item that starts in the `next` chunk, under any key.
fn shows_item_of(piece: Piece<'_>, next: Piece<'_>) -> bool {
    let after = next.answer.span().start..piece.answer.view.end();
    let is_in_view = |scalar| {
        let places = next.answer.occurrences_of(scalar);
        let is_after = |place: &Span| after.start <= place.start && place.end <= after.end;
        !places.is_empty() && places.iter().all(is_after)
    };
    let lists = next.node.members().iter();
    let first_items = lists.filter_map(|(_, list)| list.items().first());
    let mut scalars = first_items.flat_map(AnswerNode::scalars);
    scalars.any(is_in_view)
}
