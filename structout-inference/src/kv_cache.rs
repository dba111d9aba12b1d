//! The paged KV cache: the attention keys and values of a sequence's tokens.
//!
//! Each key and value is stored as 16-bit integers with a scale. That is half the size of floats, and
//! more exact than the bf16 in which models are trained.

use crate::floats::{largest_magnitude, round};
use crate::simd::{AlignedRow, Row, prefetch};
use std::sync::Arc;

/// The number of tokens in a page, and of dimensions in a strip of values.
pub(crate) const PAGE: usize = 32;

const PAGES_AHEAD: usize = 2;

/// A sequence's KV cache, which can be truncated to any length. Pages are copy-on-write, so clones
/// store their common prefix only once.
#[derive(Clone)]
pub struct KvCache {
    tokens: Vec<u32>,
    /// Slots past the last token hold stale data.
    pages: Vec<Arc<Page>>,
    /// The number of key and value heads, summed over all layers.
    heads: usize,
    head_size: usize,
}

#[derive(Clone)]
struct Page {
    /// For each head and dimension, a row of tokens.
    keys: Vec<[i16; PAGE]>,
    /// For each head, strip and token, a row of dimensions.
    values: Vec<[i16; PAGE]>,
    /// For each head, a row of tokens.
    key_scales: Vec<Row>,
    value_scales: Vec<Row>,
}

impl KvCache {
    pub(crate) fn new(heads: usize, head_size: usize) -> Self {
        Self {
            tokens: Vec::new(),
            pages: Vec::new(),
            heads,
            head_size,
        }
    }

    /// The tokens whose keys and values it holds.
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// The number of leading tokens that it has in common with `text`.
    pub fn common_prefix_len(&self, text: &[u32]) -> usize {
        self.tokens
            .iter()
            .zip(text)
            .take_while(|(a, b)| a == b)
            .count()
    }

    /// Keeps the first `len` tokens.
    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
        self.pages.truncate(len.div_ceil(PAGE));
    }

    /// The memory that its keys and values take, counting pages that it shares.
    pub fn bytes(&self) -> usize {
        let rows = self.heads * (self.head_size + self.value_rows());
        self.pages.len() * rows * size_of::<[i16; PAGE]>()
    }

    /// Makes room for a token, and returns its position.
    pub(crate) fn push(&mut self, token: u32) -> usize {
        let position = self.tokens.len();
        if position.is_multiple_of(PAGE) {
            self.pages.push(Arc::new(Page {
                keys: vec![[0; PAGE]; self.heads * self.head_size],
                values: vec![[0; PAGE]; self.heads * self.value_rows()],
                key_scales: vec![[0.0; PAGE]; self.heads],
                value_scales: vec![[0.0; PAGE]; self.heads],
            }));
        }
        self.tokens.push(token);
        position
    }

    pub(crate) fn write(&mut self, head: usize, position: usize, key: &[f32], value: &[f32]) {
        let first_value_row = head * self.value_rows();
        let page = Arc::make_mut(&mut self.pages[position / PAGE]);
        let slot = position % PAGE;

        let (scale, factor) = scale_and_inverse(key);
        page.key_scales[head][slot] = scale;
        for (row, number) in page.keys[head * self.head_size..].iter_mut().zip(key) {
            row[slot] = round(number * factor);
        }

        let (scale, factor) = scale_and_inverse(value);
        page.value_scales[head][slot] = scale;
        for (strip, numbers) in value.chunks(PAGE).enumerate() {
            let row = &mut page.values[first_value_row + strip * PAGE + slot];
            for (stored, number) in row.iter_mut().zip(numbers) {
                *stored = round(number * factor);
            }
        }
    }

    /// Reads a head's keys in a page: for each dimension, a row of tokens. Pages are read in order, so
    /// a later one is prefetched.
    #[inline(always)]
    pub(crate) fn read_keys(&self, head: usize, page: usize, rows: &mut [AlignedRow]) {
        let own = head * self.head_size..(head + 1) * self.head_size;
        if let Some(later) = self.pages.get(page + PAGES_AHEAD) {
            prefetch(&later.keys[own.clone()]);
            prefetch(&later.key_scales[head..=head]);
        }
        let page = &self.pages[page];
        let scales = page.key_scales[head];
        for (row, stored) in rows.iter_mut().zip(&page.keys[own]) {
            row.0 = dequantize(*stored, scales);
        }
    }

    /// Reads a strip of a head's values in a page: for each token, a row of dimensions.
    #[inline(always)]
    pub(crate) fn read_values(
        &self,
        head: usize,
        page: usize,
        strip: usize,
        rows: &mut [AlignedRow],
    ) {
        let first = head * self.value_rows() + strip * PAGE;
        let own = first..first + PAGE;
        if let Some(later) = self.pages.get(page + PAGES_AHEAD) {
            prefetch(&later.values[own.clone()]);
            prefetch(&later.value_scales[head..=head]);
        }
        let page = &self.pages[page];
        let stored = page.values[own].iter().zip(&page.value_scales[head]);
        for (row, (stored, scale)) in rows.iter_mut().zip(stored) {
            row.0 = dequantize(*stored, [*scale; PAGE]);
        }
    }

    /// The number of rows that a head's values take in a page.
    #[inline(always)]
    fn value_rows(&self) -> usize {
        self.head_size.next_multiple_of(PAGE)
    }
}

#[inline(always)]
fn dequantize(stored: [i16; PAGE], mut scales: Row) -> Row {
    for lane in 0..PAGE {
        scales[lane] *= f32::from(stored[lane]);
    }
    scales
}

fn scale_and_inverse(numbers: &[f32]) -> (f32, f32) {
    let scale = largest_magnitude(numbers) / f32::from(i16::MAX);
    (scale, if scale > 0.0 { scale.recip() } else { 0.0 })
}
