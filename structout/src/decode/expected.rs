//! The wording of what a shape expects, for violations.

use crate::shape::{Enum, Kind, Shape, Tagging};
use std::fmt::{self, Display};

pub(super) fn expected(shape: &'static Shape) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str(match &shape.present().kind {
            Kind::Null => "null",
            Kind::Bool => "a boolean",
            Kind::Integer { .. } => "an integer",
            Kind::Float | Kind::Decimal => "a number",
            Kind::String => "a string",
            Kind::List(_) | Kind::Tuple(_) => "an array",
            Kind::Enum(choice) => match choice.tagging {
                Tagging::External => return one_of(choice).fmt(f),
                Tagging::Untagged => "a value",
                Tagging::Internal { .. } | Tagging::Adjacent { .. } => "an object",
            },
            Kind::Object(_) | Kind::Map { .. } => "an object",
            _ => "a value",
        })
    })
}

pub(super) fn one_of(choice: &Enum) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("one of ")?;
        for (position, variant) in choice.variants.iter().enumerate() {
            let separator = if position == 0 { "" } else { ", " };
            write!(f, "{separator}{:?}", variant.name)?;
        }
        Ok(())
    })
}

/// The kinds of value that an untagged enum takes.
pub(super) fn alternatives(choice: &Enum) -> impl Display {
    fmt::from_fn(move |f| {
        let mut kinds: Vec<_> = choice
            .variants
            .iter()
            .map(|variant| expected(variant.untagged()).to_string())
            .collect();
        kinds.dedup();
        f.write_str(&kinds.join(" or "))
    })
}

/// A count of `unit`s from `min` to `max`.
pub(super) fn between(min: usize, max: usize, unit: &str) -> impl Display {
    fmt::from_fn(move |f| match (min, max) {
        _ if min == max => write!(f, "exactly {}", counted(min, unit)),
        (0, _) => write!(f, "at most {}", counted(max, unit)),
        (_, usize::MAX) => write!(f, "at least {}", counted(min, unit)),
        _ => write!(f, "{min} to {}", counted(max, unit)),
    })
}

pub(super) fn counted(count: usize, unit: &str) -> impl Display {
    let plural = if count == 1 { "" } else { "s" };
    fmt::from_fn(move |f| write!(f, "{count} {unit}{plural}"))
}
