//! Examples from a pool: the labelled rows that are nearest to each prompt.

use super::choices::{ChoiceList, Choices};
use super::examples::{Example, ExampleValidator};
use crate::chat::{Error, Prompt, Role};
use crate::labelled::{Labelled, Row};
use crate::report::EACH;
use crate::value::AnswerNode;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

const DEFAULT_COUNT: usize = 8;

/// The most bytes of texts and labels that are shown, so that long documents leave room for the call's
/// own. The nearest row is shown whatever its size.
const MAX_BYTES: usize = 16_000;

/// The number of further rows that are looked at. They replace rows that cannot be shown, and their
/// labels keep narrowed choices from being too few.
const SPARE_ROWS: usize = 24;

/// A pool, and how the caller wants it used.
#[derive(Clone)]
pub(crate) struct PoolSettings {
    pub rows: Option<Labelled>,
    pub count: usize,
    /// Whether choices are narrowed even if they fit the prompt.
    pub narrows_choices: bool,
}

impl Default for PoolSettings {
    fn default() -> Self {
        Self {
            rows: None,
            count: DEFAULT_COUNT,
            narrows_choices: false,
        }
    }
}

impl PoolSettings {
    /// What tells this pool and its use from others, for cache keys and manifests.
    pub fn identity(&self) -> Option<(&str, usize, bool)> {
        Some((
            self.rows.as_ref()?.digest(),
            self.count,
            self.narrows_choices,
        ))
    }
}

/// A pool whose labels fit one call's type and choices.
pub(crate) struct Pool<'a> {
    rows: &'a Labelled,
    pub settings: &'a PoolSettings,
    validator: ExampleValidator<'a>,
    /// The positions of the rows that have the call's own text.
    own_rows: &'a [usize],
}

/// The rows nearest to one prompt.
pub(crate) struct Neighbours<'a> {
    /// Those that share a word with the prompt, the best first.
    rows: Vec<&'a Row>,
    /// The best last, since a model heeds most what it has just read.
    pub examples: Vec<Example>,
}

impl<'a> Pool<'a> {
    /// `None` if the call has no pool.
    pub fn new(
        settings: &'a PoolSettings,
        validator: ExampleValidator<'a>,
        prompt: &Prompt,
    ) -> Option<Self> {
        let rows = settings.rows.as_ref()?;
        Some(Self {
            rows,
            settings,
            validator,
            own_rows: rows.positions_of(query_of(prompt)),
        })
    }

    /// The neighbours of the call's prompt, or of the prompt for one of its chunks.
    pub fn neighbours(&self, prompt: &Prompt) -> Result<Neighbours<'a>, Error> {
        let query = query_of(prompt);
        let excluded = [self.own_rows, self.rows.positions_of(query)].concat();
        let count = self.settings.count;
        let wanted = count.saturating_add(SPARE_ROWS);
        let rows = by_support(self.rows.nearest(query, wanted, &excluded), count / 2 + 1);
        // Rows that share no word with the text still show the form of an answer.
        let is_other = |(position, row): &(usize, &Row)| {
            !excluded.contains(position) && !rows.iter().any(|near| std::ptr::eq(*near, *row))
        };
        let others = self.rows.rows().iter().enumerate().filter(is_other);

        let mut examples = Vec::new();
        let mut bytes = 0;
        let mut first_fault = None;
        for row in rows
            .iter()
            .copied()
            .chain(others.map(|(_, row)| row))
            .take(wanted)
        {
            let with_row = bytes + row.text.len() + row.label.len();
            if examples.len() == count || (with_row > MAX_BYTES && !examples.is_empty()) {
                continue;
            }
            // A label may quote what its text lacks. It would teach the model to do the same.
            match self.validator.example(row.text.clone(), &row.label) {
                Ok(example) => {
                    examples.push(example);
                    bytes = with_row;
                }
                Err(why) => _ = first_fault.get_or_insert_with(|| self.rows.fault(row, why)),
            }
        }
        if let Some(fault) = first_fault.filter(|_| examples.is_empty()) {
            return Err(in_pool(fault));
        }
        examples.reverse();
        Ok(Neighbours { rows, examples })
    }
}

impl Neighbours<'_> {
    /// The list with only the values that the neighbours and all examples have. `None` if they have
    /// none, or if no row is near.
    pub fn narrow(&self, choices: &Choices, fixed: &[Example]) -> Option<Choices> {
        let labels = self.rows.iter().map(|row| row.label.clone());
        let shown = fixed.iter().chain(&self.examples);
        let mut values = Vec::new();
        for label in labels.chain(shown.map(Example::answer_text)) {
            let label = AnswerNode::parse(&label, usize::MAX)?;
            add_strings_at(&label, &choices.steps, &mut values);
        }
        values.retain(|value| choices.list.has(value));
        (!values.is_empty() && !self.rows.is_empty())
            .then(|| choices.with_list(ChoiceList::new(values)))
    }
}

/// Moves up the rows whose label other near rows share, since one near row can be a fluke. Past
/// `most_alike` rows a label gives way, so that the model is shown others too.
fn by_support(nearest: Vec<&Row>, most_alike: usize) -> Vec<&Row> {
    let mut support: HashMap<&str, (usize, f64)> = HashMap::new();
    let mut rows = Vec::new();
    for (rank, row) in nearest.into_iter().enumerate() {
        let (count, weight) = support.entry(&row.label).or_default();
        rows.push((*count >= most_alike, row));
        *count += 1;
        *weight += 1.0 / (rank as f64 + 1.5);
    }
    let weight = |row: &Row| support[&*row.label].1;
    rows.sort_by(|(left_gives_way, left), (right_gives_way, right)| {
        left_gives_way
            .cmp(right_gives_way)
            .then(weight(right).total_cmp(&weight(left)))
    });
    rows.into_iter().map(|(_, row)| row).collect()
}

fn add_strings_at(node: &AnswerNode, steps: &[String], strings: &mut Vec<String>) {
    let Some((step, rest)) = steps.split_first() else {
        return strings.extend(node.as_str().map(str::to_owned));
    };
    for (own, part) in node.parts() {
        if step == EACH || *step == own {
            add_strings_at(part, rest, strings);
        }
    }
}

pub(super) fn in_pool(error: Error) -> Error {
    Error::new(
        error.kind(),
        format_args!("in the pool, {}", error.message()),
    )
}

/// The text that the pool's rows are compared with: the source, or else the user's last words.
pub(crate) fn query_of(prompt: &Prompt) -> &str {
    if let Some(source) = &prompt.source {
        // A chunk's context is left out.
        return source.document().get(source.span()).unwrap_or_default();
    }
    let mut messages = prompt.messages().iter();
    let last = messages.rfind(|message| message.role == Role::User);
    last.map_or("", |message| &message.text)
}

impl ExampleValidator<'_> {
    /// Fails on the first label that breaks the type or the choices. Rows are checked once for each type.
    pub fn check_labels(&self, rows: &Labelled) -> Result<(), Error> {
        let mut hasher = DefaultHasher::new();
        self.schema
            .map(|schema| schema.fingerprint)
            .hash(&mut hasher);
        for choices in self.choices {
            (&choices.pointer, choices.list.values()).hash(&mut hasher);
        }
        let check = |row| self.label(rows, row).map(drop);
        rows.check_once(hasher.finish(), || rows.rows().iter().try_for_each(check))
    }
}
