//! Providers in turn.

use super::backend::Backend;
use super::batch::Limiter;
use super::chunks::is_too_much;
use super::feed::EventSender;
use super::ledger::CallStats;
use super::leg::Found;
use super::settings::Settings;
use super::stores::Stores;
use crate::chat::{Error, ErrorKind, Mode, Outlook};
use crate::convert::Converter;
use crate::job::Codec;

pub(super) type Outcome<T> = Result<Found<T>, Error>;

/// One call on its way.
pub(super) struct Router<'a, C: Converter> {
    pub job: Codec<'a, C>,
    pub settings: &'a Settings,
    pub backends: &'a [Backend],
    pub stores: Stores<'a>,
    pub feed: Option<&'a EventSender>,
    pub gate: Option<&'a Limiter>,
    pub ledger: CallStats,
}

impl<C: Converter> Router<'_, C> {
    pub async fn until_answered(&self) -> Outcome<C::Output> {
        if self.job.prompt.messages().is_empty() && self.job.prompt.source.is_none() {
            let error = Error::new(ErrorKind::Config, "the prompt is empty");
            return Err(error.with_outlook(Outlook::Isolated));
        }
        if self.stores.cache.is_some()
            && let Some(outcome) = Box::pin(self.by_known_detour()).await
        {
            return outcome;
        }
        let outcome = match self.gate {
            // A row only waits once every provider has failed it, and then starts with the first again.
            Some(gate) if self.has_fallback() => {
                gate.persist(|| self.on_first_that_answers()).await
            }
            _ => self.on_first_that_answers().await,
        };
        if let Some(cache) = self.stores.cache
            && outcome.as_ref().is_err_and(is_too_much)
        {
            cache.note_cut(self.job.prompt);
        }
        outcome
    }

    pub fn mode(&self) -> Mode {
        if self.job.is_plain_text() {
            Mode::Prompt
        } else {
            self.settings.mode
        }
    }

    pub fn has_fallback(&self) -> bool {
        self.backends.len() > 1
    }

    async fn on_first_that_answers(&self) -> Outcome<C::Output> {
        let mut failure = Error::new(ErrorKind::Config, "the client has no provider");
        let mode = self.mode();
        for (position, backend) in self.backends.iter().enumerate() {
            let plan = match backend.plan(mode, self.job.converter.schema()) {
                Ok(plan) => plan,
                // A fallback that lacks the mode must not hide why it was needed.
                Err(_) if position > 0 => continue,
                Err(error) => return Err(error),
            };
            failure = match self.on(backend, mode, plan).await {
                Ok(found) => return Ok(found),
                Err(error) => error,
            };
            if !calls_for_fallback(failure.kind()) {
                break;
            }
        }
        Err(failure)
    }
}

fn calls_for_fallback(kind: ErrorKind) -> bool {
    use ErrorKind::{BadResponse, Invalid, Quota, RateLimit, Timeout, Unavailable};
    matches!(
        kind,
        Invalid | Unavailable | Timeout | RateLimit | Quota | BadResponse
    )
}
