//! Emits the partial type, which holds a value that is still streaming in, and the body of `partial`.

use super::partial_traits::{PartialField, PartialForm};
use super::{Emitter, local};
use crate::generics;
use crate::model::{Body, Fields, Style, Variant};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Ident, Member, Type};

pub(super) struct PartialCode {
    /// The partial type's definition and impls.
    pub items: TokenStream,
    pub ty: TokenStream,
    /// The body of `partial`.
    pub build: TokenStream,
}

/// A generated partial type.
struct PartialType<'a> {
    definition: TokenStream,
    forms: Vec<PartialForm<'a>>,
    build: TokenStream,
}

impl<'a> Emitter<'a> {
    pub(super) fn partial(&self) -> PartialCode {
        let name = format!("__Partial{}", self.model.input.ident.unraw());
        let name = Ident::new(&name, Span::call_site());
        let has_fields = self
            .model
            .groups()
            .iter()
            .any(|fields| fields.style != Style::Unit);
        let own = match &self.model.body {
            Body::Converted { source, .. } => self.of_converted(&name, source),
            _ if !has_fields => return whole_or_nothing(),
            Body::Struct(fields) => self.of_struct(&name, fields),
            Body::Enum(variants) => self.of_enum(&name, variants),
        };
        let visibility = &self.model.input.vis;
        let definition = own.definition;
        let impls = self.partial_traits(&name, &own.forms);
        let (_, arguments, _) = self.generics.split_for_impl();
        PartialCode {
            items: quote!(#[doc(hidden)] #visibility #definition #impls),
            ty: quote!(#name #arguments),
            build: own.build,
        }
    }

    /// The partial type for `from` or `try_from`. It wraps the source type's partial, because the
    /// source type may be private or contain the derived type.
    fn of_converted(&self, name: &Ident, source: &'a Type) -> PartialType<'a> {
        let input = local("input");
        let value = local("value");
        let content = self.item_of(source, "Partial");
        let partial = self.item_of(source, "partial");
        let parameters = self.generics;
        let bounds = &self.generics.where_clause;
        let marker = self.marker();
        let phantom = marker.as_ref().map(|_| quote!(__structout::PhantomData));
        let form = PartialForm {
            path: quote!(Self),
            title: None,
            fields: vec![self.field(Member::from(0), source)],
            marker: marker.as_ref().map(|_| Member::from(1)),
            is_transparent: true,
        };
        PartialType {
            definition: quote!(struct #name #parameters (pub #content, #marker) #bounds;),
            forms: vec![form],
            build: quote!(#partial(#input).map(|#value| #name(#value, #phantom))),
        }
    }

    fn of_struct(&self, name: &Ident, fields: &'a Fields<'a>) -> PartialType<'a> {
        let form = PartialForm {
            marker: self.marker().map(|_| marker_member(fields)),
            is_transparent: fields.style == Style::Newtype,
            ..self.form_of(quote!(Self), &self.model.input.ident, fields)
        };
        let shape = quote!(<Self as __structout::Structured>::SHAPE);
        PartialType {
            definition: self.partial_struct(name, fields),
            forms: vec![form],
            build: self.peek(fields, &quote!(#name), &shape, true),
        }
    }

    fn of_enum(&self, name: &Ident, variants: &'a [Variant<'a>]) -> PartialType<'a> {
        let shape = local("shape").into_token_stream();
        let peek = |Variant { ident, fields, .. }: &Variant<'_>| {
            self.peek(fields, &quote!(#name::#ident), &shape, false)
        };
        let form = |Variant { ident, fields, .. }: &'a Variant<'a>| {
            let ident = without_lints(ident);
            self.form_of(quote!(Self::#ident), &ident, fields)
        };
        PartialType {
            definition: self.partial_enum(name, variants),
            forms: variants.iter().map(form).collect(),
            build: self.on_variant(&quote!(peek_variant), variants.iter().map(peek).collect()),
        }
    }

    fn form_of(&self, path: TokenStream, title: &Ident, fields: &'a Fields<'a>) -> PartialForm<'a> {
        let types = fields.read.iter().map(|field| field.wire_type());
        let named = members(fields).into_iter().zip(types);
        PartialForm {
            path,
            title: Some(title.unraw().to_string()),
            fields: named.map(|(member, ty)| self.field(member, ty)).collect(),
            marker: None,
            is_transparent: false,
        }
    }

    fn field(&self, member: Member, ty: &'a Type) -> PartialField<'a> {
        let access = self.access_to(ty);
        PartialField { member, ty, access }
    }

    fn partial_struct(&self, name: &Ident, fields: &Fields<'_>) -> TokenStream {
        let parameters = self.generics;
        let bounds = &self.generics.where_clause;
        let declared = self.declare(fields, true);
        let marker = self.marker();
        if is_named(fields) {
            let marker = marker.map(|marker| quote!(__marker: #marker));
            quote!(struct #name #parameters #bounds { #declared #marker })
        } else {
            quote!(struct #name #parameters (#declared #marker) #bounds;)
        }
    }

    fn partial_enum(&self, name: &Ident, variants: &[Variant<'_>]) -> TokenStream {
        let mut declared = TokenStream::new();
        for Variant { ident, fields, .. } in variants {
            let ident = without_lints(ident);
            let inside = self.declare(fields, false);
            declared.extend(match fields.style {
                Style::Unit => quote!(#ident,),
                Style::Named => quote!(#ident { #inside },),
                Style::Newtype | Style::Tuple => quote!(#ident(#inside),),
            });
        }
        if let Some(marker) = self.marker() {
            declared.extend(quote!(__Never(__structout::Infallible, #marker),));
        }
        let parameters = self.generics;
        let bounds = &self.generics.where_clause;
        quote!(enum #name #parameters #bounds { #declared })
    }

    /// A `PhantomData` type that uses the generic parameters, if the fields leave any unused.
    pub(super) fn marker(&self) -> Option<TokenStream> {
        let used: TokenStream = self
            .model
            .wire_types()
            .into_iter()
            .map(|ty| self.without_self(ty))
            .collect();
        let types = self.generics.type_params().map(|param| &param.ident);
        let mut all = types.chain(self.generics.lifetimes().map(|param| &param.lifetime.ident));
        let own = generics::own_type(self.model.input);
        all.any(|param| !generics::mentions(used.clone(), &|ident| ident == param))
            .then(|| quote!(__structout::PhantomData<fn() -> #own>))
    }

    fn declare(&self, fields: &Fields<'_>, in_struct: bool) -> TokenStream {
        let declare = fields.read.iter().map(|field| {
            let visibility = &field.syntax.vis;
            let name = field.syntax.ident.iter().map(without_lints);
            let partial = self.item_of(field.wire_type(), "Partial");
            let is_whole = in_struct && fields.style == Style::Newtype;
            let ty = if is_whole {
                partial
            } else {
                quote!(__structout::Option<#partial>)
            };
            quote!(#visibility #(#name:)* #ty,)
        });
        declare.collect()
    }

    fn peek(
        &self,
        fields: &Fields<'_>,
        constructor: &TokenStream,
        shape: &TokenStream,
        in_struct: bool,
    ) -> TokenStream {
        let input = local("input");
        let bound = local("fields");
        let members = members(fields);
        let partials = fields
            .read
            .iter()
            .map(|field| self.item_of(field.wire_type(), "partial"));
        let len = members.len();
        let has_marker = in_struct && self.marker().is_some();
        let marker = has_marker.then(|| {
            let member = marker_member(fields);
            quote!(#member: __structout::PhantomData)
        });
        let positions = 0..len;
        match fields.style {
            Style::Unit => quote!(__structout::Some(#constructor)),
            Style::Newtype if in_struct => quote! {
                #(#partials(#input).map(|#bound| #constructor { #members: #bound, #marker }))*
            },
            Style::Newtype => quote!(__structout::Some(#constructor(#(#partials(#input))*))),
            Style::Tuple | Style::Named => {
                let value = quote! {
                    #constructor { #(#members: #bound.peek(#positions, #partials),)* #marker }
                };
                let seen = quote!(#input.peek::<_, #len>(#shape, |#bound| #value));
                if in_struct {
                    return seen;
                }
                // The variant is known before its payload begins, so fall back to it with every
                // field unset.
                quote!(#seen.or(__structout::Some(#constructor { #(#members: __structout::None,)* })))
            }
        }
    }
}

/// The code for a type without fields, which is its own partial type.
fn whole_or_nothing() -> PartialCode {
    let input = local("input");
    let decode = quote!(<Self as __structout::Structured>::decode);
    PartialCode {
        items: quote!(),
        ty: quote!(Self),
        build: quote!(#input.is_complete().then(|| #decode(#input).ok()).flatten()),
    }
}

fn marker_member(fields: &Fields<'_>) -> Member {
    if is_named(fields) {
        syn::parse_quote!(__marker)
    } else {
        fields.read.len().into()
    }
}

fn is_named(fields: &Fields<'_>) -> bool {
    fields.style == Style::Named || fields.read.iter().any(|field| field.syntax.ident.is_some())
}

/// The members of the partial type. Tuple positions are renumbered to leave out skipped fields.
fn members(fields: &Fields<'_>) -> Vec<Member> {
    let member = |(position, ident): (usize, Option<Ident>)| {
        ident.map_or_else(|| position.into(), Member::Named)
    };
    fields
        .read
        .iter()
        .map(|field| field.syntax.ident.as_ref().map(without_lints))
        .enumerate()
        .map(member)
        .collect()
}

/// Copies an identifier with the macro's own span, so that a lint the user allows does not fire on
/// the copy.
fn without_lints(ident: &Ident) -> Ident {
    let mut ident = ident.clone();
    ident.set_span(Span::call_site().located_at(ident.span()));
    ident
}
