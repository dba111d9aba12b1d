//! A token source: a credential that expires, and so is fetched before each request.

use super::key::Key;
use crate::remote::failure::Failure;
use futures_util::FutureExt;
use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use structout::chat::Outlook;
use structout::{BoxFuture, ErrorKind};

type Fetched = Result<String, Box<dyn Error + Send + Sync>>;

pub(in crate::remote) struct TokenSource {
    fetch: Box<dyn Fn() -> BoxFuture<'static, Fetched> + Send + Sync>,
    /// The header that carries the token. With `None`, the token is sent as a bearer token.
    header: Option<&'static str>,
    has_worked: AtomicBool,
}

impl TokenSource {
    pub fn new<F: Future<Output = Fetched> + Send + 'static>(
        fetch: impl Fn() -> F + Send + Sync + 'static,
        header: Option<&'static str>,
    ) -> Self {
        Self {
            fetch: Box::new(move || fetch().boxed()),
            header,
            has_worked: AtomicBool::new(false),
        }
    }

    pub(super) async fn key(&self) -> Result<Key, Failure> {
        let why = match (self.fetch)().await {
            Ok(token) if token.trim().is_empty() => "the token is empty".to_owned(),
            Ok(token) => {
                self.has_worked.store(true, Ordering::Relaxed);
                let value = token.trim().to_owned();
                let header = self.header;
                return Ok(Key { value, header });
            }
            Err(error) => error.to_string(),
        };
        let mut failure = Failure::new(ErrorKind::Auth, format!("the token source failed: {why}"));
        // A source that has worked before is retried, so that a single failed renewal does not end
        // a run of hours.
        if self.has_worked.load(Ordering::Relaxed) {
            failure.outlook = Outlook::Passing;
        }
        Err(failure)
    }
}
