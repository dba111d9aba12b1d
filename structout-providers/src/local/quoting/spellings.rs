//! The ways in which a model may write the source's numbers and dates.
//!
//! A small model copies `1.433,40` or `05.03.2024` as it stands. Held to JSON's own spelling, it would
//! stop at `1`, or take another date.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use structout::chat::Source;

/// One spelling of a number or a date, at one place.
pub(super) struct Spelling {
    /// Without quote marks.
    pub text: String,
    /// The value as JSON.
    pub json: String,
    pub span: Range<usize>,
}

pub(super) fn of_numbers(source: &Source) -> Vec<Spelling> {
    let variants = |value: &str, written: &str| {
        let unspaced: String = written.split_whitespace().collect();
        let mut variants = vec![
            written.to_owned(),
            unspaced.replace(',', "."),
            unspaced.replace(',', ""),
            unspaced,
        ];
        match value.split_once('.') {
            None => variants.extend([format!("{value}.0"), format!("{value}.00")]),
            Some(_) => variants.push(format!("{value}0")),
        }
        variants
    };
    spellings(source.placed_numbers().collect(), variants, str::to_owned)
}

pub(super) fn of_dates(source: &Source) -> Vec<Spelling> {
    let variants = |_: &str, written: &str| vec![written.to_owned()];
    spellings(source.placed_dates().collect(), variants, |date| {
        format!("\"{date}\"")
    })
}

/// The canonical spelling of each occurrence, and those of its `variants` that can mean no other value.
fn spellings(
    occurrences: Vec<(&str, usize, &str)>,
    variants: impl Fn(&str, &str) -> Vec<String>,
    to_json: impl Fn(&str) -> String,
) -> Vec<Spelling> {
    let mut meanings: HashMap<String, HashSet<&str>> = HashMap::new();
    for &(value, _, written) in &occurrences {
        for text in variants(value, written)
            .into_iter()
            .chain([value.to_owned()])
        {
            meanings.entry(text).or_default().insert(value);
        }
    }
    let mut all = Vec::new();
    for (value, start, written) in occurrences {
        let mut texts = BTreeSet::from_iter(variants(value, written));
        texts.retain(|text| meanings[text].len() == 1);
        texts.insert(value.to_owned());
        all.extend(texts.into_iter().map(|text| Spelling {
            text,
            json: to_json(value),
            span: start..start + written.len(),
        }));
    }
    all
}
