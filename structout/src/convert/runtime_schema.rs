//! A schema that is only known at run time.

use super::Converter;
use crate::Structured;
use crate::decode::{Decoded, Input};
use crate::error::{Error, ErrorKind};
use crate::parse::{self, ParseOptions};
use crate::report::{ParseError, Parsed, Violation, excerpt, push_segment};
use jsonschema::error::ValidationErrorKind;
use jsonschema::{Retrieve, Uri, ValidationError, Validator};
use serde_json::Value;
use std::borrow::Cow;

/// JSON of a schema that is given at run time, as a [`Value`].
///
/// The answer is found and its syntax forgiven as for a type, but values are not respelled: `"42"`
/// is no integer. `format` is enforced. A `$ref` to another document is never fetched.
///
/// ```
/// use structout::ParseOptions;
/// use structout::convert::{Converter, RuntimeSchema};
///
/// let ages = RuntimeSchema::new(r#"{"type": "array", "items": {"minimum": 0}}"#)?;
/// let error = ages.parse("[30, -1]", &ParseOptions::new()).unwrap_err();
/// assert_eq!(error.violations()[0].path(), "/1");
/// assert!(RuntimeSchema::new(r#"{"type": "list"}"#).is_err());
/// # Ok::<(), structout::Error>(())
/// ```
#[derive(Debug)]
pub struct RuntimeSchema {
    text: String,
    validator: Validator,
}

impl RuntimeSchema {
    /// Compiles a schema from its text, whose order of properties is kept. A bad one is an error.
    pub fn new(schema: &str) -> Result<Self, Error> {
        let bad = |why: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::Config,
                format_args!("the schema is not valid: {why}"),
            )
        };
        let text = schema.trim_start_matches('\u{feff}').trim();
        let value = Value::parse_strict(text).map_err(|error| bad(&error))?;
        let options = jsonschema::options()
            .should_validate_formats(true)
            .with_retriever(NoFetching);
        let validator = options
            .build(&value)
            .map_err(|error| bad(&Violation::new(error.instance_path().as_str(), &error)))?;
        Ok(Self {
            text: text.to_owned(),
            validator,
        })
    }

    /// Compiles a schema from a `Value`. A bad one is an error.
    pub fn from_value(schema: &Value) -> Result<Self, Error> {
        Self::new(&schema.to_string())
    }

    fn decode(&self, input: Input<'_>) -> Decoded<Value> {
        let value = Value::decode(input)?;
        let errors = self
            .validator
            .iter_errors(&value)
            .take(ParseError::MAX_VIOLATIONS);
        let mut outcome = Ok(());
        errors.for_each(|error| outcome = Err(input.cx.refuse(input.index, || violation(&error))));
        outcome.map(|()| value)
    }
}

fn violation(error: &ValidationError<'_>) -> Violation {
    let mut path = error.instance_path().as_str().to_owned();
    if let ValidationErrorKind::Required {
        property: Value::String(name),
    } = error.kind()
    {
        push_segment(&mut path, name);
    }
    let shown = match &**error.instance() {
        Value::Array(_) => "the array".into(),
        Value::Object(_) => "the object".into(),
        scalar => excerpt(&scalar.to_string(), 60).into_owned(),
    };
    Violation::new(path, error.masked_with(shown))
}

impl Converter for RuntimeSchema {
    type Output = Value;

    fn format(&self) -> Cow<'_, str> {
        format!(
            "Answer only with JSON that this JSON Schema accepts. Do not repeat the schema.\n{}",
            self.text
        )
        .into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<Value>, ParseError> {
        parse::with_repairs(reply, options, Value::SHAPE, &|input| self.decode(input))
    }

    fn schema(&self) -> Option<&str> {
        Some(&self.text)
    }
}

/// Another crate in the build may switch on `jsonschema`'s own fetching.
struct NoFetching;

impl Retrieve for NoFetching {
    fn retrieve(&self, _: &Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("references to other documents are not fetched: put the target in `$defs`".into())
    }
}
