//! The keys and values of the tokens of one text. It can be set back to any of them.

use std::sync::Arc;

/// The tokens in a page.
pub(super) const PAGE: usize = 32;

/// Clones share their pages until one writes, so texts that start alike keep that start once.
#[derive(Clone)]
pub(in crate::local) struct KvCache {
    tokens: Vec<u32>,
    /// What lies past the tokens is stale.
    pages: Vec<Arc<[f32]>>,
    /// Those of all layers together.
    heads: usize,
    head_size: usize,
}

/// What a page has for one head.
pub(super) struct Page<'a> {
    /// By dimension, so that a query meets all its tokens at once.
    pub keys: &'a [[f32; PAGE]],
    /// By token.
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

    /// How many tokens it shares with the start of `text`.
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

    /// Makes room for a token, and gives its position.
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

    /// Those that hold the first `len` tokens.
    pub(super) fn pages(&self, head: usize, len: usize) -> impl Iterator<Item = Page<'_>> {
        let half = self.half();
        self.pages[..len.div_ceil(PAGE)].iter().map(move |page| {
            let (keys, values) = page[head * 2 * half..][..2 * half].split_at(half);
            let keys = keys.as_chunks().0;
            Page { keys, values }
        })
    }

    /// The numbers in a page's keys for one head, and in its values.
    fn half(&self) -> usize {
        PAGE * self.head_size
    }
}
