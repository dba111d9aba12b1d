//! Emits constraints as a constant `Rules` expression.

use super::{Emitter, local};
use crate::attributes::{Bound, Rules, number_literal};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, LitStr};

impl Emitter<'_> {
    pub(super) fn rules(&self, rules: &Rules) -> TokenStream {
        let mut fields = TokenStream::new();
        if let Some(min) = &rules.min {
            let min = bound(min);
            fields.extend(quote!(min: __structout::Some(#min),));
        }
        if let Some(max) = &rules.max {
            let max = bound(max);
            fields.extend(quote!(max: __structout::Some(#max),));
        }
        if let Some(step) = &rules.multiple_of {
            let step = number(step);
            fields.extend(quote!(multiple_of: __structout::Some(#step),));
        }
        if let Some(min) = &rules.min_len {
            fields.extend(quote!(min_len: #min,));
        }
        if let Some(Bound { value, exclusive }) = &rules.max_len {
            if *exclusive {
                fields.extend(quote!(max_len: __structout::before(#value),));
            } else {
                fields.extend(quote!(max_len: #value,));
            }
        }
        if let Some(min) = &rules.min_size {
            fields.extend(quote!(min_size: #min,));
        }
        if let Some(max) = &rules.max_size {
            fields.extend(quote!(max_size: #max,));
        }
        if let Some((source, translated)) = &rules.pattern {
            let pattern = pattern(source, translated);
            fields.extend(quote!(pattern: __structout::Some(#pattern),));
        }
        if let Some(format) = &rules.format {
            fields.extend(quote!(format: __structout::Some(__structout::Format::#format.rule()),));
        }
        if rules.unique.is_some() {
            fields.extend(quote!(unique: true,));
        }
        if rules.quoted.is_some() {
            fields.extend(quote!(quoted: __structout::Quoted::Yes,));
        } else if rules.inherits_quoted {
            fields.extend(quote!(quoted: __structout::Quoted::IfScalar,));
        }
        if let Some(items) = &rules.items {
            let items = self.rules(items);
            fields.extend(quote!(items: __structout::Some(#items),));
        }
        let fields = self.without_self(fields);
        let more = rules.more_bounds.iter().map(|more| self.rules(more));
        quote!(&const { __structout::Rules { #fields ..__structout::Rules::NONE } #(.and(#more))* })
    }
}

fn bound(Bound { value, exclusive }: &Bound) -> TokenStream {
    let value = number(value);
    quote!(__structout::Bound { value: #value, exclusive: #exclusive })
}

fn pattern(source: &LitStr, translated: &str) -> TokenStream {
    let text = local("text");
    quote! {
        __structout::Pattern {
            source: #source,
            matches: |#text| {
                static __PATTERN: __structout::LazyPattern =
                    __structout::LazyPattern::new(#translated);
                __PATTERN.matches(#text)
            },
        }
    }
}

fn number(expr: &Expr) -> TokenStream {
    if let Some(digits) = number_literal(expr) {
        return quote!(__structout::Number::literal(#digits));
    }
    let value = local("bound");
    quote! {
        {
            let #value = #expr;
            __structout::Number::constant(
                &#value,
                #value as __structout::i128,
                #value as __structout::f64
            )
        }
    }
}
