//! The plan: the mode and the schema with which one call asks one provider.

use crate::answer;
use crate::chat::{Error, ErrorKind, Mode, Output, Profile};
use crate::constraint::{Choices, Constraints, Narrowed};
use crate::decode::Input;
use crate::dialect::{CachedSchema, Dialect, Lowered, LoweringOptions};
use crate::draft::{Lift, Target};
use crate::read::Document;
use crate::schema::SchemaDocument;
use crate::scope::Scope;
use crate::value::AnswerNode;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The shortest list of choices that may be left out of the prompt. A shorter list is hardly why a
/// prompt does not fit, and a model chooses badly among what it cannot see.
pub(crate) const LONG_LIST_BYTES: usize = 4096;

#[derive(Clone)]
pub(crate) struct Plan {
    pub mode: Mode,
    lowered: Option<Arc<Lowered>>,
    lowering: Option<LoweringOptions>,
    /// The schema with the choices in it, if the plan uses one.
    pub(crate) narrowed: Option<Arc<Narrowed>>,
    /// Whether the format prompt is needed, because the model reads no schema.
    pub(crate) needs_format: bool,
    /// Whether long lists of choices are left to the grammar alone.
    omits_long_lists: bool,
    /// Whether the schema is only sent once the model has finished with its tools.
    pub(crate) withholds_schema: bool,
}

/// What tells apart the plans that one call may have for one provider.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlanKey {
    pub mode: Mode,
    pub has_choices_in_schema: bool,
    pub omits_long_lists: bool,
}

impl Plan {
    pub const PROMPT: Self = Self {
        mode: Mode::Prompt,
        lowered: None,
        lowering: None,
        narrowed: None,
        needs_format: true,
        omits_long_lists: false,
        withholds_schema: false,
    };

    /// The plan for a mode, where `Auto` means the prompt.
    pub fn new(
        profile: &Profile,
        mode: Mode,
        schema: Option<&CachedSchema>,
    ) -> Result<Self, Error> {
        let is_offered = match mode {
            Mode::Prompt | Mode::Auto => return Ok(Self::PROMPT),
            Mode::Native => profile.native,
            Mode::Tool => profile.tool,
            Mode::Json => profile.json,
        };
        let unsupported = |kind, why: &str| {
            let name = &profile.name;
            let message = format!(
                "`Mode::{mode:?}` cannot work on {name}: {why}. `Mode::Auto` would use the prompt"
            );
            Error::new(kind, message)
        };
        if !is_offered {
            return Err(unsupported(
                ErrorKind::UnsupportedMode,
                "it has no such mode",
            ));
        }
        let Some(schema) = schema else {
            return Err(unsupported(
                ErrorKind::UnsupportedMode,
                "the converter has no schema",
            ));
        };
        let lowering = LoweringOptions {
            optionals: None,
            dialect: match mode {
                Mode::Json => Dialect::Full,
                Mode::Tool => profile.tool_dialect.unwrap_or(profile.dialect),
                _ => profile.dialect,
            },
            needs_object_root: mode != Mode::Native,
            limits_size: profile.limits_schema_size,
        };
        let lowered = schema.lowered(lowering).map_err(|why| {
            let why = format!("it cannot take the schema, since {why}");
            unsupported(ErrorKind::UnsupportedSchema, &why)
        })?;
        Ok(Self {
            mode,
            lowered: Some(lowered),
            lowering: Some(lowering),
            omits_long_lists: false,
            withholds_schema: false,
            narrowed: None,
            needs_format: mode == Mode::Json || (mode == Mode::Native && !profile.sees_schema),
        })
    }

    /// The plan for a tool's arguments. A schema that the dialect cannot take is sent as it is.
    pub fn for_arguments(profile: &Profile, schema: &CachedSchema) -> Result<Self, Error> {
        let mut profile = profile.clone();
        profile.tool = true;
        Self::new(&profile, Mode::Tool, Some(schema)).or_else(|_| {
            profile.tool_dialect = Some(Dialect::Full);
            Self::new(&profile, Mode::Tool, Some(schema))
        })
    }

    /// The lowered schema of a tool's arguments, and whether the vendor can enforce it.
    pub fn parameters(&self) -> (Arc<str>, bool) {
        let schema = self.lowered.as_ref().map(|lowered| &lowered.schema);
        let dialect = self.lowering.map(|lowering| lowering.dialect);
        (
            schema.map_or_else(|| "{}".into(), |schema| schema.json.clone()),
            dialect.is_some_and(|dialect| dialect != Dialect::Full),
        )
    }

    /// This plan for a model that has tools. Unless the provider is known to take both, the prompt tells
    /// the format, since a model whose grammar admits no call makes its answer up.
    pub fn beside_tools(&self, profile: &Profile) -> Self {
        let takes_both = self.mode == Mode::Native && profile.native_with_tools;
        let withholds_schema = self.mode != Mode::Prompt && !takes_both;
        Self {
            withholds_schema,
            needs_format: self.needs_format || withholds_schema,
            ..self.clone()
        }
    }

    /// The same plan with choices in its schema, if the dialect has room for any.
    pub fn with_choices(&self, constraints: &Constraints) -> Option<Self> {
        let lowering = self.lowering.filter(|_| self.is_constrained())?;
        let narrowed = constraints.narrowed(lowering)?;
        Some(Self {
            lowered: Some(narrowed.lowered.clone()),
            narrowed: Some(narrowed),
            ..self.clone()
        })
    }

    #[cfg(feature = "cache")]
    pub fn key(&self) -> PlanKey {
        PlanKey {
            mode: self.mode,
            has_choices_in_schema: self.narrowed.is_some(),
            omits_long_lists: self.omits_long_lists,
        }
    }

    /// A hash of the schema, if it has choices in it.
    pub fn fingerprint_of_choices(&self) -> Option<u64> {
        self.narrowed.as_ref().map(|narrowed| narrowed.fingerprint)
    }

    /// The plan that asks for another schema in the same way, if the dialect takes it.
    pub(crate) fn for_schema(&self, schema: SchemaDocument) -> Option<Self> {
        let Some(lowering) = self.lowering else {
            return Some(Self::PROMPT);
        };
        Some(Self {
            lowered: Some(Arc::new(Lowered::new(&schema.into_json(), lowering).ok()?)),
            narrowed: None,
            ..self.clone()
        })
    }

    /// This plan with a shorter prompt, if the prompt has long lists that the grammar enforces anyway.
    pub fn without_long_lists(&self, constraints: &Constraints) -> Option<Self> {
        let shorter = Self {
            omits_long_lists: true,
            ..self.clone()
        };
        let is_shorter = shorter.listed(constraints).count() < self.listed(constraints).count();
        is_shorter.then_some(shorter)
    }

    /// The choices that the prompt must list.
    pub(crate) fn listed<'g>(
        &self,
        constraints: &'g Constraints,
    ) -> impl Iterator<Item = &'g Choices> {
        let is_listed = |(position, choices): &(usize, &Choices)| {
            let narrowed = self.narrowed.as_ref();
            let is_enforced = narrowed.is_some_and(|narrowed| narrowed.enforced.contains(position));
            let is_omitted = self.omits_long_lists && choices.list.bytes() >= LONG_LIST_BYTES;
            !is_enforced || (self.needs_format && !is_omitted)
        };
        let all = constraints.choices.iter().enumerate();
        all.filter(is_listed).map(|(_, choices)| choices)
    }

    /// A value in the form that this plan asks for. `None` if the lowered schema cannot hold it.
    pub(crate) fn reshape(&self, value: &AnswerNode) -> Option<AnswerNode> {
        let reshaped = self
            .lowered
            .as_ref()
            .and_then(|lowered| lowered.reshape(value));
        // An unlowered schema is sent as it is written, with keywords that `reshape` may not know.
        let is_unchanged = self.reshaping().is_none()
            && self
                .lowering
                .is_none_or(|lowering| lowering.dialect == Dialect::Full);
        reshaped.or_else(|| is_unchanged.then(|| value.clone()))
    }

    pub(crate) fn output(&self) -> Output {
        match (self.mode, &self.lowered) {
            (Mode::Native, Some(lowered)) => Output::Native(lowered.schema.clone()),
            (Mode::Tool, Some(lowered)) => Output::Tool(lowered.schema.clone()),
            (Mode::Json, _) => Output::Json,
            _ => Output::Text,
        }
    }

    /// Whether the schema is to list what the source has for each quoted value. A hosted vendor would
    /// compile a new grammar for each call, and the embedded model has a better way.
    pub(super) fn lists_quotes(&self) -> bool {
        let dialect = self.lowering.map(|lowering| lowering.dialect);
        dialect == Some(Dialect::Ollama) && self.mode == Mode::Native
    }

    /// Adds notes on the vendor's form to a format prompt, for a model that reads no schema.
    pub(crate) fn with_notes(&self, format: &str) -> String {
        if !self.needs_format {
            return format.to_owned();
        }
        let mut lines = vec![format];
        for note in self.lowered.iter().flat_map(|lowered| lowered.notes()) {
            lines.push(note);
        }
        // OpenAI refuses its JSON mode unless the conversation has the word.
        if self.mode == Mode::Json && !format.contains("JSON") {
            lines.push("Answer in JSON.");
        }
        lines.join("\n")
    }

    /// Whether the vendor lets the model write nothing but a value of the schema.
    pub fn is_constrained(&self) -> bool {
        matches!(self.mode, Mode::Native | Mode::Tool)
    }

    /// The lowered schema, if replies to it must be lifted.
    pub fn reshaping(&self) -> Option<&Lowered> {
        self.lowered
            .as_deref()
            .filter(|lowered| lowered.needs_lifting())
    }

    pub(crate) fn with_lift<R>(&self, read: impl FnOnce(Option<Lift<'_>>) -> R) -> R {
        let Some(lowered) = self.reshaping() else {
            return read(None);
        };
        read(Some(&|document: &mut Document, source: &str, root| {
            lowered.lift(document, source, root)
        }))
    }

    /// Calls `view` on the value that a reply to this plan has begun, and its first byte.
    pub fn so_far(
        &self,
        reply: &str,
        target: Target<'_>,
        scope: &Scope,
        view: &mut dyn FnMut(Input<'_>, usize),
    ) {
        self.with_lift(|lift| answer::so_far(reply, target, scope, lift, view));
    }
}
