//! Constraints as a constant expression.

use super::Emitter;
use crate::attributes::{Bound, Rules, number_literal};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Expr;

impl Emitter<'_> {
    pub(super) fn rules(&self, rules: &Rules) -> TokenStream {
        let mut fields = TokenStream::new();
        for (name, bound) in [(quote!(min), &rules.min), (quote!(max), &rules.max)] {
            if let Some(Bound { value, exclusive }) = bound {
                let value = number(value);
                fields.extend(quote!(#name: __structout::Some(__structout::Bound { value: #value, exclusive: #exclusive }),));
            }
        }
        fields.extend(
            rules
                .multiple_of
                .as_ref()
                .map(number)
                .map(|step| quote!(multiple_of: __structout::Some(#step),)),
        );
        fields.extend(rules.min_len.as_ref().map(|min| quote!(min_len: #min,)));
        fields.extend(rules.max_len.as_ref().map(|Bound { value, exclusive }| {
            if *exclusive {
                quote!(max_len: __structout::before(#value),)
            } else {
                quote!(max_len: #value,)
            }
        }));
        fields.extend(rules.pattern.as_ref().map(|(source, translated)| {
            let text = super::local("text");
            quote! {
                pattern: __structout::Some(__structout::Pattern {
                    source: #source,
                    matches: |#text| {
                        static __PATTERN: __structout::LazyPattern = __structout::LazyPattern::new(#translated);
                        __PATTERN.matches(#text)
                    },
                }),
            }
        }));
        fields.extend(
            rules
                .format
                .as_ref()
                .map(|format| quote!(format: __structout::Some(__structout::Format::#format),)),
        );
        fields.extend(rules.unique.as_ref().map(|_| quote!(unique: true,)));
        fields.extend(
            rules
                .items
                .as_ref()
                .map(|items| self.rules(items))
                .map(|items| quote!(items: __structout::Some(#items),)),
        );
        let fields = self.without_self(fields);
        quote!(&const { __structout::Rules { #fields ..__structout::Rules::NONE } })
    }
}

fn number(expr: &Expr) -> TokenStream {
    let value = super::local("bound");
    match number_literal(expr) {
        Some(digits) => quote!(__structout::Number::literal(#digits)),
        None => quote!({
            let #value = #expr;
            __structout::Number::constant(&#value, #value as __structout::i128, #value as __structout::f64)
        }),
    }
}
