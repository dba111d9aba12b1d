//! Emits `__keep`, which carries the fields that JSON does not hold from a record into its update.

use super::decode::verdict_of;
use super::field_types::is_plain;
use super::{Emitter, local};
use crate::generics::mentions;
use crate::model::{Body, Field, Fields, Style, Variant};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, Expr, Ident, Type};

impl Emitter<'_> {
    /// The method, unless the type plainly has nothing to keep.
    pub(super) fn keep(&self) -> Option<TokenStream> {
        let (old, at) = (local("old"), local("at"));
        let body = match &self.model.body {
            Body::Struct(fields) if self.is_packed() => {
                let mut read = fields.read.iter();
                let hides =
                    !fields.skipped.is_empty() || read.any(|field| field.attributes.is_unwritten);
                hides.then(|| quote!(#at.packed()))?
            }
            Body::Struct(fields) => self.keep_fields(fields, &quote!(Self), &quote!(#at))?,
            Body::Enum(variants) => {
                let keep = |variant: &Variant<'_>| {
                    let ident = variant.ident;
                    self.keep_fields(
                        &variant.fields,
                        &quote!(Self::#ident),
                        &self.payload(variant),
                    )
                };
                let statements = Vec::from_iter(variants.iter().filter_map(keep));
                if variants.iter().all(|variant| self.model.is_tagged(variant)) {
                    (!statements.is_empty()).then(|| quote!(#(#statements)*))?
                } else {
                    // Two untagged variants may have the same JSON.
                    let by_variant = quote! {
                        if __structout::discriminant(self) != __structout::discriminant(#old) {
                            #at.require_replaced();
                        }
                        #(#statements)*
                    };
                    restore(&quote!(self), &old, &at, &by_variant)
                }
            }
            Body::Converted { .. } => restore(&quote!(self), &old, &at, &quote!()),
        };
        let checks = checked_again(&quote!(Self), &quote!(self), &self.model.attributes.checks);
        Some(quote! {
            fn __keep(&mut self, #old: &Self, #at: __structout::Kept<'_>) { { #body }; #checks }
        })
    }

    fn is_packed(&self) -> bool {
        let mut attributes = self.model.input.attrs.iter();
        attributes.any(|attribute| {
            attribute.path().is_ident("repr")
                && attribute.to_token_stream().to_string().contains("packed")
        })
    }

    /// The place of a variant's fields in the enum's JSON.
    fn payload(&self, variant: &Variant<'_>) -> TokenStream {
        let at = local("at");
        let attributes = &self.model.attributes;
        let key = match (&attributes.tag, &attributes.content) {
            _ if !self.model.is_tagged(variant) => None,
            (None, _) => Some(&variant.name),
            (Some(_), content) => content.as_ref().map(|(_, key)| key),
        };
        key.map_or_else(|| quote!(#at), |key| quote!(#at.part(#key)))
    }

    /// The statement for a struct, or for a variant that both records have.
    fn keep_fields(
        &self,
        fields: &Fields<'_>,
        constructor: &TokenStream,
        at: &TokenStream,
    ) -> Option<TokenStream> {
        let read = fields.read.iter().enumerate().map(|(position, field)| {
            let step = match fields.style {
                Style::Named if field.attributes.flatten.is_none() => Some(field.name.clone()),
                Style::Tuple => Some(position.to_string()),
                _ => None,
            };
            let at = step.map_or_else(|| at.clone(), |step| quote!(#at.part(#step)));
            (field, Some(at))
        });
        let skipped = fields.skipped.iter().map(|field| (field, None));
        let (mut members, mut news, mut olds, mut calls) = (vec![], vec![], vec![], vec![]);
        for (position, (field, place)) in read.chain(skipped).enumerate() {
            let (new, old) = (
                local(format_args!("new{position}")),
                local(format_args!("old{position}")),
            );
            let Some(call) = self.keep_field(field, place, &new, &old) else {
                continue;
            };
            members.push(&field.member);
            news.push(new);
            olds.push(old);
            calls.push(call);
        }
        let old = local("old");
        // The `Some` makes the pattern refutable for any type, so that no lint objects to it.
        (!calls.is_empty()).then(|| {
            quote! {
                if let __structout::Some((
                    #constructor { #(#members: #news,)* .. },
                    #constructor { #(#members: #olds,)* .. },
                )) = __structout::Some((&mut *self, #old)) {
                    #(#calls;)*
                }
            }
        })
    }

    /// The call for one field. `place` is `None` for a field that is never read.
    fn keep_field(
        &self,
        field: &Field<'_>,
        place: Option<TokenStream>,
        new: &Ident,
        old: &Ident,
    ) -> Option<TokenStream> {
        let cloned = quote!(__structout::Cloner(#old).cloned());
        let name = field.member.to_token_stream().to_string();
        let attributes = &field.attributes;
        let Some(at) = place else {
            let at = local("at");
            return Some(quote!(#at.skipped(#new, #cloned, #name)));
        };
        if attributes.is_unwritten {
            return Some(quote!(#at.unwritten(#new, #cloned, #name)));
        }
        let ty = &field.syntax.ty;
        let place = local("place");
        let below = match attributes.wire {
            Some(_) => quote!(),
            None if is_exact(ty) && !self.has_own_writing(field) => return None,
            None => {
                let keep = self.item_of(ty, "__keep");
                let checks = checked_again(&quote!(#ty), &quote!(#new), &attributes.checks);
                quote!(#keep(#new, #old, #place); #checks)
            }
        };
        let restore = restore(&quote!(#new), old, &place, &below);
        Some(quote!(let #place = #at; #restore))
    }

    /// Whether serde may write the field otherwise than it reads it.
    fn has_own_writing(&self, field: &Field<'_>) -> bool {
        let input = self.model.input;
        let of_variants = match &input.data {
            Data::Enum(data) => {
                Vec::from_iter(data.variants.iter().flat_map(|variant| &variant.attrs))
            }
            _ => Vec::new(),
        };
        let all = input
            .attrs
            .iter()
            .chain(of_variants)
            .chain(&field.syntax.attrs);
        let is_of_writing = |word: &Ident| {
            let word = word.to_string();
            word.contains("serializ") || word == "into" || word == "getter"
        };
        all.filter(|attribute| attribute.path().is_ident("serde"))
            .any(|attribute| mentions(attribute.to_token_stream(), &is_of_writing))
    }
}

/// Whether each value of the type surely has JSON of its own. `Some(None)` and `Some(NAN)` are `null`.
fn is_exact(ty: &Type) -> bool {
    let spelling = ty.to_token_stream().to_string();
    let options = spelling.matches("Option").count();
    let has_float = spelling.contains("f32") || spelling.contains("f64");
    is_plain(ty) && options + usize::from(has_float) <= 1
}

/// Clones an untouched value if it is `Clone`, and runs `otherwise` if not.
fn restore(new: &TokenStream, old: &Ident, at: &Ident, otherwise: &TokenStream) -> TokenStream {
    let same = local("same");
    quote! {
        match if #at.is_untouched() { __structout::Cloner(#old).cloned() } else { __structout::None } {
            __structout::Some(#same) => *#new = #same,
            __structout::None => { #otherwise }
        }
    }
}

fn checked_again(ty: &TokenStream, value: &TokenStream, checks: &[Expr]) -> TokenStream {
    let at = local("at");
    let checks = checks.iter().map(verdict_of);
    quote!(#(#at.check::<#ty>(#value, #checks);)*)
}
