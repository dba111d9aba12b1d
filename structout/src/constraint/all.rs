//! The choices, examples and quoted fields of a call, or of all the calls of a batch.

use super::choices::{ChoiceList, Choices};
use super::examples::{Example, RawExample};
use super::quotes::Quotes;
use super::unusable::unusable;
use crate::chat::{Error, ErrorKind, Outlook};
use crate::convert::{Converter, own_schema};
use crate::dialect::{Lowered, LoweringOptions};
use crate::lock;
use crate::schema::Schema;
use crate::scope::{Detail, Scope};
use crate::source::{Seeker, Source};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

/// As the caller has given them.
#[derive(Default)]
pub(crate) struct ConstraintsBuilder {
    choices: Vec<(String, ChoiceList)>,
    examples: Vec<RawExample>,
}

/// Once they have been found to fit the converter.
#[derive(Default)]
pub(crate) struct Constraints {
    pub(crate) choices: Arc<[Choices]>,
    pub(crate) examples: Arc<[Example]>,
    pub(crate) quotes: Option<Arc<Quotes>>,
    /// The converter's, if there are choices.
    schema: Option<Schema>,
    /// Kept here and not with the provider, since the next call may have other choices.
    narrowed: Mutex<HashMap<LoweringOptions, Option<Arc<Narrowed>>>>,
}

/// The converter's schema with as many of the choices in it as a dialect takes.
pub(crate) struct Narrowed {
    pub(crate) schema: Schema,
    pub(crate) lowered: Arc<Lowered>,
    /// The positions of those choices.
    pub(crate) enforced: HashSet<usize>,
    pub(crate) fingerprint: u64,
}

impl ConstraintsBuilder {
    pub fn limit(&mut self, pointer: String, values: impl IntoIterator<Item: AsRef<str>>) {
        self.choices.retain(|(earlier, _)| *earlier != pointer);
        self.choices.push((pointer, ChoiceList::new(values)));
    }

    pub fn show(&mut self, text: String, value: impl Serialize) {
        let json = serde_json::to_string(&value).map_err(|error| error.to_string());
        self.examples.push(RawExample { text, json });
    }

    pub fn check(self, converter: &impl Converter, scope: &Scope) -> Result<Constraints, Error> {
        let quotes = own_schema(converter).and_then(Quotes::of);
        let mut constraints = Constraints {
            quotes: quotes.map(Quotes::checkable).transpose()?.map(Arc::new),
            ..Constraints::default()
        };
        if self.choices.is_empty() && self.examples.is_empty() {
            return Ok(constraints);
        }
        let schema = own_schema(converter).filter(|_| !self.choices.is_empty());
        let schema = schema.and_then(Schema::parse);
        let mut choices = Vec::new();
        for (pointer, list) in self.choices {
            let subject = format!("the choices for `{pointer}`");
            let checked = match &schema {
                Some(schema) => Choices::new(pointer, list, schema),
                None => Err("the converter has no schema".into()),
            };
            choices.push(checked.map_err(|why| unusable(subject, why))?);
        }
        let scope = constraints.adapt(*scope);
        let quotes = constraints.quotes.as_deref();
        constraints.examples =
            Example::check_all(self.examples, converter, &choices, quotes, &scope)?.into();
        constraints.choices = choices.into();
        constraints.schema = schema;
        Ok(constraints)
    }
}

impl Constraints {
    pub fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }

    /// Whether a valid value is held to more than its type.
    pub fn has_rules(&self) -> bool {
        self.has_choices() || self.quotes.is_some()
    }

    /// The same, for the converter of a chunk's answer.
    pub fn for_chunks(&self, converter: &impl Converter) -> Self {
        let schema = own_schema(converter).filter(|_| self.has_choices());
        Self {
            choices: self.choices.clone(),
            examples: self.examples.clone(),
            quotes: self.quotes.clone(),
            schema: schema.and_then(Schema::parse),
            narrowed: Mutex::default(),
        }
    }

    /// Whether a call can go ahead with this source, or with none.
    pub fn admit_source(&self, source: Option<&Source>) -> Result<(), Error> {
        let Some(source) = source else {
            let why = "the type quotes a source, and none is given: use `extract`, or add `.source(..)` to the call";
            return match self.quotes {
                Some(_) => Err(Error::new(ErrorKind::Config, why)),
                None => Ok(()),
            };
        };
        match source.misfit() {
            Some(why) => Err(Error::new(ErrorKind::Config, why).with_outlook(Outlook::Isolated)),
            None => Ok(()),
        }
    }

    /// The scope in which replies are read to be held to the choices and the source.
    pub fn adapt(&self, mut scope: Scope) -> Scope {
        if !self.has_rules() {
            return scope;
        }
        scope.options.checks_quotes = self.quotes.is_some();
        Scope {
            is_choice: self.choices.iter().any(|choices| choices.steps.is_empty()),
            detail: Detail::Origins,
            ..scope
        }
    }

    /// Whether an item of the answer keeps to the choices with no repair.
    pub fn admits_item(&self, index: usize, json: &str) -> bool {
        Choices::admit(&self.choices, json, &[index.to_string()])
    }

    /// Whether its quotes are in the source.
    pub fn finds_item(&self, json: &str, seeker: &mut Seeker) -> bool {
        let quotes = self.quotes.as_ref();
        quotes.is_none_or(|quotes| quotes.admits_item(json, seeker))
    }

    pub(crate) fn narrowed(&self, lowering: LoweringOptions) -> Option<Arc<Narrowed>> {
        let schema = self.schema.as_ref()?;
        let narrow = || self.narrow(schema, lowering).map(Arc::new);
        lock(&self.narrowed)
            .entry(lowering)
            .or_insert_with(narrow)
            .clone()
    }

    /// Short lists go in first, so that one long list does not keep out the others.
    fn narrow(&self, schema: &Schema, lowering: LoweringOptions) -> Option<Narrowed> {
        let mut by_length: Vec<_> = self.choices.iter().enumerate().collect();
        by_length.sort_by_key(|(_, choices)| choices.list.values().len());
        let with_first = |count: usize| {
            let mut schema = schema.clone();
            let mut enforced = HashSet::new();
            for (position, choices) in &by_length[..count] {
                if schema.narrow(&choices.steps, choices.list.values()) {
                    enforced.insert(*position);
                }
            }
            let lowered = Lowered::new(&schema.to_string(), lowering).ok()?;
            Some((schema, lowered, enforced))
        };
        let as_many_as_fit = || {
            let counts: Vec<_> = (1..by_length.len()).collect();
            with_first(counts.partition_point(|count| with_first(*count).is_some()))
        };
        let (schema, lowered, enforced) = with_first(by_length.len()).or_else(as_many_as_fit)?;
        if enforced.is_empty() {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        lowered.schema.hash(&mut hasher);
        Some(Narrowed {
            schema,
            lowered: Arc::new(lowered),
            enforced,
            fingerprint: hasher.finish(),
        })
    }
}
