//! A call from its prompt to its response.

use super::batch::Limiter;
use super::chunks::{Extractor, FirstCut, ProgressCallback};
use super::fallback::Router;
use super::feed::EventSender;
use super::ledger::CallStats;
use super::leg::Found;
use super::recall::CallCache;
use super::response::{Exchange, Response};
use super::stores::{CallFacts, JobStore, Stores};
use super::{Client, trace};
use crate::chat::{Error, Prompt};
use crate::convert::Converter;
use crate::job::{Checks, Codec, Constraints};
use crate::report::Evidence;
use crate::scope::Scope;
use std::sync::Arc;
use tracing::Instrument;

/// A finished [`CallBuilder`](super::setup::CallBuilder), which can be run for any number of prompts.
pub(super) struct CallSpec<'a, C: Converter> {
    pub client: Client,
    pub converter: C,
    pub guidance: Result<Arc<Constraints>, Error>,
    pub checks: Checks<'a, C::Output>,
    pub reporter: ProgressCallback<'a>,
}

/// What a call runs within.
#[derive(Clone, Copy, Default)]
pub(super) struct CallContext<'a> {
    pub feed: Option<&'a EventSender>,
    pub gate: Option<&'a Limiter>,
    pub jobs: Option<&'a dyn JobStore>,
}

impl<C: Converter> CallSpec<'_, C> {
    pub fn scope(&self) -> Scope {
        let scope = self.client.settings.scope();
        self.guidance
            .as_ref()
            .map_or(scope, |guidance| guidance.adapt(scope))
    }

    // A value is never held across an await, so the future is `Send` whatever its type is.
    pub async fn run(
        &self,
        prompt: Prompt,
        surroundings: CallContext<'_>,
    ) -> Result<Response<C::Output>, Error> {
        let CallContext { feed, gate, jobs } = surroundings;
        let Client { backends, settings } = &self.client;
        let guidance = self.guidance.as_ref().map_err(Error::clone)?;
        guidance.admit_source(prompt.source.as_ref())?;
        let job = Codec {
            converter: &self.converter,
            prompt: &prompt,
            steering: &settings.steering,
            guidance,
            checks: &self.checks,
            scope: self.scope(),
        };
        let recall = self.recall(guidance);
        let cache = recall.as_ref();
        let run = Router {
            job,
            settings,
            backends,
            stores: Stores { cache, jobs },
            feed,
            gate,
            ledger: CallStats::default(),
        };
        let span = trace::call(&backends[0].profile);
        let outcome = self.answer(&run).instrument(span.clone()).await;

        let entries = run.ledger.close();
        let repairs = outcome
            .as_ref()
            .map_or(0, |found| found.valid.repairs.len());
        let attempts = entries.attempts.iter();
        let violations = attempts.map(|attempt| attempt.violations.len()).sum();
        trace::record_usage(&span, entries.usage);
        trace::record_counts(&span, repairs, violations);
        span.record("structout.attempts", entries.attempts.len());
        match outcome {
            Ok(found) => {
                trace::record_mode(&span, found.mode);
                if let Some(cache) = cache {
                    cache.keep_cuts();
                }
                let evidence = prompt.source.as_ref().map(|source| Evidence {
                    answer: found.answer.clone(),
                    spans: found.spans,
                    source_len: source.text().len(),
                });
                Ok(Response {
                    value: found.valid.value,
                    usage: entries.usage,
                    attempts: entries.attempts,
                    repairs: found.valid.repairs,
                    mode: found.mode,
                    confidence: found.confidence,
                    evidence: evidence.map(Box::new),
                    exchange: Exchange::new(prompt, found.answer),
                })
            }
            Err(error) => {
                trace::record_error(&span, &error);
                Err(error
                    .with_attempts(entries.attempts)
                    .with_usage(entries.usage)
                    .with_last_answer(entries.last_answer))
            }
        }
    }

    fn recall<'r>(&'r self, guidance: &'r Constraints) -> Option<CallCache<'r>> {
        let Client { backends, settings } = &self.client;
        let store = settings.cache.as_deref()?;
        let call = CallFacts {
            backends,
            settings,
            guidance,
            converter: &self.converter,
        };
        Some(CallCache::new(store, call))
    }

    async fn answer(&self, run: &Router<'_, C>) -> Result<Found<C::Output>, Error> {
        loop {
            let error = match self.whole_or_in_chunks(run).await {
                Ok(found) => return Ok(found),
                Err(error) => error,
            };
            let is_stale = |cache: &CallCache| cache.stop_reading_if_stale(&error);
            if !run.stores.cache.is_some_and(is_stale) {
                return Err(error);
            }
            run.ledger.close();
            if let Some(feed) = run.feed {
                feed.withdraw(error).await;
            }
        }
    }

    async fn whole_or_in_chunks(&self, run: &Router<'_, C>) -> Result<Found<C::Output>, Error> {
        let Some(source) = &run.job.prompt.source else {
            return run.until_answered().await;
        };
        let total = source.text().len();
        self.reporter.report(0, total);
        let first_cut = match run.settings.chunks.chars {
            Some(chars) if source.text().chars().nth(chars).is_some() => FirstCut::Asked(chars),
            _ => match run.until_answered().await {
                Ok(found) => {
                    self.reporter.report(total, total);
                    return Ok(found);
                }
                Err(error) => FirstCut::After(error),
            },
        };
        let chunked = Extractor::new(run, source, &first_cut)?;
        Box::pin(chunked.answer(first_cut, &self.reporter)).await
    }
}
