//! The last few prompts as the model has read them. The next one often starts like one of those.

use super::network::Memory;
use std::collections::VecDeque;

const MAX_KEPT: usize = 4;

pub(super) struct Prompts {
    /// The newest last.
    kept: VecDeque<Memory>,
    /// All together take no more memory than one call may.
    max_tokens: usize,
}

impl Prompts {
    pub fn new(context_len: usize) -> Self {
        Self {
            kept: VecDeque::new(),
            max_tokens: context_len,
        }
    }

    pub fn nearest(&self, prompt: &[u32]) -> Option<Memory> {
        self.kept
            .iter()
            .max_by_key(|memory| memory.overlap(prompt))
            .cloned()
    }

    pub fn keep(&mut self, memory: Memory) {
        self.kept
            .retain(|earlier| !memory.tokens().starts_with(earlier.tokens()));
        self.kept.push_back(memory);
        while self.kept.len() > MAX_KEPT || self.tokens() > self.max_tokens {
            self.kept.pop_front();
        }
    }

    fn tokens(&self) -> usize {
        self.kept.iter().map(|memory| memory.tokens().len()).sum()
    }
}
