//! Running headers and footers, and other text that would cut a sentence or a table between two pages.
//!
//! It is moved to the end. A row is only dropped if it is a copy of one that is kept, but for a page's number.

use super::PageRows;
use super::page_numbers::without_page_numbers;
use super::rows::Row;
use super::run::Run;
use std::collections::{HashMap, HashSet};

/// The share of a page's height, at its top and at its bottom, in which a header or a footer stands.
const MARGIN: f32 = 0.16;
const MAX_ROWS: usize = 8;

/// The white space, in ems, that sets a header or a footer off from the body.
const MIN_GAP: f32 = 0.9;
/// The same, however far apart the body's own lines are.
const SURE_GAP: f32 = 2.5;

/// Text below this share of the body's size is small print.
const SMALL_PRINT: f32 = 0.95;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Top,
    Bottom,
}

/// A row in a margin.
struct Candidate {
    /// The text with no white space, and with `#` for what may be the page's number.
    pattern: String,
    numbers: Vec<i64>,
    /// How far it is from the edge of the page.
    distance: f32,
    is_in_margin: bool,
    size: f32,
    /// Whether white space sets it off from the next row towards the body.
    is_apart: bool,
}

impl Candidate {
    /// Whether the row stands again so many `pages` later, with at most its page's number changed.
    fn is_repeated_by(&self, other: &Self, pages: i64) -> bool {
        let is_same = |(own, other): (&i64, &i64)| own == other || other - own == pages;
        let is_at_same_height =
            self.pattern == "#" || (self.distance - other.distance).abs() < self.size * 1.5;
        self.pattern == other.pattern
            && is_at_same_height
            && self.numbers.iter().zip(&other.numbers).all(is_same)
    }
}

/// Takes those rows out of the pages, and gives the ones to keep, in groups.
pub(super) fn take(pages: &mut [PageRows], body_size: f32) -> Vec<Vec<Row>> {
    let mut aside = Vec::new();
    if pages.len() > 1 {
        for side in [Side::Top, Side::Bottom] {
            take_side(pages, side, body_size, &mut aside);
        }
    }
    let mut seen = HashSet::new();
    for rows in pages.iter_mut().flat_map(|page| page.turned.drain(..)) {
        let is_new = seen.insert(Vec::from_iter(rows.iter().map(Row::text)));
        if is_new || rows.iter().any(has_amount) {
            aside.push(rows);
        }
    }
    aside
}

fn take_side(pages: &mut [PageRows], side: Side, body_size: f32, aside: &mut Vec<Vec<Row>>) {
    let candidates: Vec<_> = pages
        .iter()
        .map(|page| candidates(page, side, body_size))
        .collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for candidate in candidates.iter().flatten() {
        *counts.entry(&candidate.pattern).or_default() += 1;
    }
    for (index, own) in candidates.iter().enumerate() {
        // Left and right pages may differ, so the look goes two pages each way.
        let stands_at = |candidate: &Candidate, pages: i64| {
            let other = index
                .checked_add_signed(pages as isize)
                .and_then(|other| candidates.get(other));
            other
                .into_iter()
                .flatten()
                .any(|other| candidate.is_repeated_by(other, pages))
        };
        let is_copy = |candidate: &Candidate| {
            [-1, -2]
                .into_iter()
                .any(|pages| stands_at(candidate, pages))
        };
        let is_running = |(position, candidate): &(usize, &Candidate)| {
            let is_small = candidate.size < body_size * SMALL_PRINT;
            // Two pages of many may be headed alike, such as two invoices to one customer.
            let may_run = is_small
                || !candidate.numbers.is_empty()
                || counts[&*candidate.pattern] * 5 >= pages.len() * 2;
            let is_repeated = may_run
                && [-2, -1, 1, 2]
                    .into_iter()
                    .any(|pages| stands_at(candidate, pages));
            let is_small_print = side == Side::Bottom && is_small;
            let is_lone_line =
                *position == 0 && candidate.is_apart && candidate.size <= body_size * 1.05;
            let has_page_number =
                is_lone_line && candidate.numbers.contains(&(pages[index].number as i64));
            is_repeated || (candidate.is_in_margin && (is_small_print || has_page_number))
        };
        let running = own.iter().enumerate().take_while(is_running).count();
        let count = own[..running]
            .iter()
            .rposition(|candidate| candidate.is_apart)
            .map_or(0, |last| last + 1);
        // The first page's header cuts nothing.
        if count == 0 || (index == 0 && side == Side::Top) {
            continue;
        }
        let body = &mut pages[index].body;
        let mut rows: Vec<_> = match side {
            Side::Top => body.drain(..count).collect(),
            Side::Bottom => body.drain(body.len() - count..).rev().collect(),
        };
        let mut are_copies = own.iter().map(is_copy);
        rows.retain(|_| are_copies.next() == Some(false));
        if side == Side::Bottom {
            rows.reverse();
        }
        aside.push(rows);
    }
}

/// The rows in a margin, from the edge of the page. A row with an amount is content, and ends them.
fn candidates(page: &PageRows, side: Side, body_size: f32) -> Vec<Candidate> {
    let [top, bottom] = page.edges;
    let rows: Vec<&Row> = match side {
        Side::Top => page.body.iter().take(MAX_ROWS * 2).collect(),
        Side::Bottom => page.body.iter().rev().take(MAX_ROWS * 2).collect(),
    };
    let candidate = |(index, row): (usize, &&Row)| {
        let distance = match side {
            Side::Top => row.top() - top,
            Side::Bottom => bottom - row.bottom(),
        };
        let (pattern, numbers) = without_page_numbers(row);
        let is_in_margin = distance < (bottom - top) * MARGIN;
        // A page's number may follow the text at once.
        let may_be_number = index == 0 && side == Side::Bottom && pattern == "#";
        // A firm's small print may name its capital.
        let is_imprint = row.size() < body_size * SMALL_PRINT
            && row.runs.iter().all(|run| !run.is_number)
            && pattern.len() > 60;
        ((is_in_margin || may_be_number) && (is_imprint || !has_amount(row))).then(|| Candidate {
            pattern,
            numbers,
            distance,
            is_in_margin,
            size: row.size(),
            is_apart: is_apart(&rows[index..]),
        })
    };
    rows.iter()
        .enumerate()
        .take(MAX_ROWS)
        .map_while(candidate)
        .collect()
}

/// Whether more white space parts the first of some rows from the rest than lies between the lines there.
fn is_apart(rows: &[&Row]) -> bool {
    let [row, next, ..] = rows else { return true };
    let gap = |[one, other]: [&Row; 2]| one.gap_to(other).max(other.gap_to(one));
    let is_under = |other: &&&Row| {
        other
            .runs
            .iter()
            .any(|run| run.left < row.right() && row.left() < run.right)
    };
    let mut under = rows[1..].iter().filter(is_under).peekable();
    let is_wrapped = under.peek().is_some_and(|other| {
        let lower = if other.top() > row.top() { other } else { &row };
        let is_aligned = |run: &Run| {
            [row, other].iter().all(|line| {
                line.runs
                    .iter()
                    .any(|own| (own.left - run.left).abs() < 1.0 && own.size == run.size)
            })
        };
        lower
            .runs
            .iter()
            .any(|run| run.starts_lowercase() && is_aligned(run))
    });
    let spacing = under
        .next()
        .zip(under.next())
        .map_or(0.0, |(one, other)| gap([one, other]));
    let own = gap([row, next]);
    own >= SURE_GAP || (!is_wrapped && own >= MIN_GAP && own > spacing + 0.3)
}

/// Whether the row has a number with two decimals.
fn has_amount(row: &Row) -> bool {
    let is_amount = |word: &str| {
        let digits = word.trim_end_matches(|c: char| !c.is_ascii_digit());
        let is_date = digits.len() <= 8 && digits.matches('.').count() > 1;
        !is_date
            && matches!(digits.as_bytes(), [.., whole, b'.' | b',', tenth, _] if whole.is_ascii_digit() && tenth.is_ascii_digit())
    };
    row.runs
        .iter()
        .flat_map(|run| run.as_str().split(' '))
        .any(is_amount)
}
