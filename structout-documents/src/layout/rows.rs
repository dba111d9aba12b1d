//! Fragments to rows: all that stands at one height, as runs from the left.

use super::rules::{Border, Rules};
use super::run::Run;
use super::words::{Glyphs, WIDE_SPACE, Word};
use crate::content::is_currency_sign;
use crate::place::GlyphBox;

#[derive(Clone, Default)]
pub(super) struct Row {
    /// At least one.
    pub runs: Vec<Run>,
    /// The white space above, in ems, and what is drawn in it. They are set once the row above is known.
    pub gap: f32,
    pub border: Border,
    /// Whether the row above is on the page before.
    pub starts_page: bool,
}

impl Row {
    pub fn of(runs: Vec<Run>) -> Self {
        Self {
            runs,
            ..Self::default()
        }
    }

    fn longest(&self) -> Option<&Run> {
        self.runs.iter().max_by_key(|run| run.as_str().len())
    }

    pub fn size(&self) -> f32 {
        self.longest().map_or(1.0, |run| run.size)
    }

    pub fn baseline(&self) -> f32 {
        self.longest().map_or(0.0, |run| run.baseline)
    }

    pub fn top(&self) -> f32 {
        self.baseline() - self.size() * 0.8
    }

    pub fn bottom(&self) -> f32 {
        self.baseline() + self.size() * 0.2
    }

    pub fn left(&self) -> f32 {
        self.runs.first().map_or(0.0, |run| run.left)
    }

    pub fn right(&self) -> f32 {
        self.runs.last().map_or(0.0, |run| run.right)
    }

    /// The white space between the row and one `below`, in ems.
    pub fn gap_to(&self, below: &Self) -> f32 {
        (below.top() - self.bottom()) / self.size().min(below.size())
    }

    /// What is drawn between the row and one `below`, over at least half of the width from `left` to `right`.
    pub fn border_to(&self, below: &Self, [left, right]: [f32; 2], rules: &Rules) -> Border {
        let is_underline = |y: f32, [from, to]: [f32; 2]| {
            self.runs.iter().any(|run| {
                let slack = run.size * 0.3;
                y < run.baseline + slack && from > run.left - slack && to < run.right + slack
            })
        };
        let bottom = below.baseline() - below.size() * 0.55;
        rules.across([left, self.baseline(), right, bottom], is_underline)
    }

    pub fn text(&self) -> String {
        Vec::from_iter(self.runs.iter().map(Run::as_str)).join(" ")
    }
}

struct Fragment {
    /// Sorted from the left. At least one.
    words: Vec<Word>,
    drawn: [usize; 2],
    baseline: f32,
    size: f32,
}

impl Fragment {
    fn new((number, words): (usize, Vec<Word>)) -> Option<Self> {
        let longest = words.iter().max_by_key(|word| word.glyphs.len())?;
        Some(Self {
            baseline: longest.baseline,
            size: longest.size,
            drawn: [number; 2],
            words,
        })
    }

    fn middle(&self) -> f32 {
        self.baseline - self.size * 0.3
    }

    fn is_level_with(&self, other: &Self) -> bool {
        let size = self.size.min(other.size);
        (self.middle() - other.middle()).abs() < size * 0.45
            || (self.baseline - other.baseline).abs() < size * 0.25
    }

    /// Takes in the words of a fragment that starts no further left, if they go on with its own or fill
    /// its gaps. Words that only repeat its own, as a shadow does, are dropped.
    fn absorb(&mut self, next: &Self, glyphs: &Glyphs<'_>) -> bool {
        let size = self.size.max(next.size);
        let (last, first) = (&self.words[self.words.len() - 1], &next.words[0]);
        if (self.baseline - next.baseline).abs() > size * 0.3
            || !glyphs.is_space(last, first, WIDE_SPACE)
        {
            return false;
        }
        let mut new = Vec::new();
        for word in &next.words {
            let slack = (size * 0.3).min((word.right - word.left) / 2.0);
            let index = self
                .words
                .partition_point(|own| own.right <= word.left + slack);
            match self
                .words
                .get(index)
                .filter(|own| own.left < word.right - slack)
            {
                Some(own) if glyphs.chars(own).eq(glyphs.chars(word)) => {}
                Some(_) => return false,
                None => new.push((index, word)),
            }
        }
        for (index, word) in new.into_iter().rev() {
            self.words.insert(index, word.clone());
        }
        self.drawn = [
            self.drawn[0].min(next.drawn[0]),
            self.drawn[1].max(next.drawn[1]),
        ];
        true
    }
}

/// The rows from the top. `lines` counts the rows of the document.
pub(super) fn of(glyphs: &Glyphs<'_>, page: u32, lines: &mut u32) -> Vec<Row> {
    let numbered = glyphs.fragments().into_iter().enumerate();
    let mut fragments: Vec<_> = numbered.filter_map(Fragment::new).collect();
    fragments.sort_by(|upper, lower| upper.middle().total_cmp(&lower.middle()));
    let mut levels: Vec<Vec<Fragment>> = Vec::new();
    for fragment in fragments {
        match levels.last_mut() {
            Some(level) if level[0].is_level_with(&fragment) => level.push(fragment),
            _ => levels.push(vec![fragment]),
        }
    }
    let row_of = |level: Vec<Fragment>| {
        *lines += 1;
        let place = GlyphBox {
            start: 0,
            end: 0,
            page,
            line: *lines,
            bounds: [0.0; 4],
            is_ocr: false,
        };
        let fragments = joined(level, glyphs).into_iter();
        let runs = fragments
            .filter_map(|fragment| Run::new(&fragment.words, fragment.drawn, glyphs, place));
        Row::of(with_signs_joined(runs.collect()))
    };
    levels.into_iter().map(row_of).collect()
}

fn joined(mut level: Vec<Fragment>, glyphs: &Glyphs<'_>) -> Vec<Fragment> {
    level.sort_by(|left, right| left.words[0].left.total_cmp(&right.words[0].left));
    let mut joined: Vec<Fragment> = Vec::new();
    for fragment in level {
        if !joined
            .last_mut()
            .is_some_and(|last| last.absorb(&fragment, glyphs))
        {
            joined.push(fragment);
        }
    }
    joined
}

/// Accounts set a currency's sign at the left of its column, apart from the number.
fn with_signs_joined(runs: Vec<Run>) -> Vec<Run> {
    let mut joined: Vec<Run> = Vec::with_capacity(runs.len());
    let mut runs = runs.into_iter().peekable();
    while let Some(run) = runs.next() {
        let is_sign = is_currency_sign(run.as_str()) && !run.is_number;
        let closes = is_sign || matches!(run.as_str(), ")" | "%" | ")%");
        let is_next_to = |last: &Run| last.is_number && run.left - last.right < run.size * 1.5;
        let is_amount = |next: &Run| next.is_number || matches!(next.as_str(), "-" | "–" | "—");
        let opens = is_sign && runs.peek().is_some_and(is_amount);
        let may_stand_after = !run.as_str().ends_with(['$', '£']);
        match joined.last_mut() {
            Some(last) if closes && is_next_to(last) && (may_stand_after || !opens) => {
                last.append(
                    if run.as_str().starts_with(')') {
                        ""
                    } else {
                        " "
                    },
                    run,
                );
            }
            _ => {
                let mut run = run;
                if let Some(amount) = runs.next_if(|_| opens) {
                    run.append(" ", amount);
                }
                joined.push(run);
            }
        }
    }
    joined
}
