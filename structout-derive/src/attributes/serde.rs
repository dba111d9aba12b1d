//! Parses `#[serde(..)]`. Each key is followed, ignored as irrelevant to decoding, or rejected.

use super::{Attributes, DefaultValue, Item, Place};
use crate::case::Case;
use crate::errors::Errors;
use syn::parse::Parse;
use syn::{ExprPath, Ident, LitStr};

pub(super) fn read(
    all: &mut Attributes,
    item: &Item,
    place: Place,
    errors: &mut Errors,
) -> syn::Result<()> {
    use Place::{Field, Type, Variant};
    let text = || item.value::<LitStr>("\"..\"").map(|text| text.value());
    match (&*item.name(), place) {
        ("rename", _) => for_reading(item, |name| item.set(&mut all.rename, name.value())),
        ("rename_all", Type | Variant) => {
            for_reading(item, |name| item.set(&mut all.rename_all, case(&name)?))
        }
        ("rename_all_fields", Type) => for_reading(item, |name| {
            item.set(&mut all.rename_all_fields, case(&name)?)
        }),
        ("alias", Variant | Field) => {
            all.aliases.push(text()?);
            Ok(())
        }
        ("default", Type | Field) => {
            let value = if item.value.is_some() {
                DefaultValue::Function(quoted(item)?)
            } else {
                DefaultValue::Trait
            };
            item.set(&mut all.default, (item.key.clone(), value))
        }
        ("deny_unknown_fields", Type) => item.set(&mut all.deny_unknown_fields, item.flag()?),
        ("tag", Type) => item.set(&mut all.tag, (item.key.clone(), text()?)),
        ("content", Type) => item.set(&mut all.content, (item.key.clone(), text()?)),
        ("untagged", Type | Variant) => item.set(&mut all.untagged, item.flag()?),
        ("transparent", Type) => item.set(&mut all.transparent, item.flag()?),
        ("from", Type) => item.set(&mut all.from, quoted(item)?),
        ("try_from", Type) => item.set(&mut all.try_from, quoted(item)?),
        ("skip" | "skip_deserializing", Variant | Field) => {
            all.skip = Some(item.flag()?);
            Ok(())
        }
        ("flatten", Field) => item.set(&mut all.flatten, item.flag()?),
        ("other", Variant) => item.set(&mut all.other, item.flag()?),
        ("deserialize_with", Field) => {
            item.set(&mut all.deserialize_with, (item.key.clone(), quoted(item)?))
        }
        ("with", Field) => {
            let mut path: ExprPath = quoted(item)?;
            let function = Ident::new("deserialize", item.key.span());
            path.path.segments.push(function.into());
            item.set(&mut all.deserialize_with, (item.key.clone(), path))
        }
        ("skip_serializing", Field) => {
            all.is_unwritten = true;
            Ok(())
        }

        ("into" | "crate" | "expecting", Type)
        | ("bound", _)
        | ("skip_serializing", Variant)
        | ("serialize_with" | "borrow", Variant | Field)
        | ("skip_serializing_if" | "getter", Field) => Ok(()),

        (name, _) => {
            let hint = hint_for(name);
            errors.add(
                &item.key,
                format_args!("structout cannot follow `#[serde({name})]` here: {hint}"),
            );
            Ok(())
        }
    }
}

/// The hint for a key that is not supported where it is used.
fn hint_for(key: &str) -> &'static str {
    match key {
        "remote" => "describe the foreign field with `#[structured(wire = ..)]`",
        "variant_identifier" | "field_identifier" => "use a plain enum",
        "with" | "deserialize_with" => "put it on a field",
        _ => "check its spelling and its place",
    }
}

/// Passes `take` the value of `key = ".."`, or the `deserialize` half of
/// `key(serialize = "..", deserialize = "..")`.
fn for_reading(item: &Item, mut take: impl FnMut(LitStr) -> syn::Result<()>) -> syn::Result<()> {
    let Some(halves) = item.nested() else {
        return take(item.value("\"..\"")?);
    };
    for half in halves? {
        match &*half.name() {
            "deserialize" => take(half.value("\"..\"")?)?,
            "serialize" => {}
            _ => return Err(super::unknown_key(&half, &["serialize", "deserialize"])),
        }
    }
    Ok(())
}

fn case(name: &LitStr) -> syn::Result<Case> {
    let known = Case::ALL.iter().find(|(known, _)| *known == name.value());
    let Some((_, case)) = known else {
        let choices = Case::ALL.map(|(name, _)| name).join(", ");
        let message = format!("unknown case: use one of {choices}");
        return Err(syn::Error::new(name.span(), message));
    };
    Ok(*case)
}

fn quoted<T: Parse>(item: &Item) -> syn::Result<T> {
    item.value::<LitStr>("\"..\"")?.parse()
}
