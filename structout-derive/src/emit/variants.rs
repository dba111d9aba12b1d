//! Locates variants in an enum's shape. If the enum also has untagged variants, the tagged ones
//! form a nested enum.

use super::{Emitter, local};
use crate::generics;
use proc_macro2::TokenStream;
use quote::quote;

impl Emitter<'_> {
    /// Emits a call of `Input`'s `method`, which runs the arm for the variant in the reply.
    pub(super) fn on_variant(
        &self,
        method: &TokenStream,
        mut arms: Vec<TokenStream>,
    ) -> TokenStream {
        let (input, shape) = (local("input"), local("shape"));
        if let Some(count) = self.model.tagged_part() {
            let by_variant = by_variant(arms.drain(..count));
            arms.insert(0, quote!(#input.#method(#shape, #by_variant)));
        }
        let by_variant = by_variant(arms.into_iter());
        quote!(#input.#method(<Self as __structout::Structured>::SHAPE, #by_variant))
    }

    /// The shape that contains the variant at `position`, and the variant's position in that shape.
    pub(super) fn place_of_variant(&self, position: usize) -> (TokenStream, usize) {
        let own = generics::own_type(self.model.input);
        let shape = quote!(<#own as __structout::Structured>::SHAPE);
        match self.model.tagged_part() {
            Some(count) if position < count => (quote!(#shape.tagged_part()), position),
            Some(count) => (shape, position - count + 1),
            None => (shape, position),
        }
    }
}

/// A closure that takes a variant's position, shape and payload, and runs the arm at that position.
fn by_variant(arms: impl ExactSizeIterator<Item = TokenStream>) -> TokenStream {
    let position = local("position");
    let shape = local("shape");
    let input = local("input");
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
