//! `SHAPE`.

use super::Emitter;
use crate::attributes::{Attributes, DefaultValue, peel};
use crate::generics;
use crate::model::{Body, Field, Fields, Style, Variant};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, Lit, Type, parse_quote};

impl Emitter<'_> {
    /// The items that the shape needs, and the shape.
    pub(super) fn shape(&self) -> (TokenStream, TokenStream) {
        let (name, doc, body) = (self.model.name(), doc(&self.model.attributes), self.body());
        let definition = quote!(__structout::Definition { name: #name, doc: #doc, body: #body });
        // Two types in one module can share a name if they are declared in different blocks.
        let span = self.model.input.ident.span().unwrap();
        let place = format!(
            "::{}:{}:{}",
            self.model.input.ident,
            span.line(),
            span.column()
        );
        let place = quote!(__structout::concat!(__structout::module_path!(), #place));
        let named = |id, definition| quote!(&__structout::Shape { kind: __structout::Kind::Named { id: #id, link: __structout::Link::new(#definition) } });
        if !self.is_generic() {
            let definition = generics::with_static_lifetimes(definition, self.generics);
            let item = quote!(static __DEFINITION: __structout::Definition = #definition;);
            return (
                item,
                named(
                    quote!(__structout::identity(#place, &[], &[])),
                    quote!(&__DEFINITION),
                ),
            );
        }
        // A generic type has no static. Its instances differ in the shapes that they are made of.
        let varying = self
            .model
            .wire_types()
            .into_iter()
            .filter(|ty| generics::mentions_generics(ty, self.generics));
        let shapes = varying.map(|ty| {
            self.item_of(
                &generics::with_stand_in(ty, self.model.input, &parse_quote!(())),
                "SHAPE",
            )
        });
        let constants = self.generics.const_params().map(|param| &param.ident);
        let id = quote!(__structout::identity(#place, &[#(#shapes),*], &[#(#constants as __structout::u64),*]));
        let item = self.implement(quote!(Generic), quote!(const ID: __structout::u64 = #id;));
        (
            item,
            named(
                quote!(<Self as __structout::Generic>::ID),
                quote!(&const { #definition }),
            ),
        )
    }

    fn body(&self) -> TokenStream {
        let attributes = &self.model.attributes;
        match &self.model.body {
            Body::Struct(fields) => self.fields_shape(fields, Some(attributes)),
            Body::Converted { source, .. } => {
                let (shape, about) = (
                    self.shape_of(source),
                    self.about(self.rules_part(attributes)),
                );
                shape_of_kind(
                    quote!(Wrapper { inner: __structout::Field { name: "", shape: #shape, about: #about }, transparent: true }),
                )
            }
            Body::Enum(variants) => {
                let tagging = match (&attributes.tag, &attributes.content) {
                    _ if attributes.untagged.is_some() => quote!(Untagged),
                    (Some((_, tag)), Some((_, content))) => {
                        quote!(Adjacent { tag: #tag, content: #content })
                    }
                    (Some((_, tag)), None) => quote!(Internal { tag: #tag }),
                    (None, _) => quote!(External),
                };
                let other = option(
                    variants
                        .iter()
                        .position(|variant| variant.attributes.other.is_some()),
                );
                let denies_unknown = attributes.deny_unknown_fields.is_some();
                let variants = variants.iter().map(|variant| self.variant_shape(variant));
                shape_of_kind(quote!(Enum(__structout::Enum {
                    tagging: __structout::Tagging::#tagging,
                    variants: &[#(#variants),*],
                    other: #other,
                    denies_unknown: #denies_unknown,
                })))
            }
        }
    }

    fn variant_shape(&self, variant: &Variant<'_>) -> TokenStream {
        let (name, aliases, doc) = (
            &variant.name,
            &variant.attributes.aliases,
            doc(&variant.attributes),
        );
        let payload =
            (variant.fields.style != Style::Unit).then(|| self.fields_shape(&variant.fields, None));
        let payload = option(payload.map(|shape| quote!(&#shape)));
        quote!(__structout::Variant { name: #name, aliases: &[#(#aliases),*], doc: #doc, payload: #payload })
    }

    /// `owner` holds the attributes of a struct. A variant has none that reach its fields.
    fn fields_shape(&self, fields: &Fields<'_>, owner: Option<&Attributes>) -> TokenStream {
        let all = fields
            .read
            .iter()
            .map(|field| self.field_shape(field, fields.style, owner));
        let denies_unknown = self.model.attributes.deny_unknown_fields.is_some();
        let transparent = owner.is_some_and(|owner| owner.transparent.is_some())
            && fields
                .read
                .iter()
                .all(|field| field.attributes.deserialize_with.is_none());
        shape_of_kind(match fields.style {
            Style::Unit => quote!(Null),
            Style::Newtype => quote!(Wrapper { inner: #(#all)*, transparent: #transparent }),
            Style::Tuple => quote!(Tuple(&[#(#all),*])),
            Style::Named => {
                quote!(Object(__structout::Object { fields: &[#(#all),*], denies_unknown: #denies_unknown }))
            }
        })
    }

    fn field_shape(
        &self,
        field: &Field<'_>,
        style: Style,
        owner: Option<&Attributes>,
    ) -> TokenStream {
        let attributes = &field.attributes;
        let Attributes {
            aliases, examples, ..
        } = attributes;
        let mut parts = self.rules_part(attributes);
        if parts.is_empty() && style == Style::Newtype {
            parts.extend(owner.map(|owner| self.rules_part(owner)));
        }
        if !attributes.doc.is_empty() || attributes.description.is_some() {
            let doc = doc(attributes);
            parts.extend(quote!(doc: #doc,));
        }
        parts.extend((!aliases.is_empty()).then(|| quote!(aliases: &[#(#aliases),*],)));
        parts.extend((!examples.is_empty()).then(|| quote!(examples: &[#(#examples),*],)));
        let presence = if attributes.flatten.is_some() {
            Some(quote!(Flatten))
        } else if matches!(attributes.default, Some((_, DefaultValue::Trait))) {
            Some(quote!(Default))
        } else if self.has_default(field) {
            Some(quote!(OwnDefault))
        } else {
            // As in serde, a function of the user's is not asked about an absent field.
            attributes
                .deserialize_with
                .as_ref()
                .map(|_| quote!(Required))
        };
        parts.extend(
            presence
                .filter(|_| style == Style::Named)
                .map(|presence| quote!(presence: __structout::Presence::#presence,)),
        );
        let (name, shape, about) = (
            &field.name,
            self.shape_of(field.wire_type()),
            self.about(parts),
        );
        quote!(__structout::Field { name: #name, shape: #shape, about: #about })
    }

    pub(super) fn has_default(&self, field: &Field<'_>) -> bool {
        field.attributes.flatten.is_none()
            && (field.attributes.default.is_some() || self.model.attributes.default.is_some())
    }

    fn rules_part(&self, attributes: &Attributes) -> TokenStream {
        let rules = attributes
            .rules
            .first_key
            .as_ref()
            .map(|_| self.rules(&attributes.rules));
        rules
            .map(|rules| quote!(rules: __structout::Some(#rules),))
            .unwrap_or_default()
    }

    fn about(&self, parts: TokenStream) -> TokenStream {
        if parts.is_empty() {
            return quote!(__structout::NOTHING);
        }
        quote!(&__structout::About { #parts ..__structout::About::NOTHING })
    }

    fn shape_of(&self, ty: &Type) -> TokenStream {
        if !self.is_generic() {
            return self.item_of(ty, "SHAPE");
        }
        let own = generics::own_type(self.model.input);
        self.item_of(
            &generics::with_stand_in(
                ty,
                self.model.input,
                &parse_quote!(__structout::Itself<#own>),
            ),
            "SHAPE",
        )
    }
}

fn shape_of_kind(kind: TokenStream) -> TokenStream {
    quote!(__structout::Shape { kind: __structout::Kind::#kind })
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(
        || quote!(__structout::None),
        |value| quote!(__structout::Some(#value)),
    )
}

/// The description, or else the doc comment.
fn doc(attributes: &Attributes) -> TokenStream {
    if let Some(description) = &attributes.description {
        return description.to_token_stream();
    }
    let literal = |line: &Expr| match peel(line) {
        Expr::Lit(literal) if let Lit::Str(text) = &literal.lit => Some(unindent(&text.value())),
        _ => None,
    };
    if let Some(lines) = attributes
        .doc
        .iter()
        .map(literal)
        .collect::<Option<Vec<_>>>()
    {
        return lines.join("\n").trim().to_token_stream();
    }
    let lines = attributes.doc.iter().map(|line| {
        literal(line).map_or_else(|| line.to_token_stream(), ToTokens::into_token_stream)
    });
    quote!(__structout::concat!(#(#lines, "\n"),*))
}

/// Drops the space after `///`, and the margin of stars in a block comment.
fn unindent(text: &str) -> String {
    if !text.contains('\n') {
        return text.strip_prefix(' ').unwrap_or(text).trim_end().to_owned();
    }
    text.lines()
        .map(|line| line.trim().trim_start_matches('*').trim_start())
        .collect::<Vec<_>>()
        .join("\n")
}
