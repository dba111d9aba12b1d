//! One provider of a client, and what it has refused so far.

use super::rate::RateLimiter;
use crate::chat::{Error, ErrorKind, Mode, Price, Profile, Provider};
use crate::codec::{Codec, Plan, PlanKey};
use crate::dialect::{CachedSchema, MAX_CACHED_SCHEMAS};
use crate::sync::lock;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// A provider with its price. Clones share all but the price.
#[derive(Clone)]
pub(crate) struct Backend {
    pub provider: Arc<dyn Provider>,
    pub profile: Profile,
    pub price: Option<Price>,
    pub rate_limiter: Arc<RateLimiter>,
    /// The remembered refusals. `None` in a deferred batch, where a row must take the same route each
    /// time that it is run.
    refusals: Option<Arc<Mutex<Refusals>>>,
}

/// What the server has refused, so that later calls do not ask for it again.
#[derive(Default)]
struct Refusals {
    native_mode: bool,
    /// The fingerprints of the refused schemas, with or without choices in them. The latest is last.
    schemas: VecDeque<u64>,
}

impl Backend {
    pub fn new(provider: Arc<dyn Provider>) -> Self {
        let profile = provider.profile();
        // Nothing says that two providers with no name are the same, so each gets cache keys of its own.
        #[cfg(feature = "cache")]
        let profile = match profile.is_anonymous() {
            true => profile.with_address(crate::disk::unique_name()),
            false => profile,
        };
        Self {
            profile,
            provider,
            price: None,
            rate_limiter: Arc::default(),
            refusals: Some(Arc::default()),
        }
    }

    /// This backend with the profile and the price of its batch API.
    #[cfg(feature = "cache")]
    pub fn in_jobs(&self, profile: Profile) -> Self {
        Self {
            profile,
            price: self.price.map(Price::in_batch),
            refusals: None,
            ..self.clone()
        }
    }

    /// The plan to try first, before any choices are put into its schema.
    pub fn plan(&self, mode: Mode, codec: &Codec<'_>) -> Result<Plan, Error> {
        let schema = codec.reply_schema();
        let is_refused = |refusals: &Refusals| {
            let is_own = |schema: &CachedSchema| refusals.schemas.contains(&schema.fingerprint);
            refusals.native_mode || schema.is_some_and(is_own)
        };
        if mode == Mode::Auto && self.has_refused(is_refused) {
            return Ok(Plan::PROMPT);
        }
        self.plan_before_refusals(mode, codec)
    }

    /// The plan with choices in its schema, unless the dialect or the server does not take them.
    pub fn with_choices(&self, plan: &Plan, codec: &Codec<'_>) -> Option<Plan> {
        let plan = plan.with_choices(codec.constraints)?;
        let fingerprint = plan.fingerprint_of_choices()?;
        let is_refused = self.has_refused(|refusals| refusals.schemas.contains(&fingerprint));
        (!is_refused).then_some(plan)
    }

    /// The key of the plan that a call starts with while the server has refused nothing.
    #[cfg(feature = "cache")]
    pub fn default_plan_key(&self, mode: Mode, codec: &Codec<'_>) -> Option<PlanKey> {
        let plan = self.plan_before_refusals(mode, codec).ok()?;
        Some(plan.with_choices(codec.constraints).unwrap_or(plan).key())
    }

    pub fn plan_by_key(&self, key: PlanKey, codec: &Codec<'_>) -> Option<Plan> {
        let mut plan = self.plan_before_refusals(key.mode, codec).ok()?;
        if key.has_choices_in_schema {
            plan = plan.with_choices(codec.constraints)?;
        }
        if key.omits_long_lists {
            plan = plan.without_long_lists(codec.constraints)?;
        }
        Some(plan)
    }

    fn plan_before_refusals(&self, mode: Mode, codec: &Codec<'_>) -> Result<Plan, Error> {
        let schema = codec.reply_schema();
        match mode {
            _ if codec.is_plain_text() => Ok(Plan::PROMPT),
            Mode::Auto if !self.profile.native => Ok(Plan::PROMPT),
            Mode::Auto => Plan::new(&self.profile, Mode::Native, schema).or(Ok(Plan::PROMPT)),
            _ => Plan::new(&self.profile, mode, schema),
        }
    }

    /// Keeps later calls from asking again for what the server has refused of `plan`.
    pub fn remember_refusal(&self, plan: &Plan, kind: ErrorKind, codec: &Codec<'_>) {
        let Some(refusals) = &self.refusals else {
            return;
        };
        let mut refusals = lock(refusals);
        let fingerprint = match plan.fingerprint_of_choices() {
            None if kind == ErrorKind::UnsupportedMode => {
                refusals.native_mode = true;
                return;
            }
            None => codec.reply_schema().map(|schema| schema.fingerprint),
            of_choices => of_choices,
        };
        if refusals.schemas.len() >= MAX_CACHED_SCHEMAS {
            refusals.schemas.pop_front();
        }
        refusals.schemas.extend(fingerprint);
    }

    fn has_refused(&self, test: impl FnOnce(&Refusals) -> bool) -> bool {
        let refusals = self.refusals.as_ref();
        refusals.is_some_and(|refusals| test(&lock(refusals)))
    }
}
