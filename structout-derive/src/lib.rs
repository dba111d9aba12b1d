//! The derive macro of `structout`. Use it through that crate.
//!
//! The stages are `attributes`, `model`, `checks` and `emit`. One checked model gives both the
//! shape and the decoder, so the two cannot disagree.

mod attributes;
mod case;
mod checks;
mod emit;
mod errors;
mod generics;
mod model;
mod pattern;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a type's JSON Schema, format prompt and validating parser.
///
/// It follows the type's `#[serde(..)]` attributes, whether or not serde is derived too, and the rules
/// of schemars, validator and garde. One that it cannot follow fails the build, unless there is a `check`.
///
/// | Attribute | On | Effect |
/// | --- | --- | --- |
/// | `#[order(a, b)]` | struct, variant | Puts these fields first |
/// | `range = 1..=5`, `exclusive_min = 0`, `multiple_of = 5` | number | Bounds, as literals or constants |
/// | `len = 1..=80` | string, list, map | Characters, items or keys |
/// | `pattern = "^[A-Z]+$"`, `format = "email"` | string | As in JSON Schema |
/// | `unique`, `items(len = 1..)` | list | No repeats; constraints on each item |
/// | `quoted` | string, number, date; struct, enum | The value, or each such field, must be in the source: see `Structured::extract` |
/// | `check = path` | field, type | Your own `fn(&T) -> Result<(), impl Display>` |
/// | `description = ".."` | field, variant, type | Replaces the doc comment |
/// | `example = ..` | field | A literal, or an array of literals, that keeps the field's constraints |
/// | `wire = Type` | field | Validates as `Type`, then reads the field through serde |
/// | `bound = ".."`, `crate = path` | type | Replace the inferred bounds and the path of `structout` |
///
/// All but `order` go inside `#[structured(..)]`.
#[proc_macro_derive(Structured, attributes(structured, order, serde))]
pub fn derive_structured(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut errors = errors::Errors::default();
    let model = model::Model::new(&input, &mut errors);
    checks::check(&model, &mut errors);
    let mut output = emit::expand(&model, errors.prevents_impl());
    output.extend(errors.into_tokens());
    output.into()
}
