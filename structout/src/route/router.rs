//! Providers in turn.

use super::conversation::Answered;
use super::settings::Settings;
use crate::chat::{Error, ErrorKind, Mode, Outlook};
use crate::codec::Codec;
use crate::convert::Converter;
use crate::extract::is_too_much;
use crate::send::{Backend, CallStats, EventSender, Limiter, Stores};

pub(crate) type Routed<T> = Result<Answered<T>, Error>;

/// One call on its way.
pub(crate) struct Router<'a, C: Converter> {
    pub codec: Codec<'a, C>,
    pub settings: &'a Settings,
    pub backends: &'a [Backend],
    pub stores: Stores<'a>,
    pub events: Option<&'a EventSender>,
    pub limiter: Option<&'a Limiter>,
    pub stats: CallStats,
}

impl<C: Converter> Router<'_, C> {
    pub async fn until_answered(&self) -> Routed<C::Output> {
        if self.codec.prompt.messages().is_empty() && self.codec.prompt.source.is_none() {
            let error = Error::new(ErrorKind::Config, "the prompt is empty");
            return Err(error.with_outlook(Outlook::Isolated));
        }
        if self.stores.cache.is_some()
            && let Some(outcome) = Box::pin(self.by_known_detour()).await
        {
            return outcome;
        }
        let outcome = match self.limiter {
            // A row only waits once every provider has failed it, and then starts with the first again.
            Some(limiter) if self.has_fallback() => {
                limiter.persist(|| self.on_first_that_answers()).await
            }
            _ => self.on_first_that_answers().await,
        };
        if let Some(cache) = self.stores.cache
            && outcome.as_ref().is_err_and(is_too_much)
        {
            cache.note_cut(self.codec.prompt);
        }
        outcome
    }

    pub fn mode(&self) -> Mode {
        if self.codec.is_plain_text() {
            Mode::Prompt
        } else {
            self.settings.mode
        }
    }

    pub fn has_fallback(&self) -> bool {
        self.backends.len() > 1
    }

    async fn on_first_that_answers(&self) -> Routed<C::Output> {
        let mut failure = Error::new(ErrorKind::Config, "the client has no provider");
        let mode = self.mode();
        for (position, backend) in self.backends.iter().enumerate() {
            let plan = match backend.plan(mode, self.codec.converter.schema()) {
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
