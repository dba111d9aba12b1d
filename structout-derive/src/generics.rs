//! Bounds, and the places where a type names itself.

use crate::attributes::DefaultValue;
use crate::model::Model;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{DeriveInput, GenericParam, Generics, Ident, Type, WherePredicate, parse_quote};

/// The type's generics with the bounds that reading it needs, and without defaults.
pub fn bounded(model: &Model<'_>) -> Generics {
    let mut generics = model.input.generics.clone();
    for param in &mut generics.params {
        match param {
            GenericParam::Type(param) => param.default = None,
            GenericParam::Const(param) => param.default = None,
            GenericParam::Lifetime(_) => {}
        }
    }
    if generics.type_params().next().is_some() {
        let bounds = model
            .attributes
            .bound
            .clone()
            .unwrap_or_else(|| inferred(model));
        generics.make_where_clause().predicates.extend(bounds);
    }
    generics
}

fn inferred(model: &Model<'_>) -> Vec<WherePredicate> {
    let mut bounds: Vec<WherePredicate> = read_params(model)
        .iter()
        .map(|ty| parse_quote!(#ty: __structout::Structured))
        .collect();
    let is_generic = |ty: &Type| mentions_generics(ty, &model.input.generics);
    for fields in model.groups() {
        let skipped = fields.skipped.iter().filter(|field| {
            field.attributes.default.is_none() && model.attributes.default.is_none()
        });
        let all = fields.read.iter().chain(&fields.skipped);
        let defaulted =
            all.filter(|field| matches!(field.attributes.default, Some((_, DefaultValue::Trait))));
        let with_default = skipped
            .chain(defaulted)
            .map(|field| &field.syntax.ty)
            .filter(|ty| is_generic(ty));
        bounds.extend(
            with_default
                .map(|ty| without_self(ty, model.input))
                .map(|ty| -> WherePredicate { parse_quote!(#ty: __structout::Default) }),
        );

        let bridged = fields.read.iter().filter(|field| {
            field.attributes.wire.is_some() && field.attributes.deserialize_with.is_none()
        });
        let bridged = bridged
            .map(|field| &field.syntax.ty)
            .filter(|ty| is_generic(ty));
        bounds.extend(
            bridged
                .map(|ty| -> WherePredicate { parse_quote!(#ty: __structout::DeserializeOwned) }),
        );
    }
    if let Some((_, DefaultValue::Trait)) = model.attributes.default {
        let own = own_type(model.input);
        bounds.push(parse_quote!(#own: __structout::Default));
    }
    bounds
}

/// The type parameters and their associated types that are read from a reply.
pub fn read_params(model: &Model<'_>) -> Vec<Type> {
    struct Collect<'a> {
        input: &'a DeriveInput,
        found: Vec<Type>,
    }
    impl VisitMut for Collect<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let generics = &self.input.generics;
            let is_param = match &*ty {
                Type::Path(path) => match (&path.qself, path.path.segments.first()) {
                    (Some(qself), _) => mentions_generics(&qself.ty, generics),
                    (None, first) => generics
                        .type_params()
                        .any(|param| first.is_some_and(|first| first.ident == param.ident)),
                },
                _ => false,
            };
            if is_param && !self.found.iter().any(|known| same_tokens(known, &*ty)) {
                self.found.push(ty.clone());
            } else if !is_param && !is_phantom(ty) && !is_itself(ty, self.input) {
                visit_mut::visit_type_mut(self, ty);
            }
        }
    }
    let mut collect = Collect {
        input: model.input,
        found: Vec::new(),
    };
    model
        .wire_types()
        .into_iter()
        .for_each(|ty| collect.visit_type_mut(&mut ty.clone()));
    collect.found
}

/// `ty` with `stand_in` wherever it names the derived type with its own parameters.
pub fn with_stand_in(ty: &Type, input: &DeriveInput, stand_in: &Type) -> Type {
    struct Replace<'a>(&'a DeriveInput, &'a Type);
    impl VisitMut for Replace<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            if is_itself(ty, self.0) {
                *ty = self.1.clone()
            } else {
                visit_mut::visit_type_mut(self, ty)
            }
        }
    }
    let mut ty = ty.clone();
    Replace(input, stand_in).visit_type_mut(&mut ty);
    ty
}

fn is_itself(ty: &Type, input: &DeriveInput) -> bool {
    let own = own_type(input);
    same_tokens(ty, quote!(Self)) || same_tokens(ty, &own) || same_tokens(ty, quote!(self::#own))
}

pub fn own_type(input: &DeriveInput) -> TokenStream {
    let (ident, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    quote!(#ident #arguments)
}

/// `tokens` with the type spelled out for `Self`, which means nothing outside the impl.
pub fn without_self(tokens: impl ToTokens, input: &DeriveInput) -> TokenStream {
    replace_idents(tokens.into_token_stream(), &|_, ident, after| {
        let own = (ident == "Self").then(|| own_type(input))?;
        Some(if after == Some(':') {
            quote!(<#own>)
        } else {
            own
        })
    })
}

/// `tokens` with `'static` for the type's lifetimes, which a static cannot name.
pub fn with_static_lifetimes(tokens: TokenStream, generics: &Generics) -> TokenStream {
    replace_idents(tokens, &|before, ident, _| {
        let is_param = before == Some('\'')
            && generics
                .lifetimes()
                .any(|param| param.lifetime.ident == *ident);
        is_param.then(|| quote!(static))
    })
}

/// Given an identifier between the punctuation around it, what to write in its place.
type Replacement<'a> = &'a dyn Fn(Option<char>, &Ident, Option<char>) -> Option<TokenStream>;

fn replace_idents(tokens: TokenStream, replacement: Replacement<'_>) -> TokenStream {
    let trees = Vec::from_iter(tokens);
    let punct = |at: usize| {
        if let Some(TokenTree::Punct(punct)) = trees.get(at) {
            Some(punct.as_char())
        } else {
            None
        }
    };
    let replace = |(at, tree): (usize, &TokenTree)| match tree {
        TokenTree::Ident(ident)
            if let Some(new) = replacement(punct(at.wrapping_sub(1)), ident, punct(at + 1)) =>
        {
            new
        }
        TokenTree::Group(group) => {
            let mut inner = Group::new(
                group.delimiter(),
                replace_idents(group.stream(), replacement),
            );
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        other => other.to_token_stream(),
    };
    trees.iter().enumerate().map(replace).collect()
}

pub fn mentions_generics(tokens: impl ToTokens, generics: &Generics) -> bool {
    !generics.params.is_empty()
        && mentions(tokens.into_token_stream(), &|ident| {
            ident == "Self" || generics.params.iter().any(|param| name_of(param) == ident)
        })
}

pub fn mentions(tokens: TokenStream, is_it: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Ident(ident) => is_it(&ident),
        TokenTree::Group(group) => mentions(group.stream(), is_it),
        _ => false,
    })
}

fn name_of(param: &GenericParam) -> &Ident {
    match param {
        GenericParam::Type(param) => &param.ident,
        GenericParam::Const(param) => &param.ident,
        GenericParam::Lifetime(param) => &param.lifetime.ident,
    }
}

pub fn is_phantom(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_phantom(&group.elem),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == "PhantomData"),
        _ => false,
    }
}

fn same_tokens(left: impl ToTokens, right: impl ToTokens) -> bool {
    let text = |tokens: TokenStream| tokens.to_string().replace(char::is_whitespace, "");
    text(left.into_token_stream()) == text(right.into_token_stream())
}
