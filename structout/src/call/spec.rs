//! A call from its prompt to its response.

use super::Client;
use super::response::{Exchange, Response};
use crate::chat::{Error, Prompt};
use crate::codec::Codec;
use crate::constraint::{Checks, Constraints};
use crate::convert::Converter;
use crate::extract::{Extractor, FirstCut, ProgressCallback};
use crate::report::Evidence;
use crate::route::{Answered, Router};
use crate::scope::Scope;
use crate::send::{CallCache, CallFacts, CallStats, EventSender, JobStore, Limiter, Stores, trace};
use std::sync::Arc;
use tracing::Instrument;

/// A finished [`CallBuilder`](super::setup::CallBuilder), which can be run for any number of prompts.
pub(crate) struct CallSpec<'a, C: Converter> {
    pub client: Client,
    pub converter: C,
    pub constraints: Result<Arc<Constraints>, Error>,
    pub checks: Checks<'a, C::Output>,
    pub on_progress: ProgressCallback<'a>,
}

/// What a call runs within.
#[derive(Clone, Copy, Default)]
pub(crate) struct CallContext<'a> {
    pub events: Option<&'a EventSender>,
    pub limiter: Option<&'a Limiter>,
    pub jobs: Option<&'a dyn JobStore>,
}

impl<C: Converter> CallSpec<'_, C> {
    pub fn scope(&self) -> Scope {
        let scope = self.client.settings.scope();
        self.constraints
            .as_ref()
            .map_or(scope, |constraints| constraints.adapt(scope))
    }

    // A value is never held across an await, so the future is `Send` whatever its type is.
    pub async fn run(
        &self,
        prompt: Prompt,
        context: CallContext<'_>,
    ) -> Result<Response<C::Output>, Error> {
        let CallContext {
            events,
            limiter,
            jobs,
        } = context;
        let Client { backends, settings } = &self.client;
        let constraints = self.constraints.as_ref().map_err(Error::clone)?;
        constraints.admit_source(prompt.source.as_ref())?;
        let codec = Codec {
            converter: &self.converter,
            prompt: &prompt,
            steering: &settings.steering,
            constraints,
            checks: &self.checks,
            scope: self.scope(),
        };
        let recall = self.recall(constraints);
        let cache = recall.as_ref();
        let run = Router {
            codec,
            settings,
            backends,
            stores: Stores { cache, jobs },
            events,
            limiter,
            stats: CallStats::default(),
        };
        let span = trace::call(&backends[0].profile);
        let outcome = self.answer(&run).instrument(span.clone()).await;

        let entries = run.stats.close();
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

    fn recall<'r>(&'r self, constraints: &'r Constraints) -> Option<CallCache<'r>> {
        let Client { backends, settings } = &self.client;
        let store = settings.cache.as_deref()?;
        let call = CallFacts {
            backends,
            settings,
            constraints,
            converter: &self.converter,
        };
        Some(CallCache::new(store, call))
    }

    async fn answer(&self, run: &Router<'_, C>) -> Result<Answered<C::Output>, Error> {
        loop {
            let error = match self.whole_or_in_chunks(run).await {
                Ok(found) => return Ok(found),
                Err(error) => error,
            };
            let is_stale = |cache: &CallCache| cache.stop_reading_if_stale(&error);
            if !run.stores.cache.is_some_and(is_stale) {
                return Err(error);
            }
            run.stats.close();
            if let Some(events) = run.events {
                events.withdraw(error).await;
            }
        }
    }

    async fn whole_or_in_chunks(&self, run: &Router<'_, C>) -> Result<Answered<C::Output>, Error> {
        let Some(source) = &run.codec.prompt.source else {
            return run.until_answered().await;
        };
        let total = source.text().len();
        self.on_progress.report(0, total);
        let first_cut = match run.settings.chunks.chars {
            Some(chars) if source.text().chars().nth(chars).is_some() => FirstCut::Asked(chars),
            _ => match run.until_answered().await {
                Ok(found) => {
                    self.on_progress.report(total, total);
                    return Ok(found);
                }
                Err(error) => FirstCut::After(error),
            },
        };
        let chunked = Extractor::new(run, source, &first_cut)?;
        Box::pin(chunked.answer(first_cut, &self.on_progress)).await
    }
}
