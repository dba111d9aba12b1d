//! Rewrites a schema into a dialect.

use super::build::{
    Lowering, any_of, as_schema, closed_object, closed_object_requiring, is_nullable, kind_of,
    merge_all_of, merged, of_type,
};
use super::json::{Json, Object, Reshape};
use super::keywords::subject;
use super::{Dialect, Optionals, limits};
use crate::chat::OutputSchema;
use crate::render::OWN_DEFAULT;
use std::collections::{BTreeSet, HashMap};

/// Keywords that say nothing to a model.
const SILENT: [&str; 9] = [
    "$schema",
    "$id",
    "$comment",
    "$anchor",
    "title",
    "deprecated",
    "readOnly",
    "writeOnly",
    "discriminator",
];

/// A schema in a dialect, with what it takes to lift a reply back.
#[derive(Debug)]
pub(crate) struct Lowered {
    pub schema: OutputSchema,
    pub(super) root: Object,
    pub(super) reshapes: BTreeSet<Reshape>,
}

impl Lowered {
    /// `object_root` asks for an object at the root even if the dialect itself does not.
    pub fn new(schema: &str, dialect: Dialect, object_root: bool) -> Lowering<Self> {
        let source = as_schema(&Json::parse(schema).ok_or("the schema is not JSON")?)?;
        let title = source.text("title").unwrap_or_default();
        let name: String = title
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
            .take(64)
            .collect();
        let name = if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name
        } else {
            "answer".to_owned()
        };

        let mut lowerer = Lowerer {
            dialect,
            source: &source,
            targets: Vec::new(),
            names: HashMap::new(),
            reshapes: BTreeSet::new(),
        };
        let root = lowerer.root(object_root || dialect.needs_object_root(), &name)?;
        limits::check(&root, dialect)?;
        Ok(Self {
            schema: OutputSchema {
                name,
                json: root.to_string().into(),
            },
            root,
            reshapes: lowerer.reshapes,
        })
    }

    /// What a model that reads the format prompt, and not this schema, must also be told.
    pub fn notes(&self) -> impl Iterator<Item = &'static str> {
        self.reshapes.iter().filter_map(|reshape| match reshape {
            Reshape::Wrapped => Some(r#"Wrap the answer in an object: {"value": <answer>}"#),
            Reshape::Pairs => {
                Some(r#"Write each map as an array of {"key": <key>, "value": <value>}"#)
            }
            Reshape::OtherKeys => Some(r#"Put an object's free keys in its "other_keys" array"#),
            Reshape::Positions => {
                Some(r#"Write each tuple as an object with the keys "0", "1" and so on"#)
            }
            Reshape::NullIsAbsent => None,
        })
    }

    pub fn wraps_root(&self) -> bool {
        self.root.reshape == Some(Reshape::Wrapped)
    }
}

struct Lowerer<'a> {
    dialect: Dialect,
    source: &'a Object,
    /// The references met so far, each with the name of its new definition.
    targets: Vec<(String, String)>,
    names: HashMap<String, String>,
    reshapes: BTreeSet<Reshape>,
}

impl Lowerer<'_> {
    fn root(&mut self, as_object: bool, name: &str) -> Lowering {
        if self.dialect == Dialect::Full
            && (!as_object || self.source.text("type") == Some("object"))
        {
            return Ok(self.source.clone());
        }
        self.names.insert("#".into(), self.fresh_name(name));
        let mut root = self.lower(self.source.clone())?;
        if as_object && root.text("type") != Some("object") {
            root = self.reshaped(
                closed_object(vec![("value".into(), root)]),
                Reshape::Wrapped,
            );
        }
        let mut definitions = Object::default();
        while let Some((reference, name)) = self.targets.get(definitions.members.len()).cloned() {
            let definition = self.lower(self.resolve(&reference)?)?;
            definitions.members.push((name, definition.into()));
        }
        Ok(if definitions.members.is_empty() {
            root
        } else {
            root.with("$defs", definitions)
        })
    }

    fn lower(&mut self, mut schema: Object) -> Lowering {
        merge_all_of(&mut schema)?;
        schema.members.retain(|(key, _)| {
            !SILENT.contains(&&**key) && !matches!(&**key, "$defs" | "definitions")
        });
        let description = schema.take("description");
        let (kind, mut lowered) = match (
            schema.take("$ref"),
            schema.take("anyOf").or_else(|| schema.take("oneOf")),
        ) {
            (None, None) => self.typed(&mut schema)?,
            (Some(Json::String(reference)), None) => (String::new(), self.reference(&reference)),
            (None, Some(Json::Array(branches))) => {
                let shared: Vec<_> = schema
                    .members
                    .extract_if(.., |(key, _)| key == "type" || subject(key).is_some())
                    .collect();
                let lower = |branch| self.lower(merged(as_schema(branch)?, &shared)?);
                (
                    String::new(),
                    any_of(branches.iter().map(lower).collect::<Lowering<_>>()?),
                )
            }
            _ => return Err("it has `$ref` beside `anyOf`".into()),
        };
        let mut notes = Vec::from_iter(
            description
                .as_ref()
                .and_then(Json::as_str)
                .map(str::to_owned),
        );
        for (keyword, value) in schema.members {
            match self
                .dialect
                .enforces(&keyword, &value, &kind)
                .filter(|_| !kind.is_empty() || self.dialect == Dialect::Full)
            {
                Some(value) => lowered.set(&keyword, value),
                None => notes.push(format!("({keyword}: {value})")),
            }
        }
        Ok(self.described(lowered, notes))
    }

    fn described(&self, mut schema: Object, mut notes: Vec<String>) -> Object {
        if notes.is_empty() {
            return schema;
        }
        if schema.get("$ref").is_some() && self.dialect != Dialect::Anthropic {
            schema = any_of(vec![schema]);
        }
        notes.extend(
            schema
                .take("description")
                .as_ref()
                .and_then(Json::as_str)
                .map(str::to_owned),
        );
        schema
            .members
            .insert(0, ("description".into(), Json::String(notes.join(" "))));
        schema
    }

    /// Takes the keywords that give the value its structure out of `schema`, and lowers them.
    fn typed(&mut self, schema: &mut Object) -> Lowering<(String, Object)> {
        let values = schema
            .take("const")
            .map(|only| vec![only])
            .or_else(|| Some(schema.items("enum").to_vec()).filter(|all| !all.is_empty()));
        schema.take("enum");
        let mut kinds: Vec<String> = match (schema.take("type"), &values) {
            (_, Some(values)) => values.iter().map(kind_of).collect::<Lowering<_>>()?,
            (Some(Json::String(kind)), _) => vec![kind],
            (Some(Json::Array(kinds)), _) => kinds
                .iter()
                .filter_map(Json::as_str)
                .map(str::to_owned)
                .collect(),
            _ => schema
                .members
                .iter()
                .find_map(|(key, _)| subject(key))
                .map(str::to_owned)
                .into_iter()
                .collect(),
        };
        let mut seen = BTreeSet::new();
        kinds.retain(|kind| seen.insert(kind.clone()));
        let [kind] = &kinds[..] else {
            let constraints: Vec<_> = schema
                .members
                .extract_if(.., |(key, _)| subject(key).is_some())
                .collect();
            let branch = |kind: &String| {
                let applies = |key: &str| {
                    subject(key) == Some(if kind == "integer" { "number" } else { kind })
                };
                let mut branch =
                    Object::of(constraints.iter().filter(|(key, _)| applies(key)).cloned())
                        .with("type", &**kind);
                if let Some(values) = &values {
                    branch.set(
                        "enum",
                        values
                            .iter()
                            .filter(|value| kind_of(value).as_ref() == Ok(kind))
                            .cloned()
                            .collect::<Vec<_>>(),
                    );
                }
                self.lower(branch)
            };
            let branches = kinds.iter().map(branch).collect::<Lowering<Vec<_>>>()?;
            return Ok((
                String::new(),
                if branches.is_empty() {
                    self.anything()?
                } else {
                    any_of(branches)
                },
            ));
        };
        let lowered = match (&**kind, values) {
            ("object", _) => self.object(schema)?,
            ("array", _) => self.array(schema)?,
            // Gemini ignores `const`, and every vendor takes an `enum` of one.
            (_, Some(values)) if kind != "null" => of_type(kind).with("enum", values),
            _ => of_type(kind),
        };
        Ok((kind.clone(), lowered))
    }

    fn anything(&self) -> Lowering {
        match self.dialect {
            dialect if dialect.closes_objects() => Err(limits::FREE_FORM.into()),
            // Ollama fails on a schema that names no type.
            Dialect::Ollama => Ok(any_of(
                ["string", "number", "boolean", "null", "array", "object"]
                    .map(of_type)
                    .into(),
            )),
            _ => Ok(Object::default()),
        }
    }

    fn object(&mut self, schema: &mut Object) -> Lowering {
        // Each of these can call for a key that `properties` lacks, and that a closed object would forbid.
        let opening = [
            "patternProperties",
            "if",
            "dependentRequired",
            "dependentSchemas",
            "dependencies",
        ];
        if let Some(keyword) = opening.iter().find(|keyword| schema.get(keyword).is_some()) {
            return Err(format!("it has `{keyword}`"));
        }
        let declared = schema
            .take("properties")
            .as_ref()
            .and_then(Json::as_object)
            .cloned();
        let required = Object::of(schema.take("required").map(|names| ("required", names)));
        let mut undeclared = required.items("required").iter().filter_map(Json::as_str);
        if let Some(name) =
            undeclared.find(|name| declared.as_ref().is_none_or(|all| all.get(name).is_none()))
        {
            return Err(format!("it requires `{name}` and does not describe it"));
        }
        // An object that lists its properties is taken to want no others, unless it says so.
        let others = match (schema.take("additionalProperties"), &declared) {
            (Some(none), _) if none.is("false") => None,
            (Some(others), _) => Some(self.lower(as_schema(&others)?)?),
            (None, Some(all)) if !all.members.is_empty() => None,
            (None, _) => Some(self.anything()?),
        };
        let mut object = self.properties(
            declared.as_ref().map_or(&[][..], |all| &all.members),
            &required,
        )?;
        match others {
            None => Ok(object),
            Some(values) if !self.dialect.closes_objects() => Ok(if declared.is_some() {
                object
            } else {
                of_type("object")
            }
            .with("additionalProperties", values)),
            Some(values) if declared.is_none() => {
                let keys = schema
                    .take("propertyNames")
                    .map_or(Ok(Object::default()), |keys| as_schema(&keys))?;
                let keys = self.lower(merged(keys, &[("type".into(), "string".into())])?)?;
                for (keyword, _) in schema
                    .members
                    .iter_mut()
                    .filter(|(keyword, _)| matches!(&**keyword, "minProperties" | "maxProperties"))
                {
                    *keyword = keyword.replace("Properties", "Items");
                }
                Ok(self.pairs(keys, values, Reshape::Pairs))
            }
            Some(values) => {
                let (mut all, mut names) = (
                    object.object("properties").cloned().unwrap_or_default(),
                    object.items("required").to_vec(),
                );
                if all.get("other_keys").is_some() {
                    return Err("it has free keys beside one named `other_keys`".into());
                }
                all.set(
                    "other_keys",
                    self.pairs(of_type("string"), values, Reshape::OtherKeys),
                );
                names.push("other_keys".into());
                object.set("properties", all);
                Ok(object.with("required", names))
            }
        }
    }

    fn properties(&mut self, declared: &[(String, Json)], required: &Object) -> Lowering {
        let last_required = declared
            .iter()
            .rposition(|(name, _)| required.requires(name));
        let (mut properties, mut names) = (Object::default(), Vec::new());
        for (position, (name, schema)) in declared.iter().enumerate() {
            let mut property = self
                .lower(as_schema(schema)?)
                .map_err(|why| format!("in `{name}`, {why}"))?;
            let is_required = required.requires(name);
            let becomes_required = match self.dialect.optionals() {
                Optionals::Nullable => true,
                Optionals::NullableBeforeRequired => Some(position) < last_required,
                Optionals::Kept | Optionals::NeverNull => false,
            };
            if !is_required && becomes_required && !is_nullable(&property) {
                property = self.reshaped(
                    any_of(vec![property, of_type("null")]),
                    Reshape::NullIsAbsent,
                );
            } else if !is_required
                && self.dialect.optionals() == Optionals::NeverNull
                && !absence_differs(schema)
            {
                property = self.without_null(property);
            }
            names.extend((is_required || becomes_required).then_some(&**name));
            properties.members.push((name.clone(), property.into()));
        }
        Ok(closed_object_requiring(properties, names))
    }

    fn without_null(&self, schema: Object) -> Object {
        match schema.items("anyOf") {
            [Json::Object(value), Json::Object(null)] if is_nullable(null) => self.described(
                value.clone(),
                Vec::from_iter(schema.text("description").map(str::to_owned)),
            ),
            _ => schema,
        }
    }

    fn pairs(&mut self, keys: Object, values: Object, reshape: Reshape) -> Object {
        self.reshapes.insert(Reshape::Pairs);
        let pair = closed_object(vec![("key".into(), keys), ("value".into(), values)]);
        self.reshaped(of_type("array").with("items", pair), reshape)
    }

    fn array(&mut self, schema: &mut Object) -> Lowering {
        let items = schema.take("items");
        let Some(Json::Array(elements)) = schema.take("prefixItems").or_else(|| {
            items
                .clone()
                .filter(|items| matches!(items, Json::Array(_)))
        }) else {
            let is_empty = schema.get("maxItems").is_some_and(|max| max.is("0"));
            let item = match items {
                Some(item) => self.lower(as_schema(&item)?)?,
                None if is_empty => of_type("null"),
                None => self.anything()?,
            };
            return Ok(of_type("array").with("items", item));
        };
        let len = Json::token(elements.len());
        if schema.take("maxItems").as_ref() != Some(&len)
            && !items.is_some_and(|rest| rest.is("false"))
        {
            return Err("it has a tuple with further items".into());
        }
        schema.take("minItems");
        let elements = elements
            .iter()
            .map(|element| self.lower(as_schema(element)?))
            .collect::<Lowering<Vec<_>>>()?;
        if self.dialect.has_tuples() {
            return Ok(of_type("array")
                .with("prefixItems", elements)
                .with("minItems", len.clone())
                .with("maxItems", len));
        }
        let positions = elements
            .into_iter()
            .enumerate()
            .map(|(position, element)| (position.to_string(), element));
        Ok(self.reshaped(closed_object(positions.collect()), Reshape::Positions))
    }

    fn reshaped(&mut self, schema: Object, reshape: Reshape) -> Object {
        self.reshapes.insert(reshape);
        Object {
            reshape: Some(reshape),
            ..schema
        }
    }

    /// Every target becomes a top-level definition, the root too, since llama.cpp fails on `#`.
    fn reference(&mut self, reference: &str) -> Object {
        if !self.names.contains_key(reference) {
            self.names.insert(
                reference.to_owned(),
                self.fresh_name(reference.rsplit('/').next().unwrap_or_default()),
            );
        }
        let name = self.names[reference].clone();
        if !self.targets.iter().any(|(known, _)| known == reference) {
            self.targets.push((reference.to_owned(), name.clone()));
        }
        Object::default().with("$ref", &*format!("#/$defs/{name}"))
    }

    fn fresh_name(&self, wish: &str) -> String {
        let mut name: String = wish
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        while self.names.values().any(|taken| *taken == name) {
            name.push('2');
        }
        name
    }

    fn resolve(&self, reference: &str) -> Lowering {
        let unknown = || format!("its reference `{reference}` is not a local one");
        let mut steps = reference
            .strip_prefix('#')
            .filter(|pointer| pointer.is_empty() || pointer.starts_with('/'))
            .ok_or_else(unknown)?
            .split('/')
            .skip(1);
        steps
            .try_fold(self.source, |parent, step| {
                parent.object(&step.replace("~1", "/").replace("~0", "~"))
            })
            .cloned()
            .ok_or_else(unknown)
    }
}

/// Whether leaving a property out may mean something other than `null`.
fn absence_differs(property: &Json) -> bool {
    property.as_object().is_some_and(|own| {
        own.text("$comment") == Some(OWN_DEFAULT)
            || own.get("default").is_some_and(|value| !value.is("null"))
    })
}
