//! What a call and the provider of `structout-providers` tell each other about the retries of one request.

use super::usage::Usage;
use crate::sync::lock;
use std::sync::{Arc, Mutex};

/// Who retries a request after a transient error.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Retries {
    #[default]
    ByProvider,
    /// The request is a batch's, with a fallback. The provider waits out no `Retry-After`.
    BeforeFallback,
    /// A batch measures the server's limits, so the provider reports a rate limit at once.
    Paced,
    /// A batch is already retrying, so the provider sends the request once.
    ByBatch,
}

/// What a provider's own retries of a request have cost so far, in case the call is dropped.
#[derive(Debug, Clone, Default)]
pub(crate) struct RetryUsage(Option<Arc<Mutex<Usage>>>);

impl RetryUsage {
    pub fn tracked() -> Self {
        Self(Some(Arc::default()))
    }

    pub fn get(&self) -> Usage {
        self.0
            .as_ref()
            .map(|usage| *lock(usage))
            .unwrap_or_default()
    }

    pub fn add(&self, more: Usage) {
        if let Some(usage) = &self.0 {
            *lock(usage) += more;
        }
    }
}

// Always equal, since it is no part of what is asked.
impl PartialEq for RetryUsage {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
