//! `Debug`, `Clone` and `Serialize` for a partial type. Deriving `Structured` demands none of them
//! of a field, so the last two hold only where the fields have them.

use super::{Emitter, local};
use crate::generics;
use crate::model::Body;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Generics, Ident, Member, Type, parse_quote};

/// The partial struct, or one variant of the partial enum.
pub(super) struct Form<'a> {
    pub path: TokenStream,
    /// `None` if it shows as its content.
    pub title: Option<String>,
    /// Each with the type whose partial form it holds.
    pub fields: Vec<(Member, &'a Type)>,
    pub marker: Option<Member>,
    /// Whether it is its one field on the wire.
    pub is_transparent: bool,
}

impl Form<'_> {
    /// Binds each field to the local of its position.
    fn pattern(&self) -> TokenStream {
        let path = &self.path;
        let members = self.fields.iter().map(|(member, _)| member);
        let values = (0..self.fields.len()).map(local);
        quote!(#path { #(#members: #values,)* .. })
    }
}

impl Emitter<'_> {
    pub(super) fn partial_traits(&self, name: &Ident, forms: &[Form<'_>]) -> TokenStream {
        let formatter = local("formatter");
        let serializer = local("serializer");
        let debug = self.for_each_form(forms, |_, form| debug(form));
        let clone = self.for_each_form(forms, |_, form| self.clone_of(form));
        let serialize = self.for_each_form(forms, |position, form| self.serialize(position, form));

        let debug_head = head(name, &quote!(Debug), &self.debug_bounds());
        let clone_bounds = self.field_bounds(&quote!(Clone), &quote!(CloneOnUse));
        let clone_head = head(name, &quote!(Clone), &clone_bounds);
        let serialize_bounds = self.field_bounds(&quote!(Serialize), &quote!(SerializeOnUse));
        let serialize_head = head(name, &quote!(Serialize), &serialize_bounds);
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

    fn for_each_form(
        &self,
        forms: &[Form<'_>],
        arm: impl Fn(usize, &Form<'_>) -> TokenStream,
    ) -> TokenStream {
        let patterns = forms.iter().map(Form::pattern);
        let arms = forms
            .iter()
            .enumerate()
            .map(|(position, form)| arm(position, form));
        let has_never = matches!(self.model.body, Body::Enum(_)) && self.marker().is_some();
        let never = local("never");
        let never = has_never.then(|| quote!(Self::__Never(#never, ..) => match *#never {},));
        quote!(match self { #(#patterns => #arms,)* #never })
    }

    fn debug_bounds(&self) -> Generics {
        let mut generics = self.generics.clone();
        for ty in generics::read_params(self.model) {
            let partial = self.item_of(&ty, "Partial");
            generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(#partial: __structout::Debug));
        }
        generics
    }

    /// The place of a field's type among the bounds. Fields of one type share a bound.
    fn bound_number(&self, ty: &Type) -> usize {
        let types = self.model.wire_types();
        let first = types
            .iter()
            .position(|other| generics::same_tokens(other, ty));
        first.unwrap_or_default()
    }

    fn field_bounds(&self, name: &TokenStream, on_use: &TokenStream) -> Generics {
        let mut generics = self.generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        for (number, ty) in self.model.wire_types().into_iter().enumerate() {
            if self.bound_number(ty) != number {
                continue;
            }
            let rest = generics::with_stand_in(ty, self.model.input, &parse_quote!(()));
            let partial = self.item_of(&rest, "Partial");
            let bound = quote!(__structout::#on_use<'__any, #number>);
            predicates.push(parse_quote!(for<'__any> #partial: #bound));
            if !generics::holds_itself(ty, self.model.input) {
                continue;
            }
            // This field is used through the trait itself, so its generic parts need that.
            let mut parts = generics::read_params(self.model);
            parts.retain(|param| generics::mentions_type(&rest, param));
            for param in &parts {
                let partial = self.item_of(param, "Partial");
                predicates.push(parse_quote!(#partial: __structout::#name));
                predicates.push(parse_quote!(#param: __structout::#name));
            }
        }
        generics
    }

    fn clone_of(&self, form: &Form<'_>) -> TokenStream {
        let path = &form.path;
        let fields = form
            .fields
            .iter()
            .enumerate()
            .map(|(position, (member, ty))| {
                let value = local(position);
                let number = self.bound_number(ty);
                if generics::holds_itself(ty, self.model.input) {
                    quote!(#member: __structout::recursive(#value).cloned())
                } else if form.is_transparent {
                    quote!(#member: __structout::CloneOnUse::<#number>::cloned(#value))
                } else {
                    quote!(#member: __structout::clone_field::<_, #number>(#value))
                }
            });
        let marker = form.marker.iter();
        quote!(#path { #(#fields,)* #(#marker: __structout::PhantomData)* })
    }

    fn serialize(&self, position: usize, form: &Form<'_>) -> TokenStream {
        let serializer = local("serializer");
        let value_of = |(position, (_, ty)): (usize, &(Member, &Type))| {
            let value = local(position);
            let number = self.bound_number(ty);
            if generics::holds_itself(ty, self.model.input) {
                quote!(__structout::recursive(#value).serializable())
            } else if form.is_transparent {
                quote!(&__structout::Written::<_, #number>(#value))
            } else {
                quote!(&__structout::written_field::<_, #number>(#value))
            }
        };
        let values: Vec<_> = form.fields.iter().enumerate().map(value_of).collect();
        let seen = pairs(&values);
        if form.is_transparent {
            return quote!(__structout::Serialize::serialize(#seen, #serializer));
        }
        let own = generics::own_type(self.model.input);
        let shape = quote!(<#own as __structout::Structured>::SHAPE);
        quote!(__structout::write_partial(#serializer, #shape, #position, #seen))
    }
}

fn head(name: &Ident, of_trait: &TokenStream, generics: &Generics) -> TokenStream {
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters __structout::#of_trait for #name #arguments #bounds
    }
}

fn debug(form: &Form<'_>) -> TokenStream {
    let formatter = local("formatter");
    let values = (0..form.fields.len()).map(local);
    let shown = quote!(#(__structout::Shown(#values).debug()),*);
    let Some(title) = &form.title else {
        return quote!(__structout::Debug::fmt(#shown, #formatter));
    };
    let names = form.fields.iter().filter_map(|(member, _)| match member {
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
