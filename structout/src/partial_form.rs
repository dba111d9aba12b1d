//! Serializes a derived partial type in its JSON form. The derive supplies the values, and the
//! shape supplies their names.

use crate::shape::{Field, Kind, Shape, Tagging};
use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::Value;

/// The fields of a partial struct or variant, as a tree of pairs. Unlike an array of trait objects
/// the tree needs no serializer of its own, and unlike a chain it stays shallow for a wide struct.
pub trait PartialFields {
    fn each<V: FieldVisitor>(&self, visitor: &mut V) -> Result<(), V::Error>;
}

pub trait FieldVisitor {
    type Error;

    /// Visits the next field. `value` is `None` if the field has not arrived yet.
    fn field<P: Serialize>(&mut self, value: Option<&P>) -> Result<(), Self::Error>;
}

impl PartialFields for () {
    fn each<V: FieldVisitor>(&self, _: &mut V) -> Result<(), V::Error> {
        Ok(())
    }
}

impl<P: Serialize> PartialFields for &Option<P> {
    fn each<V: FieldVisitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        visitor.field(self.as_ref())
    }
}

impl<L: PartialFields, R: PartialFields> PartialFields for (L, R) {
    fn each<V: FieldVisitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        self.0.each(visitor)?;
        self.1.each(visitor)
    }
}

/// Writes a struct, or the variant at `position` of an enum.
pub fn write_partial<S: Serializer>(
    serializer: S,
    shape: &'static Shape,
    position: usize,
    values: impl PartialFields,
) -> Result<S::Ok, S::Error> {
    let Kind::Enum(choice) = &shape.body().kind else {
        let shape = shape.body();
        return Payload {
            shape,
            values: &values,
        }
        .serialize(serializer);
    };
    let variant = &choice.variants[position];
    let payload = Payload {
        shape: variant.untagged(),
        values: &values,
    };
    let has_payload = variant.payload.is_some();
    let (tag, content) = match choice.tagging {
        Tagging::Untagged => return payload.serialize(serializer),
        Tagging::External if !has_payload => return serializer.serialize_str(variant.name),
        Tagging::External => (None, Some(variant.name)),
        Tagging::Internal { tag } => (Some(tag), None),
        Tagging::Adjacent { tag, content } => (Some(tag), Some(content)),
    };
    let mut map = serializer.serialize_map(None)?;
    if let Some(tag) = tag {
        map.serialize_entry(tag, variant.name)?;
    }
    match content {
        Some(key) if has_payload => map.serialize_entry(key, &payload)?,
        Some(_) => {}
        None => payload.write_members(&mut map)?,
    }
    map.end()
}

struct Payload<'a, F> {
    shape: &'static Shape,
    values: &'a F,
}

impl<F: PartialFields> Payload<'_, F> {
    fn write_members<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let fields = match &self.shape.kind {
            Kind::Object(object) => object.fields,
            _ => &[],
        };
        self.values.each(&mut MemberWriter {
            map,
            fields: fields.iter(),
        })
    }
}

impl<F: PartialFields> Serialize for Payload<'_, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.shape.kind {
            Kind::Object(_) => {
                let mut map = serializer.serialize_map(None)?;
                self.write_members(&mut map)?;
                map.end()
            }
            Kind::Tuple(fields) => {
                let mut items = ItemWriter(serializer.serialize_seq(Some(fields.len()))?);
                self.values.each(&mut items)?;
                items.0.end()
            }
            _ => {
                let mut content = ContentWriter::Unwritten(Some(serializer));
                self.values.each(&mut content)?;
                content.finish()
            }
        }
    }
}

struct MemberWriter<'a, M> {
    map: &'a mut M,
    fields: std::slice::Iter<'static, Field>,
}

impl<M: SerializeMap> FieldVisitor for MemberWriter<'_, M> {
    type Error = M::Error;

    fn field<P: Serialize>(&mut self, value: Option<&P>) -> Result<(), M::Error> {
        let field = self.fields.next().filter(|field| !field.is_flattened());
        match (field, value) {
            (_, None) => Ok(()),
            (Some(field), Some(value)) => self.map.serialize_entry(field.name, value),
            // A flattened field, or the content of a newtype variant beside its tag.
            (None, Some(value)) => {
                let spread = serde_json::to_value(value).map_err(M::Error::custom)?;
                let Value::Object(members) = spread else {
                    return Ok(());
                };
                members
                    .iter()
                    .try_for_each(|(key, value)| self.map.serialize_entry(key, value))
            }
        }
    }
}

struct ItemWriter<Q>(Q);

impl<Q: SerializeSeq> FieldVisitor for ItemWriter<Q> {
    type Error = Q::Error;

    fn field<P: Serialize>(&mut self, value: Option<&P>) -> Result<(), Q::Error> {
        self.0.serialize_element(&value)
    }
}

/// Serializes the one field of a newtype variant, or a unit for a unit variant.
enum ContentWriter<S: Serializer> {
    Unwritten(Option<S>),
    Written(S::Ok),
}

impl<S: Serializer> ContentWriter<S> {
    fn finish(self) -> Result<S::Ok, S::Error> {
        match self {
            Self::Written(written) => Ok(written),
            Self::Unwritten(Some(serializer)) => serializer.serialize_unit(),
            Self::Unwritten(None) => Err(S::Error::custom("the content was not written")),
        }
    }
}

impl<S: Serializer> FieldVisitor for ContentWriter<S> {
    type Error = S::Error;

    fn field<P: Serialize>(&mut self, value: Option<&P>) -> Result<(), S::Error> {
        if let Self::Unwritten(serializer) = self
            && let Some(serializer) = serializer.take()
        {
            *self = Self::Written(value.serialize(serializer)?);
        }
        Ok(())
    }
}
