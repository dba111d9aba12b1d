//! Examples, which the model is shown as earlier turns.

use super::choices::Choices;
use super::quotes::SourceConstraint;
use super::unusable::unusable;
use crate::answer::Reading;
use crate::chat::Error;
use crate::converter::{ErasedConverter, ValueReader};
use crate::dialect::{CachedSchema, Dialect, LoweringOptions, Optionals};
use crate::report::{ParseError, Repair, RepairKind, Violation, excerpt};
use crate::scope::Scope;
use crate::shape::Number;
use crate::source::Source;
use crate::value::{Answer, AnswerNode};
#[cfg(feature = "eval")]
use crate::{labelled::Labelled, labelled::Row, value::Content};
use std::borrow::Cow;

/// This lowering changes no value's form, and so only puts an example's fields in order.
const ORDER_ONLY: LoweringOptions = LoweringOptions {
    dialect: Dialect::Local,
    needs_object_root: false,
    limits_size: false,
    optionals: Some(Optionals::Kept),
};

/// This lowering also writes `null` for each absent field where the two mean the same. A model that
/// is never shown a `null` fills every field that it is asked for.
const WITH_NULLS: LoweringOptions = LoweringOptions {
    optionals: Some(Optionals::RequiredIfNullable),
    ..ORDER_ONLY
};

const MAX_DEPTH: usize = 256;

/// An example that has not been validated.
pub(crate) struct RawExample {
    pub text: String,
    /// The value as JSON, or why it does not serialize.
    pub json: Result<String, String>,
}

#[derive(Clone)]
pub(crate) struct Example {
    pub text: String,
    pub answer: ExampleAnswer,
}

#[derive(Clone)]
pub(crate) enum ExampleAnswer {
    /// A valid value, with its fields in the type's order.
    Value {
        /// The value as the user gave it, which cache keys and manifests are made of.
        #[cfg(feature = "cache")]
        given: AnswerNode,
        /// The same with its absent fields as `null`.
        shown: AnswerNode,
    },
    /// The reply itself, for a converter that has no schema.
    Reply(String),
}

impl Example {
    #[cfg(feature = "cache")]
    pub fn answer_text(&self) -> String {
        match &self.answer {
            ExampleAnswer::Value { given, .. } => given.to_string(),
            ExampleAnswer::Reply(text) => text.clone(),
        }
    }
}

pub(crate) fn unusable_example(position: usize, why: impl std::fmt::Display) -> Error {
    unusable(format_args!("example {}", position + 1), why)
}

/// Validates examples by all the rules that a reply must meet.
pub(crate) struct ExampleValidator<'a> {
    pub converter: &'a dyn ErasedConverter,
    pub schema: Option<&'a CachedSchema>,
    pub choices: &'a [Choices],
    pub quotes: Option<&'a dyn SourceConstraint>,
    pub scope: Scope,
}

impl ExampleValidator<'_> {
    pub fn validate_all(&self, raw: Vec<RawExample>) -> Result<Vec<Example>, Error> {
        let mut examples = Vec::new();
        for (position, RawExample { text, json }) in raw.into_iter().enumerate() {
            let example = json.and_then(|json| self.example(text, &json));
            examples.push(example.map_err(|why| unusable_example(position, why))?);
        }
        Ok(examples)
    }

    pub fn example(&self, text: String, json: &str) -> Result<Example, String> {
        let answer = self.validate(&text, json)?;
        Ok(Example { text, answer })
    }

    /// A row's label, if it fits the type and the choices. Its quotes are not looked for.
    #[cfg(feature = "eval")]
    pub fn label(&self, rows: &Labelled, row: &Row) -> Result<AnswerNode, Error> {
        let label = match self.schema {
            Some(_) => self.valid_value(&row.label),
            None => self
                .valid_reply(&row.label)
                .map(|reply| Content::String(reply).into()),
        };
        label.map_err(|why| rows.fault(row, format_args!("its value cannot be used: {why}")))
    }

    fn validate(&self, text: &str, json: &str) -> Result<ExampleAnswer, String> {
        if text.trim().is_empty() {
            return Err("its text is empty".to_owned());
        }
        let Some(schema) = self.schema else {
            return self.valid_reply(json).map(ExampleAnswer::Reply);
        };
        let value = self.valid_value(json)?;
        if let Some(quotes) = self.quotes {
            let mut reading = Reading::from(Ok(Vec::new()));
            reading.answer = Some(Answer::new(value.to_string()));
            quotes.check(&Source::new(text), &mut reading);
            reading.outcome.map_err(listed)?;
        }
        let reshaped = |options| schema.lowered(options).ok()?.reshape(&value);
        let given = reshaped(ORDER_ONLY).unwrap_or_else(|| value.clone());
        // A schema can have rules about which keys are there, and a `null` may break those.
        let is_valid = |shown: &AnswerNode| self.valid_value(&shown.to_string()).is_ok();
        let with_nulls = reshaped(WITH_NULLS).filter(is_valid);
        Ok(ExampleAnswer::Value {
            shown: with_nulls.unwrap_or_else(|| given.clone()),
            #[cfg(feature = "cache")]
            given,
        })
    }

    /// The value of an answer from elsewhere, with the repairs that a reply would get.
    #[cfg(feature = "eval")]
    pub fn answer(&self, json: &str) -> Result<AnswerNode, String> {
        let reading = self.read(json, false);
        reading.outcome.map_err(listed)?;
        let tree = reading.answer.and_then(Answer::into_tree);
        tree.ok_or_else(|| "it is not JSON".into())
    }

    fn read(&self, json: &str, is_strict: bool) -> Reading {
        let scope = Scope {
            options: self.scope.options.strict(is_strict),
            ..self.scope
        };
        let mut reading = ValueReader::new(self.converter, scope).read_json(json);
        Choices::check(self.choices, &mut reading, false);
        reading
    }

    fn valid_value(&self, json: &str) -> Result<AnswerNode, String> {
        let read = |json: &str, is_strict| self.read(json, is_strict).outcome;
        let mut json = Cow::from(json);
        if read(&json, true).is_err() {
            let repairs = read(&json, false).unwrap_or_default();
            json = with_numbers_unquoted(&json, &repairs).into();
            read(&json, true).map_err(listed)?;
        }
        AnswerNode::parse(&json, MAX_DEPTH).ok_or_else(|| "it is nested too deep".into())
    }

    fn valid_reply(&self, json: &str) -> Result<String, String> {
        let reply: String = serde_json::from_str(json)
            .map_err(|_| "the converter has no schema, so give the reply itself, as a string")?;
        if reply.trim().is_empty() {
            return Err("its reply is empty".into());
        }
        let outcome = self.converter.new_slot().parse(&reply, &self.scope.options);
        outcome.map_err(listed)?;
        Ok(reply)
    }
}

/// Removes the quotes around numbers. A decimal serializes as a string, even where only a number is
/// asked for.
fn with_numbers_unquoted(json: &str, repairs: &[Repair]) -> String {
    let unquoted = |repair: &Repair| {
        let span = repair
            .span()
            .filter(|_| repair.kind == RepairKind::Scalar)?;
        let digits = json
            .get(span.clone())?
            .strip_prefix('"')?
            .strip_suffix('"')?;
        Number::parse(digits).map(|_| (span, digits.to_owned()))
    };
    let edits = repairs.iter().filter_map(unquoted).collect();
    Answer::new(json.to_owned()).spliced(edits)
}

fn listed(error: ParseError) -> String {
    let faults: Vec<_> = error
        .violations()
        .iter()
        .map(Violation::to_string)
        .collect();
    excerpt(&faults.join("; "), 2000).into_owned()
}
