//! The public `Remote` type: its settings, and its implementation of `Provider`.

use super::context_check;
use super::endpoint::Endpoint;
use super::environment;
use super::http::{Credential, Key, TokenSource};
use super::transfer::Transfer;
use super::vendor::Vendor;
use crate::runtime::stream_on_runtime;
use futures_util::{StreamExt, stream};
use serde_json::Value;
use std::fmt;
use std::time::Duration;
use structout::chat::{Chunk, Profile, Provider, Reply, Request, Stop};
use structout::{BoxFuture, BoxStream, Error};

/// A model behind an HTTP API.
///
/// ```
/// # #[cfg(feature = "openai")] {
/// use std::time::Duration;
/// use structout_providers::{Remote, Vendor};
///
/// let provider = Remote::new(Vendor::OpenAi, "gpt-6.1-terra")
///     .api_key("sk-...")
///     .timeout(Duration::from_secs(60))
///     .extra_body("service_tier", "flex");
/// # }
/// ```
#[must_use]
pub struct Remote {
    vendor: Vendor,
    endpoint: Endpoint,
}

impl Remote {
    /// A model at the vendor's default address, with no key. The environment is not read.
    pub fn new(vendor: Vendor, model: impl Into<String>) -> Self {
        Self {
            vendor,
            endpoint: Endpoint::new(vendor.preset(), model.into()),
        }
    }

    /// A model with the key and address from the environment, as listed for
    /// [`from_spec`](crate::from_spec). Bedrock, Vertex AI and Claude on Azure need no key in the
    /// environment, so that a [`token_source`](Self::token_source) can be set afterwards.
    pub fn from_env(vendor: Vendor, model: impl Into<String>) -> Result<Self, Error> {
        let env = |name: &str| std::env::var(name).ok();
        let endpoint = environment::endpoint(vendor.preset(), model.into(), &env, true)?;
        Ok(Self { vendor, endpoint })
    }

    pub(crate) fn from_variables(
        vendor: Vendor,
        model: String,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        let endpoint = environment::endpoint(vendor.preset(), model, env, false)?;
        Ok(Self { vendor, endpoint })
    }

    /// Sets the API key. The key never appears in `Debug`, errors or traces.
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.endpoint.scope.has_express_key = false;
        self.endpoint.connection.credential = Some(Credential::Key(Key {
            value: key.into().trim().to_owned(),
            header: self.endpoint.preset.key_header,
        }));
        self
    }

    /// Calls `fetch` for a bearer token before each request, retries included. The token replaces
    /// the API key, and is kept as secret. Caching a token until it expires is up to `fetch`.
    ///
    /// A failure of `fetch` is an [`Auth`](structout::ErrorKind::Auth) error. Once `fetch` has
    /// succeeded, a later failure counts as transient, and the request is retried.
    pub fn token_source<F>(mut self, fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, Box<dyn std::error::Error + Send + Sync>>>
            + Send
            + 'static,
    {
        self.endpoint.scope.has_express_key = false;
        let source = TokenSource::new(fetch, self.endpoint.preset.token_header);
        self.endpoint.connection.credential = Some(Credential::Source(source));
        self
    }

    /// Sets Bedrock's region, or Vertex AI's location, which is `global` by default.
    pub fn region(mut self, region: impl Into<String>) -> Self {
        self.endpoint.scope.region = Some(region.into());
        self
    }

    /// Sets Vertex AI's project. Without a project, Gemini is called in express mode, with an API key.
    pub fn project(mut self, project: impl Into<String>) -> Self {
        self.endpoint.scope.project = Some(project.into());
        if std::mem::take(&mut self.endpoint.scope.has_express_key) {
            self.endpoint.connection.credential = None;
        }
        self
    }

    /// Sets the base URL: up to `/v1` for OpenAI and compatible servers, and otherwise a bare origin.
    ///
    /// A URL that ends in `/chat/completions` or `/responses` is used unchanged.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.endpoint.base_url = Some(url.into());
        self
    }

    /// Adds a header to every request. The header's value is kept as secret as the key.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let header = (name.into(), value.into());
        self.endpoint.connection.headers.push(header);
        self
    }

    /// Adds a field to every request's body. An object is merged into the body's object of the same
    /// name, and `null` removes a field.
    pub fn extra_body(mut self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        self.endpoint.extra_body.insert(field.into(), value.into());
        self
    }

    /// Uses your own HTTP client, for a proxy, certificates or the size of the pool.
    ///
    /// The client is taken unbuilt so that its redirect policy can be set: reqwest would forward a
    /// key in a header such as `x-api-key` to another host. Your proxy settings are kept.
    ///
    /// Its connections belong to the runtime that opens them. So if you await calls on a runtime with one
    /// thread, make another provider for those under [`block_on`](structout::block_on).
    pub fn http_client(mut self, client: reqwest::ClientBuilder) -> Self {
        self.endpoint.connection.set_builder(client);
        self
    }

    /// Sets the connect timeout. The default is 10 seconds, or the timeout of your own client.
    pub fn connect_timeout(mut self, limit: Duration) -> Self {
        self.endpoint.connection.connect_timeout = Some(limit);
        self
    }

    /// Sets the idle timeout: how long the server may send nothing. The default is 5 minutes for a
    /// stream. A reply that is not streamed is silent until it is complete, so by default only
    /// [`timeout`](Self::timeout) applies.
    pub fn idle_timeout(mut self, limit: Duration) -> Self {
        self.endpoint.limits.idle = Some(limit);
        self
    }

    /// Sets the total timeout of a call on this provider, over all attempts, retries and waits. The
    /// default is 10 minutes.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.endpoint.limits.total = limit;
        self
    }

    /// Sets how often a request is retried after 408, 409, 429, 5xx or a dropped connection.
    /// Retries do not count as attempts. The default is 5.
    pub fn retries(mut self, retries: u32) -> Self {
        self.endpoint.limits.retries = retries;
        self
    }

    /// Sets the backoff: the wait before the first retry, which then doubles up to `longest`. The
    /// defaults are half a second and 8 seconds. Jitter shortens each wait by up to half.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.endpoint.limits.first_backoff = first;
        self.endpoint.limits.longest_backoff = longest;
        self
    }

    /// Sets the longest `Retry-After` to wait for. If the server asks for more, the call fails at
    /// once. The default is 60 seconds. A batch goes by its own
    /// [`patience`](structout::Batch::patience).
    pub fn max_retry_after(mut self, limit: Duration) -> Self {
        self.endpoint.limits.max_retry_after = limit;
        self
    }

    /// Limits the size of a response body, or in a stream of each event and of the whole text. The
    /// default is 32 MiB.
    pub fn max_body_bytes(mut self, limit: usize) -> Self {
        self.endpoint.limits.max_body_bytes = limit;
        self
    }

    fn chunks<'a>(
        &'a self,
        request: &'a Request,
        streaming: bool,
    ) -> BoxStream<'a, Result<Chunk, Error>> {
        let step = move |transfer: Option<Transfer<'a>>| async move {
            let mut transfer = transfer?;
            let mut chunk = transfer.next().await;
            if let Ok(Chunk::End {
                stop: Stop::Done,
                usage,
            }) = &mut chunk
                && let Err(error) =
                    context_check::run(&self.endpoint, request, &transfer, usage).await
            {
                chunk = Err(error.with_usage(*usage));
            }
            match chunk {
                Ok(Chunk::End { .. }) | Err(_) => Some((chunk, None)),
                Ok(_) => Some((chunk, Some(transfer))),
            }
        };
        match Transfer::new(&self.endpoint, request, streaming) {
            Ok(transfer) => stream_on_runtime(stream::unfold(Some(transfer), step)),
            Err(error) => stream::iter([Err(error)]).boxed(),
        }
    }
}

impl Provider for Remote {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(Reply::from_chunks(self.chunks(request, false)))
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, Error>> {
        self.chunks(request, true)
    }

    fn profile(&self) -> Profile {
        self.endpoint.profile()
    }

    #[cfg(feature = "_jobs")]
    fn batch_api(&self) -> Option<&dyn structout::chat::jobs::BatchApi> {
        self.endpoint.preset.jobs?;
        Some(&self.endpoint)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote")
            .field("vendor", &self.vendor)
            .field("model", &self.endpoint.model)
            .finish_non_exhaustive()
    }
}
