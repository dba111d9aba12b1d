//! Parses the value of an `example` attribute.

use super::{Rules, number_literal, strip_groups};
use crate::pattern;
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, Lit};

pub struct Example {
    pub span: Span,
    pub value: Value,
}

pub enum Value {
    Bool(bool),
    Number(String),
    Text(String),
    List(Vec<Example>),
}

impl Example {
    pub(super) fn new(expr: &Expr) -> syn::Result<Self> {
        let value = match strip_groups(expr) {
            Expr::Array(array) => Value::List(
                array
                    .elems
                    .iter()
                    .map(Self::new)
                    .collect::<Result<_, _>>()?,
            ),
            Expr::Lit(literal) if let Lit::Str(text) = &literal.lit => Value::Text(text.value()),
            Expr::Lit(literal) if let Lit::Char(c) = &literal.lit => Value::Text(c.value().into()),
            Expr::Lit(literal) if let Lit::Bool(truth) = &literal.lit => Value::Bool(truth.value),
            other => {
                let Some(number) = number_literal(other) else {
                    let message = "an example is a literal, or an array of literals";
                    return Err(syn::Error::new_spanned(expr, message));
                };
                // Rust allows `1.`, and JSON does not.
                Value::Number(number.trim_end_matches('.').to_owned())
            }
        };
        let span = expr.span();
        Ok(Self { span, value })
    }

    pub fn json(&self) -> String {
        match &self.value {
            Value::Bool(truth) => truth.to_string(),
            Value::Number(digits) => digits.clone(),
            Value::Text(text) => json_string(text),
            Value::List(items) => {
                let items: Vec<_> = items.iter().map(Self::json).collect();
                format!("[{}]", items.join(","))
            }
        }
    }

    /// The span of a string in the example that does not match its pattern, if there is one.
    pub fn mismatch(&self, rules: &Rules) -> Option<Span> {
        match &self.value {
            Value::Text(text) => {
                let (_, translated) = rules.pattern.as_ref()?;
                (!pattern::matches(translated, text)).then_some(self.span)
            }
            Value::List(items) => {
                let rules = rules.items.as_ref()?;
                items.iter().find_map(|item| item.mismatch(rules))
            }
            Value::Bool(_) | Value::Number(_) => None,
        }
    }
}

fn json_string(text: &str) -> String {
    let escape = |c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        ..' ' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    let escaped: String = text.chars().map(escape).collect();
    format!("\"{escaped}\"")
}
