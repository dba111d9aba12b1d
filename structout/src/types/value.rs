//! Free-form JSON.

use crate::decode::Edit;
use crate::read::NodeKind;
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
            NodeKind::Plain => Ok(plain(input)),
            NodeKind::String | NodeKind::Word => String::decode(input).map(Self::String),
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
            _ => input.is_complete().then(|| Self::decode(input).ok())?,
        }
    }
}

/// With no type to go by, an untyped scalar is a number or a boolean only if JSON would say so.
fn plain(input: Input<'_>) -> Value {
    let text = input.text();
    match text.parse() {
        Ok(scalar @ (Value::Number(_) | Value::Bool(_))) => {
            input
                .cx
                .fix(input.index, None, Edit::Json(scalar.to_string()));
            scalar
        }
        _ => Value::String(text.into_owned()),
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
        f64::decode(input)?;
        input
            .text()
            .trim()
            .parse()
            .map_err(|_| input.wrong("a JSON number"))
    }
}
