//! The model of the derived type: its fields and variants as they appear in JSON.

use crate::attributes::{Attributes, Place};
use crate::case::Case;
use crate::errors::Errors;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Ident, Member, Type};

pub struct Model<'a> {
    pub input: &'a DeriveInput,
    pub attributes: Attributes,
    pub body: Body<'a>,
    /// The `quoted` key, if the type has passed that attribute on to its fields.
    pub quotes_fields: Option<Ident>,
}

pub enum Body<'a> {
    Struct(Fields<'a>),
    Enum(Vec<Variant<'a>>),
    /// A type with `from` or `try_from`, which is read as its `source` type.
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
    /// One field, whose JSON is the JSON of the whole.
    Newtype,
    Tuple,
    Named,
}

pub struct Fields<'a> {
    pub style: Style,
    /// The fields that are read from a reply, in their JSON order.
    pub read: Vec<Field<'a>>,
    pub skipped: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub syntax: &'a syn::Field,
    pub member: Member,
    pub name: String,
    pub attributes: Attributes,
}

impl<'a> Field<'a> {
    fn new(
        syntax: &'a syn::Field,
        member: Member,
        case: Option<Case>,
        errors: &mut Errors,
    ) -> Self {
        let attributes = Attributes::of_field(syntax, errors);
        let name = match &syntax.ident {
            Some(ident) => wire_name(ident, &attributes, case, Case::field),
            None => String::new(),
        };
        Self {
            syntax,
            member,
            name,
            attributes,
        }
    }

    /// Whether a transparent struct can construct the field without reading it.
    fn needs_no_input(&self) -> bool {
        is_phantom(&self.syntax.ty) || self.attributes.default.is_some()
    }

    /// The type that gives the field its shape: the `wire` type, or else the declared type.
    pub fn wire_type(&self) -> &Type {
        self.attributes.wire.as_ref().unwrap_or(&self.syntax.ty)
    }

    pub fn is_called(&self, name: &Ident) -> bool {
        let ident = self.syntax.ident.as_ref();
        ident.is_some_and(|ident| ident.unraw() == name.unraw())
    }
}

impl<'a> Model<'a> {
    pub fn new(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let mut attributes = Attributes::read(&input.attrs, Place::Type, errors);
        let mut body = Body::new(&input.data, &attributes, errors);
        let quotes_fields = body.inherit_quoted(&mut attributes);
        Self {
            input,
            attributes,
            body,
            quotes_fields,
        }
    }

    pub fn name(&self) -> String {
        match &self.attributes.rename {
            Some(name) => name.clone(),
            None => self.input.ident.unraw().to_string(),
        }
    }

    /// For an enum with both tagged and untagged variants, how many are tagged. The tagged variants
    /// come first, and together form the first variant of an untagged enum.
    pub fn tagged_part(&self) -> Option<usize> {
        let Body::Enum(variants) = &self.body else {
            return None;
        };
        let first_untagged = variants.iter().position(|variant| !self.is_tagged(variant));
        first_untagged.filter(|count| *count > 0)
    }

    pub fn is_tagged(&self, variant: &Variant<'_>) -> bool {
        self.attributes.untagged.is_none() && variant.attributes.untagged.is_none()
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

    /// The types whose shapes make up this type's shape.
    pub fn wire_types(&self) -> Vec<&Type> {
        match &self.body {
            Body::Converted { source, .. } => vec![source],
            _ => self.read_fields().map(Field::wire_type).collect(),
        }
    }
}

impl<'a> Body<'a> {
    /// Moves the type's `quoted` attribute to its fields, unless the type is a newtype or is converted.
    fn inherit_quoted(&mut self, owner: &mut Attributes) -> Option<Ident> {
        let groups = match self {
            Self::Struct(fields) if fields.style != Style::Newtype => vec![fields],
            Self::Enum(all) => all.iter_mut().map(|variant| &mut variant.fields).collect(),
            Self::Struct(_) | Self::Converted { .. } => return None,
        };
        let key = owner.rules.take_quoted()?;
        for field in groups.into_iter().flat_map(|fields| &mut fields.read) {
            field.attributes.rules.inherits_quoted = true;
        }
        Some(key)
    }

    fn new(data: &'a Data, attributes: &Attributes, errors: &mut Errors) -> Self {
        if let Some(source) = attributes.from.as_ref().or(attributes.try_from.as_ref()) {
            return Self::Converted {
                source: Box::new(source.clone()),
                fallible: attributes.from.is_none(),
            };
        }
        match data {
            Data::Struct(data) => {
                let fields = Fields::new(&data.fields, attributes, attributes.rename_all, errors);
                Self::Struct(fields)
            }
            Data::Enum(data) => {
                let mut variants = Vec::new();
                for syntax in &data.variants {
                    let variant = Variant::new(syntax, attributes, errors);
                    if variant.attributes.skip.is_none() {
                        variants.push(variant);
                    }
                }
                Self::Enum(variants)
            }
            Data::Union(data) => {
                errors.add_fatal(data.union_token, "a union has no JSON form: use an enum");
                Self::Enum(Vec::new())
            }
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
        let is_transparent = parent.transparent.is_some();
        let skips_extra_fields = is_transparent && fields.len() > 1;
        let mut read = Vec::new();
        let mut skipped = Vec::new();
        for (syntax, member) in fields.iter().zip(fields.members()) {
            let field = Field::new(syntax, member, case, errors);
            let is_skipped =
                field.attributes.skip.is_some() || (skips_extra_fields && field.needs_no_input());
            if is_skipped {
                skipped.push(field);
            } else {
                read.push(field);
            }
        }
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

fn wire_name(
    ident: &Ident,
    attributes: &Attributes,
    case: Option<Case>,
    rename: fn(Case, &str) -> String,
) -> String {
    if let Some(name) = &attributes.rename {
        return name.clone();
    }
    let name = ident.unraw().to_string();
    match case {
        Some(case) => rename(case, &name),
        None => name,
    }
}

pub fn is_phantom(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_phantom(&group.elem),
        Type::Path(path) => {
            let last = path.path.segments.last();
            last.is_some_and(|last| last.ident == "PhantomData")
        }
        _ => false,
    }
}
