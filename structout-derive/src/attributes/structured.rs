//! Parses `#[structured(..)]`.

use super::{Attributes, Example, Item, Place, rules, unknown_key};
use crate::errors::Errors;
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::{Expr, LitStr, Token, WherePredicate};

pub(super) fn read(
    all: &mut Attributes,
    item: &Item,
    place: Place,
    errors: &mut Errors,
) -> syn::Result<()> {
    use Place::{Field, Type, Variant};
    match (&*item.name(), place) {
        ("description", _) => item.set(&mut all.description, item.value("\"..\"")?),
        ("check", Type | Field) => {
            all.checks.push(code(item, "my_function")?);
            Ok(())
        }
        ("example", Field) => {
            let example: Expr = item.value("\"..\"")?;
            all.examples.push(Example::new(&example)?);
            Ok(())
        }
        ("wire", Field) => item.set(&mut all.wire, code(item, "String")?),
        ("crate", Type) => item.set(&mut all.krate, code(item, "path::to::structout")?),
        ("bound", Type) => {
            let text: LitStr = item.value("\"T: Structured\"")?;
            let bounds =
                text.parse_with(Punctuated::<WherePredicate, Token![,]>::parse_terminated)?;
            item.set(&mut all.bound, bounds.into_iter().collect())
        }
        (name, Type | Field) if rules::KEYS.contains(&name) => all.rules.read(item, errors),
        (name, Variant) if is_constraint(name) => Err(item.error(format_args!(
            "`{name}` belongs on a field: move it inside the variant"
        ))),
        (name @ ("example" | "wire"), _) => {
            Err(item.error(format_args!("`{name}` belongs on a field: move it there")))
        }
        (name @ ("crate" | "bound"), _) => {
            Err(item.error(format_args!("`{name}` belongs on the type: move it there")))
        }
        (name @ ("min" | "max" | "minimum" | "maximum" | "exclusive_max"), _) => {
            Err(item.error(format_args!(
                "there is no `{name}`: write `range = 1..=5`, `1..` or `..5`, or `len` for a length"
            )))
        }
        _ => Err(unknown_key(item, &keys_at(place))),
    }
}

fn is_constraint(key: &str) -> bool {
    rules::KEYS.contains(&key) || key == "check"
}

/// The valid keys, in the order that an error lists them.
fn keys_at(place: Place) -> Vec<&'static str> {
    let mut keys = Vec::new();
    match place {
        Place::Type => {
            keys.extend(["check", "description", "bound", "crate"]);
            keys.extend(rules::KEYS);
        }
        Place::Variant => keys.push("description"),
        Place::Field => {
            keys.extend(rules::KEYS);
            keys.extend(["check", "description", "example", "wire"]);
        }
    }
    keys
}

/// Parses a path or a type, either bare or in quotes as serde writes them.
pub(super) fn code<T: Parse>(item: &Item, example: &str) -> syn::Result<T> {
    match item.value::<LitStr>(example) {
        Ok(quoted) => quoted.parse(),
        Err(_) => item.value(example),
    }
}
