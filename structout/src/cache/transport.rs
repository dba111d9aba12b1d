//! One call's use of the cache.

use super::entry::route_key;
use super::sender::CachedSender;
use super::stale::HitTracker;
use super::store::Cache;
use crate::chat::{Error, Prompt};
use crate::codec::{Codec, Plan};
use crate::send::{
    CachedRoute, CallIdentity, ChunkPolicy, SendContext, Sender, Transport, TransportLayer,
};
use crate::sync::lock;
use std::sync::{Mutex, Once};

impl TransportLayer for Cache {
    fn wrap<'a>(
        &'a self,
        inner: &'a dyn Transport,
        call: CallIdentity<'a>,
    ) -> Box<dyn Transport + 'a> {
        Box::new(CachedTransport {
            cache: self,
            inner,
            call,
            hits: HitTracker::default(),
            split_prompts: Mutex::default(),
        })
    }
}

struct CachedTransport<'a> {
    cache: &'a Cache,
    inner: &'a dyn Transport,
    call: CallIdentity<'a>,
    hits: HitTracker,
    /// The prompts whose sources were too long. They are stored once the call shows that splitting helped.
    split_prompts: Mutex<Vec<Prompt>>,
}

impl Transport for CachedTransport<'_> {
    fn open<'a>(&'a self, context: SendContext<'a>) -> Box<dyn Sender + 'a> {
        static WARNING: Once = Once::new();
        if context.backend.profile.model.is_empty()
            && context.backend.provider.profile().is_anonymous()
        {
            WARNING.call_once(|| {
                tracing::warn!(target: "structout", "a provider whose `Profile` names no model finds no cached reply of another client or run");
            });
        }
        let inner = self.inner.open(context);
        Box::new(CachedSender::new(self.cache, &self.hits, context, inner))
    }

    fn chunk_policy(&self, configured: usize) -> ChunkPolicy {
        ChunkPolicy {
            keeps_order: true,
            ..self.inner.chunk_policy(configured)
        }
    }

    fn cached_route(&self, prompt: &Prompt) -> Option<CachedRoute> {
        self.cache.route(&route_key(&self.call, prompt))
    }

    fn note_answered(&self, codec: &Codec<'_>, provider: usize, plan: &Plan) {
        let plan = plan.key();
        let first = self.call.backends.first().filter(|_| provider == 0);
        let default = first.and_then(|backend| backend.default_plan_key(self.call.mode, codec));
        if default != Some(plan) {
            let key = route_key(&self.call, codec.prompt);
            self.cache
                .put_route(key, CachedRoute::Answered { provider, plan });
        }
    }

    fn note_split(&self, prompt: &Prompt) {
        lock(&self.split_prompts).push(prompt.clone());
    }

    /// Restarts a call whose failure follows from cache hits alone, since it would recur in every run.
    fn restarts_after(&self, error: &Error) -> bool {
        !self.cache.only_replays() && self.hits.restarts_after(error)
    }

    fn end(&self, failure: Option<&Error>) {
        // Splitting has helped if some chunk had a whole reply, whatever became of the call.
        if failure.is_some() && !self.hits.has_new_reply() {
            return;
        }
        for prompt in lock(&self.split_prompts).drain(..) {
            let key = route_key(&self.call, &prompt);
            self.cache.put_route(key, CachedRoute::Split);
        }
    }
}
