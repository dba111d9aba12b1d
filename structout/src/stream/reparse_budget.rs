//! A budget for reparsing a growing text, which keeps the total time linear.

pub(crate) struct ReparseBudget(usize);

impl ReparseBudget {
    /// How often each byte may be read.
    const RATE: usize = 24;

    pub fn new() -> Self {
        Self(2 << 20)
    }

    pub fn earn(&mut self, new_bytes: usize) {
        self.0 = self.0.saturating_add(new_bytes * Self::RATE);
    }

    pub fn spend(&mut self, bytes: usize) -> bool {
        let Some(rest) = self.0.checked_sub(bytes) else {
            return false;
        };
        self.0 = rest;
        true
    }
}
