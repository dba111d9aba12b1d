//! The advisors of a call, in their order.

use super::{Advisor, Endpoint, Next, Retry};
use crate::chat::{Error, Reply, Request};
use crate::sync::BoxFuture;
use std::sync::Arc;

/// The outermost advisor is first. Exactly one advisor retries.
#[derive(Clone)]
pub(crate) struct AdvisorChain {
    advisors: Vec<Arc<dyn Advisor>>,
    /// Whether the last advisor is the automatic [`Retry`].
    has_automatic_retry: bool,
}

impl Default for AdvisorChain {
    fn default() -> Self {
        Self {
            advisors: vec![Arc::new(Retry::new())],
            has_automatic_retry: true,
        }
    }
}

impl AdvisorChain {
    /// Adds an advisor inside those that the user has added. A retrying advisor replaces the earlier
    /// retrying one, since two would multiply their attempts.
    pub fn add(&mut self, advisor: Arc<dyn Advisor>) {
        let retrying = self.advisors.iter().position(|known| known.retries());
        match retrying {
            Some(position) if advisor.retries() => {
                self.advisors[position] = advisor;
                self.has_automatic_retry = false;
            }
            Some(position) if self.has_automatic_retry => self.advisors.insert(position, advisor),
            _ => self.advisors.push(advisor),
        }
    }

    pub fn has_user_advisors(&self) -> bool {
        self.advisors.len() > usize::from(self.has_automatic_retry)
    }

    pub fn run<'a>(
        &'a self,
        request: Request,
        endpoint: &'a dyn Endpoint,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        let advisors = &self.advisors;
        Next { advisors, endpoint }.run(request)
    }
}
