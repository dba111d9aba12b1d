//! The prefix cache: the KV caches of recent prompts, since the next prompt often shares a prefix
//! with them.

use std::collections::VecDeque;
use structout_inference::KvCache;

const MAX_ENTRIES: usize = 4;

/// The limit on the memory of all entries. The newest is kept even if it alone is larger.
const MAX_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct PrefixCache {
    /// The KV caches of the prompts, oldest first.
    entries: VecDeque<KvCache>,
}

impl PrefixCache {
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
        while self.entries.len() > 1 && self.is_too_large() {
            self.entries.pop_front();
        }
    }

    fn is_too_large(&self) -> bool {
        let bytes: usize = self.entries.iter().map(KvCache::bytes).sum();
        self.entries.len() > MAX_ENTRIES || bytes > MAX_BYTES
    }
}
