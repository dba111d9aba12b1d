//! Constants that fail the build if an attribute does not suit a field's type.

use super::{Emitter, local};
use crate::attributes::Rules;
use crate::generics;
use crate::model::{Body, Fields, Style};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;

/// Free constants, and those that need generic arguments and so stand inside `decode`.
type Assertions = (TokenStream, TokenStream);

impl Emitter<'_> {
    pub(super) fn assertions(&self) -> Assertions {
        let mut all = self.constraint_assertions();
        let has_inner_tag =
            self.model.attributes.tag.is_some() && self.model.attributes.content.is_none();
        let own = generics::own_type(self.model.input);
        let shape = quote!(<#own as __structout::Structured>::SHAPE);
        let flatten = |fields: &Fields<'_>| {
            fields
                .read
                .iter()
                .find_map(|field| Some(field.attributes.flatten.as_ref()?.span()))
        };
        match &self.model.body {
            Body::Struct(fields) => {
                if let Some(span) = flatten(fields) {
                    self.assert(&mut all, span, quote!(#shape.spread_misfit()));
                }
                let ident = &self.model.input.ident;
                let names_itself =
                    |ty: &&Type| generics::mentions(self.without_self(ty), &|name| name == ident);
                if fields.style == Style::Newtype
                    && self.model.wire_types().iter().any(names_itself)
                {
                    self.assert(&mut all, ident.span(), quote!(#shape.newtype_misfit()));
                }
            }
            Body::Enum(variants) => {
                for (position, variant) in variants.iter().enumerate() {
                    let holds_type = has_inner_tag && variant.fields.style == Style::Newtype;
                    if let Some(span) =
                        flatten(&variant.fields).or(holds_type.then(|| variant.ident.span()))
                    {
                        self.assert(&mut all, span, quote!(#shape.variant_misfit(#position)));
                    }
                }
            }
            Body::Converted { .. } => {}
        }
        all
    }

    pub(super) fn constraint_assertions(&self) -> Assertions {
        let mut all = Assertions::default();
        for field in self.model.read_fields() {
            self.assert_fit(&mut all, &field.attributes.rules, field.wire_type());
        }
        if let [ty] = self.model.wire_types()[..] {
            self.assert_fit(&mut all, &self.model.attributes.rules, ty);
        }
        all
    }

    fn assert_fit(&self, all: &mut Assertions, rules: &Rules, ty: &Type) {
        if let Some(key) = &rules.first_key {
            let (rules, shape) = (self.rules(rules), self.item_of(ty, "SHAPE"));
            self.assert(
                all,
                key.span(),
                quote!(__structout::Rules::misfit(#rules, #shape)),
            );
        }
    }

    fn assert(&self, (free, generic): &mut Assertions, span: Span, misfit: TokenStream) {
        let message = local("message");
        let fail = quote_spanned!(span=> __structout::panic!("{}", #message));
        let check = quote!(if let __structout::Some(#message) = (#misfit) { #fail });
        if generics::mentions_generics(&misfit, self.generics) {
            generic.extend(quote!(const { #check };));
        } else {
            free.extend(quote!(const _: () = #check;));
        }
    }
}
