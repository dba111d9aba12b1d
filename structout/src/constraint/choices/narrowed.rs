//! A converter's schema with the choices in it.

use super::Choices;
use crate::dialect::{Lowered, LoweringOptions};
use crate::schema::{Json, Schema};
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

/// A schema with as many of the choices in it as one dialect takes.
pub(crate) struct Narrowed {
    json: Json,
    compiled: OnceLock<Schema>,
    pub lowered: Arc<Lowered>,
    /// The positions of the choices that the schema enforces.
    pub enforced: HashSet<usize>,
    /// A hash of the lowered schema, by which a provider's refusal is remembered.
    pub fingerprint: u64,
}

impl Narrowed {
    /// Puts as many lists into the schema as the dialect takes. Short lists go first, so that one long
    /// list does not keep out the others.
    pub fn new(all: &[Choices], schema: &Schema, options: LoweringOptions) -> Option<Self> {
        let mut by_length: Vec<_> = all.iter().enumerate().collect();
        by_length.sort_by_key(|(_, choices)| choices.list.values().len());
        let with_first = |count: usize| {
            let mut document = schema.document().clone();
            let mut enforced = HashSet::new();
            for (position, choices) in &by_length[..count] {
                if document.narrow(&choices.steps, choices.list.values()) {
                    enforced.insert(*position);
                }
            }
            let json = document.into_json();
            let lowered = Lowered::new(&json, options).ok()?;
            Some((json, lowered, enforced))
        };
        let as_many_as_fit = || {
            let counts: Vec<_> = (1..by_length.len()).collect();
            with_first(counts.partition_point(|count| with_first(*count).is_some()))
        };
        let (json, lowered, enforced) = with_first(by_length.len()).or_else(as_many_as_fit)?;
        if enforced.is_empty() {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        lowered.schema.hash(&mut hasher);
        Some(Self {
            json,
            compiled: OnceLock::new(),
            lowered: Arc::new(lowered),
            enforced,
            fingerprint: hasher.finish(),
        })
    }

    pub fn schema(&self) -> &Schema {
        self.compiled.get_or_init(|| Schema::compile(&self.json))
    }
}
