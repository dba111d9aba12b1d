//! Reads the attributes of a type, a variant or a field.

mod example;
mod foreign;
mod rules;
mod serde;
mod structured;

pub use example::{Example, Value};
pub use foreign::UnsupportedRule;
pub use rules::{Bound, Rules, number_literal};

use crate::case::Case;
use crate::errors::Errors;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprPath, Ident, Meta, Path, Token, Type, WherePredicate};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Type,
    Variant,
    Field,
}

pub enum DefaultValue {
    Trait,
    Function(ExprPath),
}

/// The parsed attributes of a type, a variant or a field. Flags keep their key, to give errors a span.
#[derive(Default)]
pub struct Attributes {
    /// The lines of the doc comment, as expressions for `concat!`.
    pub doc: Vec<Expr>,
    pub order: Vec<Ident>,

    pub description: Option<Expr>,
    pub rules: Rules,
    pub checks: Vec<Expr>,
    pub examples: Vec<Example>,
    pub wire: Option<Type>,
    pub krate: Option<Path>,
    pub bound: Option<Vec<WherePredicate>>,
    pub unsupported: Vec<UnsupportedRule>,

    pub rename: Option<String>,
    pub aliases: Vec<String>,
    pub rename_all: Option<Case>,
    pub rename_all_fields: Option<Case>,
    pub default: Option<(Ident, DefaultValue)>,
    pub deny_unknown_fields: Option<Ident>,
    pub tag: Option<(Ident, String)>,
    pub content: Option<(Ident, String)>,
    pub untagged: Option<Ident>,
    pub transparent: Option<Ident>,
    pub from: Option<Type>,
    pub try_from: Option<Type>,
    pub skip: Option<Ident>,
    /// Whether serde leaves the field out when it writes.
    pub is_unwritten: bool,
    pub flatten: Option<Ident>,
    pub other: Option<Ident>,
    pub deserialize_with: Option<(Ident, ExprPath)>,
}

impl Attributes {
    pub fn read(attributes: &[Attribute], place: Place, errors: &mut Errors) -> Self {
        let mut all = Self::read_own(attributes, place, errors);
        foreign::follow(&mut all, attributes, None);
        all
    }

    pub fn of_field(field: &syn::Field, errors: &mut Errors) -> Self {
        let mut all = Self::read_own(&field.attrs, Place::Field, errors);
        foreign::follow(&mut all, &field.attrs, Some(&field.ty));
        all
    }

    /// The key of a schemars, validator or garde rule in `attribute`, if there is one.
    pub fn foreign_rule_in(attribute: &Attribute) -> Option<Ident> {
        let mut all = Self::default();
        foreign::follow(&mut all, std::slice::from_ref(attribute), None);
        all.rules
            .first_key
            .or(all.unsupported.pop().map(|rule| rule.key))
    }

    fn read_own(attributes: &[Attribute], place: Place, errors: &mut Errors) -> Self {
        let mut all = Self::default();
        for attribute in attributes {
            let Some(name) = attribute.path().get_ident().map(Ident::to_string) else {
                continue;
            };
            let read = match (&*name, &attribute.meta) {
                ("doc", Meta::NameValue(doc)) => {
                    all.doc.push(doc.value.clone());
                    continue;
                }
                ("order", _) => {
                    all.read_order(attribute, place, errors);
                    continue;
                }
                ("serde", _) => serde::read,
                ("structured", _) => structured::read,
                _ => continue,
            };
            let items = errors.keep(attribute.parse_args_with(Item::list));
            for item in items.unwrap_or_default() {
                let outcome = read(&mut all, &item, place, errors);
                errors.keep(outcome);
            }
        }
        all
    }

    pub fn has_rules(&self) -> bool {
        self.rules.first_key.is_some()
    }

    /// Whether there is a `default` that names no function.
    pub fn defaults_by_trait(&self) -> bool {
        matches!(self.default, Some((_, DefaultValue::Trait)))
    }

    /// The tag of an internally tagged enum, which shares an object with the variant's fields.
    pub fn inner_tag(&self) -> Option<&str> {
        match (&self.tag, &self.content) {
            (Some((_, tag)), None) => Some(tag.as_str()),
            _ => None,
        }
    }

    fn read_order(&mut self, attribute: &Attribute, place: Place, errors: &mut Errors) {
        if place == Place::Field {
            errors.add(
                attribute,
                "`order` belongs on the struct, as in `#[order(name, age)]`",
            );
            return;
        }
        match attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated) {
            Ok(names) => self.order.extend(names),
            Err(_) => errors.add(
                attribute,
                "`order` takes the Rust names of fields, as in `#[order(name, age)]`",
            ),
        }
    }
}

/// One item of an attribute: `key`, `key = value` or `key(list)`. Items are split before they are
/// interpreted, so that one mistake does not hide the next.
struct Item {
    key: Ident,
    value: Option<TokenStream>,
    list: Option<TokenStream>,
}

impl Item {
    fn list(input: ParseStream<'_>) -> syn::Result<Vec<Self>> {
        let items = Punctuated::<Self, Token![,]>::parse_terminated(input)?;
        Ok(items.into_iter().collect())
    }

    fn name(&self) -> String {
        self.key.to_string()
    }

    fn error(&self, message: impl std::fmt::Display) -> syn::Error {
        syn::Error::new(self.key.span(), message)
    }

    /// Parses the value after `=`. `example` is a valid value to show in the error message.
    fn value<T: Parse>(&self, example: &str) -> syn::Result<T> {
        let parsed = self.value.clone().and_then(|value| syn::parse2(value).ok());
        parsed.ok_or_else(|| self.error(format_args!("write this as `{} = {example}`", self.key)))
    }

    fn nested(&self) -> Option<syn::Result<Vec<Self>>> {
        self.list.clone().map(|list| Self::list.parse2(list))
    }

    fn flag(&self) -> syn::Result<Ident> {
        let has_argument = self.value.is_some() || self.list.is_some();
        if has_argument {
            return Err(self.error(format_args!(
                "`{0}` takes no value: write just `{0}`",
                self.key
            )));
        }
        Ok(self.key.clone())
    }

    fn set<T>(&self, slot: &mut Option<T>, value: T) -> syn::Result<()> {
        let earlier = slot.replace(value);
        if earlier.is_some() {
            return Err(self.error(format_args!("`{}` is given twice: remove one", self.key)));
        }
        Ok(())
    }
}

impl Parse for Item {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let key = input.call(<Ident as syn::ext::IdentExt>::parse_any)?;
        let mut item = Self {
            key,
            value: None,
            list: None,
        };
        if input.peek(syn::token::Paren) {
            let list;
            syn::parenthesized!(list in input);
            item.list = Some(list.parse()?);
        } else if input.parse::<Option<Token![=]>>()?.is_some() {
            item.value = Some(value_tokens(input)?);
        }
        Ok(item)
    }
}

/// The tokens up to the comma that ends a value. A type or a path may have commas of its own.
fn value_tokens(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    if is_whole_type(input) {
        return Ok(input.parse::<Type>()?.into_token_stream());
    }
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

/// Whether the tokens up to the next item parse as one type.
fn is_whole_type(input: ParseStream<'_>) -> bool {
    let fork = input.fork();
    if fork.parse::<Type>().is_err() {
        return false;
    }
    fork.is_empty() || fork.peek(Token![,])
}

/// An expression without the invisible groups of `macro_rules!`, and without parentheses.
pub fn strip_groups(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Group(group) => &group.expr,
            Expr::Paren(paren) => &paren.expr,
            _ => return expr,
        };
    }
}

/// The error for an unknown key. It lists the valid keys, and suggests the most similar one.
fn unknown_key(item: &Item, valid: &[&str]) -> syn::Error {
    let key = item.name();
    let hint = match nearest(&key, valid) {
        Some(name) => format!("did you mean `{name}`? "),
        None => String::new(),
    };
    let choices = valid.join("`, `");
    item.error(format_args!(
        "unknown attribute `{key}` here: {hint}The choices are `{choices}`"
    ))
}

/// The valid key most similar to `key`, if it is similar enough.
fn nearest<'a>(key: &str, valid: &[&'a str]) -> Option<&'a str> {
    let best = valid
        .iter()
        .copied()
        .max_by_key(|name| similarity(name, key))?;
    let shares_half = 2 * similarity(best, key) >= best.len().max(3);
    shares_half.then_some(best)
}

/// How many characters two words share at their starts and at their ends.
fn similarity(left: &str, right: &str) -> usize {
    let at_start = shared_run(left.chars(), right.chars());
    let at_end = shared_run(left.chars().rev(), right.chars().rev());
    at_start + at_end
}

fn shared_run(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    left.zip(right).take_while(|(a, b)| a == b).count()
}
