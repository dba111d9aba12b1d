//! The sum at which a batch stops.

use crate::chat::{Error, ErrorKind, Outlook, Usage, is_amount};

#[derive(Clone, Copy)]
pub(crate) struct CostLimit(pub f64);

impl CostLimit {
    pub fn check(self) -> Result<(), Error> {
        if is_amount(self.0) {
            return Ok(());
        }
        let why = "`max_cost` must be a number, and not below zero";
        Err(Error::new(ErrorKind::Config, why))
    }

    /// Whether a batch that has paid for `spent` may go on.
    pub fn admit(self, spent: Usage) -> Result<(), Error> {
        self.check()?;
        match spent.cost() {
            Some(cost) if cost < self.0 => Ok(()),
            Some(cost) => Err(self.reached(cost)),
            None => Err(Self::lacks_price()),
        }
    }

    pub fn reached(self, cost: f64) -> Error {
        let why = format!(
            "the batch has cost {cost}, and its `max_cost` is {}",
            self.0
        );
        Error::new(ErrorKind::Budget, why).with_outlook(Outlook::Lasting)
    }

    pub fn lacks_price() -> Error {
        let why =
            "`max_cost` needs to know what a request costs: set `Client::price` for each provider";
        Error::new(ErrorKind::Config, why)
    }
}
