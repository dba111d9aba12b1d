//! Telling whether a call has failed only because of what the cache holds.

use crate::chat::{Error, ErrorKind};
use crate::sync::lock;
use std::collections::HashSet;
use std::sync::Mutex;

/// One call's cache hits and misses.
#[derive(Default)]
pub(super) struct HitTracker(Mutex<Hits>);

#[derive(Default)]
struct Hits {
    /// The keys of the hits that may be why the call fails.
    doubtful: HashSet<String>,
    has_sent: bool,
    /// Whether a new reply was complete enough to be judged.
    has_new_reply: bool,
    has_restarted: bool,
}

impl HitTracker {
    pub fn note_sent(&self) {
        lock(&self.0).has_sent = true;
    }

    pub fn note_new_reply(&self) {
        lock(&self.0).has_new_reply = true;
    }

    pub fn has_new_reply(&self) -> bool {
        lock(&self.0).has_new_reply
    }

    pub fn doubt(&self, keys: Vec<String>) {
        lock(&self.0).doubtful.extend(keys);
    }

    /// Whether the call has started again, and is to ask anew for this entry.
    pub fn is_stale(&self, key: &str) -> bool {
        let hits = lock(&self.0);
        hits.has_restarted && hits.doubtful.contains(key)
    }

    /// Whether the call is to start again, since `error` follows from cache hits alone.
    pub fn restarts_after(&self, error: &Error) -> bool {
        let mut hits = lock(&self.0);
        let has_judged_only_hits = error.kind() == ErrorKind::Invalid && !hits.has_new_reply;
        let is_stale = !hits.doubtful.is_empty() && (!hits.has_sent || has_judged_only_hits);
        is_stale && !std::mem::replace(&mut hits.has_restarted, true)
    }
}
