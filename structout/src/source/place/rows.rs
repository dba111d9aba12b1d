//! Finds the items whose quotes run into each other's rows, as when each has the next row's amount.
//!
//! A table may be laid out so, as a transposed one is. Such items are therefore doubtful, and not wrong.

use super::items::QuoteGroup;
use crate::report::Span;
use crate::source::lines::html_line_ends;
use crate::source::text::Source;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The fewest items that show a pattern. One may be a sentence that wraps.
const MIN_ITEMS_OF_PATTERN: usize = 2;

/// An item with several quotes.
struct Row {
    record: usize,
    quotes: Vec<usize>,
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    start: usize,
    line: usize,
    /// Whether another item has its value here too.
    is_shared: bool,
}

/// The positions in `records` of the doubtful items, given the spans of their quotes.
pub(crate) fn crossed_rows(
    source: &Source,
    records: &[QuoteGroup],
    spans: &[Vec<Span>],
) -> Vec<usize> {
    let mut lists: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (position, record) in records.iter().enumerate() {
        if record.claims.len() > 1 {
            lists.entry(record.list).or_default().push(position);
        }
    }
    lists.retain(|_, members| members.len() > 1);
    if lists.is_empty() {
        return Vec::new();
    }
    let line_starts = line_starts(source);
    let mut crossed = Vec::new();
    for members in lists.values() {
        let mut users: HashMap<usize, usize> = HashMap::new();
        for span in members.iter().flat_map(|member| &spans[*member]) {
            *users.entry(span.start).or_default() += 1;
        }
        let place = |span: &Span| Place {
            start: span.start,
            line: line_starts.partition_point(|start| *start <= span.start),
            is_shared: users[&span.start] > 1,
        };
        let row = |&record: &usize| Row {
            record,
            quotes: records[record]
                .claims
                .iter()
                .map(|claim| claim.quote)
                .collect(),
            places: spans[record].iter().map(place).collect(),
        };
        crossed.extend(Table::of(members.iter().map(row).collect()).crossed());
    }
    crossed.sort_unstable();
    crossed
}

fn line_starts(source: &Source) -> Vec<usize> {
    let mut starts = Vec::new();
    for passage in source.shown() {
        let text = &source.document()[passage.clone()];
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        starts.extend(
            ends.chain(html_line_ends(text))
                .map(|at| passage.start + at),
        );
    }
    starts.sort_unstable();
    starts
}

impl Row {
    fn own_places(&self) -> impl Iterator<Item = &Place> + Clone {
        self.places.iter().filter(|place| !place.is_shared)
    }

    fn is_on_one_line(&self) -> bool {
        self.places
            .iter()
            .all(|place| place.line == self.places[0].line)
    }
}

struct Table {
    rows: Vec<Row>,
    /// The row and the line of each place that only one row has, by the place's start.
    owners: BTreeMap<usize, (usize, usize)>,
}

impl Table {
    fn of(rows: Vec<Row>) -> Self {
        let mut owners = BTreeMap::new();
        for row in &rows {
            owners.extend(
                row.own_places()
                    .map(|place| (place.start, (row.record, place.line))),
            );
        }
        Self { rows, owners }
    }

    fn crossed(&self) -> Vec<usize> {
        let chained = self.rows.iter().filter(|row| self.is_chained(row)).count();
        let is_shifted = chained >= MIN_ITEMS_OF_PATTERN && 2 * (chained + 1) > self.rows.len();
        let on_one_line = self.rows.iter().filter(|row| row.is_on_one_line());
        let whole_rows: HashSet<_> = on_one_line.map(|row| &row.quotes).collect();
        let is_crossed = |row: &&Row| {
            let is_extra_copy =
                whole_rows.contains(&row.quotes) && row.places.iter().any(|place| place.is_shared);
            let is_in_shift = is_shifted && self.is_chained(row);
            is_extra_copy
                || is_in_shift
                || self.encloses_other(row)
                || self.borrows_from_later_row(row)
        };
        let on_several_lines = self.rows.iter().filter(|row| !row.is_on_one_line());
        on_several_lines
            .filter(is_crossed)
            .map(|row| row.record)
            .collect()
    }

    /// Whether the nearest value on one side of `place`, and on its line, is another row's.
    fn has_other_row_beside(&self, row: &Row, place: &Place, is_before: bool) -> bool {
        let neighbour = match is_before {
            true => self.owners.range(..place.start).next_back(),
            false => self.owners.range(place.start + 1..).next(),
        };
        neighbour.is_some_and(|(_, (record, line))| *record != row.record && *line == place.line)
    }

    /// The row's first and last places of its own, if they are on different lines.
    fn ends_of(row: &Row) -> Option<(&Place, &Place)> {
        let first = row.own_places().min_by_key(|place| place.start)?;
        let last = row.own_places().max_by_key(|place| place.start)?;
        (first.line != last.line).then_some((first, last))
    }

    /// Whether another row has a value between the row's ends, on the line of one of them.
    fn encloses_other(&self, row: &Row) -> bool {
        Self::ends_of(row).is_some_and(|(first, last)| {
            self.has_other_row_beside(row, first, false)
                || self.has_other_row_beside(row, last, true)
        })
    }

    /// Whether the row starts on another's line, and ends on a third's.
    fn is_chained(&self, row: &Row) -> bool {
        Self::ends_of(row).is_some_and(|(first, last)| {
            self.has_other_row_beside(row, first, true)
                && self.has_other_row_beside(row, last, false)
        })
    }

    /// Whether the row shares a value with one further down. A heading would stand above it.
    fn borrows_from_later_row(&self, row: &Row) -> bool {
        let last_own = row.own_places().map(|place| place.line).max();
        let mut later = row
            .places
            .iter()
            .filter(|place| place.is_shared && last_own.is_some_and(|last| place.line > last));
        later.any(|place| {
            [true, false]
                .into_iter()
                .any(|is_before| self.has_other_row_beside(row, place, is_before))
        })
    }
}
