//! Joining a group, which is an item with a list of its own, across a seam.

use super::item::Item;
use super::joiner::{Joiner, MIN_MARGIN_CHARS};
use crate::chat::ErrorKind;
use crate::extract::merge::windows::{Settled, Unsettled};
use crate::report::Span;

/// The factor by which the windows around a seam grow while they miss the group on one side.
const GROWTH: usize = 4;

impl Joiner<'_, '_> {
    /// Whether the next item may be the rest of the last one.
    pub(super) fn may_continue_group(&self) -> bool {
        let Some((last, position)) = self.items.last().zip(self.next_run()) else {
            return false;
        };
        let run = &self.rest[position];
        let distance = run
            .answer
            .span()
            .start
            .saturating_sub(last.piece.answer.span().end);
        let goes_on =
            |next: &Item<'_>| (last.is_group() || next.is_group()) && !last.contradicts(next);
        let is_near = distance < self.bytes_of(self.reach());
        is_near && !run.starts_anew && run.items.first().is_some_and(goes_on)
    }

    /// Asks whether the next item is the rest of the last one. If so, joins them, crosses the seam, and
    /// returns `true`.
    pub(super) fn join_group(&mut self) -> Settled<bool> {
        let Some(position) = self.next_run() else {
            return Ok(false);
        };
        let is_one = self.is_one_group(position);
        if let Ok(false) = is_one {
            self.rest[position].starts_anew = true;
            return Ok(false);
        }
        // While the answer is open, the two count as one, since that leaves the later seams the same.
        self.rest.drain(..position);
        if let Some((mut run, last)) = self.rest.pop_front().zip(self.items.last_mut()) {
            last.extend(run.items.remove(0));
            self.cross_into(run, self.items.len() - 1);
        }
        is_one
    }

    /// A window over the seam has one item fewer than its two halves if a group goes on there.
    fn is_one_group(&self, position: usize) -> Settled<bool> {
        let run = &self.rest[position];
        let (Some(last), Some(next)) = (self.items.last(), run.items.first()) else {
            return Ok(false);
        };
        let source = self.source();
        let cut = run.answer.span().start;
        // The window must hold an entry from each side.
        let last_entry = last.piece.extent().map(|extent| extent.end.min(cut));
        let next_entry = next.piece.extent().map(|extent| extent.start);
        let from = last_entry.unwrap_or(last.piece.answer.span().end.min(cut));
        let mut margin = self.left.answer.size.context().after;
        let mut has_shrunk = false;
        loop {
            let to = next_entry.unwrap_or(cut);
            let span = source.cut_before(from, margin)..source.cut_after(to, margin);
            let is_too_long = span.len() > self.bytes_of(self.reach());
            let whole = match is_too_long {
                true => None,
                false => self.ask_as_given(self.window(span.clone(), Some(last)))?,
            };
            let Some(whole) = whole else {
                margin /= 2;
                has_shrunk = true;
                if is_too_long || margin < MIN_MARGIN_CHARS {
                    return self.without_window(last, next, from..to);
                }
                continue;
            };
            if whole.items.len() == 1 && last_entry.is_some() && next_entry.is_some() {
                return Ok(true);
            }
            let count = |half: Span| {
                let run = self.ask_as_given(self.window(half, Some(last)))?;
                Ok(run.map_or(0, |run| run.items.len()))
            };
            let halves: [Settled<usize>; 2] = [span.start..cut, cut..span.end].map(count);
            let [Ok(before), Ok(after)] = halves else {
                return Err(Unsettled);
            };
            if before > 0 && after > 0 {
                return Ok(before + after == whole.items.len() + 1);
            }
            let is_widest = span.len() >= self.bytes_of(self.room()).min(source.document().len());
            if is_widest || has_shrunk {
                return self.without_window(last, next, span);
            }
            margin *= GROWTH;
        }
    }

    /// Items that are too far apart for one window are two, unless they quote one heading.
    fn without_window(&self, last: &Item<'_>, next: &Item<'_>, gap: Span) -> Settled<bool> {
        let places = last.found.iter().filter_map(|value| value.place.as_ref());
        let is_shared = |place| {
            next.found
                .iter()
                .any(|value| value.place.as_ref() == Some(place))
        };
        if places.into_iter().any(is_shared) {
            let why = "the model cannot be shown at once whether a group goes on across them";
            return Err(self.questions.fail(ErrorKind::ContextTooLong, why, gap));
        }
        Ok(false)
    }
}
