//! Mistakes, collected so that one build reports them all.

use proc_macro2::TokenStream;
use quote::ToTokens;
use std::fmt::Display;

#[derive(Default)]
pub struct Errors {
    all: Vec<syn::Error>,
    prevents_impl: bool,
}

impl Errors {
    /// A mistake that leaves the rest of the type meaningful.
    pub fn add(&mut self, place: impl ToTokens, message: impl Display) {
        self.all.push(syn::Error::new_spanned(place, message));
    }

    /// A mistake after which a real impl would only add misleading errors.
    pub fn add_fatal(&mut self, place: impl ToTokens, message: impl Display) {
        self.add(place, message);
        self.prevents_impl = true;
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.all.push(error);
                None
            }
        }
    }

    pub fn prevents_impl(&self) -> bool {
        self.prevents_impl
    }

    pub fn into_tokens(self) -> TokenStream {
        self.all
            .into_iter()
            .map(syn::Error::into_compile_error)
            .collect()
    }
}
