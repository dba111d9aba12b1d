//! Free-form JSON.

use crate::read::{NodeKind, flags, kind_of_token};
use crate::shape::{Kind, Shape};
use crate::{Input, Invalid, Structured};
use serde_json::{Map, Number, Value};

impl Structured for Value {
    const SHAPE: &'static Shape = &Shape { kind: Kind::Any };
    type Partial = Self;

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        match input.node().kind {
            NodeKind::Null => Ok(Self::Null),
            NodeKind::Bool => input.boolean().map(Self::Bool),
            NodeKind::Number => Number::decode(input).map(Self::Number),
            NodeKind::Plain | NodeKind::Word => unquoted(input),
            NodeKind::String => String::decode(input).map(Self::String),
            NodeKind::Array => Vec::decode(input).map(Self::Array),
            NodeKind::Object => Map::decode(input).map(Self::Object),
            NodeKind::Missing => Err(input.mismatch("a value")),
        }
    }

    fn partial(input: Input<'_>) -> Option<Self> {
        match input.node().kind {
            NodeKind::Array => Vec::<Self>::partial(input).map(Self::Array),
            NodeKind::Object => Map::partial(input).map(Self::Object),
            NodeKind::String => String::partial(input).map(Self::String),
            _ if input.is_complete() => Self::decode(input).ok(),
            _ => None,
        }
    }
}

/// Decodes text without quotes. With no type to go by, it is a number or a boolean only if it plainly is one.
fn unquoted(input: Input<'_>) -> Result<Value, Invalid> {
    if input.is_null() {
        return input.unit().map(|()| Value::Null);
    }
    let text = input.text();
    // `+1` and `.5` are numbers, but `007` would lose its zeros.
    let is_numeral = input.node().kind == NodeKind::Word
        && !input.node().has(flags::GUESSED)
        && text.starts_with(['+', '-', '.']);
    match kind_of_token(&text) {
        NodeKind::Bool => input.boolean().map(Value::Bool),
        kind if kind == NodeKind::Number || is_numeral => input.exact_number().map(Value::Number),
        _ => String::decode(input).map(Value::String),
    }
}

impl Structured for Map<String, Value> {
    const SHAPE: &'static Shape = &Shape {
        kind: Kind::Map {
            key: String::SHAPE,
            value: Value::SHAPE,
        },
    };
    type Partial = Self;

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        input.map(
            String::decode,
            Value::decode,
            |map: &mut Self, key, value| map.insert(key, value).is_none(),
        )
    }

    fn partial(input: Input<'_>) -> Option<Self> {
        input.peek_entries(String::decode, Value::partial)
    }
}

impl Structured for Number {
    const SHAPE: &'static Shape = f64::SHAPE;
    whole_or_nothing!();

    fn decode(input: Input<'_>) -> Result<Self, Invalid> {
        input.exact_number()
    }
}
