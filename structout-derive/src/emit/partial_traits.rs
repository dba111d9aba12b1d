//! Emits `Debug`, `Clone` and `Serialize` for a partial type. Deriving `Structured` requires none
//! of these traits of a field, so `Clone` and `Serialize` are implemented only where the fields
//! have them.

use super::field_types::is_plain;
use super::{Emitter, local};
use crate::generics;
use crate::model::Body;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Ident, Member, Type, parse_quote};

/// The partial struct, or one variant of the partial enum.
pub(super) struct PartialForm<'a> {
    pub path: TokenStream,
    /// The name that `Debug` prints. `None` if `Debug` prints only the content.
    pub title: Option<String>,
    pub fields: Vec<PartialField<'a>>,
    pub marker: Option<Member>,
    /// Whether the form serializes as its single field.
    pub is_transparent: bool,
}

pub(super) struct PartialField<'a> {
    pub member: Member,
    /// The type whose partial the field holds.
    pub ty: &'a Type,
    pub access: Access,
}

/// How a field of a partial type gets `Clone` and `Serialize`.
#[derive(Clone, Copy)]
pub(super) enum Access {
    /// The field is known to have both traits. Most fields are, and a bound on each would slow every build.
    Direct,
    /// The field gets the traits through the bound with this number.
    Bound(usize),
    /// The field contains the derived type, so a bound on the field would be a cycle.
    Recursive,
}

impl PartialForm<'_> {
    /// A pattern that binds each field to a local named after its position.
    fn pattern(&self) -> TokenStream {
        let path = &self.path;
        let members = self.fields.iter().map(|field| &field.member);
        let values = (0..self.fields.len()).map(local);
        quote!(#path { #(#members: #values,)* .. })
    }
}

impl Emitter<'_> {
    pub(super) fn partial_traits(&self, name: &Ident, forms: &[PartialForm<'_>]) -> TokenStream {
        let formatter = local("formatter");
        let serializer = local("serializer");
        let debug = self.for_each_form(forms, |_, form| debug(form));
        let clone = self.for_each_form(forms, |_, form| clone_of(form));
        let serialize = self.for_each_form(forms, |position, form| self.serialize(position, form));

        let debug_head = self.head(name, &quote!(Debug), &self.debug_bounds());
        let clone_bounds = self.field_bounds(forms, &quote!(Clone), &quote!(CloneOnUse));
        let clone_head = self.head(name, &quote!(Clone), &clone_bounds);
        let serialize_bounds =
            self.field_bounds(forms, &quote!(Serialize), &quote!(SerializeOnUse));
        let serialize_head = self.head(name, &quote!(Serialize), &serialize_bounds);
        quote! {
            #debug_head {
                fn fmt(&self, #formatter: &mut __structout::Formatter<'_>) -> __structout::FmtResult {
                    #debug
                }
            }

            #clone_head {
                fn clone(&self) -> Self {
                    #clone
                }
            }

            #serialize_head {
                fn serialize<__S: __structout::Serializer>(
                    &self,
                    #serializer: __S,
                ) -> __structout::Result<__S::Ok, __S::Error> {
                    #serialize
                }
            }
        }
    }

    /// How a field gets `Clone` and `Serialize`. `ty` must be a reference into the model, since it
    /// is compared by address.
    pub(super) fn access_to(&self, ty: &Type) -> Access {
        if generics::holds_itself(ty, self.model.input) {
            return Access::Recursive;
        }
        if is_plain(ty) {
            return Access::Direct;
        }
        let types = self.model.wire_types();
        let number = types.iter().position(|other| std::ptr::eq(*other, ty));
        Access::Bound(number.unwrap_or_default())
    }

    fn head(&self, name: &Ident, of_trait: &TokenStream, bounds: &[TokenStream]) -> TokenStream {
        let (parameters, arguments, own) = self.generics.split_for_impl();
        let own = own.iter().flat_map(|clause| &clause.predicates);
        quote! {
            #[automatically_derived]
            impl #parameters __structout::#of_trait for #name #arguments where #(#own,)* #(#bounds,)*
        }
    }

    fn for_each_form(
        &self,
        forms: &[PartialForm<'_>],
        arm: impl Fn(usize, &PartialForm<'_>) -> TokenStream,
    ) -> TokenStream {
        let patterns = forms.iter().map(PartialForm::pattern);
        let arms = forms
            .iter()
            .enumerate()
            .map(|(position, form)| arm(position, form));
        let has_never = matches!(self.model.body, Body::Enum(_)) && self.marker().is_some();
        let never = local("never");
        let never = has_never.then(|| quote!(Self::__Never(#never, ..) => match *#never {},));
        quote!(match self { #(#patterns => #arms,)* #never })
    }

    fn debug_bounds(&self) -> Vec<TokenStream> {
        let params = generics::read_params(self.model);
        let partials = params.iter().map(|ty| self.item_of(ty, "Partial"));
        partials
            .map(|partial| quote!(#partial: __structout::Debug))
            .collect()
    }

    fn field_bounds(
        &self,
        forms: &[PartialForm<'_>],
        name: &TokenStream,
        on_use: &TokenStream,
    ) -> Vec<TokenStream> {
        let mut bounds = Vec::new();
        let lazily = |ty: &Type, number: usize| {
            let partial = self.item_of(ty, "Partial");
            quote!(for<'__any> #partial: __structout::#on_use<'__any, #number>)
        };
        let fields = forms.iter().flat_map(|form| &form.fields);
        let first_unused = self.model.wire_types().len();
        for (spare_number, field) in (first_unused..).zip(fields) {
            match field.access {
                Access::Direct => {}
                Access::Bound(number) => bounds.push(lazily(field.ty, number)),
                Access::Recursive => {
                    let rest =
                        generics::replace_own_type(field.ty, self.model.input, &parse_quote!(()));
                    bounds.push(lazily(&rest, spare_number));
                    bounds.extend(self.bounds_of_parts(&rest, name));
                }
            }
        }
        bounds
    }

    /// Bounds for the generic parameters in a recursive field's type. Such a field is used through
    /// the trait itself, so its parameters need that trait too.
    fn bounds_of_parts(&self, ty: &Type, name: &TokenStream) -> Vec<TokenStream> {
        let mut parts = generics::read_params(self.model);
        parts.retain(|param| generics::mentions_type(ty, param));
        let bound = |param: &Type| {
            let partial = self.item_of(param, "Partial");
            quote!(#partial: __structout::#name, #param: __structout::#name)
        };
        parts.iter().map(bound).collect()
    }

    fn serialize(&self, position: usize, form: &PartialForm<'_>) -> TokenStream {
        let serializer = local("serializer");
        let value_of = |(position, field): (usize, &PartialField<'_>)| {
            let value = local(position);
            match field.access {
                Access::Direct => quote!(#value),
                Access::Recursive => quote!(__structout::recursive(#value).serializable()),
                Access::Bound(number) if form.is_transparent => {
                    quote!(&__structout::Written::<_, #number>(#value))
                }
                Access::Bound(number) => quote!(&__structout::written_field::<_, #number>(#value)),
            }
        };
        let values: Vec<_> = form.fields.iter().enumerate().map(value_of).collect();
        let seen = pairs(&values);
        if form.is_transparent {
            return quote!(__structout::Serialize::serialize(#seen, #serializer));
        }
        let (shape, position) = self.place_of_variant(position);
        quote!(__structout::write_partial(#serializer, #shape, #position, #seen))
    }
}

fn clone_of(form: &PartialForm<'_>) -> TokenStream {
    let path = &form.path;
    let members = form.fields.iter().map(|field| &field.member);
    let copy_of = |(position, field): (usize, &PartialField<'_>)| {
        let value = local(position);
        match field.access {
            Access::Direct => quote!(__structout::Clone::clone(#value)),
            Access::Recursive => quote!(__structout::recursive(#value).cloned()),
            Access::Bound(number) if form.is_transparent => {
                quote!(__structout::CloneOnUse::<#number>::cloned(#value))
            }
            Access::Bound(number) => quote!(__structout::clone_field::<_, #number>(#value)),
        }
    };
    let copies = form.fields.iter().enumerate().map(copy_of);
    let marker = form.marker.iter();
    quote!(#path { #(#members: #copies,)* #(#marker: __structout::PhantomData)* })
}

fn debug(form: &PartialForm<'_>) -> TokenStream {
    let formatter = local("formatter");
    let values = (0..form.fields.len()).map(local);
    let shown = quote!(#(__structout::Shown(#values).debug()),*);
    let Some(title) = &form.title else {
        return quote!(__structout::Debug::fmt(#shown, #formatter));
    };
    let names = form.fields.iter().filter_map(|field| match &field.member {
        Member::Named(ident) => Some(ident.unraw().to_string()),
        Member::Unnamed(_) => None,
    });
    quote!(__structout::show(#formatter, #title, &[#(#names),*], &[#shown]))
}

/// The values as a balanced tree of pairs.
fn pairs(values: &[TokenStream]) -> TokenStream {
    match values {
        [] => quote!(()),
        [only] => only.clone(),
        _ => {
            let (left, right) = values.split_at(values.len() / 2);
            let left = pairs(left);
            let right = pairs(right);
            quote!((#left, #right))
        }
    }
}
