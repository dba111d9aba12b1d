//! The state that all requests to a provider share: HTTP client, credential, headers and rate-limit
//! pause.

use super::key::Key;
use super::lock;
use super::pause::RateLimitPause;
use super::redact::Secrets;
use super::token::TokenSource;
use crate::remote::failure::Failure;
use crate::support::causes;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, ClientBuilder, StatusCode, Url};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use structout::chat::Outlook;
use structout::{Error, ErrorKind};

const USER_AGENT: &str = concat!("structout/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

/// The query parameters that are not secret. Any other parameter may be a credential.
const PUBLIC_PARAMETERS: [&str; 2] = ["alt", "api-version"];

#[derive(Default)]
pub(in crate::remote) struct Connection {
    pub credential: Option<Credential>,
    pub headers: Vec<(String, String)>,
    pub connect_timeout: Option<Duration>,
    pub pause: RateLimitPause,
    builder: Mutex<Option<ClientBuilder>>,
    has_users_builder: bool,
    client: OnceLock<Result<Client, String>>,
    /// The client for calls under `block_on`. A pooled connection only works while the runtime that has
    /// opened it is running, and the caller's may be idle or blocked.
    blocking_client: OnceLock<Result<Client, String>>,
}

pub(in crate::remote) enum Credential {
    Key(Key),
    Source(TokenSource),
}

impl Connection {
    pub fn set_builder(&mut self, builder: ClientBuilder) {
        self.builder = Mutex::new(Some(builder));
        self.has_users_builder = true;
        self.client = OnceLock::new();
    }

    /// The HTTP client, built on first use. `is_local` says whether the server is on this host, and
    /// must not vary between requests.
    pub fn client(&self, is_local: bool) -> Result<&Client, Error> {
        // A user's builder can only be built once.
        let client = if structout::__private::is_blocking() && !self.has_users_builder {
            &self.blocking_client
        } else {
            &self.client
        };
        let client = client.get_or_init(|| self.build_client(is_local));
        client.as_ref().map_err(|why| {
            let message = format!("the HTTP client cannot be built: {why}");
            Error::new(ErrorKind::Config, message)
        })
    }

    fn build_client(&self, is_local: bool) -> Result<Client, String> {
        let own = lock(&self.builder).take();
        let mut builder = own.unwrap_or_else(|| default_builder(is_local));
        if let Some(limit) = self.connect_timeout {
            builder = builder.connect_timeout(limit);
        }
        builder
            .redirect(Policy::custom(within_origin))
            .build()
            .map_err(|error| causes(&error.without_url()))
    }

    /// The static key, unless the credential is a token source.
    pub fn fixed_key(&self) -> Option<&Key> {
        match &self.credential {
            Some(Credential::Key(key)) => Some(key),
            _ => None,
        }
    }

    /// The key for a request, freshly fetched if the credential is a token source.
    pub async fn key(&self) -> Result<Option<Key>, Failure> {
        match &self.credential {
            Some(Credential::Source(source)) => source.key().await.map(Some),
            _ => Ok(self.fixed_key().cloned()),
        }
    }

    /// The headers of a request. The user's headers come last, so that they override the others.
    pub fn header_map(
        &self,
        fixed: &[(&str, &str)],
        key: Option<&Key>,
    ) -> Result<HeaderMap, Error> {
        let mut headers = HeaderMap::new();
        insert(&mut headers, "content-type", "application/json")?;
        insert(&mut headers, "user-agent", USER_AGENT)?;
        for (name, value) in fixed {
            insert(&mut headers, name, value)?;
        }
        if let Some(Key { value, header }) = key {
            match header {
                Some(name) => insert(&mut headers, name, value)?,
                None => insert(&mut headers, "authorization", &format!("Bearer {value}"))?,
            }
        }
        for (name, value) in &self.headers {
            insert(&mut headers, name, value)?;
        }
        Ok(headers)
    }

    /// The secrets that a request to `url` carries.
    pub fn secrets(&self, url: &Url, key: Option<&Key>) -> Secrets {
        let mut others = Vec::new();
        for (_, value) in &self.headers {
            others.push(value.clone());
            // The token after a scheme, as in `Bearer ..`, is a secret by itself too.
            if let Some((_, token)) = value.split_once(' ')
                && !token.contains(' ')
            {
                others.push(token.to_owned());
            }
        }
        others.push(url.username().to_owned());
        others.extend(url.password().map(str::to_owned));
        for (name, value) in url.query_pairs() {
            if !PUBLIC_PARAMETERS.contains(&&*name) {
                others.push(value.into_owned());
            }
        }
        Secrets::new(key.map(|key| key.value.clone()), others)
    }
}

fn default_builder(is_local: bool) -> ClientBuilder {
    let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT);
    // A local server bypasses proxies, which would read the prompts and could not reach this host
    // anyway.
    if is_local {
        builder.no_proxy()
    } else {
        builder
    }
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
        outlook: Outlook::Lasting,
        ..Failure::new(ErrorKind::BadResponse, message)
    }
}
