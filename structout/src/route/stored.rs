//! A leg's replies from a cache or from jobs, and what it leaves in the cache.

use super::conversation::Conversation;
use crate::advisor::{Endpoint, may_blame_request};
use crate::chat::{Error, Reply, Request, Stop, Usage};
use crate::convert::Converter;
use crate::report::ParseError;
use crate::send::{EventSender, JobStore, LoggedRequest, RequestSlot};
use std::sync::Arc;

impl<C: Converter> Conversation<'_, C> {
    /// `None` means that the request is to be sent.
    pub fn recall_reply(&self, turn: &LoggedRequest) -> Result<Option<Reply>, Error> {
        let Some(cache) = self.stores.cache else {
            return Ok(None);
        };
        // What a job has answered stays the job's, with its usage.
        let has_results = |jobs: &dyn JobStore| jobs.has_results(&self.slot(turn));
        let takes_no_other_reply = self.dispatch.events.is_some_and(EventSender::is_committed);
        if self.stores.jobs.is_some_and(has_results) || takes_no_other_reply {
            cache.note_sent();
            return Ok(None);
        }
        let profile = &self.dispatch.backend.profile;
        match cache.reply(profile, turn) {
            Some(Ok(reply)) => Ok(Some(reply)),
            Some(Err(kind)) => Err(Error::new(kind, "the server takes no request for parts")),
            None if cache.store.only_replays() || !self.may_send => {
                Err(cache.store.miss(profile, turn))
            }
            None => {
                cache.note_sent();
                Ok(None)
            }
        }
    }

    /// Sends to the provider or into a job.
    pub async fn send_turn(
        &self,
        request: Request,
        turn: Arc<LoggedRequest>,
    ) -> Result<Reply, Error> {
        let outcome = match self.stores.jobs {
            Some(jobs) => self.send_in_job(jobs, &request, &turn).await,
            None => self.dispatch.send(request).await,
        };
        if let Some(cache) = self.stores.cache
            && outcome
                .as_ref()
                .is_ok_and(|reply| reply.stop != Stop::CutOff)
        {
            cache.note_new_reply();
        }
        match &outcome {
            Ok(reply) => self.trail.note_fresh(turn, Ok(reply.clone())),
            Err(error) if turn.request.patch_target.is_some() && may_blame_request(error) => {
                self.trail.note_fresh(turn, Err(error.kind()));
            }
            Err(_) => self.trail.note_failed(&turn),
        }
        outcome
    }

    async fn send_in_job(
        &self,
        jobs: &dyn JobStore,
        request: &Request,
        turn: &LoggedRequest,
    ) -> Result<Reply, Error> {
        let slot = self.slot(turn);
        let past = jobs.past(&slot, request)?;
        let wasted = self.trail.add_wasted(past.wasted);
        match past.outcome {
            Some(outcome) if past.is_counted => {
                return outcome.map(|reply| reply.with_usage(Usage::default()));
            }
            Some(outcome) => return self.dispatch.account(request, outcome),
            None => {}
        }
        // Advisors count replies, and know nothing of the jobs that gave none.
        let allowed = self.trail.allowed();
        let allowed = allowed.unwrap_or_else(|| self.attempts(None));
        if wasted > 0 && turn.position + wasted >= allowed {
            return Err(past.last_failure.unwrap_or_else(|| self.last_faults()));
        }
        jobs.park(&slot, request)?;
        self.trail.park().await
    }

    fn last_faults(&self) -> Error {
        let stats = self.dispatch.stats;
        let faults = stats.of_last(|attempt| attempt.violations.clone());
        ParseError::from_iter(faults.unwrap_or_default()).into()
    }

    fn slot<'t>(&'t self, turn: &'t LoggedRequest) -> RequestSlot<'t> {
        RequestSlot {
            prompt: self.codec.prompt,
            way: self.plan.way(),
            turn,
        }
    }

    /// For a leg that has ended well.
    pub fn keep_replies(&self) {
        let Some(cache) = self.stores.cache else {
            return;
        };
        let profile = &self.dispatch.backend.profile;
        // The first goes last, so that whoever finds it finds those that follow from it.
        for (turn, kept) in self.trail.take_fresh().iter().rev() {
            cache.store.keep_reply(profile, turn, kept);
        }
    }
}
