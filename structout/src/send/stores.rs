//! Where a call's replies may come from, other than its provider.
#![cfg_attr(not(feature = "cache"), expect(dead_code))]

use super::backend::Backend;
use super::call_cache::CallCache;
use super::log::LoggedRequest;
use crate::chat::{Error, ErrorKind, Profile, Prompt, Reply, Request};
use crate::codec::{HasForm, PlanKey};
use crate::constraint::Constraints;
use crate::route::Settings;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub(crate) struct Stores<'a> {
    pub cache: Option<&'a CallCache<'a>>,
    /// Set if the call is a row of a deferred batch.
    pub jobs: Option<&'a dyn JobStore>,
}

impl Stores<'_> {
    pub fn are_used(&self) -> bool {
        self.cache.is_some() || self.jobs.is_some()
    }
}

/// A reply, or the kind of error with which a request for parts was turned down.
pub(crate) type Kept = Result<Reply, ErrorKind>;

/// A cache. It never fails: what it cannot read is a miss, and what it cannot write is left out.
pub(crate) trait ReplyStore: Send + Sync {
    fn reply(&self, profile: &Profile, turn: &LoggedRequest) -> Option<Kept>;

    fn keep_reply(&self, profile: &Profile, turn: &LoggedRequest, kept: &Kept);

    fn detour(&self, call: &CallFacts<'_>, prompt: &Prompt) -> Option<CachedRoute>;

    fn keep_detour(&self, call: &CallFacts<'_>, prompt: &Prompt, detour: CachedRoute);

    /// Whether nothing may be sent.
    fn only_replays(&self) -> bool;

    /// The error for a request that it lacks.
    fn miss(&self, profile: &Profile, turn: &LoggedRequest) -> Error;
}

/// All of a call but its prompt.
pub(crate) struct CallFacts<'a> {
    pub backends: &'a [Backend],
    pub settings: &'a Settings,
    pub constraints: &'a Constraints,
    pub converter: &'a dyn HasForm,
}

/// How a call came to its answer, if not by its first request. What failed on the way is not kept,
/// so without this the next run would send it again.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CachedRoute {
    /// The source was too much, and was read in smaller pieces.
    Cut,
    /// The provider at this position answered, in this way.
    By { provider: usize, way: PlanKey },
}

/// The jobs of a deferred batch, as one row sees them.
pub(crate) trait JobStore: Sync {
    fn has_results(&self, slot: &RequestSlot<'_>) -> bool;

    fn past(&self, slot: &RequestSlot<'_>, request: &Request) -> Result<Past, Error>;

    /// Has the request put into the next job.
    fn park(&self, slot: &RequestSlot<'_>, request: &Request) -> Result<(), Error>;
}

/// A request by its place in a call. Its words may differ from run to run, as when an advisor adds the date.
pub(crate) struct RequestSlot<'a> {
    pub prompt: &'a Prompt,
    pub way: PlanKey,
    pub turn: &'a LoggedRequest,
}

/// What has become of a slot's request in the jobs so far.
#[derive(Default)]
pub(crate) struct Past {
    /// `None` if it has to be sent, or sent again.
    pub outcome: Option<Result<Reply, Error>>,
    /// Whether the call has had this outcome before, for another chunk with the same text.
    pub is_counted: bool,
    /// How often it was sent to no purpose.
    pub wasted: usize,
    pub last_failure: Option<Error>,
}
