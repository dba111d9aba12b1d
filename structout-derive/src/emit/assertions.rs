//! Emits constants that fail the build if an attribute does not suit a field's type.

use super::{Emitter, local};
use crate::attributes::{Example, Rules, Value};
use crate::generics;
use crate::model::{Body, Field, Fields, Style, Variant};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;

#[derive(Default)]
pub(super) struct Assertions {
    /// Assertions emitted beside the impl.
    pub(super) free: TokenStream,
    /// Assertions that need generic arguments, and so are emitted inside `decode`.
    pub(super) generic: TokenStream,
}

impl Emitter<'_> {
    pub(super) fn assertions(&self) -> Assertions {
        let mut all = self.constraint_assertions();
        let own = generics::own_type(self.model.input);
        let shape = quote!(<#own as __structout::Structured>::SHAPE);
        if let Some(key) = &self.model.quotes_fields {
            self.assert(&mut all, key.span(), quote!(#shape.quoted_misfit()));
        }
        match &self.model.body {
            Body::Struct(fields) => {
                if let Some(span) = first_flatten(fields) {
                    self.assert(&mut all, span, quote!(#shape.spread_misfit()));
                }
                if fields.style == Style::Newtype && self.names_itself() {
                    let span = self.model.input.ident.span();
                    self.assert(&mut all, span, quote!(#shape.newtype_misfit()));
                }
            }
            Body::Enum(variants) => {
                for (position, variant) in variants.iter().enumerate() {
                    if let Some(span) = self.place_of_spread(variant) {
                        let (shape, position) = self.place_of_variant(position);
                        self.assert(&mut all, span, quote!(#shape.variant_misfit(#position)));
                    }
                }
            }
            Body::Converted { .. } => {}
        }
        all
    }

    fn names_itself(&self) -> bool {
        let ident = &self.model.input.ident;
        let names_it = |ty: &Type| generics::mentions(self.without_self(ty), &|name| name == ident);
        self.model.wire_types().into_iter().any(names_it)
    }

    /// The span to report at, if the variant merges the fields of another type into its own object.
    fn place_of_spread(&self, variant: &Variant<'_>) -> Option<Span> {
        if let Some(span) = first_flatten(&variant.fields) {
            return Some(span);
        }
        let has_inner_tag =
            self.model.attributes.inner_tag().is_some() && self.model.is_tagged(variant);
        let holds_type = has_inner_tag && variant.fields.style == Style::Newtype;
        holds_type.then(|| variant.ident.span())
    }

    pub(super) fn constraint_assertions(&self) -> Assertions {
        let mut all = Assertions::default();
        for field in self.model.read_fields() {
            self.assert_fit(&mut all, &field.attributes.rules, field.wire_type());
            self.assert_examples(&mut all, field);
        }
        if let [ty] = self.model.wire_types()[..] {
            self.assert_fit(&mut all, &self.model.attributes.rules, ty);
        }
        all
    }

    fn assert_fit(&self, all: &mut Assertions, rules: &Rules, ty: &Type) {
        if let Some(key) = &rules.first_key {
            let rules = self.rules(rules);
            let shape = self.item_of(ty, "SHAPE");
            let misfit = quote!(__structout::Rules::misfit(#rules, #shape));
            self.assert(all, key.span(), misfit);
        }
    }

    fn assert_examples(&self, all: &mut Assertions, field: &Field<'_>) {
        for example in &field.attributes.examples {
            let own = self.rules(&field.attributes.rules);
            let of_newtype = self.rules(&self.model.attributes.rules);
            let shape = self.item_of(field.wire_type(), "SHAPE");
            let value = constant(example);
            let misfit = quote!(#value.misfit(#shape, &__structout::Rules::and(#own, #of_newtype)));
            self.assert(all, example.span, misfit);
        }
    }

    fn assert(&self, all: &mut Assertions, span: Span, misfit: TokenStream) {
        let message = local("message");
        let fail = quote_spanned!(span=> __structout::panic!("{}", #message));
        let check = quote!(if let __structout::Some(#message) = (#misfit) { #fail });
        if generics::mentions_generics(&misfit, self.generics) {
            all.generic.extend(quote!(const { #check };));
        } else {
            all.free.extend(quote!(const _: () = #check;));
        }
    }
}

fn first_flatten(fields: &Fields<'_>) -> Option<Span> {
    let key = fields
        .read
        .iter()
        .find_map(|field| field.attributes.flatten.as_ref())?;
    Some(key.span())
}

fn constant(example: &Example) -> TokenStream {
    let variant = match &example.value {
        Value::Bool(truth) => quote!(Bool(#truth)),
        Value::Number(digits) => quote!(Number(__structout::Number::literal(#digits))),
        Value::Text(text) => quote!(Text(#text)),
        Value::List(items) => {
            let items = items.iter().map(constant);
            quote!(List(&const { [#(#items),*] }))
        }
    };
    quote!(__structout::Example::#variant)
}
