//! Reading a seam again in one window, from an item before it that can be recognised to one after it.
//!
//! What the window has between those two *anchors* replaces what the chunks gave there.

use super::item::{FoundValue, Item};
use super::joiner::{Joiner, MAX_COMPARED, Run};
use crate::extract::merge::windows::{Settled, Unsettled};
use crate::report::Span;

/// How far before one of its values an item is taken to start, at most.
const MAX_LEAD_CHARS: usize = 1000;

/// An item that can be recognised by one of its values.
struct Anchor<'a> {
    /// The position of the item's run after the seam. For an item before the seam, it is unused.
    run: usize,
    /// The item's index in its run, or in the joined items.
    index: usize,
    value: FoundValue<'a>,
    place: Span,
}

/// Where a window has an anchor.
enum Match {
    At(usize),
    Missing,
    /// The window shows the anchor's value in more than one place.
    Ambiguous,
}

impl<'a> Anchor<'a> {
    fn new(run: usize, index: usize, value: &FoundValue<'a>) -> Self {
        Self {
            run,
            index,
            place: value.last(),
            value: value.clone(),
        }
    }

    fn find_in(&self, items: &[Item<'_>]) -> Match {
        let Some(index) = items.iter().position(|item| item.has(&self.value)) else {
            return Match::Missing;
        };
        let value = items[index].value_of(&self.value.field);
        match value.and_then(FoundValue::only_place) {
            Some(_) => Match::At(index),
            None => Match::Ambiguous,
        }
    }
}

impl<'a> Joiner<'_, 'a> {
    /// Reads the seam again, and crosses it. Returns `false` if no two anchors are near enough.
    pub(super) fn read_between_anchors(&mut self) -> Settled<bool> {
        let first = self
            .last_anchor()
            .map(|(index, value)| Anchor::new(0, index, value));
        // The source's ends are anchors too, but those of a group are not known.
        let start = match &first {
            Some(first) => self.start_before(&self.items[first.index], first.place.start),
            None if self.floor == 0 && !self.site.is_inner() => 0,
            None => return Ok(false),
        };
        let limit = start + self.bytes_of(self.room());
        let last = self.next_anchor(first.as_ref().map_or(0, |first| first.index), limit)?;
        let end = match &last {
            Some(last) => self.source().lines_around(&last.place).end,
            None if self.site.is_inner() => return Ok(false),
            None => self.source().document().len(),
        };
        if end > limit {
            return Ok(false);
        }
        let heading = first.as_ref().map(|first| &self.items[first.index]);
        let window = match self.ask(self.window(start..end, heading)) {
            Ok(window) => window,
            Err(Unsettled) => {
                self.skip_to(last.as_ref());
                return Err(Unsettled);
            }
        };
        let Some(window) = window else {
            return Ok(false);
        };
        if let Some(last) = &last
            && let Match::At(index) = last.find_in(&window.items)
            && self.show_headings_of(&window.items[index], last.run, last.index)?
        {
            return self.read_between_anchors();
        }
        let Some((first_again, between)) = between(window.items, first.as_ref(), last.as_ref())
        else {
            return Ok(false);
        };
        let kept = first.map_or(0, |first| first.index + 1);
        let replaced = kept..self.skip_to(last.as_ref());
        if between.len() < replaced.len()
            && !self.items[replaced.clone()].iter().any(Item::is_group)
        {
            self.questions.has_repeats.set(true);
        }
        // The first anchor may have been cut short, unless another item followed it.
        if let Some(again) = first_again.filter(|again| again.is_group() || between.is_empty()) {
            self.items[kept - 1] = again;
        }
        self.left.start = kept + between.len();
        self.items.splice(replaced, between);
        self.floor = self.left.start.min(self.items.len().saturating_sub(1));
        Ok(true)
    }

    /// A byte at which `item`, which has a value at `place`, has not yet started.
    pub(super) fn start_before(&self, item: &Item<'_>, place: usize) -> usize {
        let first = item.piece.extent().map_or(place, |extent| extent.start);
        let lead = MAX_LEAD_CHARS.min(self.room() / 8);
        let start = self.source().cut_before(first.min(place), lead);
        start.max(item.piece.answer.span().start)
    }

    /// The first anchor after the seam and before byte `limit` that no item from index `from` on could be.
    fn next_anchor(&self, from: usize, limit: usize) -> Settled<Option<Anchor<'a>>> {
        let recent = &self.items[from.max(self.items.len().saturating_sub(MAX_COMPARED))..];
        let is_new = |item: &Item<'_>| {
            let goes_on = recent
                .last()
                .is_some_and(|last| last.is_group() && !last.contradicts(item));
            !goes_on && !recent.iter().any(|earlier| earlier.could_be(item))
        };
        for (position, run) in self.rest.iter().enumerate() {
            if run.answer.span().start >= limit {
                return Ok(None);
            }
            for (index, item) in run.items.iter().enumerate() {
                if let Some(value) = Self::anchor_of(&run.items, index)
                    && is_new(item)
                {
                    return Ok(Some(Anchor::new(position, index, value)));
                }
            }
        }
        let known_end = self.rest.back().map_or(0, |run| run.answer.span().end);
        if self.site.is_complete || known_end >= limit {
            Ok(None)
        } else {
            Err(Unsettled)
        }
    }

    /// Crosses all seams up to the run of the anchor, or to the end. Returns the index that the anchor
    /// then has, or else the number of items.
    fn skip_to(&mut self, last: Option<&Anchor<'a>>) -> usize {
        let count = last.map_or(self.rest.len(), |last| last.run + 1);
        let runs: Vec<Run<'a>> = self.rest.drain(..count).collect();
        let mut anchor_index = None;
        for run in runs {
            anchor_index = last.map(|anchor| self.items.len() + anchor.index);
            self.cross_into(run, self.items.len());
        }
        self.left.may_overrun &= last.is_some();
        anchor_index.unwrap_or(self.items.len())
    }
}

/// The first anchor as the window has it, and the window's items between the anchors. Where the
/// window lacks an anchor, the places of its items decide. `None` if it is unclear which items they are.
fn between<'a>(
    mut items: Vec<Item<'a>>,
    first: Option<&Anchor<'a>>,
    last: Option<&Anchor<'a>>,
) -> Option<(Option<Item<'a>>, Vec<Item<'a>>)> {
    let from = first.map_or(0, |first| first.place.end);
    let to = last.map_or(usize::MAX, |last| last.place.start);
    let mut first_again = None;
    match first.map(|first| first.find_in(&items)) {
        Some(Match::At(index)) => first_again = items.drain(..=index).next_back(),
        Some(Match::Missing) => {
            let is_earlier = |item: &&Item<'_>| {
                !item.found.is_empty()
                    && !item.found.iter().any(|value| value.occurs_in(&(from..to)))
            };
            let count = items.iter().take_while(is_earlier).count();
            items.drain(..count);
        }
        Some(Match::Ambiguous) => return None,
        None => {}
    }
    match last.map(|last| last.find_in(&items)) {
        Some(Match::At(index)) => items.truncate(index),
        Some(Match::Missing) => {
            items.retain(|item| !item.found.iter().any(|value| value.first_start() >= to));
        }
        Some(Match::Ambiguous) => return None,
        None => {}
    }
    Some((first_again, items))
}
