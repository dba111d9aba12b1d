//! The trait that connects a model.

use super::chunk::{Chunk, in_pieces};
use super::error::Error;
use super::jobs::BatchApi;
use super::reply::Reply;
use super::request::Request;
use crate::dialect::Dialect;
use crate::{BoxFuture, BoxStream};
use std::fmt;
use std::sync::Arc;

/// A model behind one method. Types, validation and retries are the [`Client`](crate::Client)'s job.
///
/// ```
/// use structout::chat::{Provider, Reply, Request};
/// use structout::{BoxFuture, Client, Error, Structured};
///
/// struct CountsTurns;
///
/// impl Provider for CountsTurns {
///     fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
///         Box::pin(async move { Ok(Reply::new(request.messages.len().to_string())) })
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Error> {
/// assert_eq!(u8::generate(&Client::new(CountsTurns), "How many?").await?, 1);
/// # Ok(())
/// # }
/// ```
pub trait Provider: Send + Sync {
    /// Sends a request and waits for the whole reply. A cut-off or refused reply is `Ok`, with its
    /// [`Stop`](super::Stop).
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>>;

    /// Sends a request and yields the reply in pieces, and then one [`Chunk::End`]. By default the
    /// whole reply is one piece.
    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, Error>> {
        in_pieces(self.complete(request), usize::MAX)
    }

    /// What the provider can do. By default, only [`Mode::Prompt`](crate::Mode::Prompt).
    fn profile(&self) -> Profile {
        Profile::new("custom", "")
    }

    /// The vendor's batch API, for deferred batches. By default there is none.
    fn batch_api(&self) -> Option<&dyn BatchApi> {
        None
    }
}

macro_rules! forward_provider {
    ($($pointer:ident)*) => {$(
        impl<P: Provider + ?Sized> Provider for $pointer<P> {
            fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
                (**self).complete(request)
            }

            fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, Error>> {
                (**self).stream(request)
            }

            fn profile(&self) -> Profile {
                (**self).profile()
            }

            fn batch_api(&self) -> Option<&dyn BatchApi> {
                (**self).batch_api()
            }
        }
    )*};
}
forward_provider!(Box Arc);

/// Who a provider is, and which modes it offers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The vendor, for traces and errors.
    pub name: String,
    /// The model, for traces, requests and attempts.
    pub model: String,
    /// The schemas that it takes.
    pub dialect: Dialect,
    /// The schemas that it takes for tools, if they are others.
    pub tool_dialect: Option<Dialect>,
    /// Whether the dialect's limits on the size of a schema hold for this model.
    pub limits_schema_size: bool,
    /// The limit on a reply that it applies if a request has none. A budget never raises it.
    pub default_max_tokens: Option<u32>,
    /// Whether it has native structured output.
    pub native: bool,
    /// Whether the model reads a native schema. If not, the format prompt is sent as well.
    pub sees_schema: bool,
    /// Whether it can ask for a tool call.
    pub tool: bool,
    /// Whether it has a JSON mode.
    pub json: bool,
    pub(crate) address: Unshown,
    pub(crate) settings: Unshown,
}

/// Text that may hold a credential, so that it is only ever hashed.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Unshown(pub String);

impl fmt::Debug for Unshown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Profile {
    /// A provider that offers nothing but the prompt. Set the fields for what else it has.
    pub fn new(name: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            model: model.into(),
            dialect: Dialect::Full,
            tool_dialect: None,
            limits_schema_size: true,
            default_max_tokens: None,
            native: false,
            sees_schema: false,
            tool: false,
            json: false,
            address: Unshown::default(),
            settings: Unshown::default(),
        }
    }

    /// Sets where the model is, so that a cache tells two servers apart. It is never shown or stored.
    #[must_use]
    pub fn with_address(mut self, address: impl Into<String>) -> Self {
        self.address.0 = address.into();
        self
    }

    /// Sets the provider's own settings that can change a reply, in any form that stays the same from
    /// run to run. A cache goes by them too. They are never shown or stored.
    #[must_use]
    pub fn with_settings(mut self, settings: impl Into<String>) -> Self {
        self.settings.0 = settings.into();
        self
    }
}
