//! Showing a chunk the heading that its items stand under, where the layout has not found it.
//!
//! The last item before the seam tells where its heading is. A chunk that was not shown that line may
//! have left its rows out, or put them under an earlier heading, so it is read again with the line.

use super::item::{FoundValue, Item};
use super::joiner::{Joiner, Run};
use crate::chat::ErrorKind;
use crate::extract::merge::windows::{Settled, Unsettled};
use crate::report::Span;

impl<'a> Joiner<'_, 'a> {
    pub(super) fn may_lack_heading_of_group(&self) -> bool {
        let is_group = self.last_of_left().is_some_and(Item::is_group);
        let lacks = |run: &Run<'a>| !self.unseen_headings(run).is_empty();
        is_group && self.rest.front().is_some_and(lacks)
    }

    /// Reads again each run up to the next one with items, if it lacks a heading.
    pub(super) fn show_headings(&mut self) -> Settled {
        let Some(last) = self.items.last() else {
            return Ok(());
        };
        let end = last.piece.answer.span().end + self.bytes_of(self.reach());
        let mut outcome = Ok(());
        for position in 0..self.rest.len() {
            let run = &self.rest[position];
            if run.answer.span().start >= end || (run.has_seen_headings && position == 0) {
                break;
            }
            if self
                .read_with(position, &self.unseen_headings(run))
                .is_err()
            {
                outcome = Err(Unsettled);
            }
            if !self.rest[position].items.is_empty() {
                break;
            }
        }
        outcome
    }

    /// Reads a run again if a window has given its item at `index` under a heading that the run was not
    /// shown. Returns whether it has.
    pub(super) fn show_headings_of(
        &mut self,
        item: &Item<'a>,
        position: usize,
        index: usize,
    ) -> Settled<bool> {
        let run = &self.rest[position];
        let is_unseen = |(value, line): &(&FoundValue<'a>, Span)| {
            !run.items[index].has(value) && !run.answer.view.shows(line)
        };
        let lines: Vec<_> = item
            .heading_values()
            .filter(is_unseen)
            .map(|(_, line)| line)
            .collect();
        if lines.is_empty() {
            return Ok(false);
        }
        self.read_with(position, &lines).map(|()| true)
    }

    fn read_with(&mut self, position: usize, lines: &[Span]) -> Settled {
        let run = &self.rest[position];
        let (span, may_overrun) = (run.answer.span(), run.may_overrun);
        let again = (!lines.is_empty()).then(|| self.ask(run.answer.view.with_context(lines)));
        let run = &mut self.rest[position];
        run.has_seen_headings = true;
        match again {
            None => Ok(()),
            Some(Ok(Some(again))) => {
                *run = Run {
                    may_overrun,
                    has_seen_headings: true,
                    ..again
                };
                Ok(())
            }
            Some(Ok(None)) => {
                let why = "a chunk does not fit the model together with its heading";
                Err(self.questions.fail(ErrorKind::ContextTooLong, why, span))
            }
            Some(Err(Unsettled)) => {
                // Items under a wrong heading would keep the later chunks from being asked in this round.
                let is_headed =
                    |item: &Item<'_>| !item.found.iter().any(FoundValue::is_before_chunk);
                run.items
                    .retain(|item| is_headed(item) && !item.headings().is_empty());
                Err(Unsettled)
            }
        }
    }

    /// The lines that head the last item, may head the first of `run` too, and were not shown to it.
    fn unseen_headings(&self, run: &Run<'a>) -> Vec<Span> {
        let Some(last) = self.items.last() else {
            return Vec::new();
        };
        let previous = self
            .items
            .len()
            .checked_sub(2)
            .map(|index| &self.items[index]);
        let first = run.items.first();
        let is_unseen = |value: &FoundValue<'_>| {
            value
                .place
                .as_ref()
                .is_some_and(|place| !run.answer.view.shows(place))
        };
        let may_hold = |value: &FoundValue<'_>| {
            let next = first.map(|first| first.value_of(&value.field));
            let at_place = |other: &FoundValue<'_>| other.place == value.place;
            let is_shared = previous.is_some_and(|previous| previous.found.iter().any(at_place));
            let is_heading = last.is_group() || is_shared || value.is_before_chunk();
            match next {
                // Another heading follows so soon that no item fits in between unseen.
                Some(Some(next)) if self.follows_at_once(next, run) => false,
                Some(Some(next)) => is_heading || next.is_before_chunk(),
                Some(None) => is_heading || first.is_some_and(|first| lacks(first, &value.field)),
                None => is_heading,
            }
        };
        let headings = last.heading_values();
        let unseen = headings.filter(|(value, _)| is_unseen(value) && may_hold(value));
        unseen.map(|(_, line)| line).collect()
    }

    /// Whether the value is on the first line of its run.
    fn follows_at_once(&self, value: &FoundValue<'_>, run: &Run<'a>) -> bool {
        let start = run.answer.span().start;
        let place = value.place.as_ref().filter(|place| place.start >= start);
        place.is_some_and(|place| self.source().lines_around(place).start <= start)
    }
}

/// Whether the item has no value for a field.
fn lacks(item: &Item<'_>, field: &str) -> bool {
    let keys: Vec<_> = field.split('/').skip(1).map(str::to_owned).collect();
    item.piece
        .node
        .at(&keys)
        .is_none_or(|value| value.is_null())
}
