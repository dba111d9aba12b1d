//! The type of a value that is still arriving, and the body of `partial`.

use super::decode::by_variant;
use super::{Emitter, local};
use crate::generics;
use crate::model::{Body, Fields, Style, Variant};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Ident, Member};

impl Emitter<'_> {
    /// The items that define the partial type, that type, and the expression that builds it.
    pub(super) fn partial(&self) -> (TokenStream, TokenStream, TokenStream) {
        let input = local("input");
        let own_shape = quote!(<Self as __structout::Structured>::SHAPE);
        let is_plain = self
            .model
            .groups()
            .iter()
            .all(|fields| fields.style == Style::Unit);
        let name = Ident::new(
            &format!("__Partial{}", self.model.input.ident.unraw()),
            Span::call_site(),
        );
        let (definition, arms, build) = match &self.model.body {
            // A type of its own, because the source may be private or hold the type itself.
            Body::Converted { source, .. } => {
                let (content, partial, value) = (
                    self.item_of(source, "Partial"),
                    self.item_of(source, "partial"),
                    local("value"),
                );
                let (parameters, bounds, marker) =
                    (self.generics, &self.generics.where_clause, self.marker());
                let phantom = marker.as_ref().map(|_| quote!(__structout::PhantomData));
                let formatter = local("formatter");
                (
                    quote!(struct #name #parameters (pub #content, #marker) #bounds;),
                    quote!(Self(#value, ..) => __structout::Debug::fmt(__structout::Shown(#value).debug(), #formatter)),
                    quote!(#partial(#input).map(|#value| #name(#value, #phantom))),
                )
            }
            _ if is_plain => {
                let whole = quote!(#input.is_complete().then(|| <Self as __structout::Structured>::decode(#input).ok()).flatten());
                return (quote!(), quote!(Self), whole);
            }
            Body::Struct(fields) => {
                let arm = self.debug_arm(fields, &quote!(Self), &self.model.input.ident);
                (
                    self.partial_struct(&name, fields),
                    arm,
                    self.peek(fields, &quote!(#name), &own_shape, true),
                )
            }
            Body::Enum(variants) => {
                let (definition, arms) = self.partial_enum(&name, variants);
                let shape = local("shape").into_token_stream();
                let peek = |Variant { ident, fields, .. }: &Variant<'_>| {
                    self.peek(fields, &quote!(#name::#ident), &shape, false)
                };
                let by_variant = by_variant(variants.iter().map(peek));
                (
                    definition,
                    arms,
                    quote!(#input.peek_variant(#own_shape, #by_variant)),
                )
            }
        };
        let mut generics = self.generics.clone();
        for ty in generics::read_params(self.model) {
            let partial = self.item_of(&ty, "Partial");
            generics
                .make_where_clause()
                .predicates
                .push(syn::parse_quote!(#partial: __structout::Debug));
        }
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let (visibility, formatter) = (&self.model.input.vis, local("formatter"));
        let items = quote! {
            #[doc(hidden)]
            #visibility #definition

            impl #parameters __structout::Debug for #name #arguments #bounds {
                fn fmt(&self, #formatter: &mut __structout::Formatter<'_>) -> __structout::FmtResult {
                    match self { #arms }
                }
            }
        };
        (items, quote!(#name #arguments), build)
    }

    fn partial_struct(&self, name: &Ident, fields: &Fields<'_>) -> TokenStream {
        let (parameters, bounds) = (self.generics, &self.generics.where_clause);
        let declared = self.declare(fields, true);
        let marker = self.marker();
        if is_named(fields) {
            let marker = marker.map(|marker| quote!(__marker: #marker));
            quote!(struct #name #parameters #bounds { #declared #marker })
        } else {
            quote!(struct #name #parameters (#declared #marker) #bounds;)
        }
    }

    fn partial_enum(&self, name: &Ident, variants: &[Variant<'_>]) -> (TokenStream, TokenStream) {
        let (mut declared, mut arms) = (TokenStream::new(), TokenStream::new());
        for Variant { ident, fields, .. } in variants {
            let (ident, inside) = (&without_lints(ident), self.declare(fields, false));
            declared.extend(match fields.style {
                Style::Unit => quote!(#ident,),
                Style::Named => quote!(#ident { #inside },),
                Style::Newtype | Style::Tuple => quote!(#ident(#inside),),
            });
            arms.extend(self.debug_arm(fields, &quote!(Self::#ident), ident));
        }
        if let Some(marker) = self.marker() {
            declared.extend(quote!(__Never(__structout::Infallible, #marker),));
            arms.extend(quote!(Self::__Never(..) => __structout::Ok(()),));
        }
        let (parameters, bounds) = (self.generics, &self.generics.where_clause);
        (quote!(enum #name #parameters #bounds { #declared }), arms)
    }

    /// A field that uses the generic parameters, if no other does.
    fn marker(&self) -> Option<TokenStream> {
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
            let (visibility, name) = (
                &field.syntax.vis,
                field.syntax.ident.iter().map(without_lints),
            );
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
        let (input, bound) = (local("input"), local("fields"));
        let members = members(fields);
        let partials = fields
            .read
            .iter()
            .map(|field| self.item_of(field.wire_type(), "partial"));
        let len = members.len();
        let marker = self.marker().filter(|_| in_struct).map(|_| {
            let member = if is_named(fields) {
                quote!(__marker)
            } else {
                syn::Index::from(len).into_token_stream()
            };
            quote!(#member: __structout::PhantomData)
        });
        let positions = 0..len;
        match fields.style {
            Style::Unit => quote!(__structout::Some(#constructor)),
            Style::Newtype if in_struct => {
                quote!(#(#partials(#input).map(|#bound| #constructor { #members: #bound, #marker }))*)
            }
            Style::Newtype => quote!(__structout::Some(#constructor(#(#partials(#input))*))),
            Style::Tuple | Style::Named => {
                let value = quote!(#constructor { #(#members: #bound.peek(#positions, #partials),)* #marker });
                // A variant is known before its payload begins.
                let nothing = (!in_struct).then(
                    || quote!(.or(__structout::Some(#constructor { #(#members: __structout::None,)* }))),
                );
                quote!(#input.peek::<_, #len>(#shape, |#bound| #value) #nothing)
            }
        }
    }

    fn debug_arm(&self, fields: &Fields<'_>, path: &TokenStream, title: &Ident) -> TokenStream {
        let (members, formatter, title) = (
            members(fields),
            local("formatter"),
            title.unraw().to_string(),
        );
        let values: Vec<_> = (0..members.len()).map(local).collect();
        let names = fields
            .read
            .iter()
            .filter_map(|field| Some(field.syntax.ident.as_ref()?.unraw().to_string()));
        quote! {
            #path { #(#members: #values,)* .. } =>
                __structout::show(#formatter, #title, &[#(#names),*], &[#(__structout::Shown(#values).debug()),*]),
        }
    }
}

fn is_named(fields: &Fields<'_>) -> bool {
    fields.style == Style::Named || fields.read.iter().any(|field| field.syntax.ident.is_some())
}

/// The members of the partial type, in which skipped fields leave no gap.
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

/// The same name as the macro's own, so that a lint which the user allows does not fire on the copy.
fn without_lints(ident: &Ident) -> Ident {
    let mut ident = ident.clone();
    ident.set_span(Span::call_site().located_at(ident.span()));
    ident
}
