//! Emits the body of `decode`.

use super::{Emitter, local, located_at};
use crate::attributes::DefaultValue;
use crate::model::{Body, Field, Fields, Style};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident};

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
                self.on_variant(&quote!(variant), arms.collect())
            }
            Body::Converted { source, fallible } => {
                let decode = self.item_of(source, "decode");
                let value = quote!(#input.wrapper(#own_shape, #decode));
                if *fallible {
                    let try_from = quote!(<Self as __structout::TryFrom<#source>>::try_from);
                    quote!(#input.convert(#value, #try_from))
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
        let input = local("input");
        let values: Vec<_> = (0..fields.read.len()).map(local).collect();
        let value = self.construct(fields, constructor, &values);
        let method = match fields.style {
            Style::Unit => return quote!(__structout::Ok(#constructor)),
            Style::Newtype => {
                let decoders = fields.read.iter().map(|field| self.field_decoder(field));
                return quote!(#input.wrapper(#shape, #(#decoders)*).map(|#(#values)*| #value));
            }
            Style::Tuple => quote!(tuple),
            Style::Named => quote!(object),
        };
        let reader = local("fields");
        let reads = self.reads(fields, &reader);
        let len = values.len();
        // Every field is read before any error returns, so that all errors are reported.
        let otherwise = (len > 0).then(|| quote!(_ => __structout::Err(#reader.invalid())));
        quote! {
            #input.#method::<Self, #len>(#shape, |#reader| match (#(#reads,)*) {
                (#(__structout::Ok(#values),)*) => __structout::Ok(#value),
                #otherwise
            })
        }
    }

    /// For each field, the call that reads it from `reader`.
    fn reads(&self, fields: &Fields<'_>, reader: &Ident) -> Vec<TokenStream> {
        let mut reads = Vec::new();
        for (position, field) in fields.read.iter().enumerate() {
            let method = if self.takes_default(field, fields.style) {
                quote!(read_or_default)
            } else {
                quote!(read)
            };
            let decoder = self.field_decoder(field);
            reads.push(quote!(#reader.#method(#position, #decoder)));
        }
        reads
    }

    /// The expression that constructs the struct or variant from `values`, the variables of the
    /// decoded fields.
    fn construct(
        &self,
        fields: &Fields<'_>,
        constructor: &TokenStream,
        values: &[Ident],
    ) -> TokenStream {
        let mut members = Vec::new();
        for (field, value) in fields.read.iter().zip(values) {
            let member = &field.member;
            if self.takes_default(field, fields.style) {
                let default = self.default_of(field);
                members.push(quote! {
                    #member: match #value {
                        __structout::Some(#value) => #value,
                        __structout::None => #default
                    }
                });
            } else {
                members.push(quote!(#member: #value));
            }
        }
        for field in &fields.skipped {
            let member = &field.member;
            let default = self.default_of(field);
            members.push(quote!(#member: #default));
        }
        let defaults = self.bind_defaults();
        quote!({ #defaults #constructor { #(#members,)* } })
    }

    /// The statement that binds the container's default value, if it has one.
    fn bind_defaults(&self) -> Option<TokenStream> {
        let (_, default) = self.model.attributes.default.as_ref()?;
        let defaults = local("defaults");
        let value = call(default);
        Some(quote!(let #defaults: Self = #value;))
    }

    fn takes_default(&self, field: &Field<'_>, style: Style) -> bool {
        style == Style::Named && self.has_default(field)
    }

    fn field_decoder(&self, field: &Field<'_>) -> TokenStream {
        let attributes = &field.attributes;
        let decode = self.item_of(field.wire_type(), "decode");
        let is_plain = attributes.wire.is_none() && attributes.checks.is_empty();
        if is_plain {
            return decode;
        }
        let input = local("input");
        let value = if attributes.wire.is_some() {
            through_serde(field, &decode)
        } else {
            quote!(#decode(#input))
        };
        let ty = &field.syntax.ty;
        let value = checked(value, &quote!(#ty), &attributes.checks);
        quote!(|#input| #value)
    }

    fn default_of(&self, field: &Field<'_>) -> TokenStream {
        match (&field.attributes.default, &self.model.attributes.default) {
            (Some((_, DefaultValue::Function(path))), _) => quote!(#path()),
            (None, Some(_)) => {
                let defaults = local("defaults");
                let member = &field.member;
                quote!(#defaults.#member)
            }
            _ => {
                let span = located_at(&field.syntax.ty);
                quote_spanned!(span=> __structout::Default::default())
            }
        }
    }
}

/// Validates with `decode`, the wire type's decoder, and then reads the field through serde.
fn through_serde(field: &Field<'_>, decode: &TokenStream) -> TokenStream {
    let input = local("input");
    let deserializer = local("deserializer");
    let ty = &field.syntax.ty;
    if let Some((_, function)) = &field.attributes.deserialize_with {
        return quote! {
            #input.through_serde::<_, #ty>(#decode, |#deserializer| #function(#deserializer))
        };
    }
    let span = located_at(ty);
    let deserialize = quote_spanned!(span=> <#ty as __structout::Deserialize<'_>>::deserialize);
    quote!(#input.through_serde(#decode, |#deserializer| #deserialize(#deserializer)))
}

fn checked(mut value: TokenStream, ty: &TokenStream, checks: &[Expr]) -> TokenStream {
    let input = local("input");
    for verdict in checks.iter().map(verdict_of) {
        value = quote!(#input.check::<#ty>(#value, #verdict));
    }
    value
}

/// The closure that runs a user's `check` on a value.
pub(super) fn verdict_of(check: &Expr) -> TokenStream {
    let checked = local("value");
    let span = located_at(check);
    let verdict = quote_spanned!(span=> __structout::verdict((#check)(#checked)));
    quote!(|#checked| #verdict)
}

fn call(default: &DefaultValue) -> TokenStream {
    match default {
        DefaultValue::Trait => quote!(__structout::Default::default()),
        DefaultValue::Function(path) => quote!(#path()),
    }
}
