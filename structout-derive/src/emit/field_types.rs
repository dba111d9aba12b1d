//! Refers to the fields' types so that a type without `Structured` gives one error, at the field.
//!
//! A single constant requires the trait of each type. Every other use goes through that constant,
//! and the compiler reports nothing about code that depends on a constant it has rejected.

use super::{Emitter, located_at};
use crate::generics;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{GenericArgument, Ident, PathArguments, Type, TypePath};

impl Emitter<'_> {
    /// The constant `__DEMANDS`, which requires `Structured` of the fields' types.
    pub(super) fn demands(&self) -> TokenStream {
        let mut types = self.model.wire_types();
        types.retain(|ty| self.is_demanded(ty));
        let demand = |ty: &&Type| {
            let span = located_at(ty);
            let ty = self.outside_impl(ty);
            quote_spanned!(span=> <#ty as __structout::Structured>::decode)
        };
        let demands = types.iter().map(demand);
        quote!(const __DEMANDS: __structout::usize = { #(_ = #demands;)* 0 };)
    }

    /// The path `<ty as Structured>::item`, routed through `__DEMANDS` where possible.
    pub(super) fn item_of(&self, ty: &Type, item: &str) -> TokenStream {
        let item = Ident::new(item, Span::call_site());
        let span = located_at(ty);
        let is_demanded = self.is_demanded(ty);
        let mut ty = self.without_self(ty);
        if is_demanded {
            ty = quote!(<#ty as __structout::After<__DEMANDS>>::Same);
        }
        quote_spanned!(span=> <#ty as __structout::Structured>::#item)
    }

    /// Whether `__DEMANDS` covers `ty`. It cannot cover a generic type, since a constant outside
    /// the impl cannot name the type's parameters.
    fn is_demanded(&self, ty: &Type) -> bool {
        !is_plain(ty) && !generics::mentions_generics(self.outside_impl(ty), self.generics)
    }

    fn outside_impl(&self, ty: &Type) -> TokenStream {
        generics::with_static_lifetimes(self.without_self(ty), self.generics)
    }
}

/// Whether the type is spelled with only the standard names of scalars, `Option` and `Vec`.
pub(super) fn is_plain(ty: &Type) -> bool {
    const SCALARS: [&str; 17] = [
        "String", "bool", "char", "f32", "f64", "u8", "u16", "u32", "u64", "u128", "usize", "i8",
        "i16", "i32", "i64", "i128", "isize",
    ];
    let Type::Path(TypePath {
        qself: None, path, ..
    }) = ty
    else {
        return false;
    };
    let Some(only) = path.segments.first().filter(|_| path.segments.len() == 1) else {
        return false;
    };
    let name = only.ident.to_string();
    match &only.arguments {
        PathArguments::None => SCALARS.contains(&name.as_str()),
        PathArguments::AngleBracketed(inside) if name == "Option" || name == "Vec" => {
            matches!(inside.args.first(), Some(GenericArgument::Type(ty)) if is_plain(ty))
        }
        _ => false,
    }
}
