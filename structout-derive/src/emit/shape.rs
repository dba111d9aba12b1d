//! Emits the `SHAPE` constant.

use super::Emitter;
use crate::attributes::{Attributes, Example, strip_groups};
use crate::generics;
use crate::model::{Body, Field, Fields, Style, Variant};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, Lit, Type, parse_quote};

pub(super) struct ShapeCode {
    /// The items that `value` refers to.
    pub(super) items: TokenStream,
    pub(super) value: TokenStream,
}

impl Emitter<'_> {
    pub(super) fn shape(&self) -> ShapeCode {
        let name = self.model.name();
        let doc = doc(&self.model.attributes);
        let body = self.body();
        let definition = quote!(__structout::Definition { name: #name, doc: #doc, body: #body });
        if self.is_generic() {
            self.generic_shape(definition)
        } else {
            self.static_shape(definition)
        }
    }

    fn static_shape(&self, definition: TokenStream) -> ShapeCode {
        let definition = generics::with_static_lifetimes(definition, self.generics);
        let place = self.place();
        let id = quote!(__structout::identity(#place, &[], &[]));
        ShapeCode {
            items: quote!(static __DEFINITION: __structout::Definition = #definition;),
            value: named(id, quote!(&__DEFINITION)),
        }
    }

    /// The shape of a generic type. A static cannot be generic, so each instance has its own constants.
    fn generic_shape(&self, definition: TokenStream) -> ShapeCode {
        let place = self.place();
        let shapes = self.varying_shapes();
        let constants = self.varying_constants();
        let constant = quote! {
            const __ID: __structout::u64 =
                __structout::identity(#place, &[#(#shapes),*], &[#(#constants),*]);
        };
        let id = quote!(<Self as __structout::Generic>::__ID);
        ShapeCode {
            items: self.implement(quote!(Generic), constant),
            value: named(id, quote!(&const { #definition })),
        }
    }

    /// A string expression for where the type is declared, from which its id is hashed.
    fn place(&self) -> TokenStream {
        let ident = &self.model.input.ident;
        // Line and column are included, since types in different blocks of one module can share a name.
        let span = ident.span().unwrap();
        let place = format!("::{ident}:{}:{}", span.line(), span.column());
        quote!(__structout::concat!(__structout::module_path!(), #place))
    }

    /// The shapes in which the instances of a generic type differ.
    fn varying_shapes(&self) -> Vec<TokenStream> {
        // The type's own shape contains its id, so `()` replaces the type while the id is computed.
        let substitute: Type = parse_quote!(());
        let mut shapes = Vec::new();
        for ty in self.model.wire_types() {
            if generics::mentions_generics(ty, self.generics) {
                let ty = generics::replace_own_type(ty, self.model.input, &substitute);
                shapes.push(self.item_of(&ty, "SHAPE"));
            }
        }
        shapes
    }

    /// The other values in which the instances of a generic type differ, each as a `u64`.
    fn varying_constants(&self) -> Vec<TokenStream> {
        let mut constants = Vec::new();
        for param in self.generics.const_params() {
            let ident = &param.ident;
            constants.push(quote!(#ident as __structout::u64));
        }
        for attributes in self.shaping_attributes() {
            constants.extend(self.varying_hashes(attributes));
        }
        constants
    }

    /// The attributes of the type, of its variants and of the fields that are read.
    fn shaping_attributes(&self) -> Vec<&Attributes> {
        let mut all = vec![&self.model.attributes];
        if let Body::Enum(variants) = &self.model.body {
            for variant in variants {
                all.push(&variant.attributes);
            }
        }
        for field in self.model.read_fields() {
            all.push(&field.attributes);
        }
        all
    }

    /// Hashes of the rules and the description, where they depend on the generic arguments.
    ///
    /// The expressions are written out again: reading them from the shape would be a cycle.
    fn varying_hashes(&self, attributes: &Attributes) -> Vec<TokenStream> {
        let mut hashes = Vec::new();
        if attributes.has_rules() {
            let rules = self.rules(&attributes.rules);
            if generics::mentions_generics(&rules, self.generics) {
                hashes.push(quote!(__structout::Rules::fingerprint(#rules)));
            }
        }
        if let Some(description) = &attributes.description
            && generics::mentions_generics(description, self.generics)
        {
            hashes.push(quote!(__structout::hash_text(#description)));
        }
        hashes
    }

    fn body(&self) -> TokenStream {
        match &self.model.body {
            Body::Struct(fields) => self.fields_shape(fields, Some(&self.model.attributes)),
            Body::Converted { source, .. } => self.converted_shape(source),
            Body::Enum(variants) => self.enum_shape(variants),
        }
    }

    fn converted_shape(&self, source: &Type) -> TokenStream {
        let shape = self.shape_of(source);
        let about = about(self.rules_part(&self.model.attributes));
        shape_of_kind(quote! {
            Wrapper {
                inner: __structout::Field { name: "", shape: #shape, about: #about },
                transparent: true
            }
        })
    }

    fn enum_shape(&self, variants: &[Variant<'_>]) -> TokenStream {
        let shapes = |variants: &[Variant<'_>]| {
            Vec::from_iter(variants.iter().map(|variant| self.variant_shape(variant)))
        };
        let count = variants
            .iter()
            .take_while(|variant| self.model.is_tagged(variant))
            .count();
        let (tagged, untagged) = variants.split_at(count);
        let other = tagged
            .iter()
            .position(|variant| variant.attributes.other.is_some());
        let of_tagged = self.enum_of(&tagging(&self.model.attributes), &shapes(tagged), other);
        if untagged.is_empty() {
            return of_tagged;
        }
        let mut all = shapes(untagged);
        if !tagged.is_empty() {
            let payload = quote!(__structout::Some(&#of_tagged));
            all.insert(
                0,
                quote!(__structout::Variant { name: "", aliases: &[], doc: "", payload: #payload }),
            );
        }
        self.enum_of(&quote!(Untagged), &all, None)
    }

    fn enum_of(
        &self,
        tagging: &TokenStream,
        variants: &[TokenStream],
        other: Option<usize>,
    ) -> TokenStream {
        let other = option(other);
        let denies_unknown = self.model.attributes.deny_unknown_fields.is_some();
        shape_of_kind(quote! {
            Enum(__structout::Enum {
                tagging: __structout::Tagging::#tagging,
                variants: &[#(#variants),*],
                other: #other,
                denies_unknown: #denies_unknown,
            })
        })
    }

    fn variant_shape(&self, variant: &Variant<'_>) -> TokenStream {
        let name = &variant.name;
        let aliases = &variant.attributes.aliases;
        let doc = doc(&variant.attributes);
        let payload = if variant.fields.style == Style::Unit {
            quote!(__structout::None)
        } else {
            let shape = self.fields_shape(&variant.fields, None);
            quote!(__structout::Some(&#shape))
        };
        quote! {
            __structout::Variant {
                name: #name,
                aliases: &[#(#aliases),*],
                doc: #doc,
                payload: #payload
            }
        }
    }

    /// The shape of a struct's or variant's fields. `owner` holds a struct's attributes. It is
    /// `None` for a variant, whose attributes never apply to its fields.
    fn fields_shape(&self, fields: &Fields<'_>, owner: Option<&Attributes>) -> TokenStream {
        let all = fields
            .read
            .iter()
            .map(|field| self.field_shape(field, fields.style, owner));
        let kind = match fields.style {
            Style::Unit => quote!(Null),
            Style::Newtype => {
                let transparent = is_transparent(fields, owner);
                quote!(Wrapper { inner: #(#all)*, transparent: #transparent })
            }
            Style::Tuple => quote!(Tuple(&[#(#all),*])),
            Style::Named => {
                let denies_unknown = self.model.attributes.deny_unknown_fields.is_some();
                quote! {
                    Object(__structout::Object {
                        fields: &[#(#all),*],
                        denies_unknown: #denies_unknown
                    })
                }
            }
        };
        shape_of_kind(kind)
    }

    fn field_shape(
        &self,
        field: &Field<'_>,
        style: Style,
        owner: Option<&Attributes>,
    ) -> TokenStream {
        let attributes = &field.attributes;
        let mut parts = self.rules_part(attributes);
        let takes_owners_rules = style == Style::Newtype && !attributes.has_rules();
        if takes_owners_rules && let Some(owner) = owner {
            parts.extend(self.rules_part(owner));
        }
        let is_described = !attributes.doc.is_empty() || attributes.description.is_some();
        if is_described {
            let doc = doc(attributes);
            parts.extend(quote!(doc: #doc,));
        }
        let aliases = &attributes.aliases;
        if !aliases.is_empty() {
            parts.extend(quote!(aliases: &[#(#aliases),*],));
        }
        if !attributes.examples.is_empty() {
            let examples = attributes.examples.iter().map(Example::json);
            parts.extend(quote!(examples: &[#(#examples),*],));
        }
        if style == Style::Named
            && let Some(presence) = self.presence(field)
        {
            parts.extend(quote!(presence: __structout::Presence::#presence,));
        }
        let name = &field.name;
        let shape = self.shape_of(field.wire_type());
        let about = about(parts);
        quote!(__structout::Field { name: #name, shape: #shape, about: #about })
    }

    /// A variant of the runtime's `Presence`, or `None` if the field's type decides.
    fn presence(&self, field: &Field<'_>) -> Option<TokenStream> {
        let attributes = &field.attributes;
        let has_deserializer = attributes.deserialize_with.is_some();
        // The user's function reads a `null` while the default fills an absent field, so the two
        // may differ.
        let tells_null_from_absence = has_deserializer && self.has_default(field);
        if attributes.flatten.is_some() {
            Some(quote!(Flatten))
        } else if tells_null_from_absence {
            Some(quote!(Distinct))
        } else if attributes.defaults_by_trait() {
            Some(quote!(Default))
        } else if self.has_default(field) {
            Some(quote!(OwnDefault))
        } else if has_deserializer {
            // As in serde, a user's function is not called for an absent field.
            Some(quote!(Required))
        } else {
            None
        }
    }

    pub(super) fn has_default(&self, field: &Field<'_>) -> bool {
        let is_flattened = field.attributes.flatten.is_some();
        let names_default =
            field.attributes.default.is_some() || self.model.attributes.default.is_some();
        names_default && !is_flattened
    }

    fn rules_part(&self, attributes: &Attributes) -> TokenStream {
        if !attributes.has_rules() && !attributes.rules.inherits_quoted {
            return TokenStream::new();
        }
        let rules = self.rules(&attributes.rules);
        quote!(rules: __structout::Some(#rules),)
    }

    fn shape_of(&self, ty: &Type) -> TokenStream {
        if !self.is_generic() {
            return self.item_of(ty, "SHAPE");
        }
        let own = generics::own_type(self.model.input);
        let substitute: Type = parse_quote!(__structout::Itself<#own>);
        let ty = generics::replace_own_type(ty, self.model.input, &substitute);
        self.item_of(&ty, "SHAPE")
    }
}

fn named(id: TokenStream, definition: TokenStream) -> TokenStream {
    let shape = shape_of_kind(quote! {
        Named { id: #id, link: __structout::Link::new(#definition) }
    });
    quote!(&#shape)
}

fn shape_of_kind(kind: TokenStream) -> TokenStream {
    quote!(__structout::Shape { kind: __structout::Kind::#kind })
}

/// The variant of the runtime's `Tagging` for the variants that are tagged.
fn tagging(attributes: &Attributes) -> TokenStream {
    match (&attributes.tag, &attributes.content) {
        (Some((_, tag)), Some((_, content))) => quote!(Adjacent { tag: #tag, content: #content }),
        (Some((_, tag)), None) => quote!(Internal { tag: #tag }),
        (None, _) => quote!(External),
    }
}

fn is_transparent(fields: &Fields<'_>, owner: Option<&Attributes>) -> bool {
    let is_marked = owner.is_some_and(|owner| owner.transparent.is_some());
    let has_deserializer = |field: &Field<'_>| field.attributes.deserialize_with.is_some();
    is_marked && !fields.read.iter().any(has_deserializer)
}

fn about(parts: TokenStream) -> TokenStream {
    if parts.is_empty() {
        return quote!(__structout::NOTHING);
    }
    quote!(&__structout::About { #parts ..__structout::About::NOTHING })
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(__structout::Some(#value)),
        None => quote!(__structout::None),
    }
}

/// The description, or else the doc comment.
fn doc(attributes: &Attributes) -> TokenStream {
    if let Some(description) = &attributes.description {
        return description.to_token_stream();
    }
    let literals: Option<Vec<String>> = attributes.doc.iter().map(literal_line).collect();
    if let Some(lines) = literals {
        return lines.join("\n").trim().to_token_stream();
    }
    // A line such as `include_str!(..)` has no text until the compiler expands it.
    let lines = attributes.doc.iter().map(|line| match literal_line(line) {
        Some(text) => text.into_token_stream(),
        None => line.to_token_stream(),
    });
    quote!(__structout::concat!(#(#lines, "\n"),*))
}

fn literal_line(line: &Expr) -> Option<String> {
    match strip_groups(line) {
        Expr::Lit(literal) if let Lit::Str(text) = &literal.lit => Some(unindent(&text.value())),
        _ => None,
    }
}

/// Strips the space after `///`, and the leading stars of a block comment.
fn unindent(text: &str) -> String {
    if !text.contains('\n') {
        let line = text.strip_prefix(' ').unwrap_or(text);
        return line.trim_end().to_owned();
    }
    let lines: Vec<&str> = text.lines().map(without_margin).collect();
    lines.join("\n")
}

fn without_margin(line: &str) -> &str {
    line.trim().trim_start_matches('*').trim_start()
}
