//! The type as it stands on the wire.

use crate::attributes::{Attributes, Place};
use crate::case::Case;
use crate::errors::Errors;
use crate::generics;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Ident, Member, Type};

pub struct Model<'a> {
    pub input: &'a DeriveInput,
    pub attributes: Attributes,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    Struct(Fields<'a>),
    Enum(Vec<Variant<'a>>),
    /// `from` or `try_from`: the type is read as another one.
    Converted {
        source: Box<Type>,
        fallible: bool,
    },
}

pub struct Variant<'a> {
    pub ident: &'a Ident,
    pub name: String,
    pub attributes: Attributes,
    pub fields: Fields<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Unit,
    /// One field, which stands for the whole.
    Newtype,
    Tuple,
    Named,
}

pub struct Fields<'a> {
    pub style: Style,
    /// In the order of the wire.
    pub read: Vec<Field<'a>>,
    pub skipped: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub syntax: &'a syn::Field,
    pub member: Member,
    pub name: String,
    pub attributes: Attributes,
}

impl Field<'_> {
    /// The type whose shape the field has.
    pub fn wire_type(&self) -> &Type {
        self.attributes.wire.as_ref().unwrap_or(&self.syntax.ty)
    }
}

impl<'a> Model<'a> {
    pub fn new(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let attributes = Attributes::read(&input.attrs, Place::Type, errors);
        let body = match (&attributes.from, &attributes.try_from, &input.data) {
            (Some(source), ..) | (_, Some(source), _) => Body::Converted {
                source: Box::new(source.clone()),
                fallible: attributes.from.is_none(),
            },
            (.., Data::Struct(data)) => Body::Struct(Fields::new(
                &data.fields,
                &attributes,
                attributes.rename_all,
                errors,
            )),
            (.., Data::Enum(data)) => {
                let variants = data
                    .variants
                    .iter()
                    .map(|variant| Variant::new(variant, &attributes, errors));
                Body::Enum(
                    variants
                        .filter(|variant| variant.attributes.skip.is_none())
                        .collect(),
                )
            }
            (.., Data::Union(data)) => {
                errors.add_fatal(data.union_token, "a union has no JSON form: use an enum");
                Body::Enum(Vec::new())
            }
        };
        Self {
            input,
            attributes,
            body,
        }
    }

    pub fn name(&self) -> String {
        self.attributes
            .rename
            .clone()
            .unwrap_or_else(|| self.input.ident.unraw().to_string())
    }

    /// The fields of the struct, or of each variant.
    pub fn groups(&self) -> Vec<&Fields<'a>> {
        match &self.body {
            Body::Struct(fields) => vec![fields],
            Body::Enum(variants) => variants.iter().map(|variant| &variant.fields).collect(),
            Body::Converted { .. } => Vec::new(),
        }
    }

    pub fn read_fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.groups().into_iter().flat_map(|fields| &fields.read)
    }

    /// The types whose shapes this one is made of.
    pub fn wire_types(&self) -> Vec<&Type> {
        match &self.body {
            Body::Converted { source, .. } => vec![source],
            _ => self.read_fields().map(Field::wire_type).collect(),
        }
    }
}

impl<'a> Variant<'a> {
    fn new(variant: &'a syn::Variant, parent: &Attributes, errors: &mut Errors) -> Self {
        let attributes = Attributes::read(&variant.attrs, Place::Variant, errors);
        let name = wire_name(
            &variant.ident,
            &attributes,
            parent.rename_all,
            Case::variant,
        );
        let case = attributes.rename_all.or(parent.rename_all_fields);
        let fields = Fields::new(&variant.fields, &attributes, case, errors);
        Self {
            ident: &variant.ident,
            name,
            attributes,
            fields,
        }
    }
}

impl<'a> Fields<'a> {
    fn new(
        fields: &'a syn::Fields,
        parent: &Attributes,
        case: Option<Case>,
        errors: &mut Errors,
    ) -> Self {
        let all = fields.iter().zip(fields.members()).map(|(syntax, member)| {
            let attributes = Attributes::read(&syntax.attrs, Place::Field, errors);
            let name = syntax
                .ident
                .as_ref()
                .map(|ident| wire_name(ident, &attributes, case, Case::field));
            Field {
                syntax,
                member,
                name: name.unwrap_or_default(),
                attributes,
            }
        });
        let is_transparent = parent.transparent.is_some();
        let (skipped, mut read): (Vec<_>, Vec<_>) = all.partition(|field| {
            let is_filler =
                generics::is_phantom(&field.syntax.ty) || field.attributes.default.is_some();
            field.attributes.skip.is_some() || (is_transparent && fields.len() > 1 && is_filler)
        });
        let rank = |field: &Field<'_>| parent.order.iter().position(|name| field.is_called(name));
        read.sort_by_key(|field| rank(field).unwrap_or(usize::MAX));
        let style = match fields {
            _ if is_transparent => Style::Newtype,
            syn::Fields::Unit => Style::Unit,
            syn::Fields::Named(_) => Style::Named,
            syn::Fields::Unnamed(_) if fields.len() == 1 => Style::Newtype,
            syn::Fields::Unnamed(_) => Style::Tuple,
        };
        Self {
            style,
            read,
            skipped,
        }
    }
}

impl Field<'_> {
    pub fn is_called(&self, name: &Ident) -> bool {
        self.syntax
            .ident
            .as_ref()
            .is_some_and(|ident| ident.unraw() == name.unraw())
    }
}

fn wire_name(
    ident: &Ident,
    attributes: &Attributes,
    case: Option<Case>,
    rename: fn(Case, &str) -> String,
) -> String {
    let name = ident.unraw().to_string();
    attributes
        .rename
        .clone()
        .or(case.map(|case| rename(case, &name)))
        .unwrap_or(name)
}
