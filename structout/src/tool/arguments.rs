//! A tool's parameters: their schema for each vendor, and the verdict on a call's arguments.

use super::erased::ErasedTool;
use crate::chat::{Error, ErrorKind, Profile, Prompt, Reply, list_of_faults};
use crate::codec::{Codec, GenerationOptions, Plan, Rejection, Subject};
use crate::constraint::{Constraints, ConstraintsBuilder};
use crate::dialect::{CachedSchema, SchemaCache};
use crate::schema::{Json, closed_object, inline_references};
use crate::scope::{Detail, ParseOptions, Scope};
use crate::value::Answer;
use std::sync::Arc;

pub(super) struct Parameters {
    /// The schema that the model is shown, before it is lowered.
    schema: Arc<CachedSchema>,
    /// Whether the arguments are a unit struct. Its JSON is `null`, and a tool's parameters are an object.
    is_unit: bool,
    constraints: Constraints,
    scope: Scope,
}

/// What a schema says of itself.
pub(super) struct Heading {
    pub title: String,
    pub description: String,
}

impl Parameters {
    pub fn new(
        tool: &dyn ErasedTool,
        schemas: &SchemaCache,
        scope: Scope,
    ) -> Result<(Self, Heading), Error> {
        let converter = tool.converter();
        let Some((text, Json::Object(root))) = converter
            .schema()
            .and_then(|text| Some((text, Json::parse(text)?)))
        else {
            let why = "a tool's arguments need a converter of JSON whose schema is an object";
            return Err(Error::new(ErrorKind::Config, why));
        };
        let heading = Heading {
            title: root.text("title").unwrap_or_default().to_owned(),
            description: root.text("description").unwrap_or_default().to_owned(),
        };
        let is_unit = root.text("type") == Some("null");
        let mut shown = match is_unit {
            true => closed_object(Vec::new()),
            false => inline_references(root),
        };
        let is_described_apart = tool.naming().is_none();
        shown.take_all(|key| {
            matches!(key, "$schema" | "title") || (key == "description" && is_described_apart)
        });
        let scope = Scope {
            detail: Detail::Answer,
            trusts_prose: false,
            ..scope
        };
        let constraints = ConstraintsBuilder::default().build(
            converter,
            Some(schemas.get(text)),
            tool.compile_quotes(),
            scope,
        )?;
        let parameters = Self {
            schema: schemas.get(&shown.to_string()),
            is_unit,
            scope: constraints.adapt(scope),
            constraints,
        };
        Ok((parameters, heading))
    }

    pub fn options(&self) -> &ParseOptions {
        &self.scope.options
    }

    pub fn has_quotes(&self) -> bool {
        self.constraints.quotes.is_some()
    }

    /// The schema in the provider's dialect, and whether the provider can enforce it.
    pub fn lowered(&self, profile: &Profile) -> Result<(Arc<str>, bool), Error> {
        let plan = Plan::for_arguments(profile, &self.schema)?;
        Ok(plan.parameters())
    }

    /// The arguments of a call as valid JSON, or else their faults in words for the model.
    pub fn judge(
        &self,
        tool: &dyn ErasedTool,
        arguments: &str,
        profile: &Profile,
        prompt: &Prompt,
    ) -> Result<Answer, String> {
        let plan = Plan::for_arguments(profile, &self.schema).map_err(|error| error.to_string())?;
        let codec = Codec {
            converter: tool.converter(),
            prompt,
            subject: Subject::Whole,
            generation: &GenerationOptions::default(),
            constraints: &self.constraints,
            has_async_checks: false,
            wants_only_value: false,
            scope: self.scope,
        };
        let reply = Reply::new(self.spelled_out(arguments));
        let verdict = codec.judge_without_async_checks(&plan, &reply);
        let faults = match verdict.outcome {
            Ok(_) => return verdict.answer.ok_or_else(|| not_run("they are not JSON\n")),
            Err(Rejection::Invalid(error) | Rejection::Doubtful(error, _)) => {
                list_of_faults(&error, &|_| None)
            }
            Err(Rejection::Final(error)) => format!("- {}\n", error.message()),
        };
        Err(not_run(&faults))
    }

    /// The arguments, or the JSON that stands for none, since vendors write that in several ways.
    fn spelled_out<'t>(&self, arguments: &'t str) -> &'t str {
        let bare = String::from_iter(arguments.split_whitespace().take(3));
        match (matches!(&*bare, "" | "{}" | "null"), self.is_unit) {
            (true, true) => "null",
            (true, false) => "{}",
            (false, _) => arguments,
        }
    }
}

fn not_run(faults: &str) -> String {
    format!(
        "The tool was not run. Its arguments have these faults:\n{faults}Call it again, corrected."
    )
}
