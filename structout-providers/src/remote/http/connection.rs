//! What all requests to one provider share.

use super::redact::Secrets;
use crate::remote::failure::Failure;
use crate::support::causes;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, ClientBuilder, StatusCode, Url};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use structout::{Error, ErrorKind};
use tokio::time::Instant;

const USER_AGENT: &str = concat!("structout/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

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
        self.builder = Mutex::new(Some(builder));
        self.client = OnceLock::new();
    }

    pub fn client(&self) -> Result<&Client, Error> {
        let client = self.client.get_or_init(|| self.build_client());
        client.as_ref().map_err(|why| {
            let message = format!("the HTTP client cannot be built: {why}");
            Error::new(ErrorKind::Config, message)
        })
    }

    fn build_client(&self) -> Result<Client, String> {
        let own = lock(&self.builder).take();
        let mut builder = own.unwrap_or_else(|| Client::builder().connect_timeout(CONNECT_TIMEOUT));
        if let Some(limit) = self.connect_timeout {
            builder = builder.connect_timeout(limit);
        }
        builder
            .redirect(Policy::custom(within_origin))
            .build()
            .map_err(causes)
    }

    /// The key goes into `key_header`, or else is a bearer token. The user's headers come last, so
    /// that they replace any other.
    pub fn header_map(
        &self,
        key_header: Option<&str>,
        fixed: &[(&str, &str)],
    ) -> Result<HeaderMap, Error> {
        let mut headers = HeaderMap::new();
        insert(&mut headers, "content-type", "application/json")?;
        insert(&mut headers, "user-agent", USER_AGENT)?;
        for (name, value) in fixed {
            insert(&mut headers, name, value)?;
        }
        if let Some(key) = &self.key {
            match key_header {
                Some(name) => insert(&mut headers, name, key)?,
                None => insert(&mut headers, "authorization", &format!("Bearer {key}"))?,
            }
        }
        for (name, value) in &self.headers {
            insert(&mut headers, name, value)?;
        }
        Ok(headers)
    }

    /// All that a request to `url` sends in confidence.
    pub fn secrets(&self, url: &Url) -> Secrets {
        let mut secrets = Vec::new();
        let header_values = self.headers.iter().map(|(_, value)| value);
        for value in self.key.iter().chain(header_values) {
            secrets.push(value.trim_start_matches("Bearer ").to_owned());
        }
        if let Some(password) = url.password() {
            secrets.push(password.to_owned());
        }
        for (name, value) in url.query_pairs() {
            if name.contains("key") || name.contains("token") {
                secrets.push(value.into_owned());
            }
        }
        Secrets::new(secrets)
    }

    pub(super) fn pause_until(&self, time: Instant) {
        let mut paused_until = lock(&self.paused_until);
        *paused_until = Some(time).max(*paused_until);
    }

    /// Waits out a rate limit that any call has met, or fails if that takes longer than `longest`.
    /// The pause may grow meanwhile.
    pub async fn wait_for_turn(&self, longest: Duration) -> Result<(), Failure> {
        while let Some(time) = self.end_of_pause() {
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

    fn end_of_pause(&self) -> Option<Instant> {
        let paused_until = *lock(&self.paused_until);
        paused_until.filter(|time| *time > Instant::now())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn insert(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), Error> {
    let Ok(name) = HeaderName::try_from(name) else {
        let message = "a header's name is not valid";
        return Err(Error::new(ErrorKind::Config, message));
    };
    let Ok(mut value) = HeaderValue::try_from(value) else {
        let message = format!(
            "the key or value for the header `{name}` holds a line break or another control character"
        );
        return Err(Error::new(ErrorKind::Config, message));
    };
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}

fn within_origin(attempt: Attempt<'_>) -> Action {
    let first = attempt.previous().first();
    let is_same_origin = first.is_some_and(|first| first.origin() == attempt.url().origin());
    if is_same_origin && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// The failure for a redirect that was not followed.
pub(in crate::remote) fn redirected(status: StatusCode) -> Failure {
    let message = "the server redirects to another address, and the key is not sent there: \
        set the base URL to it";
    Failure {
        status: Some(status.as_u16()),
        ..Failure::new(ErrorKind::BadResponse, message)
    }
}
