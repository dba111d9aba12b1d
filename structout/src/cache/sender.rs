//! Answering the requests of one conversation from the cache.

use super::entry::{CachedReply, RequestKey};
use super::in_flight::{SharedRequest, Turn};
use super::stale::HitTracker;
use super::store::Cache;
use crate::advisor::may_be_request_rejection;
use crate::chat::{Error, ErrorKind, Reply, Request, Stop, Usage};
use crate::send::{Position, Received, SendContext, Sender, trace};
use crate::sync::{BoxFuture, lock};
use std::sync::{Arc, Mutex};

/// A sender that answers cache hits and passes misses on. New replies are stored once the
/// conversation has ended.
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
    /// The entries to store at the conversation's end.
    uncommitted: Vec<(Arc<LoggedRequest>, CachedReply)>,
    hit_keys: Vec<String>,
    /// The requests whose replies other calls may take until they are stored.
    shared: Vec<Arc<SharedRequest>>,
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

    /// The cached outcome of the request with this key.
    fn look_up(&self, key: &str) -> Option<Result<Received, Error>> {
        if self.hits.is_stale(key) {
            return None;
        }
        let cached = self.cache.reply(key)?;
        lock(&self.log).hit_keys.push(key.to_owned());
        let rejected = |kind| Error::new(kind, "the server has rejected this patch request before");
        Some(cached.map(|reply| self.as_hit(reply)).map_err(rejected))
    }

    /// Answers a request that a cache may answer: by a hit, by an equal request in flight, or by sending it.
    async fn answer(
        &self,
        logged: Arc<LoggedRequest>,
        request: Request,
        position: Position,
    ) -> Result<Received, Error> {
        let key = self.key(&logged).digest();
        if let Some(outcome) = self.look_up(&key) {
            return outcome;
        }
        if self.cache.only_replays() || self.context.is_replay {
            return Err(self.cache.miss_error(&self.key(&logged), position.index));
        }
        if self.inner.is_deferred() {
            return self.pass_on(logged, request, position).await;
        }
        let shared = self.cache.shared_request(&key);
        lock(&self.log).shared.push(shared.clone());
        let leader = match shared.turn().await {
            Turn::Lead(number) => number,
            Turn::Take(outcome) => {
                self.note_outcome(logged, (*outcome).as_ref());
                return outcome.map(|reply| self.as_hit(reply));
            }
        };
        let send = async {
            // Another thread may have stored the reply since the first look.
            match self.look_up(&key) {
                Some(outcome) => outcome,
                None => self.pass_on(logged, request, position).await,
            }
        };
        shared.lead(leader, send, for_followers).await
    }

    async fn pass_on(
        &self,
        logged: Arc<LoggedRequest>,
        request: Request,
        position: Position,
    ) -> Result<Received, Error> {
        let outcome = self.inner.send(request, position).await;
        self.note_outcome(logged, outcome.as_ref().map(|received| &received.reply));
        outcome
    }

    fn note_outcome(&self, logged: Arc<LoggedRequest>, outcome: Result<&Reply, &Error>) {
        self.hits.note_sent();
        let mut log = lock(&self.log);
        match outcome {
            Ok(reply) => {
                if reply.stop != Stop::CutOff {
                    self.hits.note_new_reply();
                }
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

    fn as_hit(&self, mut reply: Reply) -> Received {
        let usage = std::mem::take(&mut reply.usage);
        let price = self.context.backend.price;
        reply.first_usage = Some(Box::new(price.map_or(usage, |price| price.charge(usage))));
        Received {
            reply,
            capped_by: None,
            is_cache_hit: true,
        }
    }
}

/// The part of an outcome that holds for an equal request too: what the server has done, and not what
/// this call's own budget or setup has caused.
fn for_followers(outcome: &Result<Received, Error>) -> Option<Result<Reply, Error>> {
    use ErrorKind::{Budget, Cancelled, Config, Invalid};
    match outcome {
        Ok(received) if received.capped_by.is_some() && received.reply.stop == Stop::CutOff => None,
        Ok(received) => Some(Ok(received.reply.clone())),
        Err(error) => {
            let is_own = matches!(error.kind(), Budget | Cancelled | Config | Invalid);
            (!is_own).then(|| Err(error.clone().with_usage(Usage::default())))
        }
    }
}

impl Sender for CachedSender<'_> {
    fn send(&self, request: Request, position: Position) -> BoxFuture<'_, Result<Received, Error>> {
        Box::pin(async move {
            let logged = self.log(&request);
            if !self.inner.may_be_bypassed(&position) {
                return self.pass_on(logged, request, position).await;
            }
            let span = position.span.clone();
            let received = self.answer(logged, request, position).await?;
            if received.is_cache_hit {
                trace::record_usage(&span, Usage::default());
            }
            Ok(received)
        })
    }

    fn may_be_bypassed(&self, position: &Position) -> bool {
        self.inner.may_be_bypassed(position)
    }

    fn end(&self, failure: Option<&Error>) {
        let log = std::mem::take(&mut *lock(&self.log));
        // A closing question's answer may be valid, and still be why the merged value fails its check.
        if failure.is_some() || self.context.is_closing_question {
            self.hits.doubt(log.hit_keys);
        }
        let put = match failure {
            None => Cache::put_reply,
            Some(error) if error.kind().is_about_reply() => Cache::put_failed,
            Some(_) => return,
        };
        // The first request is stored last, so that a hit on it guarantees hits on its follow-ups.
        for (logged, reply) in log.uncommitted.into_iter().rev() {
            put(self.cache, self.key(&logged), reply);
        }
    }
}
