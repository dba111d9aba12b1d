//! An inverted index of rows, ranked by BM25.

use super::terms::add_terms;
use crate::value::AnswerNode;
use std::collections::{HashMap, HashSet};

/// BM25's usual constants: how soon a repeated term saturates, and how much a row's length counts.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// The most postings that a search reads. It takes the rarest terms first, which weigh most.
const MAX_POSTINGS: usize = 300_000;

const MAX_DEPTH: usize = 256;

pub(super) struct Index {
    /// For each term, the rows that have it.
    postings: HashMap<u64, Vec<Posting>>,
    rows: usize,
}

struct Posting {
    row: u32,
    /// The term's count in the row, saturated and scaled by the row's length.
    weight: f32,
}

impl Index {
    /// Each row is its text and its label's JSON.
    pub fn of<'a>(rows: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut postings: HashMap<_, Vec<_>> = HashMap::new();
        let mut lengths = Vec::new();
        for (position, (text, label)) in (0..).zip(rows) {
            let terms = terms_of(text, label);
            lengths.push(terms.len() as f32);
            for copies in terms.chunk_by(|left, right| left == right) {
                postings.entry(copies[0]).or_default().push(Posting {
                    row: position,
                    weight: copies.len() as f32,
                });
            }
        }
        let mean_length = lengths.iter().sum::<f32>() / lengths.len() as f32;
        for Posting { row, weight } in postings.values_mut().flatten() {
            let length = lengths[*row as usize] / mean_length;
            *weight /= *weight + K1 * (1.0 - B + B * length);
        }
        Self {
            postings,
            rows: lengths.len(),
        }
    }

    /// The positions of the `count` best rows that share a term with `text`, the best first. Of equal
    /// rows the earlier one wins.
    pub fn nearest(&self, text: &str, count: usize, excluded: &[usize]) -> Vec<usize> {
        let mut scores = self.scores(text);
        for position in excluded {
            scores[*position] = 0.0;
        }
        let keep_best = |best: &mut Vec<usize>| {
            best.sort_by(|left, right| scores[*right].total_cmp(&scores[*left]));
            best.truncate(count);
        };
        let mut best = Vec::new();
        let mut least = 0.0;
        for (position, score) in scores.iter().enumerate() {
            if *score > least {
                best.push(position);
                if best.len() / 2 > count {
                    keep_best(&mut best);
                    least = best.last().map_or(f32::INFINITY, |last| scores[*last]);
                }
            }
        }
        keep_best(&mut best);
        best
    }

    fn scores(&self, text: &str) -> Vec<f32> {
        let mut terms = Vec::new();
        add_terms(text, &mut terms);
        let mut seen = HashSet::new();
        terms.retain(|term| seen.insert(*term));
        let mut lists: Vec<_> = terms
            .iter()
            .filter_map(|term| self.postings.get(term))
            .collect();
        lists.sort_by_key(|postings| postings.len());

        let mut scores = vec![0.0; self.rows];
        let mut read = 0;
        for postings in lists {
            if read >= MAX_POSTINGS {
                break;
            }
            read += postings.len();
            let (all, having) = (self.rows as f32, postings.len() as f32);
            let rarity = ((all - having + 0.5) / (having + 0.5)).ln_1p();
            for posting in postings {
                scores[posting.row as usize] += rarity * posting.weight;
            }
        }
        scores
    }
}

/// The sorted terms of a row's text and of its label's strings. A category's name says what its rows
/// are about, and a quoted value is what matters in its text.
fn terms_of(text: &str, label: &str) -> Vec<u64> {
    let mut terms = Vec::new();
    add_terms(text, &mut terms);
    if let Some(label) = AnswerNode::parse(label, MAX_DEPTH) {
        label.visit(&mut |node| add_terms(node.as_str().unwrap_or_default(), &mut terms));
    }
    terms.sort_unstable();
    terms
}
