//! Worked cases, which the model is shown as earlier turns.

use super::choices::Choices;
use super::quotes::Quotes;
use super::unusable::unusable;
use crate::answer::OwnForm;
use crate::chat::{Error, Message, framed};
use crate::codec::{Plan, read_own_form};
use crate::convert::{Converter, own_schema};
use crate::dialect::{Dialect, Lowered, LoweringOptions};
use crate::read::Outline;
use crate::report::{Repair, RepairKind, Violation, excerpt};
use crate::schema::Json;
use crate::scope::Scope;
use crate::shape::Number;
use crate::source::Source;

/// A lowering that changes no value's form, and so only puts its fields in order.
const ORDER_ONLY: LoweringOptions = LoweringOptions {
    dialect: Dialect::Local,
    needs_object_root: false,
    limits_size: false,
};

/// An example as the caller has given it.
pub(crate) struct RawExample {
    pub text: String,
    /// Or why the value does not serialize.
    pub json: Result<String, String>,
}

pub(crate) struct Example {
    pub text: String,
    answer: Answer,
}

enum Answer {
    /// In the type's own form and order.
    Value(Json),
    /// For a converter that has no schema.
    Reply(String),
}

impl Example {
    pub fn check_all<C: Converter>(
        offered: Vec<RawExample>,
        converter: &C,
        choices: &[Choices],
        quotes: Option<&Quotes>,
        scope: &Scope,
    ) -> Result<Vec<Self>, Error> {
        let schema = own_schema(converter).filter(|_| !offered.is_empty());
        let order = schema.and_then(|schema| Lowered::new(schema, ORDER_ONLY).ok());
        let in_order = |value: Json| {
            let ordered = order.as_ref().and_then(|order| order.reshape(&value));
            Answer::Value(ordered.unwrap_or(value))
        };
        let answer_of = |text: &str, json: String| match schema {
            _ if text.trim().is_empty() => Err("its text is empty".to_owned()),
            Some(_) => {
                let value = valid_value(&json, converter, choices, scope)?;
                quotes.map_or(Ok(()), |quotes| quotes_own_text(&value, text, quotes))?;
                Ok(in_order(value))
            }
            None => valid_reply(&json, converter, scope).map(Answer::Reply),
        };
        let mut examples = Vec::new();
        for (position, RawExample { text, json }) in offered.into_iter().enumerate() {
            let answer = json.and_then(|json| answer_of(&text, json));
            let answer = answer.map_err(|why| unusable_example(position, why))?;
            examples.push(Self { text, answer });
        }
        Ok(examples)
    }

    /// A turn of the user and one of the model for each, the second as `plan` asks for it.
    pub fn turns(
        examples: &[Self],
        converter: &impl Converter,
        plan: &Plan,
        is_source: bool,
    ) -> Result<Vec<Message>, Error> {
        let mut turns = Vec::new();
        for (position, example) in examples.iter().enumerate() {
            let reply = example.reply(converter, plan).ok_or_else(|| {
                unusable_example(position, "it has a field that the schema does not declare")
            })?;
            let text = if is_source {
                framed(&example.text)
            } else {
                example.text.clone()
            };
            turns.push(Message::user(text));
            turns.push(Message::assistant(reply));
        }
        Ok(turns)
    }

    pub fn answer_text(&self) -> String {
        match &self.answer {
            Answer::Value(value) => value.to_string(),
            Answer::Reply(text) => text.clone(),
        }
    }

    fn reply(&self, converter: &impl Converter, plan: &Plan) -> Option<String> {
        let value = match &self.answer {
            Answer::Value(value) => plan.reshape(value)?,
            Answer::Reply(text) => return Some(text.clone()),
        };
        Some(match converter.inner() {
            Some(inner) => inner.0.write(&value),
            None => format!("{value:#}"),
        })
    }
}

fn unusable_example(position: usize, why: impl std::fmt::Display) -> Error {
    unusable(format_args!("example {}", position + 1), why)
}

fn valid_value<C: Converter>(
    json: &str,
    converter: &C,
    choices: &[Choices],
    scope: &Scope,
) -> Result<Json, String> {
    let read = |json: &str, is_strict| {
        let scope = Scope {
            options: scope.options.strict(is_strict),
            ..*scope
        };
        Choices::hold(choices, read_own_form(converter, json, &scope)).outcome
    };
    let repairs = read(json, false).map_or(Vec::new(), |parsed| parsed.repairs);
    let json = with_numbers_unquoted(json, &repairs);
    read(&json, true).map_err(|error| listed(error.violations()))?;
    Json::parse(&json).ok_or_else(|| "it is nested too deep".into())
}

fn quotes_own_text(value: &Json, text: &str, quotes: &Quotes) -> Result<(), String> {
    let answer = OwnForm::untraced(value.to_string());
    let outcome = quotes.spans(&Source::new(text), &answer, false);
    outcome.map(drop).map_err(|faults| listed(&faults))
}

/// A decimal serializes as a string, also where only a number is asked for.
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
    Outline::of(json).map_or_else(|| json.to_owned(), |outline| outline.edited(edits))
}

fn valid_reply(json: &str, converter: &impl Converter, scope: &Scope) -> Result<String, String> {
    let reply: String = serde_json::from_str(json)
        .map_err(|_| "the converter has no schema, so give the reply itself, as a string")?;
    if reply.trim().is_empty() {
        return Err("its reply is empty".into());
    }
    let outcome = converter.parse(&reply, &scope.options);
    outcome.map_err(|error| listed(error.violations()))?;
    Ok(reply)
}

fn listed(violations: &[Violation]) -> String {
    let faults: Vec<_> = violations.iter().map(Violation::to_string).collect();
    excerpt(&faults.join("; "), 2000).into_owned()
}
