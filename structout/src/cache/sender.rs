//! Answering the requests of one conversation from the cache.

use super::entry::{CachedReply, RequestKey};
use super::store::Cache;
use crate::advisor::may_be_request_rejection;
use crate::chat::{Error, ErrorKind, Request, Stop};
use crate::send::{Position, Received, SendContext, Sender};
use crate::sync::{BoxFuture, lock};
use std::sync::{Arc, Mutex};

/// A sender that answers cache hits and passes misses on. New replies are stored once they have led to a
/// valid answer.
pub(super) struct CachedSender<'a> {
    cache: &'a Cache,
    hits: &'a HitTracker,
    context: SendContext<'a>,
    inner: Box<dyn Sender + 'a>,
    log: Mutex<RequestLog>,
}

/// The requests of a conversation. Advisors may send from several futures at once.
#[derive(Default)]
struct RequestLog {
    pending_or_answered: Vec<Arc<LoggedRequest>>,
    /// The entries to store if the conversation ends with a valid answer.
    uncommitted: Vec<(Arc<LoggedRequest>, CachedReply)>,
}

/// One request, as the advisors have left it.
struct LoggedRequest {
    request: Request,
    /// How many equal requests came before this one and have not failed. Each gets a cache entry of its own.
    repeat: usize,
}

impl<'a> CachedSender<'a> {
    pub fn new(
        cache: &'a Cache,
        hits: &'a HitTracker,
        context: SendContext<'a>,
        inner: Box<dyn Sender + 'a>,
    ) -> Self {
        Self {
            cache,
            hits,
            context,
            inner,
            log: Mutex::default(),
        }
    }

    fn log(&self, request: &Request) -> Arc<LoggedRequest> {
        let pending_or_answered = &mut lock(&self.log).pending_or_answered;
        let equal = pending_or_answered
            .iter()
            .filter(|earlier| earlier.request == *request);
        let logged = Arc::new(LoggedRequest {
            request: request.clone(),
            repeat: equal.count(),
        });
        pending_or_answered.push(logged.clone());
        logged
    }

    fn key<'k>(&'k self, logged: &'k LoggedRequest) -> RequestKey<'k> {
        RequestKey::new(
            &self.context.backend.profile,
            &logged.request,
            logged.repeat,
        )
    }

    /// The cached outcome of a request. `None` for a miss that may be sent.
    fn look_up(
        &self,
        logged: &LoggedRequest,
        position: Position,
    ) -> Option<Result<Received, Error>> {
        let key = self.key(logged);
        Some(match self.hits.look_up(|| self.cache.reply(&key)) {
            Some(Ok(reply)) => Ok(Received {
                reply,
                capped_by: None,
                is_cache_hit: true,
            }),
            Some(Err(kind)) => Err(Error::new(
                kind,
                "the server has rejected this patch request before",
            )),
            None if self.cache.only_replays() || self.context.is_replay => {
                Err(self.cache.miss_error(&key, position.index))
            }
            None => return None,
        })
    }

    fn note_outcome(&self, logged: Arc<LoggedRequest>, outcome: &Result<Received, Error>) {
        let mut log = lock(&self.log);
        match outcome {
            Ok(Received { reply, .. }) => {
                lock(&self.hits.0).has_new_reply |= reply.stop != Stop::CutOff;
                log.uncommitted.push((logged, Ok(reply.clone())));
            }
            Err(error)
                if logged.request.patch_target.is_some() && may_be_request_rejection(error) =>
            {
                log.uncommitted.push((logged, Err(error.kind())));
            }
            Err(_) => log
                .pending_or_answered
                .retain(|other| !Arc::ptr_eq(other, &logged)),
        }
    }
}

impl Sender for CachedSender<'_> {
    fn send(&self, request: Request, position: Position) -> BoxFuture<'_, Result<Received, Error>> {
        Box::pin(async move {
            let logged = self.log(&request);
            if self.inner.may_be_bypassed(position)
                && let Some(outcome) = self.look_up(&logged, position)
            {
                return outcome;
            }
            lock(&self.hits.0).has_sent = true;
            let outcome = self.inner.send(request, position).await;
            self.note_outcome(logged, &outcome);
            outcome
        })
    }

    fn may_be_bypassed(&self, position: Position) -> bool {
        self.inner.may_be_bypassed(position)
    }

    fn commit(&self) {
        let uncommitted = std::mem::take(&mut lock(&self.log).uncommitted);
        // The first request is stored last, so that a hit on it guarantees hits on its follow-ups.
        for (logged, reply) in uncommitted.into_iter().rev() {
            self.cache.put_reply(self.key(&logged), reply);
        }
    }
}

/// One call's cache hits and misses, which tell whether its entries are stale.
#[derive(Default)]
pub(super) struct HitTracker(Mutex<HitFlags>);

#[derive(Default)]
struct HitFlags {
    has_hit: bool,
    has_sent: bool,
    /// Whether a new reply was complete enough to be judged.
    has_new_reply: bool,
    has_stopped_reading: bool,
}

impl HitTracker {
    pub fn look_up<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        if lock(&self.0).has_stopped_reading {
            return None;
        }
        let found = read()?;
        lock(&self.0).has_hit = true;
        Some(found)
    }

    /// Stops reading the cache if `error` follows from cache hits alone. Returns whether reading has stopped.
    pub fn stop_reading_if_stale(&self, error: &Error) -> bool {
        let mut flags = lock(&self.0);
        let has_judged_only_hits = error.kind() == ErrorKind::Invalid && !flags.has_new_reply;
        let has_hit = std::mem::take(&mut flags.has_hit);
        flags.has_stopped_reading = has_hit && (!flags.has_sent || has_judged_only_hits);
        flags.has_stopped_reading
    }
}
