//! The cost limit at which a call or a batch stops.

use crate::chat::{Error, ErrorKind, Outlook, Price, Request, Usage, estimate_input, is_amount};

#[derive(Clone, Copy)]
pub(crate) struct CostLimit(pub f64);

impl CostLimit {
    pub fn check(self) -> Result<(), Error> {
        if is_amount(self.0) {
            return Ok(());
        }
        let why = "`max_cost` must be a finite number, and not below zero";
        Err(Error::new(ErrorKind::Config, why))
    }

    /// Fails unless a batch that has paid for `spent` may go on.
    pub fn admit_batch(self, spent: Usage) -> Result<(), Error> {
        match self.cost_of(spent)? {
            cost if cost < self.0 => Ok(()),
            cost => Err(self.reached_by_batch(cost)),
        }
    }

    /// Fails unless a call that has paid for `spent` may send `request`.
    pub fn admit_request(
        self,
        spent: Usage,
        request: &Request,
        price: Option<Price>,
    ) -> Result<(), Error> {
        let Self(limit) = self;
        let cost = self.cost_of(spent)?;
        // The estimate is halved, so that only a request which is sure to exceed the limit is held back.
        let least_tokens = estimate_input(request) / 2;
        let least_cost = price.map_or(0.0, |price| price.least_for_input(least_tokens));
        let why = if cost >= limit {
            format!("the call has cost {cost}, and its `max_cost` is {limit}")
        } else if least_cost > limit {
            format!("the request's input alone would cost more than the `max_cost` of {limit}")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Budget, why))
    }

    pub fn left(self, spent: Usage) -> Result<f64, Error> {
        Ok(self.0 - self.cost_of(spent)?)
    }

    fn cost_of(self, spent: Usage) -> Result<f64, Error> {
        self.check()?;
        spent.cost().ok_or_else(Self::lacks_price)
    }

    pub fn reached_by_batch(self, cost: f64) -> Error {
        let Self(limit) = self;
        let why = format!("the batch has cost {cost}, and its `max_cost` is {limit}");
        Error::new(ErrorKind::Budget, why).with_outlook(Outlook::Lasting)
    }

    pub fn lacks_price() -> Error {
        let why =
            "`max_cost` needs to know what a request costs: set `Client::price` for each provider";
        Error::new(ErrorKind::Config, why)
    }
}
