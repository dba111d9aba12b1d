//! Following the last item of a chunk past the text that the chunk was shown.
//!
//! The item has surely ended if the next one starts within that text. If none is known to, the item is
//! read again with more of what follows. That also finds an item that the model has left out because it
//! saw only the start.

use super::item::{FoundValue, Item};
use super::joiner::{Joiner, Run};
use crate::chat::ErrorKind;
use crate::extract::merge::windows::{Settled, Unsettled};
use crate::report::Span;
use crate::source::Source;

/// How far on each side of a seam an item that was left out is looked for.
const LEFT_OUT_REACH_CHARS: usize = 8000;

/// How often the reach grows, and by what factor, while the item still grows.
const MAX_EXTENSIONS: usize = 2;
const GROWTH: usize = 4;

const TOO_LONG: &str = "an item there is longer than the model can be shown at once";

impl<'a> Joiner<'_, 'a> {
    pub(super) fn follow_last_item(&mut self) -> Settled {
        let is_at_end = self.source().end() == self.source().document().len();
        if !std::mem::take(&mut self.left.may_overrun) || is_at_end {
            return Ok(());
        }
        let is_open = self
            .last_of_left()
            .is_some_and(|last| last.is_open(self.site.item));
        if !(is_open || self.may_have_left_out_item()) || self.next_item_starts_in_view(is_open)? {
            return Ok(());
        }
        let mut reach = match is_open {
            true => self.reach(),
            false => self.reach().min(LEFT_OUT_REACH_CHARS),
        };
        let cut = self.left.cut;
        let start = self.start_of_last_item(is_open);
        let next_start = self.latest_start_of_next_item();
        if !self.left.answer.size.is_limit {
            self.take_in_empty_runs(cut + self.bytes_of(reach.min(LEFT_OUT_REACH_CHARS) / 2));
        }
        for _ in 0..=MAX_EXTENSIONS {
            let end = self
                .source()
                .cut_after(self.left.cut, reach)
                .min(next_start);
            let size_before = self.size_of_last_item();
            let view = self.view_up_to(start..self.left.cut, end);
            let Some(window) = self.ask(view)? else {
                return self.follow_in_steps(start..cut, end);
            };
            self.take_fuller_reading(window);
            let has_grown = self.size_of_last_item() > size_before;
            let is_group = self.last_of_left().is_some_and(Item::is_group);
            let is_done = end == next_start || end == self.source().document().len();
            if is_done || !(has_grown && is_group) {
                return Ok(());
            }
            reach *= GROWTH;
        }
        Err(self
            .questions
            .fail(ErrorKind::ContextTooLong, TOO_LONG, start..cut))
    }

    /// Whether the model may have seen too little of an item to give it. Where chunks are large, that is
    /// only asked near other items.
    fn may_have_left_out_item(&self) -> bool {
        let has_fields = self.site.item.keys().len() > 1;
        let is_next_to_item = self.rest.front().is_some_and(|run| !run.items.is_empty());
        let is_small = self.left.answer.size.chars < LEFT_OUT_REACH_CHARS / 2;
        has_fields && (self.last_of_left().is_some() || is_next_to_item || is_small)
    }

    fn next_item_starts_in_view(&self, is_open: bool) -> Settled<bool> {
        let end = self.source().end();
        let in_view = self
            .rest
            .iter()
            .take_while(|run| run.answer.span().start < end);
        let mut items = in_view.flat_map(|run| &run.items).peekable();
        let Some(&first) = items.peek() else {
            return Ok(false);
        };
        let is_in_view =
            |value: &FoundValue<'_>| !value.may_be_before_chunk() && value.last().end <= end;
        let is_placed_in_view = first.piece.extent().is_some_and(|extent| extent.end <= end);
        if items.any(|item| item.found.iter().any(is_in_view)) || (is_placed_in_view && !is_open) {
            return Ok(true);
        }
        let field = self
            .rest
            .front()
            .and_then(|run| run.complete_field.as_deref());
        let place = field.and_then(|field| first.value_of(field)?.in_chunk().first());
        if place.is_some_and(|place| place.end <= end) {
            return Ok(true);
        }
        let is_beyond = |value: &FoundValue<'_>| value.first_start() >= end;
        if !first.found.is_empty() && first.found.iter().all(is_beyond) {
            return Ok(false);
        }
        let after = self.ask(self.window(self.left.cut..end, self.items.last()))?;
        // The rest of the last group is no next item.
        let least = usize::from(
            after
                .as_ref()
                .is_some_and(|after| self.opens_with_last_group(after)),
        );
        Ok(after.is_some_and(|after| after.items.len() > least))
    }

    fn opens_with_last_group(&self, run: &Run<'a>) -> bool {
        let both = self.items.last().zip(run.items.first());
        both.is_some_and(|(last, first)| last.is_group() && !last.contradicts(first))
    }

    /// A byte by which the next item has started, with the text after it that a chunk would be shown.
    fn latest_start_of_next_item(&self) -> usize {
        let Some(position) = self.next_run() else {
            return usize::MAX;
        };
        let run = &self.rest[position];
        let values = run.items.iter().flat_map(|item| &item.found);
        let own = values.filter(|value| !value.may_be_before_chunk());
        let at = own.map(|value| value.last().end).min();
        let at = at.unwrap_or(usize::MAX).min(run.answer.span().end);
        let end = self
            .source()
            .cut_after(at, self.left.answer.size.context().after);
        end.max(self.source().end())
    }

    /// Where the window starts: before the last item if that is to be read again.
    fn start_of_last_item(&self, is_open: bool) -> usize {
        let chunk_start = self.left.answer.span().start;
        let near = self
            .source()
            .cut_before(self.left.cut, LEFT_OUT_REACH_CHARS.min(self.room() / 2));
        let near = near.max(chunk_start);
        let Some(last) = self.last_of_left() else {
            return near;
        };
        let is_far = |value: &FoundValue<'_>| value.last().end <= near;
        if !is_open && last.found.iter().all(is_far) {
            return near;
        }
        match Self::anchor_of(&self.items, self.items.len() - 1) {
            Some(anchor) => self.start_before(last, anchor.first_start()),
            None => chunk_start,
        }
    }

    /// Moves the seam past the chunks with no items that end by byte `limit`, so that one window serves them all.
    fn take_in_empty_runs(&mut self, limit: usize) {
        let is_near = |run: &Run<'_>| run.items.is_empty() && run.answer.span().end <= limit;
        while let Some(run) = self.rest.pop_front_if(|run| is_near(run)) {
            self.left.cut = run.answer.span().end;
        }
    }

    fn view_up_to(&self, span: Span, end: usize) -> Source {
        let after = span.end..end.max(span.end);
        let window = self.window(span, self.last_of_left());
        window.with_context(std::slice::from_ref(&after))
    }

    fn size_of_last_item(&self) -> usize {
        self.last_of_left()
            .map_or(0, |last| last.piece.node.scalars().len())
    }

    /// The index in `items` of the last item before the seam.
    fn find_last_item(&self, items: &[Item<'a>]) -> Option<usize> {
        let last = self.last_of_left()?;
        let start_of = |value: &FoundValue<'_>| value.place.as_ref().map(|place| place.start);
        let starts_alike = |own: &FoundValue<'_>, item: &Item<'_>| {
            let other = item.value_of(&own.field).and_then(start_of);
            other.is_some() && other == start_of(own)
        };
        let shares_value = |item: &Item<'_>| {
            last.found
                .iter()
                .any(|own| item.has(own) || starts_alike(own, item))
        };
        // An item with no value in the text is known by its position alone.
        let count = self.site.items_in(self.left.answer).len().min(items.len());
        let by_position = count.checked_sub(1).filter(|_| last.found.is_empty());
        let alike = by_position.or_else(|| items.iter().rposition(|item| item.could_be(last)));
        alike.or_else(|| items.iter().rposition(shares_value))
    }

    /// Takes the last item from a window that shows more of it, and the items that the window has after it.
    fn take_fuller_reading(&mut self, window: Run<'a>) {
        let mut items = window.items;
        let again = self.find_last_item(&items);
        let later = items.split_off(again.map_or(0, |index| index + 1));
        if let Some((last, again)) = self.items.last_mut().zip(items.pop()) {
            last.replace_last(again);
        }
        for item in later {
            let is_own = |value: &FoundValue<'_>| !value.may_be_before_chunk();
            let is_known = |joiner: &mut Self| {
                let mut given = joiner.items[joiner.left.start..].iter();
                given.any(|given| given.could_be(&item))
                    || (!item.found.iter().any(is_own)
                        && joiner.has_seen(item.piece.node, &item.found))
            };
            if again.is_some() || !is_known(self) {
                self.items.push(item);
            }
        }
        self.left.answer = window.answer;
        self.left.complete_field = None;
    }

    /// Follows the last item for a model that cannot take it with all that follows: the item's start is
    /// shown with each further passage in turn. That works if at most one passage adds to it.
    fn follow_in_steps(&mut self, span: Span, end: usize) -> Settled {
        let Some((head, alone)) = self.head_of_last_item(span.clone())? else {
            return Ok(());
        };
        let source = self.source();
        let said = |run: &Run<'a>| {
            Vec::from_iter(run.items.iter().map(|item| item.piece.node.canonical()))
        };
        let room = self.left.answer.size.chars;
        let head_chars = source.document()[head.span()].chars().count();
        let mut step = room.saturating_sub(head_chars).max(room / 4).max(1);
        let mut fuller = Vec::new();
        let mut is_waiting = false;
        let mut at = source.end().min(span.end.max(head.end()));
        while at < end {
            let passage = at..source.cut_after(at, step);
            match self.ask(head.with_context(std::slice::from_ref(&passage))) {
                // The head's own context takes room too.
                Ok(None) if step > (room / 8).max(1) => {
                    step /= 2;
                    continue;
                }
                Ok(Some(run)) if said(&run) == said(&alone) => {}
                Ok(run) => fuller.push(run),
                Err(Unsettled) => is_waiting = true,
            }
            at = passage.end;
        }
        if is_waiting {
            return Err(Unsettled);
        }
        let last_alone = self
            .find_last_item(&alone.items)
            .map(|index| alone.items[index].piece.node);
        let last = self.last_of_left().map(|last| last.piece.node);
        let has_all = last_alone
            .is_none_or(|alone| last.is_some_and(|last| last.canonical() == alone.canonical()));
        match (fuller.pop(), fuller.is_empty() && has_all) {
            (None, _) => Ok(()),
            (Some(Some(window)), true) => {
                self.take_fuller_reading(window);
                Ok(())
            }
            _ => Err(self
                .questions
                .fail(ErrorKind::ContextTooLong, TOO_LONG, span.start..end)),
        }
    }

    /// A part of `span` in which the last item starts and that leaves room for more text, with its
    /// answer. With no such item, the part next to the seam.
    fn head_of_last_item(&self, span: Span) -> Settled<Option<(Source, Run<'a>)>> {
        let source = self.source();
        let room = self.left.answer.size.chars;
        let fits = source.cut_after(span.start, room * 3 / 4) >= span.end;
        let middle = source.cut_after(span.start, room / 2).min(span.end);
        let is_anchored = span.start > self.left.answer.span().start;
        let parts = match (fits, is_anchored) {
            (true, _) => vec![span.clone()],
            (false, true) => Vec::from_iter(Some(span.start..middle)),
            (false, false) => vec![middle..span.end, span.start..middle],
        };
        let mut first = None;
        for part in parts {
            let head = self.window(part, self.last_of_left());
            let Some(run) = self.ask(head.clone())? else {
                return Err(self
                    .questions
                    .fail(ErrorKind::ContextTooLong, TOO_LONG, span));
            };
            if self.last_of_left().is_none() || self.find_last_item(&run.items).is_some() {
                return Ok(Some((head, run)));
            }
            first.get_or_insert((head, run));
        }
        Ok(first)
    }
}
