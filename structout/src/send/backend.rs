//! One provider, and what is known of the schemas that it takes.

use super::rate::RateLimiter;
use crate::chat::{Error, ErrorKind, Mode, Price, Profile, Provider};
use crate::codec::{Plan, PlanKey};
use crate::constraint::Constraints;
use crate::dialect::{Lowered, LoweringOptions};
use crate::lock;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// A program that makes schemas at run time may never repeat one.
const MAX_KNOWN_SCHEMAS: usize = 512;

/// Clones share all but the price.
#[derive(Clone)]
pub(crate) struct Backend {
    pub provider: Arc<dyn Provider>,
    pub profile: Profile,
    pub price: Option<Price>,
    pub rate_limiter: Arc<RateLimiter>,
    /// A deferred row must take the same way each time that it is run, so it learns from no other.
    remembers_refusals: bool,
    refuses_native: Arc<AtomicBool>,
    schemas: Arc<Mutex<Schemas>>,
}

#[derive(Default)]
struct Schemas {
    known: HashMap<String, Known>,
    uses: u64,
}

/// What is known of one schema.
#[derive(Default)]
struct Known {
    lowered: HashMap<LoweringOptions, Result<Arc<Lowered>, String>>,
    is_refused: bool,
    /// The fingerprint of the last form of it, with choices, that the server has refused.
    refused_choices: Option<u64>,
    last_use: u64,
}

impl Schemas {
    /// Makes room by forgetting the schema that has gone unused for longest.
    fn entry(&mut self, schema: &str) -> &mut Known {
        if self.known.len() >= MAX_KNOWN_SCHEMAS && !self.known.contains_key(schema) {
            let oldest = self.known.values().map(|known| known.last_use).min();
            self.known.retain(|_, known| Some(known.last_use) != oldest);
        }
        self.uses += 1;
        let known = self.known.entry(schema.to_owned()).or_default();
        known.last_use = self.uses;
        known
    }
}

impl Backend {
    pub fn new(provider: impl Provider + 'static) -> Self {
        Self {
            profile: provider.profile(),
            provider: Arc::new(provider),
            price: None,
            rate_limiter: Arc::default(),
            remembers_refusals: true,
            refuses_native: Arc::default(),
            schemas: Arc::default(),
        }
    }

    /// The same provider, as it is inside a job of its batch API.
    #[cfg(feature = "cache")]
    pub fn in_jobs(&self, profile: Profile) -> Self {
        Self {
            profile,
            price: self.price.map(Price::in_batch),
            remembers_refusals: false,
            refuses_native: Arc::default(),
            schemas: Arc::default(),
            ..self.clone()
        }
    }

    pub fn plan(&self, mode: Mode, schema: Option<&str>) -> Result<Plan, Error> {
        if mode == Mode::Auto && self.has_refused(schema) {
            return Ok(Plan::PROMPT);
        }
        self.first_plan(mode, schema)
    }

    /// The way that a call takes while the server has refused nothing.
    pub fn usual_way(
        &self,
        mode: Mode,
        schema: Option<&str>,
        constraints: &Constraints,
    ) -> Option<PlanKey> {
        let plan = self.first_plan(mode, schema).ok()?;
        Some(plan.with_choices(constraints).unwrap_or(plan).way())
    }

    pub fn plan_by(
        &self,
        way: PlanKey,
        schema: Option<&str>,
        constraints: &Constraints,
    ) -> Option<Plan> {
        let mut plan = self.first_plan(way.mode, schema).ok()?;
        if way.has_choices_in_schema {
            plan = plan.with_choices(constraints)?;
        }
        if way.omits_long_lists {
            plan = plan.without_long_lists(constraints)?;
        }
        Some(plan)
    }

    fn first_plan(&self, mode: Mode, schema: Option<&str>) -> Result<Plan, Error> {
        let lower = |schema: &str, lowering| self.lowered(schema, lowering);
        match mode {
            Mode::Auto => {
                Plan::new(&self.profile, Mode::Native, schema, lower).or(Ok(Plan::PROMPT))
            }
            _ => Plan::new(&self.profile, mode, schema, lower),
        }
    }

    /// The plan with choices in its schema, unless the dialect or the server does not take them.
    pub fn with_choices(
        &self,
        plan: &Plan,
        constraints: &Constraints,
        schema: &str,
    ) -> Option<Plan> {
        let plan = plan.with_choices(constraints)?;
        let refused = lock(&self.schemas).entry(schema).refused_choices;
        (refused != plan.fingerprint_of_choices()).then_some(plan)
    }

    /// Keeps later calls from asking again for what the server has refused of `plan`.
    pub fn remember(&self, plan: &Plan, refusal: ErrorKind, schema: &str) {
        if !self.remembers_refusals {
            return;
        }
        match (refusal, plan.fingerprint_of_choices()) {
            (_, choices @ Some(_)) => lock(&self.schemas).entry(schema).refused_choices = choices,
            (ErrorKind::UnsupportedMode, _) => self.refuses_native.store(true, Ordering::Relaxed),
            _ => lock(&self.schemas).entry(schema).is_refused = true,
        }
    }

    fn has_refused(&self, schema: Option<&str>) -> bool {
        let is_refused = |schema| lock(&self.schemas).entry(schema).is_refused;
        self.refuses_native.load(Ordering::Relaxed) || schema.is_some_and(is_refused)
    }

    fn lowered(&self, schema: &str, lowering: LoweringOptions) -> Result<Arc<Lowered>, String> {
        let lower = || Lowered::new(schema, lowering).map(Arc::new);
        let mut schemas = lock(&self.schemas);
        schemas
            .entry(schema)
            .lowered
            .entry(lowering)
            .or_insert_with(lower)
            .clone()
    }
}
