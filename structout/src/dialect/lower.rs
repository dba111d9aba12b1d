//! Rewrites a schema into a dialect: its unions, references, scalars and lists.

use super::definitions::DefinitionNames;
use super::{Dialect, LoweringOptions, Optionals, limits};
use crate::render::{QUOTED, QUOTED_NOTE};
use crate::schema::{
    Json, Lowering, Object, Reshape, any_of, as_schema, closed_object, has_quoted_mark, kind_of,
    merge_all_of, merged, of_type, subject,
};
use std::collections::BTreeSet;

/// Keywords that say nothing to a model.
const SILENT: [&str; 11] = [
    "$schema",
    "$id",
    "$comment",
    "$anchor",
    "$defs",
    "definitions",
    "title",
    "deprecated",
    "readOnly",
    "writeOnly",
    "discriminator",
];

/// The limit on the bytes that lowering handles. Keywords beside a union are copied into each branch,
/// and nested unions multiply the copies.
const MAX_WORK_BYTES: usize = 32 << 20;

/// The lowered schema, and the ways in which a reply to it differs in form.
pub(super) fn lower(
    source: &Object,
    options: LoweringOptions,
    name: &str,
) -> Lowering<(Object, BTreeSet<Reshape>)> {
    let dialect = options.dialect;
    let as_object = options.needs_object_root || dialect.needs_object_root();
    let has_quotes = has_quoted_mark(source);
    let is_object = |schema: &Object| schema.text("type") == Some("object");
    let is_as_needed = (!as_object || is_object(source)) && !has_quotes;
    if dialect == Dialect::Full && is_as_needed {
        return Ok((source.clone(), BTreeSet::new()));
    }
    let mut lowerer = Lowerer {
        dialect,
        optionals: options.optionals.unwrap_or(dialect.optionals(has_quotes)),
        references: DefinitionNames::new(source, name),
        reshapes: BTreeSet::new(),
        work_bytes: 0,
    };
    let mut root = lowerer.lower(source.clone())?;
    if as_object && !is_object(&root) {
        root = lowerer.wrapped(root, Reshape::Wrapped);
    }
    let mut definitions = Object::default();
    while let Some((name, target)) = lowerer.references.definition(definitions.members.len()) {
        definitions
            .members
            .push((name, lowerer.lower(target?)?.into()));
    }
    if !definitions.members.is_empty() {
        root.set("$defs", definitions);
    }
    Ok((root, lowerer.reshapes))
}

pub(super) struct Lowerer<'a> {
    pub dialect: Dialect,
    pub optionals: Optionals,
    references: DefinitionNames<'a>,
    pub reshapes: BTreeSet<Reshape>,
    work_bytes: usize,
}

impl Lowerer<'_> {
    pub fn lower(&mut self, mut schema: Object) -> Lowering {
        self.work_bytes += schema.weight();
        if self.work_bytes > MAX_WORK_BYTES {
            return Err("writing it out takes more than the limit of 32 MiB".into());
        }
        merge_all_of(&mut schema)?;
        schema
            .members
            .retain(|(key, _)| !SILENT.contains(&key.as_str()));
        let description = schema.take("description");
        let reference = schema.take("$ref");
        let branches = schema.take("anyOf").or_else(|| schema.take("oneOf"));
        let (kind, mut lowered) = match (reference, branches) {
            (None, None) => self.typed(&mut schema)?,
            (Some(Json::String(reference)), None) => (None, self.references.refer(&reference)?),
            (None, Some(Json::Array(branches))) => (None, self.union(&mut schema, &branches)?),
            _ => return Err("it has `$ref` beside `anyOf`".into()),
        };
        let mut notes = Vec::from_iter(
            description
                .as_ref()
                .and_then(Json::as_str)
                .map(str::to_owned),
        );
        if schema.take(QUOTED).is_some_and(|mark| mark.is("true")) {
            notes.push(format!("({QUOTED_NOTE})"));
            if self.dialect == Dialect::Local {
                lowered.set(QUOTED, Json::token(true));
            }
        }
        let may_enforce = kind.is_some() || self.dialect == Dialect::Full;
        for (keyword, value) in schema.members {
            match self
                .dialect
                .enforces(&keyword, &value, kind.as_deref().unwrap_or_default())
            {
                Some(value) if may_enforce => lowered.members.push((keyword, value)),
                _ => notes.push(format!("({keyword}: {value})")),
            }
        }
        Ok(self.described(lowered, notes))
    }

    pub fn lower_json(&mut self, schema: &Json) -> Lowering {
        self.lower(as_schema(schema)?)
    }

    pub fn described(&self, mut schema: Object, mut notes: Vec<String>) -> Object {
        if notes.is_empty() {
            return schema;
        }
        if schema.get("$ref").is_some() && self.dialect != Dialect::Anthropic {
            schema = any_of(vec![schema]);
        }
        if let Some(Json::String(own)) = schema.take("description") {
            notes.push(own);
        }
        let description = Json::String(notes.join(" "));
        schema
            .members
            .insert(0, ("description".into(), description));
        schema
    }

    fn union(&mut self, schema: &mut Object, branches: &[Json]) -> Lowering {
        let shared = schema.take_all(|key| key == "type" || subject(key).is_some());
        let lower = |branch| self.lower(merged(as_schema(branch)?, &shared)?);
        Ok(any_of(branches.iter().map(lower).collect::<Lowering<_>>()?))
    }

    /// Takes the keywords that give the value its structure out of `schema`, and lowers them. It
    /// also gives the value's JSON type, if that is one.
    fn typed(&mut self, schema: &mut Object) -> Lowering<(Option<String>, Object)> {
        let values = take_values(schema);
        let kinds = take_kinds(schema, values.as_deref())?;
        let lowered = match (&kinds[..], values) {
            ([], _) => return Ok((None, self.anything()?)),
            ([kind], _) if kind == "object" => self.object(schema)?,
            ([kind], _) if kind == "array" => self.array(schema)?,
            // Gemini ignores `const`, and every vendor takes an `enum` of one.
            ([kind], Some(values)) if kind != "null" => of_type(kind).with("enum", values),
            ([kind], _) => of_type(kind),
            (_, values) => {
                return Ok((
                    None,
                    self.one_branch_a_kind(schema, &kinds, values.as_deref())?,
                ));
            }
        };
        Ok((kinds.into_iter().next(), lowered))
    }

    fn one_branch_a_kind(
        &mut self,
        schema: &mut Object,
        kinds: &[String],
        values: Option<&[Json]>,
    ) -> Lowering {
        let constraints = schema.take_all(|key| subject(key).is_some());
        let mut branches = Vec::new();
        for kind in kinds {
            let own_subject = if kind == "integer" { "number" } else { kind };
            let own = constraints
                .iter()
                .filter(|(key, _)| subject(key) == Some(own_subject));
            let mut branch = Object::of(own.cloned()).with("type", kind.as_str());
            if let Some(values) = values {
                let own = values
                    .iter()
                    .filter(|value| kind_of(value).as_ref() == Ok(kind));
                branch.set("enum", Vec::from_iter(own.cloned()));
            }
            branches.push(self.lower(branch)?);
        }
        Ok(any_of(branches))
    }

    pub fn anything(&self) -> Lowering {
        match self.dialect {
            dialect if dialect.closes_objects() => Err(limits::FREE_FORM.into()),
            // Ollama fails on a schema that names no type.
            Dialect::Ollama => {
                let kinds = ["string", "number", "boolean", "null", "array", "object"];
                Ok(any_of(kinds.map(of_type).into()))
            }
            _ => Ok(Object::default()),
        }
    }

    fn array(&mut self, schema: &mut Object) -> Lowering {
        let items = schema.take("items");
        let item = match (schema.take("prefixItems"), items) {
            (Some(Json::Array(elements)), rest) => {
                let is_closed = rest.is_some_and(|rest| rest.is("false"));
                return self.tuple(schema, &elements, is_closed);
            }
            (_, Some(Json::Array(elements))) => return self.tuple(schema, &elements, false),
            (_, Some(item)) => self.lower_json(&item)?,
            (_, None) if schema.get("maxItems").is_some_and(|max| max.is("0")) => of_type("null"),
            (_, None) => self.anything()?,
        };
        Ok(of_type("array").with("items", item))
    }

    fn tuple(&mut self, schema: &mut Object, elements: &[Json], is_closed: bool) -> Lowering {
        let len = Json::token(elements.len());
        let has_exact_len = schema.take("maxItems").as_ref() == Some(&len);
        if !has_exact_len && !is_closed {
            return Err("it has a tuple with further items".into());
        }
        schema.take("minItems");
        let elements = elements.iter().map(|element| self.lower_json(element));
        let elements = elements.collect::<Lowering<Vec<_>>>()?;
        if self.dialect.has_tuples() {
            let tuple = of_type("array").with("prefixItems", elements);
            return Ok(tuple.with("minItems", len.clone()).with("maxItems", len));
        }
        let named = (0..)
            .map(|position: usize| position.to_string())
            .zip(elements);
        Ok(self.reshaped(closed_object(named.collect()), Reshape::Positions))
    }

    pub fn wrapped(&mut self, content: Object, reshape: Reshape) -> Object {
        self.reshaped(closed_object(vec![("value".into(), content)]), reshape)
    }

    pub fn reshaped(&mut self, mut schema: Object, reshape: Reshape) -> Object {
        self.reshapes.insert(reshape);
        schema.reshape = Some(reshape);
        schema
    }
}

/// The values of `const` or `enum`.
fn take_values(schema: &mut Object) -> Option<Vec<Json>> {
    let only = schema.take("const");
    match (only, schema.take("enum")) {
        (Some(only), _) => Some(vec![only]),
        (None, Some(Json::Array(values))) if !values.is_empty() => Some(values),
        _ => None,
    }
}

/// The JSON types that the value may have, each once. With no `type`, its constraints tell.
fn take_kinds(schema: &mut Object, values: Option<&[Json]>) -> Lowering<Vec<String>> {
    let mut kinds: Vec<String> = match (schema.take("type"), values) {
        (_, Some(values)) => values.iter().map(kind_of).collect::<Lowering<_>>()?,
        (Some(Json::String(kind)), _) => vec![kind],
        (Some(Json::Array(kinds)), _) => kinds
            .iter()
            .filter_map(Json::as_str)
            .map(str::to_owned)
            .collect(),
        _ => {
            let implied = schema.members.iter().find_map(|(key, _)| subject(key));
            implied.map(str::to_owned).into_iter().collect()
        }
    };
    let mut seen = BTreeSet::new();
    kinds.retain(|kind| seen.insert(kind.clone()));
    Ok(kinds)
}
