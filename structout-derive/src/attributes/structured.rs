//! `#[structured(..)]`.

use super::{Attributes, Item, Place, peel, rules, unknown_key};
use crate::errors::Errors;
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, LitStr, Token, WherePredicate};

pub(super) fn read(
    all: &mut Attributes,
    item: &Item,
    place: Place,
    errors: &mut Errors,
) -> syn::Result<()> {
    use Place::{Field, Type, Variant};
    match (&*item.name(), place) {
        ("description", _) => item.set(&mut all.description, item.value("\"..\"")?),
        ("check", Type | Field) => code(item, "my_function").map(|path| all.checks.push(path)),
        ("example", Field) => json(&item.value("\"..\"")?).map(|json| all.examples.push(json)),
        ("wire", Field) => item.set(&mut all.wire, code(item, "String")?),
        ("crate", Type) => item.set(&mut all.krate, code(item, "path::to::structout")?),
        ("bound", Type) => {
            let text: LitStr = item.value("\"T: Structured\"")?;
            let bounds =
                text.parse_with(Punctuated::<WherePredicate, Token![,]>::parse_terminated)?;
            item.set(&mut all.bound, bounds.into_iter().collect())
        }
        (name, Type | Field) if rules::KEYS.contains(&name) => all.rules.read(item, errors),
        (name, Variant) if rules::KEYS.contains(&name) || name == "check" => Err(item.error(
            format_args!("`{name}` belongs on a field: move it inside the variant"),
        )),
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
        (_, Variant) => Err(unknown_key(item, &["description"])),
        (_, Type) => Err(unknown_key(
            item,
            &[
                &["check", "description", "bound", "crate"],
                &rules::KEYS[..],
            ]
            .concat(),
        )),
        (_, Field) => Err(unknown_key(
            item,
            &[
                &rules::KEYS[..],
                &["check", "description", "example", "wire"],
            ]
            .concat(),
        )),
    }
}

/// A path or a type, also in quotes, as serde has them.
fn code<T: Parse>(item: &Item, example: &str) -> syn::Result<T> {
    item.value::<LitStr>(example)
        .map_or_else(|_| item.value(example), |quoted| quoted.parse())
}

fn json(expr: &Expr) -> syn::Result<String> {
    match peel(expr) {
        Expr::Array(array) => Ok(format!(
            "[{}]",
            array
                .elems
                .iter()
                .map(json)
                .collect::<syn::Result<Vec<_>>>()?
                .join(",")
        )),
        Expr::Lit(literal) if let Lit::Str(text) = &literal.lit => Ok(json_string(&text.value())),
        Expr::Lit(literal) if let Lit::Char(c) = &literal.lit => {
            Ok(json_string(&c.value().to_string()))
        }
        Expr::Lit(literal) if let Lit::Bool(truth) = &literal.lit => Ok(truth.value.to_string()),
        other => rules::number_literal(other)
            .map(|number| number.trim_end_matches('.').to_owned())
            .ok_or_else(|| {
                syn::Error::new_spanned(expr, "an example is a literal, or an array of literals")
            }),
    }
}

fn json_string(text: &str) -> String {
    let escape = |c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        ..' ' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
