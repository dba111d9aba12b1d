//! One call's use of a cache.

use super::log::LoggedRequest;
use super::stores::{CachedRoute, CallFacts, Kept, ReplyStore};
use crate::chat::{Error, ErrorKind, Profile, Prompt};
use crate::lock;
use std::sync::Mutex;

pub(crate) struct CallCache<'a> {
    pub store: &'a dyn ReplyStore,
    call: CallFacts<'a>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_hit: bool,
    has_sent: bool,
    /// Whether a new reply was whole enough to be judged.
    has_new_reply: bool,
    has_stopped_reading: bool,
    /// The prompts whose sources were too much.
    cuts: Vec<Prompt>,
}

impl<'a> CallCache<'a> {
    pub fn new(store: &'a dyn ReplyStore, call: CallFacts<'a>) -> Self {
        Self {
            store,
            call,
            state: Mutex::default(),
        }
    }

    pub fn reply(&self, profile: &Profile, turn: &LoggedRequest) -> Option<Kept> {
        self.read(|| self.store.reply(profile, turn))
    }

    pub fn detour(&self, prompt: &Prompt) -> Option<CachedRoute> {
        self.read(|| self.store.detour(&self.call, prompt))
    }

    fn read<T>(&self, look: impl FnOnce() -> Option<T>) -> Option<T> {
        if lock(&self.state).has_stopped_reading {
            return None;
        }
        let found = look()?;
        lock(&self.state).has_hit = true;
        Some(found)
    }

    pub fn keep_detour(&self, prompt: &Prompt, detour: CachedRoute) {
        self.store.keep_detour(&self.call, prompt, detour);
    }

    pub fn note_sent(&self) {
        lock(&self.state).has_sent = true;
    }

    pub fn note_new_reply(&self) {
        lock(&self.state).has_new_reply = true;
    }

    pub fn note_cut(&self, prompt: &Prompt) {
        lock(&self.state).cuts.push(prompt.clone());
    }

    /// For a call that has ended well, which shows that the cuts have helped.
    pub fn keep_cuts(&self) {
        let cuts = std::mem::take(&mut lock(&self.state).cuts);
        for prompt in &cuts {
            self.keep_detour(prompt, CachedRoute::Cut);
        }
    }

    /// For a call that has failed. If that follows from the cache's replies alone, every run would
    /// fail alike, so it stops reading. Gives whether it has.
    pub fn stop_reading_if_stale(&self, error: &Error) -> bool {
        let mut state = lock(&self.state);
        let has_judged_only_hits = error.kind() == ErrorKind::Invalid && !state.has_new_reply;
        let is_stale =
            std::mem::take(&mut state.has_hit) && (!state.has_sent || has_judged_only_hits);
        state.has_stopped_reading = is_stale && !self.store.only_replays();
        state.has_stopped_reading
    }
}
