//! The client: providers, and the defaults of their calls.

use crate::chat::{Error, ErrorKind, Price, Provider};
use crate::dialect::SchemaCache;
use crate::route::{Settings, setters};
use crate::send::Backend;
use std::fmt;
use std::sync::Arc;

/// A provider, and defaults that each [`Call`](crate::Call) can override. Clones are cheap and share the provider.
///
/// ```
/// use structout::chat::Scripted;
/// use structout::{Client, Mode};
///
/// let client = Client::new(Scripted::default()).system("You are a film archivist.").mode(Mode::Prompt).attempts(2);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Client {
    /// The provider, and then its fallbacks.
    pub(crate) backends: Arc<[Backend]>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) schemas: Arc<SchemaCache>,
}

impl Client {
    /// A client with the default settings.
    pub fn new(provider: impl Provider + 'static) -> Self {
        Self {
            backends: [Backend::new(Arc::new(provider))].into(),
            settings: Arc::default(),
            schemas: Arc::default(),
        }
    }

    /// Adds a provider that takes over when the earlier providers are down, out of quota, or out of
    /// attempts. It starts from the original prompt, and the usage of all is summed.
    pub fn fallback(self, provider: impl Provider + 'static) -> Self {
        let earlier = self.backends.iter().cloned();
        let backends = earlier.chain([Backend::new(Arc::new(provider))]).collect();
        Self { backends, ..self }
    }

    /// Sets the price of the provider that was added last, so that responses, errors and batches say
    /// [what they cost](crate::Usage::cost). A router's own figure outranks it.
    pub fn price(mut self, price: Price) -> Self {
        if let Some(last) = Arc::make_mut(&mut self.backends).last_mut() {
            last.price = Some(price);
        }
        self
    }

    /// How many replies to ask a provider for, the first included. The default is 3.
    pub fn attempts(mut self, attempts: usize) -> Self {
        self.settings().attempts = attempts;
        self
    }

    /// Sends each provider at most this many requests a minute, evenly spread. Clones of the client
    /// share the count.
    pub fn requests_per_minute(mut self, requests: u32) -> Self {
        self.settings().rates.requests = Some(requests.max(1));
        self
    }

    /// Holds back requests so that each provider reads and writes at most this many tokens in any
    /// minute. Clones of the client share the count.
    ///
    /// A request counts with an estimate until its reply has come. The estimate is learnt from
    /// earlier replies, so the first request goes alone.
    pub fn tokens_per_minute(mut self, tokens: u64) -> Self {
        self.settings().rates.tokens = Some(tokens.max(1));
        self
    }

    setters!();

    pub(crate) fn check_prices(&self) -> Result<(), Error> {
        let mut prices = self.backends.iter().filter_map(|backend| backend.price);
        if prices.all(|price| price.is_valid()) {
            return Ok(());
        }
        let why = "each rate of a price must be a number, and not below zero";
        Err(Error::new(ErrorKind::Config, why))
    }

    pub(crate) fn settings(&mut self) -> &mut Settings {
        Arc::make_mut(&mut self.settings)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let providers: Vec<_> = self
            .backends
            .iter()
            .map(|backend| format!("{}:{}", backend.profile.name, backend.profile.model))
            .collect();
        f.debug_struct("Client")
            .field("providers", &providers)
            .field("mode", &self.settings.mode)
            .finish_non_exhaustive()
    }
}
