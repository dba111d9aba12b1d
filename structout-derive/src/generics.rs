//! Generics of the derived type: inferring trait bounds, and finding where the type refers to itself.

use crate::model::{Field, Fields, Model, is_phantom};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{DeriveInput, GenericParam, Generics, Ident, Type, WherePredicate, parse_quote};

/// The type's generics with the bounds that decoding needs, and without defaults.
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
        let bounds = match &model.attributes.bound {
            Some(given) => given.clone(),
            None => inferred(model),
        };
        generics.make_where_clause().predicates.extend(bounds);
    }
    generics
}

fn inferred(model: &Model<'_>) -> Vec<WherePredicate> {
    let is_generic = |field: &Field<'_>| mentions_generics(&field.syntax.ty, &model.input.generics);
    let mut bounds: Vec<WherePredicate> = Vec::new();
    for ty in read_params(model) {
        bounds.push(parse_quote!(#ty: __structout::Structured));
    }
    for fields in model.groups() {
        for field in filled_by_default_trait(fields, model) {
            if is_generic(field) {
                let ty = without_self(&field.syntax.ty, model.input);
                bounds.push(parse_quote!(#ty: __structout::Default));
            }
        }
        for field in &fields.read {
            let attributes = &field.attributes;
            let uses_deserialize_trait =
                attributes.wire.is_some() && attributes.deserialize_with.is_none();
            if uses_deserialize_trait && is_generic(field) {
                let ty = &field.syntax.ty;
                bounds.push(parse_quote!(#ty: __structout::DeserializeOwned));
            }
        }
    }
    if model.attributes.defaults_by_trait() {
        let own = own_type(model.input);
        bounds.push(parse_quote!(#own: __structout::Default));
    }
    bounds
}

/// The fields whose value may come from `Default::default()` of their own type.
fn filled_by_default_trait<'f, 'a>(
    fields: &'f Fields<'a>,
    model: &Model<'_>,
) -> Vec<&'f Field<'a>> {
    let mut filled = Vec::new();
    for field in &fields.skipped {
        let names_default =
            field.attributes.default.is_some() || model.attributes.default.is_some();
        if !names_default {
            filled.push(field);
        }
    }
    for field in fields.read.iter().chain(&fields.skipped) {
        if field.attributes.defaults_by_trait() {
            filled.push(field);
        }
    }
    filled
}

/// The type parameters and their associated types that are read from a reply.
pub fn read_params(model: &Model<'_>) -> Vec<Type> {
    struct Collect<'a> {
        input: &'a DeriveInput,
        found: Vec<Type>,
    }
    impl VisitMut for Collect<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            if is_param(ty, &self.input.generics) {
                let is_known = self.found.iter().any(|known| same_tokens(known, &*ty));
                if !is_known {
                    self.found.push(ty.clone());
                }
                return;
            }
            let may_hold_read_params = !is_phantom(ty) && !is_itself(ty, self.input);
            if may_hold_read_params {
                visit_mut::visit_type_mut(self, ty);
            }
        }
    }
    let mut collect = Collect {
        input: model.input,
        found: Vec::new(),
    };
    for ty in model.wire_types() {
        collect.visit_type_mut(&mut ty.clone());
    }
    collect.found
}

/// Whether `ty` is a type parameter, or an associated type of a type parameter.
fn is_param(ty: &Type, generics: &Generics) -> bool {
    let Type::Path(path) = ty else {
        return false;
    };
    if let Some(qself) = &path.qself {
        return mentions_generics(&qself.ty, generics);
    }
    let Some(first) = path.path.segments.first() else {
        return false;
    };
    generics
        .type_params()
        .any(|param| first.ident == param.ident)
}

/// Replaces each mention in `ty` of the derived type, with its own parameters, by `substitute`.
pub fn replace_own_type(ty: &Type, input: &DeriveInput, substitute: &Type) -> Type {
    struct Replace<'a> {
        input: &'a DeriveInput,
        substitute: &'a Type,
    }
    impl VisitMut for Replace<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            if is_itself(ty, self.input) {
                *ty = self.substitute.clone();
            } else {
                visit_mut::visit_type_mut(self, ty);
            }
        }
    }
    let mut ty = ty.clone();
    let mut replace = Replace { input, substitute };
    replace.visit_type_mut(&mut ty);
    ty
}

/// Whether `ty` names the derived type with its own parameters.
pub fn holds_itself(ty: &Type, input: &DeriveInput) -> bool {
    let may_hold = mentions(ty.to_token_stream(), &|ident| {
        ident == "Self" || *ident == input.ident
    });
    may_hold && !same_tokens(ty, replace_own_type(ty, input, &parse_quote!(())))
}

fn is_itself(ty: &Type, input: &DeriveInput) -> bool {
    let own = own_type(input);
    same_tokens(ty, quote!(Self)) || same_tokens(ty, &own) || same_tokens(ty, quote!(self::#own))
}

pub fn own_type(input: &DeriveInput) -> TokenStream {
    let ident = &input.ident;
    let (_, arguments, _) = input.generics.split_for_impl();
    quote!(#ident #arguments)
}

/// Replaces `Self` in `tokens` by the type's name, since `Self` means nothing outside the impl.
pub fn without_self(tokens: impl ToTokens, input: &DeriveInput) -> TokenStream {
    replace_idents(tokens.into_token_stream(), &|_, ident, after| {
        if ident != "Self" {
            return None;
        }
        let own = own_type(input);
        let starts_path = after == Some(':');
        if starts_path {
            Some(quote!(<#own>))
        } else {
            Some(own)
        }
    })
}

/// Replaces the type's lifetimes in `tokens` by `'static`, since a static cannot name them.
pub fn with_static_lifetimes(tokens: TokenStream, generics: &Generics) -> TokenStream {
    replace_idents(tokens, &|before, ident, _| {
        let is_lifetime = before == Some('\'');
        let is_declared = generics
            .lifetimes()
            .any(|param| param.lifetime.ident == *ident);
        if is_lifetime && is_declared {
            Some(quote!(static))
        } else {
            None
        }
    })
}

/// Maps an identifier, with the punctuation before and after it, to its replacement, if any.
type Replacement<'a> = &'a dyn Fn(Option<char>, &Ident, Option<char>) -> Option<TokenStream>;

fn replace_idents(tokens: TokenStream, replacement: Replacement<'_>) -> TokenStream {
    let trees = Vec::from_iter(tokens);
    let mut replaced = TokenStream::new();
    for (at, tree) in trees.iter().enumerate() {
        match tree {
            TokenTree::Ident(ident) => {
                let before = punctuation(trees[..at].last());
                let after = punctuation(trees.get(at + 1));
                match replacement(before, ident, after) {
                    Some(new) => replaced.extend(new),
                    None => tree.to_tokens(&mut replaced),
                }
            }
            TokenTree::Group(group) => {
                let inside = replace_idents(group.stream(), replacement);
                let mut new = Group::new(group.delimiter(), inside);
                new.set_span(group.span());
                new.to_tokens(&mut replaced);
            }
            _ => tree.to_tokens(&mut replaced),
        }
    }
    replaced
}

fn punctuation(tree: Option<&TokenTree>) -> Option<char> {
    match tree {
        Some(TokenTree::Punct(punct)) => Some(punct.as_char()),
        _ => None,
    }
}

pub fn mentions_generics(tokens: impl ToTokens, generics: &Generics) -> bool {
    if generics.params.is_empty() {
        return false;
    }
    mentions(tokens.into_token_stream(), &|ident| {
        let names_param = generics.params.iter().any(|param| name_of(param) == ident);
        names_param || ident == "Self"
    })
}

/// Whether `ty` names the parameter that `param` starts with.
pub fn mentions_type(ty: &Type, param: &Type) -> bool {
    let is_in_param = |ident: &Ident| mentions(param.to_token_stream(), &|own| own == ident);
    mentions(ty.to_token_stream(), &is_in_param)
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

fn same_tokens(left: impl ToTokens, right: impl ToTokens) -> bool {
    let text = |tokens: TokenStream| tokens.to_string().replace(char::is_whitespace, "");
    text(left.into_token_stream()) == text(right.into_token_stream())
}
