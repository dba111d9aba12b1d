//! Collects compile errors, so that one build reports them all.

use proc_macro2::TokenStream;
use quote::ToTokens;
use std::fmt::Display;

#[derive(Default)]
pub struct Errors {
    all: Vec<syn::Error>,
    prevents_impl: bool,
}

impl Errors {
    /// Adds an error after which the real impl can still be emitted.
    pub fn add(&mut self, place: impl ToTokens, message: impl Display) {
        self.all.push(syn::Error::new_spanned(place, message));
    }

    /// Adds an error after which only a stub is emitted, since a real impl would add misleading errors.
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
