//! The `Advisor` trait, and `Next`, an advisor's handle on the rest of the chain.

use crate::chat::{Error, Reply, Request};
use crate::report::ParseError;
use crate::sync::BoxFuture;
use std::fmt;
use std::sync::Arc;

/// Middleware that gets each request and the rest of the chain, which it may run never (a cache), once
/// (a log) or many times (a retry). Whatever it returns is validated before the caller sees it.
///
/// ```
/// use structout::advisor::{Advisor, Next};
/// use structout::chat::{Reply, Request, Scripted};
/// use structout::{BoxFuture, Client, Error};
///
/// struct InFrench;
///
/// impl Advisor for InFrench {
///     fn advise<'a>(&'a self, mut request: Request, next: Next<'a>) -> BoxFuture<'a, Result<Reply, Error>> {
///         request.system = Some("Answer in French.".into());
///         next.run(request)
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Error> {
/// let model = Scripted::new(["Bonjour"]);
/// Client::new(model.clone()).advisor(InFrench).text("Greet me").await?;
/// assert_eq!(model.requests()[0].system.as_deref(), Some("Answer in French."));
/// # Ok(())
/// # }
/// ```
pub trait Advisor: Send + Sync {
    /// Handles one request.
    fn advise<'a>(
        &'a self,
        request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>>;

    /// Whether this advisor asks again after an invalid reply. If so, it replaces the automatic
    /// [`Retry`](super::Retry) and any earlier advisor that retries.
    fn retries(&self) -> bool {
        false
    }
}

impl<A: Advisor + ?Sized> Advisor for Arc<A> {
    fn advise<'a>(
        &'a self,
        request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        (**self).advise(request, next)
    }

    fn retries(&self) -> bool {
        (**self).retries()
    }
}

/// The conversation at the end of the chain.
pub(crate) trait Endpoint: Sync {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, Error>>;
    fn validate(&self, reply: &Reply) -> Result<(), ParseError>;
    fn validate_async<'a>(&'a self, reply: &'a Reply) -> BoxFuture<'a, Result<(), ParseError>>;
    /// The requests that may follow a `failed` reply to `first`. `custom_feedback` replaces the default
    /// feedback.
    fn follow_up(
        &self,
        first: &Request,
        failed: &Reply,
        error: &ParseError,
        custom_feedback: Option<String>,
    ) -> FollowUp;
    fn attempts(&self, own: Option<usize>) -> usize;
}

/// The retry requests that can follow an invalid reply.
pub(crate) struct FollowUp {
    /// The request for the whole answer.
    pub whole: Request,
    /// The patch request, for only the broken parts, if patching is worthwhile and safe.
    pub patch: Option<Request>,
}

/// The advisors that follow, and then the provider.
#[derive(Clone, Copy)]
pub struct Next<'a> {
    pub(crate) advisors: &'a [Arc<dyn Advisor>],
    pub(crate) endpoint: &'a dyn Endpoint,
}

impl<'a> Next<'a> {
    /// Runs the rest of the chain. A cut-off or refused reply comes back as an error.
    pub fn run(self, request: Request) -> BoxFuture<'a, Result<Reply, Error>> {
        match self.advisors.split_first() {
            Some((advisor, advisors)) => advisor.advise(request, Self { advisors, ..self }),
            None => self.endpoint.send(request),
        }
    }

    /// Whether the reply gives the value that the call asks for, and passes the call's checks.
    /// A doubtful reading does not, until the model has confirmed it.
    ///
    /// Async checks count only for a reply that the provider has just given. For a cached reply, use
    /// [`validate_async`](Self::validate_async).
    pub fn validate(self, reply: &Reply) -> Result<(), ParseError> {
        self.endpoint.validate(reply)
    }

    /// Like [`validate`](Self::validate), with the call's async checks for any reply.
    pub async fn validate_async(self, reply: &Reply) -> Result<(), ParseError> {
        self.endpoint.validate_async(reply).await
    }

    /// How many replies a retrying advisor should ask for in all: the call's number if it has one,
    /// or else the advisor's `own`, or else the client's, or else 3.
    pub fn attempts(self, own: Option<usize>) -> usize {
        self.endpoint.attempts(own)
    }
}

impl fmt::Debug for Next<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next")
            .field("advisors", &self.advisors.len())
            .finish_non_exhaustive()
    }
}
