//! The polling intervals for a vendor's jobs.

use std::time::Duration;

const SHORTEST: Duration = Duration::from_millis(1);
const LONGEST: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy)]
pub(crate) struct Polling {
    pub first: Duration,
    longest: Duration,
}

impl Default for Polling {
    fn default() -> Self {
        Self::new(Duration::from_secs(1), Duration::from_secs(60))
    }
}

impl Polling {
    pub fn new(first: Duration, longest: Duration) -> Self {
        let first = first.clamp(SHORTEST, LONGEST);
        Self {
            first,
            longest: longest.clamp(first, LONGEST),
        }
    }

    /// How long the list of jobs is watched for one that the vendor says it had no room for.
    pub fn time_to_confirm(&self) -> Duration {
        self.first * 60
    }

    /// The wait that follows `wait`.
    pub fn after(&self, wait: Duration) -> Duration {
        (wait * 3 / 2).clamp(self.first, self.longest)
    }
}
