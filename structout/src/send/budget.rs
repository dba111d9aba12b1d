//! A call's limits on tokens and on cost.

use super::cost_limit::CostLimit;
use crate::chat::{Error, ErrorKind, Usage};

/// The largest output limit that is derived from a budget. Some models refuse a request with a larger limit.
const MAX_DERIVED_LIMIT: u64 = 16_000;

/// What one call may spend over all its attempts, fallbacks and chunks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    pub tokens: Option<TokenBudget>,
    pub cost: Option<CostLimit>,
}

impl Budget {
    pub fn is_set(self) -> bool {
        self.tokens.is_some() || self.cost.is_some()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TokenBudget(pub u64);

/// What the budget leaves for the next reply.
#[derive(Debug, PartialEq)]
pub(crate) enum OutputLimit {
    /// The request's own limit holds.
    Unchanged,
    Capped(u32),
    Exhausted,
}

impl TokenBudget {
    /// The room for the next reply, assuming that its request has as much input as the last.
    pub fn output_limit(
        self,
        spent: Usage,
        last_input_tokens: u64,
        own_limit: Option<u32>,
    ) -> OutputLimit {
        let committed = spent.total_tokens().saturating_add(last_input_tokens);
        let rest = self.0.saturating_sub(committed);
        let limit = own_limit.map_or(MAX_DERIVED_LIMIT, u64::from);
        match u32::try_from(rest) {
            Ok(0) => OutputLimit::Exhausted,
            Ok(tokens) if rest < limit => OutputLimit::Capped(tokens),
            _ => OutputLimit::Unchanged,
        }
    }

    pub fn left(self, spent: Usage) -> Result<u64, Error> {
        match self.0.saturating_sub(spent.total_tokens()) {
            0 => Err(self.error()),
            rest => Ok(rest),
        }
    }

    pub fn error(self) -> Error {
        let why = format_args!(
            "the budget of {} tokens ran out before a valid reply",
            self.0
        );
        Error::new(ErrorKind::Budget, why)
    }
}

#[cfg(test)]
mod tests {
    use super::{OutputLimit, TokenBudget, Usage};

    #[test]
    fn the_rest_limits_a_reply_only_when_it_is_the_smaller_limit() {
        for (budget, spent, last_input, own_limit, expected) in [
            (300, 0, 0, None, OutputLimit::Capped(300)),
            (300, 120, 100, None, OutputLimit::Capped(80)),
            (300, 120, 100, Some(81), OutputLimit::Capped(80)),
            (300, 120, 100, Some(80), OutputLimit::Unchanged),
            (300, 200, 100, None, OutputLimit::Exhausted),
            (300, u64::MAX, 100, None, OutputLimit::Exhausted),
            (15_999, 0, 0, None, OutputLimit::Capped(15_999)),
            (16_000, 0, 0, None, OutputLimit::Unchanged),
            (20_000, 0, 0, Some(30_000), OutputLimit::Capped(20_000)),
            (u64::MAX, 0, 0, Some(u32::MAX), OutputLimit::Unchanged),
        ] {
            let limit =
                TokenBudget(budget).output_limit(Usage::new(spent, 0), last_input, own_limit);
            assert_eq!(limit, expected, "{budget} less {spent}");
        }
    }
}
