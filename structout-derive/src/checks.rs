//! Mistakes that span several attributes. Those that depend on a field's type are checked by
//! constants in the expansion.

use crate::attributes::Attributes;
use crate::errors::Errors;
use crate::model::{Body, Field, Fields, Model, Style, Variant};
use quote::ToTokens;

pub fn check(model: &Model<'_>, errors: &mut Errors) {
    let attributes = &model.attributes;
    if let (Some(_), Some(second)) = (&attributes.from, &attributes.try_from) {
        errors.add(
            second,
            "a type cannot have both `from` and `try_from`: keep one",
        );
    }
    type_constraints(model, errors);
    match &model.body {
        Body::Struct(fields) => {
            struct_is_untagged(attributes, errors);
            group(fields, attributes, &model.input.ident, errors);
        }
        Body::Enum(variants) => enumeration(model, variants, errors),
        Body::Converted { .. } => converted(model, errors),
    }
}

fn type_constraints(model: &Model<'_>, errors: &mut Errors) {
    let Some(key) = &model.attributes.rules.first_key else {
        return;
    };
    match &model.body {
        Body::Converted { .. } => {}
        Body::Struct(Fields {
            style: Style::Newtype,
            read,
            ..
        }) => {
            if read
                .iter()
                .any(|field| field.attributes.rules.first_key.is_some())
            {
                errors.add(
                    key,
                    "the newtype's field has constraints too: put them all in one place",
                );
            }
        }
        _ => errors.add(
            key,
            format_args!("`{key}` belongs on a field or a newtype: move it there"),
        ),
    }
}

fn struct_is_untagged(attributes: &Attributes, errors: &mut Errors) {
    let keys = [&attributes.tag, &attributes.content]
        .into_iter()
        .flatten()
        .map(|(key, _)| key);
    for key in keys.chain(&attributes.untagged) {
        errors.add(
            key,
            format_args!(
                "structout cannot follow `#[serde({key})]` on a struct: use an enum with one variant"
            ),
        );
    }
}

/// With `from`, the type's own fields are never read, so nothing on them could take effect.
fn converted(model: &Model<'_>, errors: &mut Errors) {
    let own: Vec<_> = match &model.input.data {
        syn::Data::Struct(data) => data.fields.iter().flat_map(|field| &field.attrs).collect(),
        syn::Data::Enum(data) => data
            .variants
            .iter()
            .flat_map(|variant| {
                variant
                    .fields
                    .iter()
                    .flat_map(|field| &field.attrs)
                    .chain(&variant.attrs)
            })
            .collect(),
        syn::Data::Union(_) => Vec::new(),
    };
    let ours = own
        .into_iter()
        .filter(|attribute| attribute.path().is_ident("structured"))
        .map(ToTokens::to_token_stream);
    for place in ours.chain(
        model
            .attributes
            .order
            .first()
            .map(ToTokens::to_token_stream),
    ) {
        errors.add(
            place,
            "with `from` or `try_from` this type's fields are not read: move this to the source type",
        );
    }
}

fn enumeration(model: &Model<'_>, variants: &[Variant<'_>], errors: &mut Errors) {
    let attributes = &model.attributes;
    if variants.is_empty() && !errors.prevents_impl() {
        errors.add_fatal(
            &model.input.ident,
            "no reply could give this enum: add a variant that is not skipped",
        );
    }
    match (&attributes.tag, &attributes.content, &attributes.untagged) {
        (Some(_), _, Some(key)) => {
            errors.add(key, "an enum cannot be both tagged and untagged: keep one")
        }
        (None, Some((key, _)), _) => errors.add(key, "`content` needs a tag: add `tag = \"..\"`"),
        (Some((_, tag)), Some((key, content)), _) if tag == content => {
            errors.add(key, "`tag` and `content` have one name: rename one")
        }
        _ => {}
    }
    for key in attributes
        .transparent
        .iter()
        .chain(attributes.default.as_ref().map(|(key, _)| key))
    {
        errors.add(key, format_args!("`{key}` belongs on a struct: remove it"));
    }
    if let Some(name) = attributes.order.first() {
        errors.add(
            name,
            "`order` belongs on a struct or a variant: move it to the variant",
        );
    }
    if attributes.untagged.is_none() {
        distinct_names(
            variants.iter().map(|variant| {
                (
                    variant.ident.to_token_stream(),
                    &variant.name,
                    &variant.attributes,
                )
            }),
            errors,
        );
    }
    let inner_tag = attributes
        .tag
        .as_ref()
        .filter(|_| attributes.content.is_none())
        .map(|(_, tag)| tag);
    for (position, variant) in variants.iter().enumerate() {
        group(&variant.fields, &variant.attributes, variant.ident, errors);
        if let Some(key) = &variant.attributes.other
            && (variant.fields.style != Style::Unit
                || position + 1 < variants.len()
                || attributes.untagged.is_some())
        {
            errors.add(
                key,
                "`other` belongs on the last variant of a tagged enum, and that one has no fields",
            );
        }
        if let Some(tag) = inner_tag {
            shares_object_with_tag(variant, tag, errors);
        }
    }
}

fn shares_object_with_tag(variant: &Variant<'_>, tag: &String, errors: &mut Errors) {
    if variant.fields.style == Style::Tuple {
        errors.add_fatal(
            variant.ident,
            "a tuple cannot share an object with the tag: name its fields, or add `content = \"..\"`",
        );
    }
    for field in variant
        .fields
        .read
        .iter()
        .filter(|field| field.name == *tag || field.attributes.aliases.contains(tag))
    {
        errors.add_fatal(
            &field.member,
            format_args!("the field has the name of the tag, `{tag}`: rename one of the two"),
        );
    }
}

fn group(fields: &Fields<'_>, parent: &Attributes, owner: &syn::Ident, errors: &mut Errors) {
    order(fields, parent, errors);
    if fields.style == Style::Newtype && fields.read.len() != 1 {
        errors.add_fatal(
            owner,
            "a newtype or transparent struct must read exactly one field: skip all others",
        );
    }
    if fields.style == Style::Named {
        let named = fields
            .read
            .iter()
            .filter(|field| field.attributes.flatten.is_none());
        distinct_names(
            named.map(|field| {
                (
                    field.member.to_token_stream(),
                    &field.name,
                    &field.attributes,
                )
            }),
            errors,
        );
    } else if let Some((key, _)) = &parent.default {
        errors.add(
            key,
            "structout cannot follow `#[serde(default)]` without field names: name the fields",
        );
    }
    for field in &fields.read {
        read_field(field, fields.style, errors);
    }
    for field in &fields.skipped {
        if field.attributes.rules.first_key.is_some() || !field.attributes.checks.is_empty() {
            errors.add(
                &field.member,
                "a skipped field is never read, so nothing would check it: remove its constraints",
            );
        }
    }
}

fn read_field(field: &Field<'_>, style: Style, errors: &mut Errors) {
    let attributes = &field.attributes;
    if let (Some((key, _)), None) = (&attributes.deserialize_with, &attributes.wire) {
        errors.add_fatal(
            key,
            format_args!(
                "`{key}` hides what the JSON looks like: name its type, as in `#[structured(wire = String)]`"
            ),
        );
    }
    let default = attributes.default.as_ref().map(|(key, _)| key);
    for key in default
        .into_iter()
        .chain(&attributes.flatten)
        .filter(|_| style != Style::Named)
    {
        errors.add(
            key,
            format_args!(
                "structout cannot follow `#[serde({key})]` on this field: it needs a struct with named fields"
            ),
        );
    }
    if let Some(key) = &attributes.flatten
        && (attributes.wire.is_some() || attributes.rules.first_key.is_some())
    {
        errors.add(
            key,
            "a flattened field cannot have constraints or a wire type: put them on its own fields",
        );
    }
}

fn order(fields: &Fields<'_>, parent: &Attributes, errors: &mut Errors) {
    for (position, name) in parent.order.iter().enumerate() {
        if parent.order[..position].contains(name) {
            errors.add(
                name,
                format_args!("`{name}` is listed twice in `order`: remove one"),
            );
        } else if !fields.read.iter().any(|field| field.is_called(name)) {
            let known: Vec<_> = fields
                .read
                .iter()
                .filter_map(|field| Some(field.syntax.ident.as_ref()?.to_string()))
                .collect();
            errors.add(
                name,
                format_args!(
                    "no field `{name}` is read here: the fields are `{}`",
                    known.join("`, `")
                ),
            );
        }
    }
}

fn distinct_names<'a>(
    all: impl Iterator<Item = (proc_macro2::TokenStream, &'a String, &'a Attributes)>,
    errors: &mut Errors,
) {
    let mut owners = std::collections::HashMap::new();
    for (position, (place, name, attributes)) in all.enumerate() {
        for name in [name].into_iter().chain(&attributes.aliases) {
            let (first, owner) = owners
                .entry(name)
                .or_insert_with(|| (position, place.to_string()));
            if *first != position {
                errors.add(
                    &place,
                    format_args!(
                        "`{owner}` already has the wire name \"{name}\": rename one of the two"
                    ),
                );
            }
        }
    }
}
