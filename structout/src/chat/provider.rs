//! The trait that connects a model.

use super::chunk::{Chunk, in_pieces};
use super::error::Error;
use super::jobs::BatchApi;
use super::profile::Profile;
use super::reply::Reply;
use super::request::Request;
use crate::sync::{BoxFuture, BoxStream};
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

    /// Who the provider is, and what it can do. By default it has only [`Mode::Prompt`](crate::Mode::Prompt),
    /// and no name, so that its cache entries serve only the client that has stored them.
    fn profile(&self) -> Profile {
        Profile::anonymous()
    }

    /// The vendor's batch API, for deferred batches. By default there is none.
    #[doc(hidden)]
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
