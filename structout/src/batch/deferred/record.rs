//! What the folder says of one job.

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
    /// The position of the group that its rows are of.
    pub group: usize,
    pub label: String,
    pub size: Size,
    pub estimated_input_tokens: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// The vendor may or may not have it.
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
    /// The requests that got a reply, and what those have used.
    pub answered: usize,
    pub usage: Usage,
    /// That of its file of results.
    pub digest: String,
}
