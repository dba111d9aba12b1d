//! Schemas that have been compiled and lowered, so that a client does either once for each.

use super::LoweringOptions;
use super::lowered::Lowered;
use crate::render::QUOTED;
use crate::schema::{Json, Schema};
use crate::sync::lock;
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, Mutex, OnceLock};

/// The most schemas in the cache, since a program that makes schemas at run time may never repeat one.
pub(crate) const MAX_CACHED_SCHEMAS: usize = 512;

/// A converter's schema, with each form that has been made of it so far.
pub(crate) struct CachedSchema {
    /// A hash of the text, by which a provider's refusals are remembered.
    pub fingerprint: u64,
    /// The parsed schema. `None` if the text is not JSON.
    json: Option<Json>,
    mentions_quotes: bool,
    compiled: OnceLock<Arc<Schema>>,
    lowered: Mutex<HashMap<LoweringOptions, Result<Arc<Lowered>, String>>>,
}

impl CachedSchema {
    pub fn new(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(text.as_bytes());
        Self {
            fingerprint: hasher.finish(),
            json: Json::parse(text),
            // An escape may hide the keyword from a search of the text.
            mentions_quotes: text.contains(QUOTED) || text.contains("\\u"),
            compiled: OnceLock::new(),
            lowered: Mutex::default(),
        }
    }

    /// The graph, which is compiled when a feature first needs it.
    pub fn compiled(&self) -> Option<&Arc<Schema>> {
        let json = self.json.as_ref()?;
        Some(
            self.compiled
                .get_or_init(|| Arc::new(Schema::compile(json))),
        )
    }

    /// The graph, if it marks any value as a quote.
    pub fn with_quotes(&self) -> Option<&Arc<Schema>> {
        let schema = self.mentions_quotes.then(|| self.compiled())??;
        schema.has_quotes().then_some(schema)
    }

    pub fn lowered(&self, options: LoweringOptions) -> Result<Arc<Lowered>, String> {
        let json = self.json.as_ref().ok_or("the schema is not JSON")?;
        let lower = || Lowered::new(json, options).map(Arc::new);
        let mut lowered = lock(&self.lowered);
        lowered.entry(options).or_insert_with(lower).clone()
    }
}

/// The schemas that a client has met, by their text.
#[derive(Default)]
pub(crate) struct SchemaCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Each schema, with the number of the lookup that last used it.
    by_text: BTreeMap<Box<str>, (Arc<CachedSchema>, u64)>,
    lookups: u64,
}

impl SchemaCache {
    pub fn get(&self, text: &str) -> Arc<CachedSchema> {
        let entries = &mut *lock(&self.0);
        entries.lookups += 1;
        if let Some((schema, last_use)) = entries.by_text.get_mut(text) {
            *last_use = entries.lookups;
            return schema.clone();
        }
        if entries.by_text.len() >= MAX_CACHED_SCHEMAS {
            entries.evict_least_recently_used();
        }
        let schema = Arc::new(CachedSchema::new(text));
        let entry = (schema.clone(), entries.lookups);
        entries.by_text.insert(text.into(), entry);
        schema
    }
}

impl Entries {
    fn evict_least_recently_used(&mut self) {
        let oldest = self.by_text.values().map(|(_, last_use)| *last_use).min();
        self.by_text
            .retain(|_, (_, last_use)| Some(*last_use) != oldest);
    }
}
