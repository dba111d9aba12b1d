//! What all requests to one provider share.

use super::failure::Failure;
use crate::remote::vendor::Preset;
use crate::support::causes;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;
use structout::{Error, ErrorKind};
use tokio::time::Instant;

#[derive(Default)]
pub(in crate::remote) struct Connection {
    pub key: Option<String>,
    pub headers: Vec<(String, String)>,
    pub connect_timeout: Option<Duration>,
    builder: Mutex<Option<ClientBuilder>>,
    client: OnceLock<Result<Client, String>>,
    /// After a 429, no request is sent before this time.
    paused_until: Mutex<Option<Instant>>,
}

impl Connection {
    pub fn set_builder(&mut self, builder: ClientBuilder) {
        (self.builder, self.client) = (Mutex::new(Some(builder)), OnceLock::new());
    }

    pub(super) fn client(&self) -> Result<&Client, Error> {
        let client = self.client.get_or_init(|| {
            let own = self
                .builder
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take();
            let mut builder =
                own.unwrap_or_else(|| Client::builder().connect_timeout(Duration::from_secs(10)));
            if let Some(limit) = self.connect_timeout {
                builder = builder.connect_timeout(limit);
            }
            builder
                .redirect(Policy::custom(within_origin))
                .build()
                .map_err(causes)
        });
        client.as_ref().map_err(|why| {
            Error::new(
                ErrorKind::Config,
                format_args!("the HTTP client cannot be built: {why}"),
            )
        })
    }

    pub(super) fn header_map(&self, preset: &Preset) -> Result<HeaderMap, Error> {
        let key = self.key.as_ref().map(|key| match preset.key_header {
            Some(name) => (name, key.clone()),
            None => ("authorization", format!("Bearer {key}")),
        });
        let fixed = [
            ("content-type", "application/json"),
            (
                "user-agent",
                concat!("structout/", env!("CARGO_PKG_VERSION")),
            ),
        ];
        let fixed = fixed
            .iter()
            .chain(preset.headers)
            .map(|(name, value)| (*name, (*value).to_owned()));
        let mut headers = HeaderMap::new();
        for (name, value) in fixed.chain(key).chain(
            self.headers
                .iter()
                .map(|(name, value)| (&**name, value.clone())),
        ) {
            let name = HeaderName::try_from(name)
                .map_err(|_| Error::new(ErrorKind::Config, "a header's name is not valid"))?;
            let invalid = |_| {
                Error::new(
                    ErrorKind::Config,
                    format_args!(
                        "the key or value for the header `{name}` holds a line break or another control character"
                    ),
                )
            };
            let mut value = HeaderValue::try_from(value).map_err(invalid)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.key
            .iter()
            .chain(self.headers.iter().map(|(_, value)| value))
            .map(|value| value.trim_start_matches("Bearer "))
    }

    pub(super) fn pause_until(&self, time: Instant) {
        let mut paused_until = self
            .paused_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *paused_until = Some(time).max(*paused_until);
    }

    /// Waits out a rate limit that any call has met, or fails if that takes longer than `longest`.
    /// The pause may grow meanwhile.
    pub(super) async fn wait_for_turn(&self, longest: Duration) -> Result<(), Failure> {
        let pause = || {
            self.paused_until
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .filter(|time| *time > Instant::now())
        };
        while let Some(time) = pause() {
            let wait = time - Instant::now();
            if wait > longest {
                return Err(Failure {
                    retry_after: Some(wait),
                    ..Failure::new(ErrorKind::RateLimit, "an earlier call met a rate limit")
                });
            }
            tokio::time::sleep_until(time).await;
        }
        Ok(())
    }
}

fn within_origin(attempt: reqwest::redirect::Attempt<'_>) -> reqwest::redirect::Action {
    let is_same = attempt
        .previous()
        .first()
        .is_some_and(|first| first.origin() == attempt.url().origin());
    if is_same && attempt.previous().len() <= 5 {
        attempt.follow()
    } else {
        attempt.stop()
    }
}
