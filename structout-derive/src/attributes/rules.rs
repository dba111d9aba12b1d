//! Parses the constraints in `#[structured(..)]`.

use super::{Item, strip_groups, unknown_key};
use crate::errors::Errors;
use crate::pattern;
use proc_macro2::Span;
use syn::{Expr, Ident, Lit, LitStr, RangeLimits, UnOp};

pub(super) const KEYS: [&str; 9] = [
    "range",
    "exclusive_min",
    "multiple_of",
    "len",
    "pattern",
    "format",
    "unique",
    "quoted",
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
    /// Like `min_len`, but a string is measured in bytes.
    pub min_size: Option<Expr>,
    pub max_size: Option<Expr>,
    /// The pattern as written, and its translation for Rust's `regex`.
    pub pattern: Option<(LitStr, String)>,
    /// A variant of the runtime's `Format`.
    pub format: Option<Ident>,
    pub unique: Option<Ident>,
    pub quoted: Option<Ident>,
    /// Whether the field's struct or enum is `quoted`.
    pub inherits_quoted: bool,
    pub items: Option<Box<Rules>>,
    /// Bounds from other crates' attributes. The tightest of all bounds applies.
    pub more_bounds: Vec<Rules>,
}

#[derive(Clone)]
pub struct Bound {
    pub value: Expr,
    pub exclusive: bool,
}

impl Bound {
    pub(super) fn inclusive(value: Expr) -> Self {
        Self {
            value,
            exclusive: false,
        }
    }

    pub(super) fn exclusive(value: Expr) -> Self {
        Self {
            value,
            exclusive: true,
        }
    }
}

impl Rules {
    pub(super) fn read(&mut self, item: &Item, errors: &mut Errors) -> syn::Result<()> {
        match &*item.name() {
            "range" => self.read_range(item)?,
            "exclusive_min" => item.set(&mut self.min, Bound::exclusive(item.value("0")?))?,
            "multiple_of" => item.set(&mut self.multiple_of, item.value("5")?)?,
            "len" => self.read_len(item)?,
            "pattern" => self.read_pattern(item)?,
            "format" => {
                let name: LitStr = item.value("\"email\"")?;
                item.set(&mut self.format, format(&name)?)?;
            }
            "unique" => item.set(&mut self.unique, item.flag()?)?,
            "quoted" => item.set(&mut self.quoted, item.flag()?)?,
            "items" => self.read_items(item, errors)?,
            _ => return Err(unknown_key(item, &KEYS)),
        }
        self.note_key(&item.key);
        Ok(())
    }

    pub(super) fn note_key(&mut self, key: &Ident) {
        // Prefer another key to `quoted`: any type takes `quoted`, so the other key is the one that
        // may be misplaced.
        if self.first_key.as_ref().is_none_or(|key| key == "quoted") {
            self.first_key = Some(key.clone());
        }
    }

    /// Removes and returns `quoted`, for a type that passes it on to its fields.
    pub fn take_quoted(&mut self) -> Option<Ident> {
        self.first_key.take_if(|key| key == "quoted");
        self.quoted.take()
    }

    fn read_range(&mut self, item: &Item) -> syn::Result<()> {
        let example = "1..=5";
        let range: Expr = item.value(example)?;
        let Some(ends) = RangeEnds::of_range(&range) else {
            return Err(item.error(format_args!("write this as `range = {example}`")));
        };
        if let Some(min) = ends.min {
            item.set(&mut self.min, Bound::inclusive(min))?;
        }
        if let Some(max) = ends.max {
            item.set(&mut self.max, max)?;
        }
        Ok(())
    }

    fn read_len(&mut self, item: &Item) -> syn::Result<()> {
        let len: Expr = item.value("1..=80")?;
        let ends = RangeEnds::of_range(&len).unwrap_or_else(|| RangeEnds::exactly(len));
        if let Some(min) = ends.min {
            item.set(&mut self.min_len, min)?;
        }
        if let Some(max) = ends.max {
            item.set(&mut self.max_len, max)?;
        }
        Ok(())
    }

    fn read_pattern(&mut self, item: &Item) -> syn::Result<()> {
        let source: LitStr = item.value("\"^[A-Z]+$\"")?;
        let translated = pattern::translate(&source.value())
            .map_err(|why| syn::Error::new(source.span(), format_args!("bad pattern: {why}")))?;
        item.set(&mut self.pattern, (source, translated))
    }

    fn read_items(&mut self, item: &Item, errors: &mut Errors) -> syn::Result<()> {
        let Some(nested) = item.nested() else {
            return Err(item.error("write this as `items(len = 1..=80)`"));
        };
        let mut rules = Self::default();
        for inner in nested? {
            let outcome = rules.read(&inner, errors);
            errors.keep(outcome);
        }
        item.set(&mut self.items, Box::new(rules))
    }
}

struct RangeEnds {
    /// The lower bound, always inclusive, since no Rust range excludes its start.
    min: Option<Expr>,
    max: Option<Bound>,
}

impl RangeEnds {
    fn of_range(expr: &Expr) -> Option<Self> {
        let Expr::Range(range) = strip_groups(expr) else {
            return None;
        };
        let exclusive = matches!(range.limits, RangeLimits::HalfOpen(_));
        let start = range.start.as_deref().cloned();
        let end = range.end.as_deref().cloned();
        Some(Self {
            min: start,
            max: end.map(|value| Bound { value, exclusive }),
        })
    }

    fn exactly(value: Expr) -> Self {
        Self {
            min: Some(value.clone()),
            max: Some(Bound::inclusive(value)),
        }
    }
}

fn format(name: &LitStr) -> syn::Result<Ident> {
    let known = FORMATS.iter().find(|(known, _)| *known == name.value());
    let Some((_, variant)) = known else {
        let choices = FORMATS.map(|(name, _)| name).join(", ");
        let message = format!("unknown format: use one of {choices}");
        return Err(syn::Error::new(name.span(), message));
    };
    Ok(Ident::new(variant, Span::call_site()))
}

/// The decimal digits of a number literal, with its sign. `None` for any other expression.
pub fn number_literal(expr: &Expr) -> Option<String> {
    match strip_groups(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(integer) => Some(integer.base10_digits().to_owned()),
            Lit::Float(float) => Some(float.base10_digits().to_owned()),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            let digits = number_literal(&unary.expr)?;
            if digits.starts_with('-') {
                return None;
            }
            Some(format!("-{digits}"))
        }
        _ => None,
    }
}
