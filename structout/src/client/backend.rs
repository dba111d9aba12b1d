//! One provider, and how to ask it for a schema in each mode.

use crate::chat::{Mode, Output, Profile, Provider};
use crate::dialect::{Dialect, Lowered};
use crate::error::{Error, ErrorKind};
use crate::lock;
use crate::parse::ParseOptions;
use crate::report::{ParseError, Parsed};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// A program that makes schemas at run time may never repeat one.
const MAX_KNOWN_SCHEMAS: usize = 512;

pub(super) struct Backend {
    pub provider: Box<dyn Provider>,
    pub profile: Profile,
    refuses_native: AtomicBool,
    schemas: Mutex<HashMap<String, Known>>,
}

/// What is known of one schema.
#[derive(Default)]
struct Known {
    lowered: HashMap<Mode, Result<Arc<Lowered>, String>>,
    is_refused: bool,
}

/// How one call asks one provider.
#[derive(Clone)]
pub(super) struct Plan {
    pub mode: Mode,
    pub lowered: Option<Arc<Lowered>>,
    needs_format: bool,
}

impl Plan {
    pub const PROMPT: Self = Self {
        mode: Mode::Prompt,
        lowered: None,
        needs_format: true,
    };

    pub fn output(&self) -> Output {
        match (self.mode, &self.lowered) {
            (Mode::Native, Some(lowered)) => Output::Native(lowered.schema.clone()),
            (Mode::Tool, Some(lowered)) => Output::Tool(lowered.schema.clone()),
            (Mode::Json, _) => Output::Json,
            _ => Output::Text,
        }
    }

    /// What the prompt must say of the format.
    pub fn instructions(&self, format: &str) -> String {
        if !self.needs_format {
            return String::new();
        }
        let notes = self.lowered.iter().flat_map(|lowered| lowered.notes());
        // OpenAI refuses its JSON mode unless the conversation has the word.
        let word =
            (self.mode == Mode::Json && !format.contains("JSON")).then_some("Answer in JSON.");
        notes
            .chain(word)
            .fold(format.to_owned(), |all, note| all + "\n" + note)
    }

    /// Parses a reply that was asked for by this plan.
    pub fn parse<T>(
        &self,
        reply: &str,
        options: &ParseOptions,
        parse: impl Fn(&str, &ParseOptions) -> Result<Parsed<T>, ParseError>,
    ) -> Result<Parsed<T>, ParseError> {
        match &self.lowered {
            Some(lowered) => lowered.parse(reply, options, |json| parse(json, options)),
            None => parse(reply, options),
        }
    }
}

impl Backend {
    pub fn new(provider: impl Provider + 'static) -> Arc<Self> {
        let profile = provider.profile();
        Arc::new(Self {
            provider: Box::new(provider),
            profile,
            refuses_native: false.into(),
            schemas: Mutex::default(),
        })
    }

    pub fn plan(&self, mode: Mode, schema: Option<&str>) -> Result<Plan, Error> {
        let Profile {
            name,
            dialect,
            native,
            sees_schema,
            tool,
            json,
            ..
        } = &self.profile;
        let (is_offered, dialect, needs_format) = match mode {
            Mode::Prompt => return Ok(Plan::PROMPT),
            Mode::Auto if self.has_refused(schema) => return Ok(Plan::PROMPT),
            Mode::Auto => return Ok(self.plan(Mode::Native, schema).unwrap_or(Plan::PROMPT)),
            Mode::Native => (native, *dialect, !sees_schema),
            Mode::Tool => (tool, *dialect, false),
            Mode::Json => (json, Dialect::Full, true),
        };
        let unsupported = |kind, why: &str| {
            Error::new(
                kind,
                format_args!(
                    "`Mode::{mode:?}` cannot work on {name}: {why}. `Mode::Auto` would use the prompt"
                ),
            )
        };
        if !is_offered {
            return Err(unsupported(
                ErrorKind::UnsupportedMode,
                "it has no such mode",
            ));
        }
        let schema = schema.ok_or_else(|| {
            unsupported(ErrorKind::UnsupportedMode, "the converter has no schema")
        })?;
        let lower = || Lowered::new(schema, dialect, mode != Mode::Native).map(Arc::new);
        let lowered = self.with_known(schema, |known| {
            known.lowered.entry(mode).or_insert_with(lower).clone()
        });
        let lowered = lowered.map_err(|why| {
            unsupported(
                ErrorKind::UnsupportedSchema,
                &format!("it cannot take the schema, since {why}"),
            )
        })?;
        Ok(Plan {
            mode,
            lowered: Some(lowered),
            needs_format,
        })
    }

    /// Keeps `Auto` from asking again for what the server has refused.
    pub fn remember(&self, refusal: ErrorKind, schema: &str) {
        match refusal {
            ErrorKind::UnsupportedMode => self.refuses_native.store(true, Ordering::Relaxed),
            _ => self.with_known(schema, |known| known.is_refused = true),
        }
    }

    fn has_refused(&self, schema: Option<&str>) -> bool {
        self.refuses_native.load(Ordering::Relaxed)
            || schema.is_some_and(|schema| {
                lock(&self.schemas)
                    .get(schema)
                    .is_some_and(|known| known.is_refused)
            })
    }

    fn with_known<T>(&self, schema: &str, body: impl FnOnce(&mut Known) -> T) -> T {
        let mut schemas = lock(&self.schemas);
        if let Some(known) = schemas.get_mut(schema) {
            return body(known);
        }
        if schemas.len() >= MAX_KNOWN_SCHEMAS {
            schemas.clear();
        }
        body(schemas.entry(schema.to_owned()).or_default())
    }
}
