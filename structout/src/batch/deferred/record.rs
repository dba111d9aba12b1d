//! The stored record of one job.

use crate::chat::Usage;
use crate::chat::jobs::Size;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub contents: Contents,
    pub state: State,
}

/// What is in a job.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Contents {
    /// The position of the group that the job's rows belong to.
    pub group: usize,
    pub label: String,
    pub size: Size,
    pub estimated_input_tokens: u64,
    /// The digest of the requests' ids. Early folders lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids_digest: Option<String>,
    /// The ticket of the job's upload, until that is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upload: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// The job is being created, so the vendor may or may not have it.
    Creating {
        ticket: String,
    },
    Running {
        id: String,
        is_cancelled: bool,
    },
    Ended(Ending),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ending {
    pub id: String,
    /// How many requests got a reply. `usage` is their total.
    pub answered: usize,
    pub usage: Usage,
    /// The digest of the job's results file.
    pub digest: String,
}
