//! The keywords of one schema, and the prompt's wording of those that hold no subschema.

use crate::render::{QUOTED, QUOTED_NOTE};
use crate::schema::{Json, Object, Types};
use std::str::FromStr;

/// The natural bounds of integers of 32 bits and more, which the prompt omits. They cost many tokens,
/// and no honest answer comes near them.
const NATURAL_MINIMA: [i128; 3] = [i32::MIN as i128, i64::MIN as i128, i128::MIN];
const NATURAL_MAXIMA: [u128; 6] = [
    i32::MAX as u128,
    u32::MAX as u128,
    i64::MAX as u128,
    u64::MAX as u128,
    i128::MAX as u128,
    u128::MAX,
];

/// The keywords that the prompt does not yet express. Any that is left at the end would be lost.
pub(super) struct Keywords<'a> {
    left: Vec<&'a (String, Json)>,
}

impl<'a> Keywords<'a> {
    pub fn of(schema: &'a Object) -> Self {
        let left = schema.members.iter().collect();
        Self { left }
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.left.iter().any(|member| member.0 == keyword)
    }

    pub fn take(&mut self, keyword: &str) -> Option<&'a Json> {
        let position = self.left.iter().position(|member| member.0 == keyword)?;
        let member = self.left.swap_remove(position);
        Some(&member.1)
    }

    /// Takes the keyword only if `read` understands its value. Any other value is left over.
    pub fn take_as<T>(
        &mut self,
        keyword: &str,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Option<T> {
        let member: &'a (String, Json) = self.left.iter().copied().find(|own| own.0 == keyword)?;
        let value = read(&member.1)?;
        self.take(keyword);
        Some(value)
    }

    pub fn are_all_taken(&self) -> bool {
        self.left.is_empty()
    }

    /// The constraints on values of `kinds`, which are some or all of the `declared` ones.
    pub fn limits(&mut self, kinds: Types, declared: Types) -> Vec<String> {
        let mut limits = Vec::new();
        // A `null` is never a quote, so the note may stand before it.
        if kinds.with(Types::NULL).covers(declared) && self.take_as(QUOTED, boolean) == Some(true) {
            limits.push(QUOTED_NOTE.to_owned());
        }
        if kinds.meets(Types::NUMBER) {
            limits.extend(self.range(kinds));
            let step = self.take_as("multipleOf", number);
            limits.extend(step.map(|step| format!("multiple of {step}")));
        }
        if kinds.meets(Types::STRING) {
            limits.extend(self.length("minLength", "maxLength", "chars"));
        }
        if kinds.meets(Types::ARRAY) {
            limits.extend(self.length("minItems", "maxItems", "items"));
            if self.take_as("uniqueItems", boolean) == Some(true) {
                limits.push("unique".to_owned());
            }
        }
        if kinds.meets(Types::OBJECT) {
            limits.extend(self.length("minProperties", "maxProperties", "keys"));
        }
        // `not` holds for every type, so it cannot stand after just one of several.
        if kinds == declared {
            let excluded = self.take_as("not", sole_constant);
            limits.extend(excluded.map(|value| format!("not {value}")));
        }
        // OpenAPI gives formats to numbers too, as in `int32`.
        let formatted = if declared.meets(Types::STRING) {
            Types::STRING
        } else {
            Types::NUMBER
        };
        if kinds.meets(formatted) {
            limits.extend(self.take_as("format", one_line).map(str::to_owned));
        }
        if kinds.meets(Types::STRING) {
            let pattern = self.take_as("pattern", one_line);
            limits.extend(pattern.map(|pattern| format!("matches {pattern}")));
        }
        limits
    }

    fn range(&mut self, kinds: Types) -> Vec<String> {
        let mut min = self.take_as("minimum", number);
        let mut max = self.take_as("maximum", number);
        let above = self.take_as("exclusiveMinimum", number);
        let below = self.take_as("exclusiveMaximum", number);
        if !kinds.meets(Types::FRACTION) {
            min = min.filter(|min| !is_among(min, &NATURAL_MINIMA));
            max = max.filter(|max| !is_among(max, &NATURAL_MAXIMA));
        }
        let is_inclusive = above.is_none() && below.is_none();
        if is_inclusive
            && let Some(min) = min
            && let Some(max) = max
        {
            return vec![format!("{min} to {max}")];
        }
        [(">=", min), (">", above), ("<=", max), ("<", below)]
            .into_iter()
            .filter_map(|(sign, bound)| bound.map(|bound| format!("{sign}{bound}")))
            .collect()
    }

    fn length(&mut self, min_keyword: &str, max_keyword: &str, unit: &str) -> Option<String> {
        let min = self.take_as(min_keyword, count).unwrap_or(0);
        match self.take_as(max_keyword, count) {
            None if min == 0 => None,
            None => Some(format!("{min}+ {unit}")),
            Some(max) if min == 0 => Some(format!("up to {max} {unit}")),
            Some(max) if min == max => Some(format!("{max} {unit}")),
            Some(max) => Some(format!("{min} to {max} {unit}")),
        }
    }

    pub fn samples(&mut self) -> Vec<String> {
        let mut samples = Vec::new();
        if let Some(default) = self.take("default") {
            samples.push(format!("default {default}"));
        }
        let examples = self.take_as("examples", array).unwrap_or_default();
        if !examples.is_empty() {
            let texts: Vec<String> = examples.iter().map(Json::to_string).collect();
            samples.push(format!("e.g. {}", texts.join(", ")));
        }
        samples
    }
}

pub(super) fn array(value: &Json) -> Option<&[Json]> {
    match value {
        Json::Array(items) => Some(items.as_slice()),
        _ => None,
    }
}

pub(super) fn boolean(value: &Json) -> Option<bool> {
    token(value)?.parse().ok()
}

pub(super) fn count(value: &Json) -> Option<usize> {
    token(value)?.parse().ok()
}

pub(super) fn is_line_break(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn token(value: &Json) -> Option<&str> {
    match value {
        Json::Token(token) => Some(token.as_str()),
        _ => None,
    }
}

/// The digits as written, which an `f64` would round.
fn number(value: &Json) -> Option<&str> {
    value.as_number().and(token(value))
}

fn is_among<T: FromStr + PartialEq>(digits: &str, limits: &[T]) -> bool {
    digits
        .parse::<T>()
        .is_ok_and(|bound| limits.contains(&bound))
}

/// Text that can stand in the prompt without quotes.
fn one_line(value: &Json) -> Option<&str> {
    let text = value.as_str()?;
    let is_one_line = !text.is_empty() && !text.contains(is_line_break);
    is_one_line.then_some(text)
}

fn sole_constant(schema: &Json) -> Option<&Json> {
    match schema.as_object()?.members.as_slice() {
        [(keyword, value)] if keyword == "const" => Some(value),
        _ => None,
    }
}
