//! The trait that connects a model.

use super::{Reply, Request, Stop, Usage};
use crate::dialect::Dialect;
use crate::error::Error;
use crate::{BoxFuture, BoxStream};
use futures_util::{FutureExt, stream};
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
    /// [`Stop`].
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
}

/// Streams a whole reply, `size` characters at a time.
pub(super) fn in_pieces(
    reply: BoxFuture<'_, Result<Reply, Error>>,
    size: usize,
) -> BoxStream<'_, Result<Chunk, Error>> {
    let pieces = move |reply: Result<Reply, Error>| {
        let (text, end) = match reply {
            Ok(Reply { text, stop, usage }) => (text, Ok(Chunk::End { stop, usage })),
            Err(error) => (String::new(), Err(error)),
        };
        let mut at = 0;
        let texts = std::iter::from_fn(move || {
            let piece: String = text[at..].chars().take(size).collect();
            at += piece.len();
            (!piece.is_empty()).then_some(Ok(Chunk::Text(piece)))
        });
        stream::iter(texts.chain([end]))
    };
    Box::pin(reply.map(pieces).flatten_stream())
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
        }
    )*};
}
forward_provider!(Box Arc);

/// A piece of a streamed reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Chunk {
    /// More of the reply's text.
    Text(String),
    /// The reply is complete. A stream that ends without this has failed.
    End {
        /// Why the model stopped.
        stop: Stop,
        /// What the whole reply cost.
        usage: Usage,
    },
}

/// Who a provider is, and which modes it offers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The vendor, for traces and errors.
    pub name: String,
    /// The model, for traces.
    pub model: String,
    /// The schemas that it takes, natively and for tools.
    pub dialect: Dialect,
    /// Whether it has native structured output.
    pub native: bool,
    /// Whether the model reads a native schema. If not, the format prompt is sent as well.
    pub sees_schema: bool,
    /// Whether it can force a tool call.
    pub tool: bool,
    /// Whether it has a JSON mode.
    pub json: bool,
}

impl Profile {
    /// A provider that offers nothing but the prompt. Set the fields for what else it has.
    pub fn new(name: impl Into<String>, model: impl Into<String>) -> Self {
        let (name, model) = (name.into(), model.into());
        Self {
            name,
            model,
            dialect: Dialect::Full,
            native: false,
            sees_schema: false,
            tool: false,
            json: false,
        }
    }
}
