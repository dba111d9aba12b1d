//! Emits the expansion, which is constant data and short calls into the runtime.
//!
//! The expansion sits in an anonymous constant and reaches everything through `__structout`, so
//! neither a user's names nor a missing prelude can change its meaning.

mod assertions;
mod decode;
mod field_types;
mod keep;
mod partial;
mod partial_traits;
mod rules;
mod shape;
mod variants;

use crate::generics;
use crate::model::Model;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Generics, Ident};

pub fn expand(model: &Model<'_>, as_stub: bool) -> TokenStream {
    let krate = match &model.attributes.krate {
        Some(path) => path.to_token_stream(),
        None => quote!(::structout),
    };
    let generics = generics::bounded(model);
    let emitter = Emitter {
        model,
        generics: &generics,
    };
    let items = if as_stub {
        emitter.stub()
    } else {
        emitter.items()
    };
    let demands = emitter.demands();
    // An `allow` would clash with a user's `forbid`, so it is emitted only when needed.
    let uses_deprecated =
        generics::mentions(model.input.to_token_stream(), &|word| word == "deprecated");
    let allow = uses_deprecated.then(|| quote!(#[allow(deprecated)]));
    quote! {
        #allow
        const _: () = {
            use #krate::__private as __structout;
            #demands
            #items
        };
    }
}

/// Generates the code for one derived type. Each submodule adds the methods for one part.
struct Emitter<'a> {
    model: &'a Model<'a>,
    generics: &'a Generics,
}

impl Emitter<'_> {
    fn items(&self) -> TokenStream {
        let shape = self.shape();
        let shape_items = shape.items;
        let shape_value = shape.value;
        let partial = self.partial();
        let partial_items = partial.items;
        let partial_type = partial.ty;
        let partial = partial.build;
        let assertions = self.assertions();
        let free_assertions = assertions.free;
        let generic_assertions = assertions.generic;
        let decode = self.decode();
        let keep = self.keep();
        let input = local("input");
        let implementation = self.implement(
            quote!(Structured),
            quote! {
                const SHAPE: &'static __structout::Shape = #shape_value;
                type Partial = #partial_type;

                fn decode(
                    #input: __structout::Input<'_>
                ) -> __structout::Result<Self, __structout::Invalid> {
                    #generic_assertions
                    #decode
                }

                fn partial(
                    #input: __structout::Input<'_>
                ) -> __structout::Option<<Self as __structout::Structured>::Partial> {
                    #partial
                }

                #keep
            },
        );
        quote!(#shape_items #partial_items #free_assertions #implementation)
    }

    /// A stub impl, emitted after a fatal error so that uses of the type add no errors of their own.
    fn stub(&self) -> TokenStream {
        let assertions = self.constraint_assertions().free;
        let input = local("input");
        let implementation = self.implement(
            quote!(Structured),
            quote! {
                const SHAPE: &'static __structout::Shape =
                    &__structout::Shape { kind: __structout::Kind::Any };
                type Partial = ();

                fn decode(
                    #input: __structout::Input<'_>
                ) -> __structout::Result<Self, __structout::Invalid> {
                    __structout::Err(#input.reject("the derive failed"))
                }
            },
        );
        quote!(#assertions #implementation)
    }

    fn implement(&self, name: TokenStream, items: TokenStream) -> TokenStream {
        let (parameters, _, bounds) = self.generics.split_for_impl();
        let own = generics::own_type(self.model.input);
        quote! {
            #[automatically_derived]
            impl #parameters __structout::#name for #own #bounds { #items }
        }
    }

    /// Whether the shape depends on generic parameters. Lifetimes never affect the shape.
    fn is_generic(&self) -> bool {
        self.generics.params.len() > self.generics.lifetimes().count()
    }

    fn without_self(&self, tokens: impl ToTokens) -> TokenStream {
        generics::without_self(tokens, self.model.input)
    }
}

/// A span for generated tokens whose errors should point at `syntax`.
fn located_at(syntax: &impl Spanned) -> Span {
    Span::call_site().located_at(syntax.span())
}

/// A hygienic local variable, which no user expression can see or shadow.
fn local(name: impl std::fmt::Display) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}
