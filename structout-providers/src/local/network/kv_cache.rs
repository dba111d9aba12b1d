//! The paged KV cache: the attention keys and values of a sequence's tokens.

use std::sync::Arc;

/// The number of tokens in a page.
pub(super) const PAGE: usize = 32;

/// A sequence's KV cache, which can be truncated to any length. Pages are copy-on-write, so clones
/// store their common prefix only once.
#[derive(Clone)]
pub(in crate::local) struct KvCache {
    tokens: Vec<u32>,
    /// The pages of keys and values. Slots past the last token hold stale data.
    pages: Vec<Arc<[f32]>>,
    /// The number of key and value heads, summed over all layers.
    heads: usize,
    head_size: usize,
}

/// A head's keys and values in a page.
pub(super) struct Page<'a> {
    /// The keys, laid out by dimension, so that a query is multiplied with all the page's tokens at
    /// once.
    pub keys: &'a [[f32; PAGE]],
    /// The values, laid out by token.
    pub values: &'a [f32],
}

impl KvCache {
    pub(super) fn new(heads: usize, head_size: usize) -> Self {
        Self {
            tokens: Vec::new(),
            pages: Vec::new(),
            heads,
            head_size,
        }
    }

    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub fn common_prefix_len(&self, text: &[u32]) -> usize {
        self.tokens
            .iter()
            .zip(text)
            .take_while(|(a, b)| a == b)
            .count()
    }

    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
        self.pages.truncate(len.div_ceil(PAGE));
    }

    /// Makes room for a token, and returns its position.
    pub(super) fn push(&mut self, token: u32) -> usize {
        let position = self.tokens.len();
        if position.is_multiple_of(PAGE) {
            let zeros = std::iter::repeat_n(0.0, self.heads * 2 * self.half());
            self.pages.push(zeros.collect());
        }
        self.tokens.push(token);
        position
    }

    pub(super) fn write(&mut self, head: usize, position: usize, key: &[f32], value: &[f32]) {
        let half = self.half();
        let page = Arc::make_mut(&mut self.pages[position / PAGE]);
        let (keys, values) = page[head * 2 * half..].split_at_mut(half);
        let slot = position % PAGE;
        for (dimension, number) in keys.as_chunks_mut::<PAGE>().0.iter_mut().zip(key) {
            dimension[slot] = *number;
        }
        values[slot * self.head_size..][..self.head_size].copy_from_slice(value);
    }

    /// The pages that hold the first `len` tokens of `head`.
    pub(super) fn pages(&self, head: usize, len: usize) -> impl Iterator<Item = Page<'_>> {
        let half = self.half();
        self.pages[..len.div_ceil(PAGE)].iter().map(move |page| {
            let (keys, values) = page[head * 2 * half..][..2 * half].split_at(half);
            let keys = keys.as_chunks().0;
            Page { keys, values }
        })
    }

    /// The number of floats in a head's keys in a page. The head's values take as many.
    fn half(&self) -> usize {
        PAGE * self.head_size
    }
}
