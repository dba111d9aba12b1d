//! The prefix cache: the KV caches of recent prompts, since the next prompt often shares a prefix
//! with them.

use super::network::KvCache;
use std::collections::VecDeque;

const MAX_ENTRIES: usize = 4;

pub(super) struct PrefixCache {
    /// The KV caches of the prompts, oldest first.
    entries: VecDeque<KvCache>,
    /// The token limit over all entries, so that the cache takes no more memory than a single call may.
    max_tokens: usize,
}

impl PrefixCache {
    pub fn new(context_len: usize) -> Self {
        Self {
            entries: VecDeque::new(),
            max_tokens: context_len,
        }
    }

    pub fn longest_match(&self, prompt: &[u32]) -> Option<KvCache> {
        self.entries
            .iter()
            .max_by_key(|kv_cache| kv_cache.common_prefix_len(prompt))
            .cloned()
    }

    pub fn insert(&mut self, kv_cache: KvCache) {
        self.entries
            .retain(|earlier| !kv_cache.tokens().starts_with(earlier.tokens()));
        self.entries.push_back(kv_cache);
        while self.entries.len() > MAX_ENTRIES || self.tokens() > self.max_tokens {
            self.entries.pop_front();
        }
    }

    fn tokens(&self) -> usize {
        self.entries
            .iter()
            .map(|kv_cache| kv_cache.tokens().len())
            .sum()
    }
}
