//! The constraints in `#[structured(..)]`.

use super::{Item, peel, unknown_key};
use crate::errors::Errors;
use crate::pattern;
use proc_macro2::Span;
use syn::{Expr, Ident, Lit, LitStr, RangeLimits, UnOp};

pub(super) const KEYS: [&str; 8] = [
    "range",
    "exclusive_min",
    "multiple_of",
    "len",
    "pattern",
    "format",
    "unique",
    "items",
];

const FORMATS: [(&str, &str); 7] = [
    ("email", "Email"),
    ("uri", "Uri"),
    ("uuid", "Uuid"),
    ("date", "Date"),
    ("date-time", "DateTime"),
    ("ipv4", "Ipv4"),
    ("ipv6", "Ipv6"),
];

#[derive(Default, Clone)]
pub struct Rules {
    /// The first constraint's key. `None` if there are no constraints.
    pub first_key: Option<Ident>,
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    pub multiple_of: Option<Expr>,
    pub min_len: Option<Expr>,
    pub max_len: Option<Bound>,
    /// As written, and as translated.
    pub pattern: Option<(LitStr, String)>,
    /// A variant of the runtime's `Format`.
    pub format: Option<Ident>,
    pub unique: Option<Ident>,
    pub items: Option<Box<Rules>>,
}

#[derive(Clone)]
pub struct Bound {
    pub value: Expr,
    pub exclusive: bool,
}

impl Rules {
    pub(super) fn read(&mut self, item: &Item, errors: &mut Errors) -> syn::Result<()> {
        match &*item.name() {
            "range" => {
                let example = "1..=5";
                let (min, max) = ends(&item.value(example)?)
                    .ok_or_else(|| item.error(format_args!("write this as `range = {example}`")))?;
                min.map_or(Ok(()), |value| {
                    item.set(
                        &mut self.min,
                        Bound {
                            value,
                            exclusive: false,
                        },
                    )
                })?;
                max.map_or(Ok(()), |max| item.set(&mut self.max, max))?;
            }
            "exclusive_min" => item.set(
                &mut self.min,
                Bound {
                    value: item.value("0")?,
                    exclusive: true,
                },
            )?,
            "multiple_of" => item.set(&mut self.multiple_of, item.value("5")?)?,
            "len" => {
                let len: Expr = item.value("1..=80")?;
                let (min, max) = ends(&len).unwrap_or((
                    Some(len.clone()),
                    Some(Bound {
                        value: len,
                        exclusive: false,
                    }),
                ));
                min.map_or(Ok(()), |min| item.set(&mut self.min_len, min))?;
                max.map_or(Ok(()), |max| item.set(&mut self.max_len, max))?;
            }
            "pattern" => {
                let source: LitStr = item.value("\"^[A-Z]+$\"")?;
                let translated = pattern::translate(&source.value()).map_err(|why| {
                    syn::Error::new(source.span(), format_args!("bad pattern: {why}"))
                })?;
                item.set(&mut self.pattern, (source, translated))?;
            }
            "format" => item.set(&mut self.format, format(&item.value("\"email\"")?)?)?,
            "unique" => item.set(&mut self.unique, item.flag()?)?,
            "items" => {
                let mut rules = Self::default();
                for inner in item
                    .nested()
                    .ok_or_else(|| item.error("write this as `items(len = 1..=80)`"))??
                {
                    let outcome = rules.read(&inner, errors);
                    errors.keep(outcome);
                }
                item.set(&mut self.items, Box::new(rules))?;
            }
            _ => return Err(unknown_key(item, &KEYS)),
        }
        self.first_key.get_or_insert_with(|| item.key.clone());
        Ok(())
    }
}

fn ends(expr: &Expr) -> Option<(Option<Expr>, Option<Bound>)> {
    let Expr::Range(range) = peel(expr) else {
        return None;
    };
    let exclusive = matches!(range.limits, RangeLimits::HalfOpen(_));
    Some((
        range.start.as_deref().cloned(),
        range
            .end
            .as_deref()
            .cloned()
            .map(|value| Bound { value, exclusive }),
    ))
}

fn format(name: &LitStr) -> syn::Result<Ident> {
    let known = FORMATS.iter().find(|(known, _)| *known == name.value());
    known
        .map(|(_, variant)| Ident::new(variant, Span::call_site()))
        .ok_or_else(|| {
            syn::Error::new(
                name.span(),
                format_args!(
                    "unknown format: use one of {}",
                    FORMATS.map(|(name, _)| name).join(", ")
                ),
            )
        })
}

/// The decimal digits of a number that is written out.
pub fn number_literal(expr: &Expr) -> Option<String> {
    match peel(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(integer) => Some(integer.base10_digits().to_owned()),
            Lit::Float(float) => Some(float.base10_digits().to_owned()),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => number_literal(&unary.expr)
            .filter(|digits| !digits.starts_with('-'))
            .map(|digits| format!("-{digits}")),
        _ => None,
    }
}
