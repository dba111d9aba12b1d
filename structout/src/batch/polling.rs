//! The polling intervals for a vendor's jobs.

use std::time::Duration;

const SHORTEST: Duration = Duration::from_millis(1);
const LONGEST: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy)]
pub(super) struct Polling {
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

    /// The wait that follows `wait`.
    pub fn after(&self, wait: Duration) -> Duration {
        (wait * 3 / 2).clamp(self.first, self.longest)
    }

    /// How long a job of so many bytes may take to show up in its vendor's list.
    pub fn time_to_appear(&self, bytes: u64) -> Duration {
        let for_size = u32::try_from(bytes / 2_000_000).unwrap_or(u32::MAX);
        self.first
            .saturating_mul(for_size.saturating_add(10))
            .min(LONGEST)
    }
}
