//! An owned handle on a provider's batch API, and the classes of its errors.

use crate::chat::jobs::BatchApi;
use crate::chat::{Error, ErrorKind, Outlook, Provider};
use crate::send::Backend;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Api(Arc<dyn Provider>);

impl Api {
    pub fn of(backend: &Backend) -> Self {
        Self(backend.provider.clone())
    }

    pub fn get(&self) -> Result<&dyn BatchApi, Error> {
        self.0.batch_api().ok_or_else(|| {
            let profile = self.0.profile();
            let message = format!(
                "{}:{} has no batch API that structout can use, so the batch cannot be deferred. \
                 Run it without `deferred`: with a `Cache`, that also pays for nothing twice",
                profile.name, profile.model
            );
            Error::new(ErrorKind::Config, message)
        })
    }
}

/// Whether the account is at fault, so that the same request may work in a later run.
pub(super) fn is_account_error(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Auth | ErrorKind::Quota)
}

/// Whether the error is worth a retry. Unlike in a live call, nobody waits for the answer, so a timeout
/// counts too.
pub(super) fn is_transient(error: &Error) -> bool {
    error.outlook() == Outlook::Passing || error.kind() == ErrorKind::Timeout
}
