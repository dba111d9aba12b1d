//! Telling one item that two chunks have given from two equal items.
//!
//! A model may list what its context has. But equal rows are common too, so an item is only dropped if the
//! source has one place for it, or a window shows that it is one.

use super::item::{FoundValue, Item};
use super::joiner::{Joiner, MAX_COMPARED, MIN_MARGIN_CHARS, Run};
use crate::chat::ErrorKind;
use crate::extract::merge::windows::{Settled, Unsettled};
use crate::report::Span;
use crate::value::AnswerNode;

/// How many items at each end of a chunk's list are examined. A model that lists the context has
/// such an item outermost.
const EDGE_ITEMS: usize = 2;

pub(super) const UNCOUNTABLE: &str =
    "the model has given items there for two chunks, and it cannot be told how many there are";

impl<'a> Joiner<'_, 'a> {
    pub(super) fn drop_repeats(&mut self) -> Settled {
        if self.site.is_set || self.rest.is_empty() {
            return Ok(());
        }
        while self.drop_copy_of_later_item() {}
        if self.left.complete_field.is_some()
            && self.left.complete_field == self.rest[0].complete_field
        {
            return Ok(());
        }
        self.drop_twin();
        if self.doubted().is_empty() || self.read_between_anchors()? {
            return Ok(());
        }
        self.confirm_items_of_context()?;
        let doubted = self.doubted();
        if doubted.is_empty() {
            return Ok(());
        }
        self.drop_by_count(&doubted)
    }

    /// Drops the last item if it stands only after its chunk, at a place where a later chunk has it too.
    pub(super) fn drop_copy_of_later_item(&mut self) -> bool {
        let Some(last) = self.last_of_left().filter(|last| last.earlier.is_empty()) else {
            return false;
        };
        let is_after = |value: &FoundValue<'_>| value.first_start() >= self.left.cut;
        let is_original = |item: &Item<'a>| {
            let is_at_same_place = |own: &FoundValue<'_>| {
                let other = item.value_of(&own.field).and_then(FoundValue::only_place);
                other.is_some() && other == own.only_place()
            };
            item.could_be(last) && last.found.iter().any(is_at_same_place)
        };
        let is_copy = last.found.iter().all(is_after) && self.items_in_view().any(is_original);
        if is_copy {
            self.items.pop();
            self.questions.has_repeats.set(true);
        }
        is_copy
    }

    /// The first items of the chunks that the one before the seam was shown a part of.
    fn items_in_view(&self) -> impl Iterator<Item = &Item<'a>> {
        let end = self.source().end();
        let in_view = self
            .rest
            .iter()
            .take_while(move |run| run.answer.span().start < end);
        in_view.flat_map(|run| &run.items).take(MAX_COMPARED)
    }

    /// Drops the next chunk's copy of the last item, if the source has only one place for it.
    fn drop_twin(&mut self) {
        let Some((last, position)) = self.last_of_left().zip(self.next_run()) else {
            return;
        };
        let Some(places) = last.only_places() else {
            return;
        };
        let is_twin = |item: &Item<'a>| {
            !item.contradicts(last) && item.only_places().as_ref() == Some(&places)
        };
        if self.rest[position].items.first().is_some_and(is_twin) {
            self.rest[position].items.remove(0);
            self.questions.has_repeats.set(true);
        }
    }

    /// The items next to the seam that another chunk may have given too.
    fn doubted(&mut self) -> Vec<Item<'a>> {
        let of_left = self.items[self.left.start..].iter().rev().take(EDGE_ITEMS);
        let is_given_later =
            |item: &&Item<'a>| self.items_in_view().any(|next| may_be_one(item, next));
        let mut doubted: Vec<_> = of_left
            .filter(is_given_later)
            .map(|item| Item::new(item.piece))
            .collect();

        let of_next = self.rest[0]
            .items
            .iter()
            .take(EDGE_ITEMS)
            .filter(|item| !item.is_confirmed);
        let of_next: Vec<_> = of_next.map(|item| Item::new(item.piece)).collect();
        for item in of_next {
            let mut earlier = self.items.iter().rev().take(MAX_COMPARED);
            let is_own = item.found.iter().any(|value| !value.may_be_before_chunk());
            let is_next_to_copy = earlier.next().is_some_and(|last| may_be_one(last, &item));
            if is_next_to_copy || (!is_own && self.has_seen(item.piece.node, &item.found)) {
                doubted.push(item);
            }
        }
        doubted
    }

    /// Asks about the items that were given before, and that rest on the opening or a remembered line:
    /// the chunk is read again without those, and keeps the items that it gives again.
    fn confirm_items_of_context(&mut self) -> Settled {
        let view = &self.rest[0].answer.view;
        let mut context = self.items.last().map(Item::headings).unwrap_or_default();
        context.extend(view.shown().last().cloned());
        let near = view.chunk(view.span(), context);
        let items = std::mem::take(&mut self.rest[0].items);
        let is_of_context = |item: &Item<'a>| {
            let is_far =
                |value: &FoundValue<'_>| value.is_before_chunk() && !near.shows(&value.last());
            let may_be_before = item.found.iter().all(FoundValue::may_be_before_chunk);
            may_be_before
                && item.found.iter().any(is_far)
                && !item.is_open(self.site.item)
                && self.has_seen(item.piece.node, &item.found)
        };
        let are_of_context: Vec<_> = items.iter().map(is_of_context).collect();
        self.rest[0].items = items;
        if !are_of_context.contains(&true) {
            return Ok(());
        }
        let Some(again) = self.ask(near)? else {
            return Ok(());
        };
        let mut again: Vec<_> = again
            .items
            .iter()
            .map(|item| item.piece.node.canonical())
            .collect();
        let mut are_of_context = are_of_context.into_iter();
        self.rest[0].items.retain_mut(|item| {
            if are_of_context.next() != Some(true) {
                return true;
            }
            let said = item.piece.node.canonical();
            let position = again.iter().position(|other| *other == said);
            item.is_confirmed = position
                .map(|position| again.swap_remove(position))
                .is_some();
            self.questions
                .has_repeats
                .update(|has| has || !item.is_confirmed);
            item.is_confirmed
        });
        Ok(())
    }

    /// The answers for the two halves of a window over the seam, and for the whole window.
    fn ask_halves_and_whole(&self) -> Settled<Option<[Run<'a>; 3]>> {
        let source = self.source();
        let cut = self.left.cut;
        let mut margin = self.left.answer.size.context().after;
        // The first half is shown as much after the seam as the chunk was.
        let mut shown = source.shown().iter();
        let seen_up_to = shown
            .find(|passage| passage.contains(&cut))
            .map_or(cut, |passage| passage.end);
        let after = Vec::from_iter(Some(cut..seen_up_to));
        let mut end = source.cut_after(cut, margin).max(seen_up_to);
        while margin >= MIN_MARGIN_CHARS {
            let start = source.cut_before(cut, margin);
            let ask =
                |span: Span| self.ask(self.window(span, self.items.last()).with_context(&after));
            match [start..cut, cut..end, start..end].map(ask) {
                [Ok(Some(before)), Ok(Some(after)), Ok(Some(whole))] => {
                    return Ok(Some([before, after, whole]));
                }
                [Ok(_), Ok(_), Ok(_)] => margin /= 2,
                _ => return Err(Unsettled),
            }
            end = source.cut_after(cut, margin);
        }
        Ok(None)
    }

    /// Counts: what the two halves of a window have more than the whole window is given twice.
    fn drop_by_count(&mut self, doubted: &[Item<'a>]) -> Settled {
        let fail = || {
            let seam = self.left.cut..self.source().end();
            self.questions.fail(ErrorKind::Invalid, UNCOUNTABLE, seam)
        };
        let Some([before, after, whole]) = self.ask_halves_and_whole()? else {
            return Err(fail());
        };
        let surplus = |counts: &dyn Fn(&&Item<'a>) -> bool| {
            let count = |run: &Run<'a>| run.items.iter().filter(counts).count();
            (count(&before) + count(&after)).saturating_sub(count(&whole))
        };
        if surplus(&|item| doubted.iter().any(|doubted| doubted.could_be(item))) == 0 {
            return Ok(());
        }
        let count = surplus(&|_| true);
        let said = |item: &Item<'a>| AnswerNode::canonical(item.piece.node);
        let tail = self
            .items
            .len()
            .checked_sub(count)
            .map(|start| &self.items[start..]);
        let head = self.rest[0].items.get(..count);
        let both = tail.zip(head).filter(|_| count > 0);
        if !both.is_some_and(|(tail, head)| tail.iter().map(said).eq(head.iter().map(said))) {
            return Err(fail());
        }
        self.rest[0].items.drain(..count);
        self.questions.has_repeats.set(true);
        Ok(())
    }
}

/// Whether an item and one from a later chunk may be one. They are two if they have a value that
/// each chunk has where the other cannot see it.
fn may_be_one(earlier: &Item<'_>, later: &Item<'_>) -> bool {
    let is_apart = |own: &FoundValue<'_>| {
        let other = later.value_of(&own.field);
        !own.may_be_after_chunk() && other.is_some_and(|other| !other.may_be_before_chunk())
    };
    earlier.could_be(later) && !earlier.found.iter().any(is_apart)
}
