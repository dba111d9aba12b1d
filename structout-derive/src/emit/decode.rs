//! The body of `decode`.

use super::{Emitter, local};
use crate::attributes::DefaultValue;
use crate::model::{Body, Field, Fields, Style};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;
use syn::spanned::Spanned;

impl Emitter<'_> {
    pub(super) fn decode(&self) -> TokenStream {
        let input = local("input");
        let own_shape = quote!(<Self as __structout::Structured>::SHAPE);
        let value = match &self.model.body {
            Body::Struct(fields) if fields.style == Style::Unit => {
                quote!(<() as __structout::Structured>::decode(#input).map(|()| Self))
            }
            Body::Struct(fields) => self.build(fields, &quote!(Self), &own_shape),
            Body::Enum(variants) => {
                let shape = local("shape");
                let arms = variants.iter().map(|variant| {
                    let ident = variant.ident;
                    self.build(&variant.fields, &quote!(Self::#ident), &quote!(#shape))
                });
                let by_variant = by_variant(arms);
                quote!(#input.variant(#own_shape, #by_variant))
            }
            Body::Converted { source, fallible } => {
                let decode = self.item_of(source, "decode");
                let value = quote!(#input.wrapper(#own_shape, #decode));
                if *fallible {
                    quote!(#input.convert(#value, <Self as __structout::TryFrom<#source>>::try_from))
                } else {
                    quote!(#value.map(<Self as __structout::From<#source>>::from))
                }
            }
        };
        checked(value, &quote!(Self), &self.model.attributes.checks)
    }

    fn build(
        &self,
        fields: &Fields<'_>,
        constructor: &TokenStream,
        shape: &TokenStream,
    ) -> TokenStream {
        let (input, bound) = (local("input"), local("fields"));
        let values: Vec<_> = (0..fields.read.len()).map(local).collect();
        let takes_default = |field| fields.style == Style::Named && self.has_default(field);
        let read = fields.read.iter().zip(&values).map(|(field, value)| {
            let (member, default) = (&field.member, self.default_of(field));
            if takes_default(field) {
                quote!(#member: match #value { __structout::Some(#value) => #value, __structout::None => #default })
            } else {
                quote!(#member: #value)
            }
        });
        let skipped = fields.skipped.iter().map(|field| {
            let (member, default) = (&field.member, self.default_of(field));
            quote!(#member: #default)
        });
        let defaults = self.model.attributes.default.as_ref().map(|(_, default)| {
            let (defaults, value) = (local("defaults"), call(default));
            quote!(let #defaults: Self = #value;)
        });
        let value = quote!({ #defaults #constructor { #(#read,)* #(#skipped,)* } });

        let decoders = fields.read.iter().map(|field| self.field_decoder(field));
        let method = match fields.style {
            Style::Unit => return quote!(__structout::Ok(#constructor)),
            Style::Newtype => {
                return quote!(#input.wrapper(#shape, #(#decoders)*).map(|#(#values)*| #value));
            }
            Style::Tuple => quote!(tuple),
            Style::Named => quote!(object),
        };
        let reads =
            fields
                .read
                .iter()
                .zip(decoders)
                .enumerate()
                .map(|(position, (field, decoder))| {
                    let read = if takes_default(field) {
                        quote!(read_or_default)
                    } else {
                        quote!(read)
                    };
                    quote!(#bound.#read(#position, #decoder))
                });
        let len = values.len();
        // Every field is read before any fault ends the work, so that all faults are reported.
        let otherwise = (len > 0).then(|| quote!(_ => __structout::Err(#bound.invalid())));
        quote!(#input.#method::<Self, #len>(#shape, |#bound| match (#(#reads,)*) {
            (#(__structout::Ok(#values),)*) => __structout::Ok(#value),
            #otherwise
        }))
    }

    fn field_decoder(&self, field: &Field<'_>) -> TokenStream {
        let (attributes, ty) = (&field.attributes, &field.syntax.ty);
        let decode = self.item_of(field.wire_type(), "decode");
        if attributes.wire.is_none() && attributes.checks.is_empty() {
            return decode;
        }
        let (input, deserializer) = (local("input"), local("deserializer"));
        let value = match (&attributes.wire, &attributes.deserialize_with) {
            (None, _) => quote!(#decode(#input)),
            (Some(_), Some((_, function))) => {
                quote!(#input.through_serde::<_, #ty>(#decode, |#deserializer| #function(#deserializer)))
            }
            (Some(_), None) => {
                let deserialize = quote_spanned!(Span::call_site().located_at(ty.span())=> <#ty as __structout::Deserialize<'_>>::deserialize);
                quote!(#input.through_serde(#decode, |#deserializer| #deserialize(#deserializer)))
            }
        };
        let value = checked(value, &quote!(#ty), &attributes.checks);
        quote!(|#input| #value)
    }

    fn default_of(&self, field: &Field<'_>) -> TokenStream {
        let (defaults, member) = (local("defaults"), &field.member);
        match (&field.attributes.default, &self.model.attributes.default) {
            (Some((_, DefaultValue::Function(path))), _) => quote!(#path()),
            (None, Some(_)) => quote!(#defaults.#member),
            _ => {
                quote_spanned!(Span::call_site().located_at(field.syntax.ty.span())=> __structout::Default::default())
            }
        }
    }
}

/// A closure that takes a variant's position, shape and payload, and runs the arm at that position.
pub(super) fn by_variant(arms: impl ExactSizeIterator<Item = TokenStream>) -> TokenStream {
    let (position, shape, input) = (local("position"), local("shape"), local("input"));
    let last = arms.len().saturating_sub(1);
    let arms = arms.enumerate().map(|(index, arm)| {
        if index == last {
            quote!(_ => #arm)
        } else {
            quote!(#index => #arm)
        }
    });
    quote!(|#position, #shape, #input| match #position { #(#arms,)* })
}

fn checked(value: TokenStream, ty: &TokenStream, checks: &[Expr]) -> TokenStream {
    let (input, checked) = (local("input"), local("value"));
    checks.iter().fold(value, |value, check| {
        let verdict = quote_spanned!(Span::call_site().located_at(check.span())=> __structout::verdict((#check)(#checked)));
        quote!(#input.check::<#ty>(#value, |#checked| #verdict))
    })
}

fn call(default: &DefaultValue) -> TokenStream {
    match default {
        DefaultValue::Trait => quote!(__structout::Default::default()),
        DefaultValue::Function(path) => quote!(#path()),
    }
}
