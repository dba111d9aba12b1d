//! The interface beneath the advisors. A request is sent live, answered from a cache, or put into a
//! job of a deferred batch, and the layers above cannot tell which.

use super::backend::Backend;
use super::budget::TokenBudget;
use super::context::SendContext;
use crate::chat::{Error, Mode, Prompt, Reply, Request};
use crate::codec::{Codec, Plan, PlanKey};
use crate::sync::BoxFuture;
use serde::{Deserialize, Serialize};
use tracing::Span;

/// Gets the replies of one conversation.
pub(crate) trait Sender: Send + Sync {
    fn send(&self, request: Request, position: Position) -> BoxFuture<'_, Result<Received, Error>>;

    /// Whether a request stays pending until its row is run again, so that no other call can wait for it.
    #[cfg_attr(not(feature = "cache"), expect(dead_code))]
    fn is_deferred(&self) -> bool {
        false
    }

    /// Whether a cache above this sender may answer the request in its place.
    #[cfg_attr(not(feature = "cache"), expect(dead_code))]
    fn may_be_bypassed(&self, position: &Position) -> bool;

    /// Called once the conversation has ended, with its error unless it has a valid answer.
    fn end(&self, _failure: Option<&Error>) {}
}

/// Where a request stands in its conversation.
#[derive(Clone)]
#[cfg_attr(not(feature = "cache"), expect(dead_code))]
pub(crate) struct Position {
    /// How many requests the conversation has made before.
    pub index: usize,
    /// Whether the request is a follow-up question that offers the model `NO_ANSWER`.
    pub is_question: bool,
    /// How many replies the conversation may ask for in all.
    pub allowed_attempts: usize,
    /// The attempt's span.
    pub span: Span,
}

/// A reply that has yet to be judged.
pub(crate) struct Received {
    pub reply: Reply,
    /// The token budget, if it and not the user has limited the reply's length.
    pub capped_by: Option<TokenBudget>,
    pub is_cache_hit: bool,
}

/// Opens the sender of each conversation of one call. Only a cache needs the other methods.
pub(crate) trait Transport: Send + Sync {
    fn open<'a>(&'a self, context: SendContext<'a>) -> Box<dyn Sender + 'a>;

    /// How many chunks of a source may be in flight at once, and whether their outcomes must be taken in
    /// order. `configured` is the user's number.
    fn chunk_policy(&self, configured: usize) -> ChunkPolicy;

    /// The route by which an earlier run got its answer for this prompt, unless that was the default route.
    fn cached_route(&self, _prompt: &Prompt) -> Option<CachedRoute> {
        None
    }

    /// Notes that the provider at this position has replied to the codec's prompt under `plan`.
    fn note_answered(&self, _codec: &Codec<'_>, _provider: usize, _plan: &Plan) {}

    /// Notes that the prompt's source was too long for the model, and has been split.
    fn note_split(&self, _prompt: &Prompt) {}

    /// Whether a call that has failed with `error` is to start again. If so, its requests are sent anew.
    fn restarts_after(&self, _error: &Error) -> bool {
        false
    }

    /// Called once the call has ended, with its error unless it has a valid answer.
    fn end(&self, _failure: Option<&Error>) {}
}

/// A layer over a call's transport: the cache.
pub(crate) trait TransportLayer: Send + Sync {
    fn wrap<'a>(
        &'a self,
        inner: &'a dyn Transport,
        call: CallIdentity<'a>,
    ) -> Box<dyn Transport + 'a>;
}

/// What identifies a call in the cache, together with the codec's prompt.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cache"), expect(dead_code))]
pub(crate) struct CallIdentity<'a> {
    pub backends: &'a [Backend],
    pub mode: Mode,
    pub codec: Codec<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct ChunkPolicy {
    pub concurrency: usize,
    /// Whether outcomes are taken in order. Their order decides how the rest is cut, and a cached reply
    /// is only of use to a run that makes the same cuts.
    pub keeps_order: bool,
}

/// The route by which a call got its answer. The cache gives no failures back, so without the route the next
/// run would pay for them again. The serde names are fixed by the stored format.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum CachedRoute {
    /// The source was too long, and was read in smaller pieces.
    #[serde(rename = "cut")]
    Split,
    /// The provider at this position answered, under this plan.
    #[serde(rename = "by")]
    Answered {
        provider: usize,
        #[serde(rename = "way")]
        plan: PlanKey,
    },
}
