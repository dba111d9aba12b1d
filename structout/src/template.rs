//! Prompt templates with named parameters.

use crate::chat::{Error, ErrorKind, Prompt};
use std::collections::BTreeMap;
use std::fmt::Display;

/// A prompt with `{name}` parameters and an optional `{format}` slot.
///
/// Only a name directly between braces is a parameter, so JSON needs no escaping. `{{name}}` gives
/// the text `{name}`. Values are never expanded again. The call fills `{format}` with the format
/// prompt, unless you give it a value yourself.
///
/// ```
/// use structout::Template;
///
/// let template = Template::new(r#"Films with {actor}, as in {"year": 1988}"#);
/// let prompt = template.render([("actor", "Tom {Hanks}")])?;
/// assert_eq!(prompt.messages()[0].text, r#"Films with Tom {Hanks}, as in {"year": 1988}"#);
/// assert!(template.render([("actress", "Meg Ryan")]).is_err());
/// # Ok::<(), structout::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Template(String);

impl Template {
    /// Creates a template from its text, such as `include_str!("prompt.txt")`.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Fills in the parameters. The error names every parameter that has no value.
    pub fn render<'a>(
        &self,
        parameters: impl IntoIterator<Item = (&'a str, impl Display)>,
    ) -> Result<Prompt, Error> {
        let values: BTreeMap<_, _> = parameters
            .into_iter()
            .map(|(name, value)| (name, value.to_string()))
            .collect();
        let mut text = String::new();
        let mut slots = Vec::new();
        let mut missing = Vec::new();
        let mut rest = self.0.trim_start_matches('\u{feff}');
        while let Some(at) = rest.find('{') {
            text.push_str(&rest[..at]);
            rest = &rest[at + 1..];
            if let Some((name, after)) = parameter(rest) {
                match values.get(name) {
                    Some(value) => text.push_str(value),
                    None if name == "format" => slots.push(text.len()),
                    None => missing.push(name),
                }
                rest = after;
            } else if let Some((name, after)) = escaped_parameter(rest) {
                text.extend(["{", name, "}"]);
                rest = after;
            } else {
                text.push('{');
            }
        }
        if !missing.is_empty() {
            return Err(lacks_values(missing));
        }
        Ok(Prompt::with_format_slots(text + rest, slots))
    }
}

fn lacks_values(mut names: Vec<&str>) -> Error {
    names.sort_unstable();
    names.dedup();
    let names = names.join("}, {");
    let message = format!("the template needs a value for {{{names}}}");
    Error::new(ErrorKind::Config, message)
}

/// Splits `name}rest` into the name and the rest.
fn parameter(text: &str) -> Option<(&str, &str)> {
    let can_start_name = |c: char| c.is_alphabetic() || c == '_';
    let can_be_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
    if !text.starts_with(can_start_name) {
        return None;
    }
    let name_end = text.find(|c| !can_be_in_name(c))?;
    let (name, after_name) = text.split_at(name_end);
    let rest = after_name.strip_prefix('}')?;
    Some((name, rest))
}

/// Splits `{name}}rest` into the name and the rest.
fn escaped_parameter(text: &str) -> Option<(&str, &str)> {
    let (name, after) = parameter(text.strip_prefix('{')?)?;
    let rest = after.strip_prefix('}')?;
    Some((name, rest))
}
