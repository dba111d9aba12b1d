//! The choices, examples and quoted fields of a call, or of all the calls of a batch.

use super::choices::{ChoiceList, Choices, Narrowed};
use super::examples::{Example, ExampleValidator, RawExample};
#[cfg(feature = "eval")]
use super::pool::{PoolSettings, in_pool};
use super::quotes::{CompileQuotes, SourceConstraint};
use super::unusable::unusable;
use crate::chat::{Error, ErrorKind, Outlook};
use crate::converter::ErasedConverter;
use crate::dialect::{CachedSchema, LoweringOptions};
use crate::scope::{Detail, Scope};
use crate::source::Source;
use crate::sync::lock;
#[cfg(feature = "eval")]
use crate::{schema::Outline, shape::Defaults};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// Choices and examples as the caller has given them.
#[derive(Default)]
pub(crate) struct ConstraintsBuilder {
    choices: Vec<(String, ChoiceList)>,
    examples: Vec<RawExample>,
    #[cfg(feature = "eval")]
    pub pool: PoolSettings,
}

/// Choices, examples and quotes that have been found to fit a converter.
#[derive(Clone, Default)]
pub(crate) struct Constraints {
    /// The schema of the converter's answers.
    pub schema: Option<Arc<CachedSchema>>,
    pub choices: Arc<[Choices]>,
    pub examples: Arc<[Example]>,
    #[cfg(feature = "eval")]
    pub pool: PoolSettings,
    /// The examples that the pool has for one prompt. They follow the others.
    pub neighbours: Arc<[Example]>,
    pub quotes: Option<Arc<dyn SourceConstraint>>,
    /// The schemas with the choices in them. The client does not cache them, since the next call may
    /// have other choices.
    narrowed: Arc<Mutex<HashMap<LoweringOptions, Option<Arc<Narrowed>>>>>,
}

impl ConstraintsBuilder {
    pub fn add_choices(&mut self, pointer: String, list: ChoiceList) {
        self.choices.retain(|(earlier, _)| *earlier != pointer);
        self.choices.push((pointer, list));
    }

    pub fn add_example(&mut self, text: String, json: serde_json::Result<String>) {
        let json = json.map_err(|error| error.to_string());
        self.examples.push(RawExample { text, json });
    }

    /// Validates the choices and examples against the converter. `compile_quotes` is `None` for a
    /// converter that is known to quote nothing.
    pub fn build(
        self,
        converter: &dyn ErasedConverter,
        schema: Option<Arc<CachedSchema>>,
        compile_quotes: Option<CompileQuotes>,
        scope: Scope,
    ) -> Result<Constraints, Error> {
        let marked = schema.as_ref().and_then(|schema| schema.with_quotes());
        let quotes = match (marked, compile_quotes) {
            (Some(marked), Some(compile)) => Some(compile(marked.clone())?),
            (Some(_), None) => return Err(unusable("the schema", "`x-quoted` marks no field")),
            (None, _) => None,
        };
        let mut constraints = Constraints {
            schema,
            quotes,
            #[cfg(feature = "eval")]
            pool: self.pool,
            ..Constraints::default()
        };
        let schema = constraints.schema.as_deref();
        let fills_defaults = converter
            .syntax()
            .is_none_or(|syntax| syntax.fills_defaults());
        let mut choices = Vec::new();
        for (pointer, list) in self.choices {
            let subject = format!("the choices for `{pointer}`");
            let checked = match schema.and_then(CachedSchema::compiled) {
                Some(schema) => Choices::new(pointer, list, schema, fills_defaults),
                None => Err("the converter has no schema".into()),
            };
            choices.push(checked.map_err(|why| unusable(subject, why))?);
        }
        if !choices.is_empty() {
            constraints.choices = choices.into();
        }
        if !self.examples.is_empty() {
            let validator = constraints.validator(converter, scope);
            constraints.examples = validator.validate_all(self.examples)?.into();
        }
        #[cfg(feature = "eval")]
        if let Some(rows) = &constraints.pool.rows {
            constraints
                .validator(converter, scope)
                .check_labels(rows)
                .map_err(in_pool)?;
        }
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

    /// These constraints for the answer to one chunk, which has a schema of its own.
    pub fn for_chunks(&self, schema: Arc<CachedSchema>) -> Self {
        Self {
            schema: Some(schema),
            narrowed: Arc::default(),
            ..self.clone()
        }
    }

    #[cfg(feature = "eval")]
    pub fn with_neighbours(&self, neighbours: &[Example]) -> Self {
        Self {
            neighbours: neighbours.into(),
            ..self.clone()
        }
    }

    #[cfg(feature = "eval")]
    pub fn with_choices(&self, choices: Arc<[Choices]>) -> Self {
        Self {
            choices,
            narrowed: Arc::default(),
            ..self.clone()
        }
    }

    /// How the converter's answers are compared. `None` if it has no schema.
    #[cfg(feature = "eval")]
    pub fn outline(&self, converter: &dyn ErasedConverter) -> Option<Outline> {
        let schema = self.schema.as_ref()?.compiled()?;
        let shape = converter.syntax().and_then(|syntax| syntax.shape());
        Some(Outline::of(
            schema,
            &shape.map(Defaults::of).unwrap_or_default(),
        ))
    }

    /// The validator of examples and labels, which holds them to these constraints.
    pub fn validator<'a>(
        &'a self,
        converter: &'a dyn ErasedConverter,
        scope: Scope,
    ) -> ExampleValidator<'a> {
        ExampleValidator {
            converter,
            schema: self.schema.as_deref(),
            choices: &self.choices,
            quotes: self.quotes.as_deref(),
            scope: self.adapt(scope),
        }
    }

    /// Fails unless a call can go ahead with this source, or with none.
    pub fn admit_source(&self, source: Option<&Source>) -> Result<(), Error> {
        let Some(source) = source else {
            let why = "the type quotes a source, and none is given: use `extract`, or add `.source(..)` to the call";
            return match self.quotes {
                Some(_) => Err(Error::new(ErrorKind::Config, why)),
                None => Ok(()),
            };
        };
        match source.unusable_reason() {
            Some(why) => Err(Error::new(ErrorKind::Config, why).with_outlook(Outlook::Isolated)),
            None => Ok(()),
        }
    }

    /// The scope in which replies are read to be checked against the choices and the source.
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

    /// The schema with the choices in it, unless there are none or the dialect has no room for any.
    pub fn narrowed(&self, options: LoweringOptions) -> Option<Arc<Narrowed>> {
        let schema = self.schema.as_ref().filter(|_| self.has_choices())?;
        let schema = schema.compiled()?;
        let narrow = || Narrowed::new(&self.choices, schema, options).map(Arc::new);
        let mut narrowed = lock(&self.narrowed);
        narrowed.entry(options).or_insert_with(narrow).clone()
    }
}
