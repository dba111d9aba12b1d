//! A provider for tests.

use super::chunk::{Chunk, in_pieces};
use super::error::{Error, ErrorKind};
use super::profile::Profile;
use super::provider::Provider;
use super::reply::Reply;
use super::request::Request;
use crate::sync::{BoxFuture, BoxStream, lock};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// A provider that gives set replies in turn, and keeps the requests. Clones share both.
///
/// ```
/// use structout::chat::Scripted;
/// use structout::{Client, Structured};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), structout::Error> {
/// let model = Scripted::new(["300", "30"]);
/// assert_eq!(u8::generate(&Client::new(model.clone()), "How old?").await?, 30);
///
/// let feedback = &model.requests()[1].messages[2].text;
/// assert!(feedback.contains("expected an integer from 0 to 255, got 300"));
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Scripted {
    script: Arc<Mutex<Script>>,
    profile: Profile,
    chunk_size: usize,
}

#[derive(Debug, Default)]
struct Script {
    outcomes: VecDeque<Result<Reply, Error>>,
    requests: Vec<Request>,
}

impl Default for Scripted {
    fn default() -> Self {
        Self {
            script: Arc::default(),
            profile: Profile::new("scripted", "scripted"),
            chunk_size: 4,
        }
    }
}

impl Scripted {
    /// A provider with these replies: strings, or [`Reply`]s with a stop reason, usage or
    /// [tool calls](Reply::tool_call).
    pub fn new(replies: impl IntoIterator<Item = impl Into<Reply>>) -> Self {
        replies.into_iter().fold(Self::default(), Self::then)
    }

    /// Adds a reply.
    pub fn then(self, reply: impl Into<Reply>) -> Self {
        lock(&self.script).outcomes.push_back(Ok(reply.into()));
        self
    }

    /// Adds a failure.
    pub fn then_fail(self, error: Error) -> Self {
        lock(&self.script).outcomes.push_back(Err(error));
        self
    }

    /// Claims the modes of another provider. By default there is only the prompt.
    pub fn with_profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// Streams this many characters at a time. The default is 4.
    pub fn with_chunk_size(self, characters: usize) -> Self {
        Self {
            chunk_size: characters.max(1),
            ..self
        }
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.script).requests.clone()
    }
}

impl Provider for Scripted {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            let mut script = lock(&self.script);
            script.requests.push(request.clone());
            let number = script.requests.len();
            let exhausted = || {
                let message = format!("the script has no reply for request {number}");
                Err(Error::new(ErrorKind::Config, message))
            };
            script.outcomes.pop_front().unwrap_or_else(exhausted)
        })
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, Error>> {
        in_pieces(self.complete(request), self.chunk_size)
    }

    fn profile(&self) -> Profile {
        Profile {
            user_tools: true,
            ..self.profile.clone()
        }
    }
}
