//! Grouped-query attention over the KV cache, with rotary position embeddings (RoPE).

use super::floats::{softmax, vectorized};
use super::kv_cache::{KvCache, PAGE};
use crate::local::config::Config;

/// The number of a head's output values that are accumulated in registers at once.
const STRIP: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Heads {
    /// The number of query heads.
    pub count: usize,
    /// The number of key and value heads.
    pub kv_count: usize,
    pub size: usize,
}

impl Heads {
    pub fn of(config: &Config) -> Self {
        Self {
            count: config.num_attention_heads,
            kv_count: config.key_value_heads(),
            size: config.head_size(),
        }
    }
}

/// A token's sequence and position within a step.
pub(super) struct TokenSlot {
    /// The index of the token's sequence among the step's inputs.
    pub sequence: usize,
    pub position: usize,
    /// The RoPE sine and cosine for each pair of a head's values.
    rotations: Vec<(f32, f32)>,
}

impl TokenSlot {
    pub fn new(sequence: usize, position: usize, frequencies: &[f32]) -> Self {
        let rotation = |frequency: &f32| (position as f32 * frequency).sin_cos();
        Self {
            sequence,
            position,
            rotations: frequencies.iter().map(rotation).collect(),
        }
    }

    /// Applies RoPE to a query or a key.
    pub fn rotate(&self, head: &mut [f32]) {
        let (low, high) = head.split_at_mut(head.len() / 2);
        for ((low, high), (sin, cos)) in low.iter_mut().zip(high).zip(&self.rotations) {
            (*low, *high) = (*low * cos - *high * sin, *low * sin + *high * cos);
        }
    }
}

/// Computes a head's attention over the first `len` cached tokens, and adds the output to `result`.
pub(super) fn attend(
    query: &[f32],
    kv_cache: &KvCache,
    head: usize,
    len: usize,
    result: &mut [f32],
) {
    vectorized(
        #[inline(always)]
        || {
            let weights = weights(query, kv_cache, head, len);
            for (page, weights) in kv_cache.pages(head, len).zip(weights.chunks(PAGE)) {
                accumulate(page.values, weights, result);
            }
        },
    );
}

#[inline(always)]
fn weights(query: &[f32], kv_cache: &KvCache, head: usize, len: usize) -> Vec<f32> {
    let factor = (query.len() as f32).sqrt().recip();
    let mut scores = Vec::with_capacity(len.next_multiple_of(PAGE));
    for page in kv_cache.pages(head, len) {
        let mut sums = [0.0; PAGE];
        for (keys, number) in page.keys.iter().zip(query) {
            add_scaled(&mut sums, keys, number * factor);
        }
        scores.extend_from_slice(&sums);
    }
    scores.truncate(len);
    softmax(&mut scores);
    scores
}

#[inline(always)]
fn accumulate(values: &[f32], weights: &[f32], result: &mut [f32]) {
    let size = result.len();
    let (strips, rest) = result.as_chunks_mut::<STRIP>();
    for (index, strip) in strips.iter_mut().enumerate() {
        let mut sums = *strip;
        for (value, weight) in values.chunks_exact(size).zip(weights) {
            add_scaled(&mut sums, &value[index * STRIP..][..STRIP], *weight);
        }
        *strip = sums;
    }
    if !rest.is_empty() {
        for (value, weight) in values.chunks_exact(size).zip(weights) {
            add_scaled(rest, &value[size - rest.len()..], *weight);
        }
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * factor;
    }
}
