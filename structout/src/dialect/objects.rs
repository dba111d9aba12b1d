//! Lowers objects: their optional properties, and their free keys.

use super::Optionals;
use super::limits::OTHER_KEYS_TAKEN;
use super::lower::Lowerer;
use crate::render::{DISTINCT_NULL, OWN_DEFAULT};
use crate::schema::{
    Json, Lowering, Object, Reshape, any_of, as_schema, closed_object, closed_object_requiring,
    is_nullable, merged, of_type,
};
use std::collections::HashSet;

/// Keywords that can call for a key that `properties` lacks, and that a closed object would forbid.
const OPENING: [&str; 5] = [
    "patternProperties",
    "if",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
];

impl Lowerer<'_> {
    pub(super) fn object(&mut self, schema: &mut Object) -> Lowering {
        if let Some(keyword) = OPENING.iter().find(|keyword| schema.get(keyword).is_some()) {
            return Err(format!("it has `{keyword}`"));
        }
        let declared = match schema.take("properties") {
            Some(Json::Object(declared)) => Some(declared),
            _ => None,
        };
        let members = declared.as_ref().map_or(&[][..], |all| &all.members);
        let required = Object::of(schema.take("required").map(|names| ("required", names)));
        let names: HashSet<_> = members.iter().map(|(name, _)| name.as_str()).collect();
        if let Some(name) = required.required().find(|name| !names.contains(name)) {
            return Err(format!("it requires `{name}` and does not describe it"));
        }
        // An object that lists its properties is taken to want no others, unless it says so.
        let others = match schema.take("additionalProperties") {
            Some(none) if none.is("false") => None,
            Some(others) => Some(self.lower_json(&others)?),
            None if members.is_empty() => Some(self.anything()?),
            None => None,
        };
        let object = self.properties(members, &required.required().collect())?;
        let Some(values) = others else {
            return Ok(object);
        };
        match (self.dialect.closes_objects(), declared.is_some()) {
            (false, true) => Ok(object.with("additionalProperties", values)),
            (false, false) => Ok(of_type("object").with("additionalProperties", values)),
            (true, true) => self.with_other_keys(object, values),
            (true, false) => self.map_as_pairs(schema, values),
        }
    }

    fn map_as_pairs(&mut self, schema: &mut Object, values: Object) -> Lowering {
        let keys = match schema.take("propertyNames") {
            Some(keys) => as_schema(&keys)?,
            None => Object::default(),
        };
        let keys = self.lower(merged(keys, &[("type".into(), "string".into())])?)?;
        for (keyword, _) in &mut schema.members {
            if matches!(keyword.as_str(), "minProperties" | "maxProperties") {
                *keyword = keyword.replace("Properties", "Items");
            }
        }
        Ok(self.pairs(keys, values, Reshape::Pairs))
    }

    fn with_other_keys(&mut self, object: Object, values: Object) -> Lowering {
        let mut properties = object.object("properties").cloned().unwrap_or_default();
        if properties.get("other_keys").is_some() {
            return Err(OTHER_KEYS_TAKEN.into());
        }
        properties.set(
            "other_keys",
            self.pairs(of_type("string"), values, Reshape::OtherKeys),
        );
        let mut names = object.items("required").to_vec();
        names.push("other_keys".into());
        Ok(object
            .with("properties", properties)
            .with("required", names))
    }

    fn pairs(&mut self, keys: Object, values: Object, reshape: Reshape) -> Object {
        self.reshapes.insert(Reshape::Pairs);
        let pair = closed_object(vec![("key".into(), keys), ("value".into(), values)]);
        self.reshaped(of_type("array").with("items", pair), reshape)
    }

    fn properties(&mut self, declared: &[(String, Json)], required: &HashSet<&str>) -> Lowering {
        let last_required = declared
            .iter()
            .rposition(|(name, _)| required.contains(name.as_str()));
        let mut properties = Object::default();
        let mut names = Vec::new();
        for (position, (name, source)) in declared.iter().enumerate() {
            let mut property = self
                .lower_json(source)
                .map_err(|why| format!("in `{name}`, {why}"))?;
            let is_optional = !required.contains(name.as_str());
            let becomes_required = match self.optionals {
                Optionals::Nullable => true,
                Optionals::NullableBeforeRequired => Some(position) < last_required,
                Optionals::RequiredIfNullable => is_nullable(&property) && !absence_differs(source),
                Optionals::Kept | Optionals::NeverNull => false,
            };
            let loses_null = self.optionals == Optionals::NeverNull && !absence_differs(source);
            if is_optional && becomes_required {
                property = self.with_null_for_absence(property, source);
            } else if is_optional && loses_null {
                property = self.without_null(property);
            }
            if !is_optional || becomes_required {
                names.push(name.as_str());
            }
            properties.members.push((name.clone(), property.into()));
        }
        Ok(closed_object_requiring(properties, names))
    }

    fn with_null_for_absence(&mut self, mut property: Object, source: &Json) -> Object {
        if comment_of(source) == Some(DISTINCT_NULL) {
            let note = "Write null to leave it out, and {\"value\": null} to set it to null.";
            let boxed = self.wrapped(property, Reshape::Boxed);
            property = self.described(boxed, vec![note.into()]);
        } else if is_nullable(&property) {
            return property;
        }
        self.reshaped(
            any_of(vec![property, of_type("null")]),
            Reshape::NullIsAbsent,
        )
    }

    fn without_null(&self, schema: Object) -> Object {
        match schema.items("anyOf") {
            [Json::Object(value), Json::Object(null)] if is_nullable(null) => {
                let description = schema.text("description").map(str::to_owned);
                self.described(value.clone(), Vec::from_iter(description))
            }
            _ => schema,
        }
    }
}

fn comment_of(property: &Json) -> Option<&str> {
    property.as_object()?.text("$comment")
}

/// Whether leaving a property out may mean something other than `null`.
fn absence_differs(property: &Json) -> bool {
    let default = property.as_object().and_then(|own| own.get("default"));
    matches!(comment_of(property), Some(OWN_DEFAULT | DISTINCT_NULL))
        || default.is_some_and(|value| !value.is("null"))
}
