//! The state of a join: the items so far, the chunk before the current seam, and the chunks after it.

use super::item::{FoundValue, Item};
use super::neighbours::drop_neighbours_items;
use super::site::ListSite;
use crate::extract::chunk_answer::ChunkAnswer;
use crate::extract::merge::piece::Piece;
use crate::extract::merge::windows::{Questions, Settled};
use crate::report::Span;
use crate::source::Source;
use crate::value::AnswerNode;
use std::collections::{HashMap, HashSet, VecDeque};

/// How far past a seam an item is followed, and a heading is taken to hold, if nothing is found there.
pub(in crate::extract::merge) const REACH_CHARS: usize = 50_000;

/// The same for a model with little room: so many chunks, and at least so many characters.
const REACH_CHUNKS: usize = 4;
const MIN_REACH_CHARS: usize = 16_000;

/// The least that a window reaches to each side of a seam.
pub(super) const MIN_MARGIN_CHARS: usize = 16;

/// The fewest items that can show that a list has the rows of its chunk and no others.
const MIN_COMPLETE_ITEMS: usize = 16;

/// The most items across a seam that an item is compared with.
pub(super) const MAX_COMPARED: usize = 256;

/// One chunk's part of a list.
pub(in crate::extract::merge) struct Run<'a> {
    pub(super) answer: &'a ChunkAnswer,
    pub(super) items: Vec<Item<'a>>,
    /// Whether the last item may be the last thing in the chunk, and so run past its end.
    pub(super) may_overrun: bool,
    pub(super) has_seen_headings: bool,
    /// Whether the run is known not to go on with the item before it.
    pub(super) starts_anew: bool,
    /// See [`complete_field`].
    pub(super) complete_field: Option<String>,
}

impl<'a> Run<'a> {
    pub fn new(
        answer: &'a ChunkAnswer,
        nodes: impl IntoIterator<Item = &'a AnswerNode>,
        may_overrun: bool,
    ) -> Self {
        let item = |node| Item::new(Piece { answer, node });
        let items: Vec<_> = nodes.into_iter().map(item).collect();
        Self {
            answer,
            complete_field: complete_field(&items),
            items,
            may_overrun,
            has_seen_headings: false,
            starts_anew: false,
        }
    }
}

/// The first field whose values, in the order of the items, are all the occurrences of those values in the
/// chunk. The items are then the chunk's own rows, however alike they are.
fn complete_field(items: &[Item<'_>]) -> Option<String> {
    let is_complete = |field: &str| {
        let mut unused: HashMap<&str, &[Span]> = HashMap::new();
        let mut cursor = 0;
        let takes_next = |item| {
            let value = Item::value_of(item, field)?;
            let spans = unused
                .entry(&value.canonical)
                .or_insert_with(|| value.in_chunk());
            let next = spans
                .split_off_first()
                .filter(|next| next.start >= cursor)?;
            cursor = next.end;
            Some(())
        };
        items.iter().try_for_each(takes_next).is_some()
            && unused.values().all(|spans| spans.is_empty())
    };
    // In a short list that would be chance.
    let first = items
        .first()
        .filter(|_| items.len() >= MIN_COMPLETE_ITEMS)?;
    let mut fields = first.found.iter().map(|value| &value.field);
    fields.find(|field| is_complete(field)).cloned()
}

/// The chunk or window before the seam.
pub(super) struct Left<'a> {
    pub answer: &'a ChunkAnswer,
    /// The index in the joined items of the first that this chunk has added or added to.
    pub start: usize,
    /// The byte of the seam.
    pub cut: usize,
    pub may_overrun: bool,
    pub complete_field: Option<String>,
}

pub(super) struct Joiner<'s, 'a> {
    pub site: &'s ListSite<'s>,
    pub questions: &'a Questions<'a>,
    pub items: Vec<Item<'a>>,
    pub left: Left<'a>,
    pub rest: VecDeque<Run<'a>>,
    /// The `start` of the last chunk that had items. No earlier item changes any more.
    pub floor: usize,
    /// Whether the seam has been crossed in settling it.
    has_crossed: bool,
    /// The items so far, and each of their values with its field.
    seen: HashSet<String>,
    seen_values: HashSet<(String, String)>,
    seen_items: usize,
}

impl<'s, 'a> Joiner<'s, 'a> {
    pub fn new(
        site: &'s ListSite<'s>,
        mut runs: Vec<Run<'a>>,
        questions: &'a Questions<'a>,
    ) -> Option<Self> {
        // A group's own entries may stand in the context at its two ends.
        let last = runs.len().checked_sub(1)?;
        for (position, run) in runs.iter_mut().enumerate() {
            let sides = match site.is_inner() {
                true => (position > 0, position < last),
                false => (true, true),
            };
            drop_neighbours_items(&mut run.items, sides, questions);
        }
        let mut rest = VecDeque::from(runs);
        let first = rest.pop_front()?;
        Some(Self {
            site,
            questions,
            left: Left::of(&first, 0),
            items: first.items,
            rest,
            floor: 0,
            has_crossed: false,
            seen: HashSet::new(),
            seen_values: HashSet::new(),
            seen_items: 0,
        })
    }

    /// Moves on to the next seam. Returns `false` after the last.
    pub fn cross_seam(&mut self) -> bool {
        if std::mem::take(&mut self.has_crossed) {
            return true;
        }
        let next = self.rest.pop_front();
        next.map(|run| self.append(run, self.items.len())).is_some()
    }

    /// Crosses the seam into `run`, which has added to the items from `start` on.
    pub fn cross_into(&mut self, run: Run<'a>, start: usize) {
        self.append(run, start);
        self.has_crossed = true;
    }

    fn append(&mut self, run: Run<'a>, start: usize) {
        self.seen_items = self.seen_items.min(self.floor);
        self.left = Left::of(&run, start);
        self.items.extend(run.items);
        if self.items.len() > start {
            self.floor = start;
        }
    }

    /// How many of the items no seam from here on can change.
    pub fn fixed_items(&self) -> usize {
        let last = self.items.len().saturating_sub(1);
        let anchor = self.last_anchor().map(|(index, _)| index);
        anchor.unwrap_or(self.floor).min(last)
    }

    /// Whether enough chunks after the seam have ended for it to be settled.
    pub fn knows_what_follows(&self) -> bool {
        let known_end = || self.rest.back().map_or(0, |run| run.answer.span().end);
        self.site.is_complete || self.next_run().is_some() || known_end() >= self.reach_end()
    }

    /// The last item, if the chunk before the seam has given it.
    pub fn last_of_left(&self) -> Option<&Item<'a>> {
        self.items[self.left.start.min(self.items.len())..].last()
    }

    /// The position in `rest` of the first run within reach that has items.
    pub fn next_run(&self) -> Option<usize> {
        if self.rest.front().is_some_and(|run| !run.items.is_empty()) {
            return Some(0);
        }
        let end = self.reach_end();
        let mut near = self
            .rest
            .iter()
            .take_while(|run| run.answer.span().start < end);
        near.position(|run| !run.items.is_empty())
    }

    /// The value by which the item at `index` can be recognised in another answer: one that no
    /// neighbour shares, and that stands once in all that its chunk was shown, in the chunk itself.
    pub fn anchor_of<'i>(items: &'i [Item<'a>], index: usize) -> Option<&'i FoundValue<'a>> {
        let item = Some(&items[index]).filter(|item| item.earlier.is_empty())?;
        let neighbours = [index.wrapping_sub(1), index + 1].map(|index| items.get(index));
        let is_unique = |value: &&FoundValue<'a>| {
            let is_in_chunk = !value.may_be_before_chunk() && !value.may_be_after_chunk();
            let is_shared = neighbours.iter().flatten().any(|other| other.has(value));
            value.only_place().is_some() && is_in_chunk && !is_shared
        };
        // The longest is the least likely to stand again just outside the view.
        item.found
            .iter()
            .filter(is_unique)
            .max_by_key(|value| value.canonical.len())
    }

    /// The last item that can be recognised and may still change, and the value to recognise it by.
    pub fn last_anchor(&self) -> Option<(usize, &FoundValue<'a>)> {
        let mut open = (self.floor..self.items.len()).rev();
        open.find_map(|index| Some((index, Self::anchor_of(&self.items, index)?)))
    }

    /// Whether an earlier item equals this one, or earlier items have all its values.
    pub fn has_seen(&mut self, node: &AnswerNode, values: &[FoundValue<'_>]) -> bool {
        let key_of = |value: &FoundValue<'_>| (value.field.clone(), value.canonical.clone());
        for item in &self.items[self.seen_items.min(self.items.len())..] {
            self.seen.insert(item.piece.node.canonical());
            self.seen_values.extend(item.found.iter().map(key_of));
        }
        self.seen_items = self.items.len();
        let has_values = values
            .iter()
            .all(|value| self.seen_values.contains(&key_of(value)));
        (has_values && !values.is_empty()) || self.seen.contains(&node.canonical())
    }

    pub fn source(&self) -> &'a Source {
        &self.left.answer.view
    }

    /// How many characters a window may have.
    pub fn room(&self) -> usize {
        self.left.answer.size.of_window()
    }

    pub fn reach(&self) -> usize {
        let size = self.left.answer.size;
        match size.is_limit {
            true => (size.chars * REACH_CHUNKS).clamp(MIN_REACH_CHARS, REACH_CHARS),
            false => REACH_CHARS,
        }
    }

    /// The byte that lies a reach past the seam.
    pub fn reach_end(&self) -> usize {
        self.left.cut + self.bytes_of(self.reach())
    }

    /// About how many bytes so many characters take near the seam.
    pub fn bytes_of(&self, chars: usize) -> usize {
        const SAMPLE_CHARS: usize = 64;
        let before = self.source().document()[..self.left.cut].chars().rev();
        let sample: usize = before.take(SAMPLE_CHARS).map(char::len_utf8).sum();
        chars.saturating_mul(sample.div_ceil(SAMPLE_CHARS).max(1))
    }

    /// The bytes at `span` with their context, and with the headings of `item`.
    pub fn window(&self, span: Span, item: Option<&Item<'_>>) -> Source {
        let own = item.map(Item::headings).unwrap_or_default();
        let pinned = [&self.site.headings[..], &own].concat();
        let size = self.left.answer.size.context();
        self.source().window(span, size, &pinned)
    }

    /// The list in the answer for a window, as the model has given it. `None` if the window is too long.
    pub fn ask_as_given(&self, view: Source) -> Settled<Option<Run<'a>>> {
        let answer = self.questions.ask(view, self.left.answer.size)?;
        Ok(answer.map(|answer| Run::new(answer, self.site.items_in(answer), true)))
    }

    /// The same without the items that are its neighbours'.
    pub fn ask(&self, view: Source) -> Settled<Option<Run<'a>>> {
        let mut run = self.ask_as_given(view)?;
        if let Some(run) = &mut run {
            drop_neighbours_items(&mut run.items, (true, true), self.questions);
        }
        Ok(run)
    }
}

impl<'a> Left<'a> {
    fn of(run: &Run<'a>, start: usize) -> Self {
        Self {
            answer: run.answer,
            start,
            cut: run.answer.span().end,
            may_overrun: run.may_overrun,
            complete_field: run.complete_field.clone(),
        }
    }
}
