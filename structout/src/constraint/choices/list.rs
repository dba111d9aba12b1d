//! A list of allowed values, with exact, loose and nearest lookup.

use super::words::has_same_words;
use crate::decode::{LooseNames, significant};
use crate::read::json_string;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

/// The longest list that feedback repeats in full.
const MAX_REPEATED_BYTES: usize = 400;
const NEAREST: usize = 5;

/// The most characters that are compared, since edit distance takes quadratic time.
const MAX_COMPARED_CHARS: usize = 96;

pub(crate) struct ChoiceList {
    /// The values in the user's order, without duplicates.
    values: Vec<Arc<str>>,
    exact: HashSet<Arc<str>>,
    loose: OnceLock<LooseNames>,
}

impl ChoiceList {
    pub fn new(values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut exact = HashSet::new();
        let values = values.into_iter().map(|value| Arc::from(value.as_ref()));
        let values = values.filter(|value: &Arc<str>| exact.insert(value.clone()));
        Self {
            values: values.collect(),
            exact,
            loose: OnceLock::new(),
        }
    }

    pub fn values(&self) -> &[Arc<str>] {
        &self.values
    }

    /// About how many bytes the list takes when it is written out, with quotes and commas.
    pub fn bytes(&self) -> usize {
        self.values.iter().map(|value| value.len() + 4).sum()
    }

    pub(crate) fn has(&self, text: &str) -> bool {
        self.exact.contains(text)
    }

    /// The one value that has the words of `text`, in another case or with other separators.
    pub(crate) fn spelling_of(&self, text: &str) -> Option<&str> {
        let loose = self.loose.get_or_init(|| {
            let mut loose = LooseNames::default();
            for value in &self.values {
                loose.add(value);
            }
            loose
        });
        let has_letters = significant(text).next().is_some();
        loose
            .find(text)
            .filter(|value| has_letters && has_same_words(text, value))
    }

    pub(crate) fn quoted(&self) -> String {
        joined(self.values.iter())
    }

    /// The "expected" text of a violation. For a long list, it names the values nearest to `found`.
    pub(crate) fn expected(&self, found: Option<&str>) -> String {
        let count = self.values.len();
        let is_short = count <= MAX_REPEATED_BYTES && self.bytes() <= MAX_REPEATED_BYTES;
        if count <= NEAREST || is_short {
            return format!("one of {}", self.quoted());
        }
        match found {
            Some(found) => {
                let nearest = joined(self.nearest(found));
                format!("one of the {count} allowed values (the nearest are {nearest})")
            }
            None => format!("one of the {count} allowed values"),
        }
    }

    fn nearest(&self, text: &str) -> impl Iterator<Item = &Arc<str>> {
        let text = compared(text);
        let rank = |(position, value): (usize, &Arc<str>)| {
            let value = compared(value);
            // "mug" is nearer to "blue mug, large" than to "rug".
            let is_apart = !value.contains(&text);
            (is_apart, strsim::osa_distance(&text, &value), position)
        };
        let mut ranks: Vec<_> = self.values.iter().enumerate().map(rank).collect();
        ranks.select_nth_unstable(NEAREST);
        ranks.truncate(NEAREST);
        ranks.sort_unstable();
        ranks
            .into_iter()
            .map(|(.., position)| &self.values[position])
    }
}

fn compared(text: &str) -> String {
    significant(text).take(MAX_COMPARED_CHARS).collect()
}

fn joined<'a>(values: impl Iterator<Item = &'a Arc<str>>) -> String {
    let values: Vec<_> = values.map(|value| json_string(value)).collect();
    values.join(", ")
}
