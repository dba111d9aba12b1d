//! Checks for mistakes that involve several attributes. Mistakes that depend on a field's type are
//! caught by constants in the expansion.

use crate::attributes::{Attributes, UnsupportedRule};
use crate::errors::Errors;
use crate::model::{Body, Field, Fields, Model, Style, Variant};
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::collections::HashMap;
use syn::{Attribute, Data, Ident};

pub fn check(model: &Model<'_>, errors: &mut Errors) {
    let attributes = &model.attributes;
    if attributes.from.is_some()
        && let Some(second) = &attributes.try_from
    {
        errors.add(
            second,
            "a type cannot have both `from` and `try_from`: keep one",
        );
    }
    type_constraints(model, errors);
    foreign_rules(model, errors);
    match &model.body {
        Body::Struct(fields) => {
            struct_is_untagged(attributes, errors);
            group(fields, attributes, &model.input.ident, errors);
        }
        Body::Enum(variants) => enumeration(model, variants, errors),
        Body::Converted { .. } => converted(model, errors),
    }
}

/// Reports unsupported rules of schemars, validator and garde. A `check` silences the report, since
/// it is assumed to enforce them, for example by calling the other crate's validation.
fn foreign_rules(model: &Model<'_>, errors: &mut Errors) {
    if !model.attributes.checks.is_empty() {
        return;
    }
    let mut all = vec![&model.attributes];
    all.extend(model.read_fields().map(|field| &field.attributes));
    if let Body::Enum(variants) = &model.body {
        all.extend(variants.iter().map(|variant| &variant.attributes));
    }
    let unchecked = all
        .into_iter()
        .filter(|attributes| attributes.checks.is_empty());
    for rule in unchecked.flat_map(|attributes| &attributes.unsupported) {
        report(rule, errors);
    }
    if let Body::Converted { .. } = model.body {
        let attributes = inner_attributes(&model.input.data).into_iter();
        for key in attributes.filter_map(Attributes::foreign_rule_in) {
            let hint = Some("move it to the source type");
            report(&UnsupportedRule { key, hint }, errors);
        }
    }
}

fn report(UnsupportedRule { key, hint }: &UnsupportedRule, errors: &mut Errors) {
    let hint = hint.map_or(String::new(), |hint| format!("{hint}, or "));
    errors.add(
        key,
        format_args!(
            "structout cannot follow the rule `{key}`, and would return values that break it: {hint}give \
             the type `#[structured(check = ..)]`, which may call your own validation"
        ),
    );
}

fn type_constraints(model: &Model<'_>, errors: &mut Errors) {
    let Some(key) = &model.attributes.rules.first_key else {
        return;
    };
    match &model.body {
        Body::Converted { .. } => {}
        Body::Struct(fields) if fields.style == Style::Newtype => {
            let is_constrained = |field: &Field<'_>| field.attributes.has_rules();
            if fields.read.iter().any(is_constrained) {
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
    let keys = [
        key_of(&attributes.tag),
        key_of(&attributes.content),
        attributes.untagged.as_ref(),
    ];
    for key in keys.into_iter().flatten() {
        let hint = "use an enum with one variant";
        errors.add(
            key,
            format_args!("structout cannot follow `#[serde({key})]` on a struct: {hint}"),
        );
    }
}

/// Rejects attributes on the fields of a type with `from` or `try_from`. Those fields are never
/// read, so the attributes could have no effect.
fn converted(model: &Model<'_>, errors: &mut Errors) {
    let message =
        "with `from` or `try_from` this type's fields are not read: move this to the source type";
    for attribute in inner_attributes(&model.input.data) {
        if attribute.path().is_ident("structured") {
            errors.add(attribute, message);
        }
    }
    if let Some(name) = model.attributes.order.first() {
        errors.add(name, message);
    }
}

/// The attributes on all fields and variants.
fn inner_attributes(data: &Data) -> Vec<&Attribute> {
    let mut all: Vec<&Attribute> = Vec::new();
    match data {
        Data::Struct(data) => all.extend(field_attributes(&data.fields)),
        Data::Enum(data) => {
            for variant in &data.variants {
                all.extend(field_attributes(&variant.fields));
                all.extend(&variant.attrs);
            }
        }
        Data::Union(_) => {}
    }
    all
}

fn field_attributes(fields: &syn::Fields) -> impl Iterator<Item = &Attribute> {
    fields.iter().flat_map(|field| &field.attrs)
}

fn enumeration(model: &Model<'_>, variants: &[Variant<'_>], errors: &mut Errors) {
    let attributes = &model.attributes;
    if variants.is_empty() && !errors.prevents_impl() {
        errors.add_fatal(
            &model.input.ident,
            "no reply could give this enum: add a variant that is not skipped",
        );
    }
    tagging(attributes, errors);
    misplaced_on_enum(attributes, errors);
    let tagged = variants.iter().filter(|variant| model.is_tagged(variant));
    distinct_names(tagged.map(Names::of_variant), errors);
    for (position, variant) in variants.iter().enumerate() {
        let is_tagged = model.is_tagged(variant);
        if is_tagged && position > 0 && !model.is_tagged(&variants[position - 1]) {
            errors.add_fatal(
                variant.ident,
                "untagged variants come last: move this one up",
            );
        }
        group(&variant.fields, &variant.attributes, variant.ident, errors);
        let is_last = position + 1 == variants.len();
        let may_be_other = is_tagged && is_last && variant.fields.style == Style::Unit;
        if let Some(key) = &variant.attributes.other
            && !may_be_other
        {
            errors.add(
                key,
                "`other` belongs on the last variant of a tagged enum, and that one has no fields",
            );
        }
        if let Some(tag) = attributes.inner_tag().filter(|_| is_tagged) {
            shares_object_with_tag(variant, tag, errors);
        }
    }
}

fn tagging(attributes: &Attributes, errors: &mut Errors) {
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
}

fn misplaced_on_enum(attributes: &Attributes, errors: &mut Errors) {
    let keys = [attributes.transparent.as_ref(), key_of(&attributes.default)];
    for key in keys.into_iter().flatten() {
        errors.add(key, format_args!("`{key}` belongs on a struct: remove it"));
    }
    if let Some(name) = attributes.order.first() {
        errors.add(
            name,
            "`order` belongs on a struct or a variant: move it to the variant",
        );
    }
}

fn shares_object_with_tag(variant: &Variant<'_>, tag: &str, errors: &mut Errors) {
    if variant.fields.style == Style::Tuple {
        errors.add_fatal(
            variant.ident,
            "a tuple cannot share an object with the tag: \
             name its fields, or add `content = \"..\"`",
        );
    }
    for field in &variant.fields.read {
        let has_tag_as_alias = field.attributes.aliases.iter().any(|alias| alias == tag);
        if field.name == tag || has_tag_as_alias {
            errors.add_fatal(
                &field.member,
                format_args!("the field has the name of the tag, `{tag}`: rename one of the two"),
            );
        }
    }
}

fn group(fields: &Fields<'_>, parent: &Attributes, owner: &Ident, errors: &mut Errors) {
    order(fields, parent, errors);
    let reads_one_field = fields.read.len() == 1;
    if fields.style == Style::Newtype && !reads_one_field {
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
        distinct_names(named.map(Names::of_field), errors);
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
        let is_constrained = field.attributes.has_rules() || !field.attributes.checks.is_empty();
        let is_own = |attribute: &Attribute| attribute.path().is_ident("structured");
        if is_constrained && field.syntax.attrs.iter().any(is_own) {
            errors.add(
                &field.member,
                "a skipped field is never read, so nothing would check it: remove its constraints",
            );
        }
    }
}

fn read_field(field: &Field<'_>, style: Style, errors: &mut Errors) {
    let attributes = &field.attributes;
    for example in &attributes.examples {
        if let Some(span) = example.mismatch(&attributes.rules) {
            let message = "the example does not match the field's pattern: mend one of the two";
            errors.keep::<()>(Err(syn::Error::new(span, message)));
        }
    }
    if let Some((key, _)) = &attributes.deserialize_with
        && attributes.wire.is_none()
    {
        let hint = "name its type, as in `#[structured(wire = String)]`";
        errors.add_fatal(
            key,
            format_args!("`{key}` hides what the JSON looks like: {hint}"),
        );
    }
    if style != Style::Named {
        let keys = [key_of(&attributes.default), attributes.flatten.as_ref()];
        for key in keys.into_iter().flatten() {
            let hint = "it needs a struct with named fields";
            errors.add(
                key,
                format_args!("structout cannot follow `#[serde({key})]` on this field: {hint}"),
            );
        }
    }
    let has_own_form = attributes.wire.is_some() || attributes.has_rules();
    if let Some(key) = &attributes.flatten
        && has_own_form
    {
        errors.add(
            key,
            "a flattened field cannot have constraints or a wire type: put them on its own fields",
        );
    }
}

fn order(fields: &Fields<'_>, parent: &Attributes, errors: &mut Errors) {
    for (position, name) in parent.order.iter().enumerate() {
        let is_repeated = parent.order[..position].contains(name);
        let is_read = fields.read.iter().any(|field| field.is_called(name));
        if is_repeated {
            errors.add(
                name,
                format_args!("`{name}` is listed twice in `order`: remove one"),
            );
        } else if !is_read {
            let known = rust_names(fields).join("`, `");
            errors.add(
                name,
                format_args!("no field `{name}` is read here: the fields are `{known}`"),
            );
        }
    }
}

fn rust_names(fields: &Fields<'_>) -> Vec<String> {
    let idents = fields
        .read
        .iter()
        .filter_map(|field| field.syntax.ident.as_ref());
    idents.map(Ident::to_string).collect()
}

/// The key of an attribute that is stored with a value.
fn key_of<T>(attribute: &Option<(Ident, T)>) -> Option<&Ident> {
    attribute.as_ref().map(|(key, _)| key)
}

/// The names of a field or a variant: in Rust, in JSON, and its aliases.
struct Names<'a> {
    in_rust: TokenStream,
    on_wire: &'a String,
    aliases: &'a [String],
}

impl<'a> Names<'a> {
    fn of_field(field: &'a Field<'_>) -> Self {
        Self {
            in_rust: field.member.to_token_stream(),
            on_wire: &field.name,
            aliases: &field.attributes.aliases,
        }
    }

    fn of_variant(variant: &'a Variant<'_>) -> Self {
        Self {
            in_rust: variant.ident.to_token_stream(),
            on_wire: &variant.name,
            aliases: &variant.attributes.aliases,
        }
    }
}

fn distinct_names<'a>(all: impl Iterator<Item = Names<'a>>, errors: &mut Errors) {
    let mut owners = HashMap::new();
    for (position, names) in all.enumerate() {
        for name in std::iter::once(names.on_wire).chain(names.aliases) {
            let (owner_position, owner) = owners
                .entry(name)
                .or_insert_with(|| (position, names.in_rust.to_string()));
            if *owner_position != position {
                errors.add(
                    &names.in_rust,
                    format_args!(
                        "`{owner}` already has the wire name \"{name}\": rename one of the two"
                    ),
                );
            }
        }
    }
}
