//! Reads the attributes of a type, a variant or a field.

mod rules;
mod serde;
mod structured;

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

/// Everything that attributes can say. Flags keep their word, for the place of an error.
#[derive(Default)]
pub struct Attributes {
    /// Lines, as expressions for `concat!`.
    pub doc: Vec<Expr>,
    pub order: Vec<Ident>,

    pub description: Option<Expr>,
    pub rules: Rules,
    pub checks: Vec<Expr>,
    /// JSON texts.
    pub examples: Vec<String>,
    pub wire: Option<Type>,
    pub krate: Option<Path>,
    pub bound: Option<Vec<WherePredicate>>,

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
    pub flatten: Option<Ident>,
    pub other: Option<Ident>,
    pub deserialize_with: Option<(Ident, ExprPath)>,
}

impl Attributes {
    pub fn read(attributes: &[Attribute], place: Place, errors: &mut Errors) -> Self {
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
            for item in errors
                .keep(attribute.parse_args_with(Item::list))
                .unwrap_or_default()
            {
                let outcome = read(&mut all, &item, place, errors);
                errors.keep(outcome);
            }
        }
        all
    }

    fn read_order(&mut self, attribute: &Attribute, place: Place, errors: &mut Errors) {
        if place == Place::Field {
            return errors.add(
                attribute,
                "`order` belongs on the struct, as in `#[order(name, age)]`",
            );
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

/// `key`, `key = value` or `key(list)`. Each is split off before it is understood, so that one
/// mistake does not hide the next.
struct Item {
    key: Ident,
    value: Option<TokenStream>,
    list: Option<TokenStream>,
}

impl Item {
    fn list(input: ParseStream<'_>) -> syn::Result<Vec<Self>> {
        Ok(Punctuated::<Self, Token![,]>::parse_terminated(input)?
            .into_iter()
            .collect())
    }

    fn name(&self) -> String {
        self.key.to_string()
    }

    fn error(&self, message: impl std::fmt::Display) -> syn::Error {
        syn::Error::new(self.key.span(), message)
    }

    /// The value after `=`. `example` shows one, for the message if it is wrong.
    fn value<T: Parse>(&self, example: &str) -> syn::Result<T> {
        let parsed = self.value.clone().and_then(|value| syn::parse2(value).ok());
        parsed.ok_or_else(|| self.error(format_args!("write this as `{} = {example}`", self.key)))
    }

    fn nested(&self) -> Option<syn::Result<Vec<Self>>> {
        self.list.clone().map(|list| Self::list.parse2(list))
    }

    fn flag(&self) -> syn::Result<Ident> {
        if self.value.is_some() || self.list.is_some() {
            return Err(self.error(format_args!(
                "`{0}` takes no value: write just `{0}`",
                self.key
            )));
        }
        Ok(self.key.clone())
    }

    fn set<T>(&self, slot: &mut Option<T>, value: T) -> syn::Result<()> {
        match slot.replace(value) {
            Some(_) => Err(self.error(format_args!("`{}` is given twice: remove one", self.key))),
            None => Ok(()),
        }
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
    let fork = input.fork();
    if fork.parse::<Type>().is_ok() && (fork.is_empty() || fork.peek(Token![,])) {
        return Ok(input.parse::<Type>()?.into_token_stream());
    }
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

/// An expression without the invisible groups of `macro_rules!`, and without parentheses.
pub fn peel(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Group(group) => &group.expr,
            Expr::Paren(paren) => &paren.expr,
            _ => return expr,
        };
    }
}

/// Lists the valid keys, and names the one that `key` may be a misspelling of.
fn unknown_key(item: &Item, valid: &[&str]) -> syn::Error {
    let key = item.name();
    let shared = |name: &str| {
        let start = name
            .chars()
            .zip(key.chars())
            .take_while(|(a, b)| a == b)
            .count();
        start
            + name
                .chars()
                .rev()
                .zip(key.chars().rev())
                .take_while(|(a, b)| a == b)
                .count()
    };
    let nearest = valid
        .iter()
        .max_by_key(|name| shared(name))
        .filter(|name| 2 * shared(name) >= name.len().max(3));
    let hint = nearest
        .map(|name| format!("did you mean `{name}`? "))
        .unwrap_or_default();
    item.error(format_args!(
        "unknown attribute `{key}` here: {hint}The choices are `{}`",
        valid.join("`, `")
    ))
}
