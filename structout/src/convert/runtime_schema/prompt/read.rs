//! Reads a schema into the prompt's tree. Each subschema is read once, however many places refer to it.

use super::domain::{Domain, are_disjoint};
use super::keywords::{Keywords, array, boolean, count};
use super::tree::{Definition, Entries, Member, Notation, Type};
use crate::schema::{Json, Object, Resolver, Types};
use std::collections::{HashMap, HashSet};

/// The limit on nesting. References count too, so it also bounds the writer, which inlines those that
/// are used once.
const MAX_DEPTH: usize = 64;

/// The keywords that hold definitions.
const SECTIONS: [&str; 2] = ["$defs", "definitions"];

/// The root and the definitions that it reaches, in the order of their first use.
pub(super) fn definitions(schema: &Json) -> Option<Vec<Definition<'_>>> {
    let root = schema.as_object();
    let title = root.and_then(|root| root.text("title"));
    let mut reader = SchemaReader {
        root: root.map(|root| (root, Resolver::new(root))),
        positions: HashMap::from([("#", 0)]),
        definitions: Vec::new(),
        depth: 0,
    };
    let name = title.filter(|title| is_name(title)).unwrap_or("Root");
    reader.define(name, schema, TitlePosition::Root)?;
    Some(reader.definitions)
}

#[derive(Clone, Copy)]
enum TitlePosition<'a> {
    Root,
    Definition,
    Property(&'a str),
    /// Under `propertyNames`.
    Key,
    Other,
}

impl TitlePosition<'_> {
    /// Whether a title here tells the model nothing. On a property or a branch, even one word may be
    /// informative.
    fn is_idle_title(self, title: &str) -> bool {
        match self {
            Self::Root | Self::Definition => is_name(title),
            Self::Property(key) => letters(title) == letters(key),
            Self::Key | Self::Other => false,
        }
    }
}

/// Whether a title is a bare identifier. Only ASCII counts, since other scripts write whole sentences
/// with no space.
fn is_name(title: &str) -> bool {
    let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    title.bytes().all(is_name_byte)
}

fn letters(text: &str) -> String {
    text.replace([' ', '_', '-'], "").to_lowercase()
}

struct SchemaReader<'a> {
    /// The root schema and its resolver. `None` for a boolean schema.
    root: Option<(&'a Object, Resolver<'a>)>,
    /// Where each `$ref` that was met stands in `definitions`.
    positions: HashMap<&'a str, usize>,
    definitions: Vec<Definition<'a>>,
    depth: usize,
}

impl<'a> SchemaReader<'a> {
    fn define(&mut self, name: &'a str, schema: &'a Json, place: TitlePosition<'_>) -> Option<()> {
        let position = self.definitions.len();
        // Until the body is read, a reference back to it may stand for anything.
        self.definitions.push(Definition {
            name,
            uses: 1,
            body: Type::any(),
        });
        let body = self.schema(schema, place)?;
        self.definitions.get_mut(position)?.body = body;
        Some(())
    }

    fn schema(&mut self, schema: &'a Json, place: TitlePosition<'_>) -> Option<Type<'a>> {
        if schema.is("true") {
            return Some(Type::any());
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        let mut keywords = Keywords::of(schema.as_object()?);
        self.depth += 1;
        let mut read = self.constraints(&mut keywords, place)?;
        self.depth -= 1;
        annotate(&mut read, &mut keywords, place);
        keywords.are_all_taken().then_some(read)
    }

    fn schemas(&mut self, schemas: &'a [Json]) -> Option<Vec<Type<'a>>> {
        schemas
            .iter()
            .map(|schema| self.schema(schema, TitlePosition::Other))
            .collect()
    }

    fn constraints(
        &mut self,
        keywords: &mut Keywords<'a>,
        place: TitlePosition<'_>,
    ) -> Option<Type<'a>> {
        let names = keywords.take_as("type", type_names);
        let declared = match &names {
            Some(names) => kinds_of(names)?,
            None => Types::ALL,
        };
        let composers = ["$ref", "const", "enum", "anyOf", "oneOf", "allOf"];
        if let Some(composer) = composers.into_iter().find(|name| keywords.has(name)) {
            let mut read = self.composed(composer, keywords)?;
            let kinds = read.domain.kinds;
            read.limits.extend(keywords.limits(kinds, kinds));
            // The prompt has no intersection, so `type` must rule out nothing more.
            return declared.covers(kinds).then_some(read);
        }
        let Some(names) = names else {
            return self.untyped(keywords, place);
        };
        let branches: Option<Vec<_>> = names
            .into_iter()
            .map(|name| self.typed(name, declared, keywords))
            .collect();
        Type::union(branches?)
    }

    fn composed(&mut self, composer: &str, keywords: &mut Keywords<'a>) -> Option<Type<'a>> {
        let value = keywords.take(composer)?;
        match composer {
            "$ref" => self.reference(value.as_str()?),
            "const" => {
                // Some versions of pydantic write both.
                let repeats = |all: &Json| matches!(array(all), Some([only]) if only == value);
                keywords.take_as("enum", |all| repeats(all).then_some(()));
                Some(Type::literal(value))
            }
            "enum" => Type::union(array(value)?.iter().map(Type::literal).collect()),
            "anyOf" => Type::union(self.schemas(array(value)?)?),
            "oneOf" => {
                // Where the branches exclude each other, `discriminator` is redundant.
                keywords.take("discriminator");
                self.one_of(array(value)?)
            }
            _ => match array(value)? {
                [only] => self.schema(only, TitlePosition::Other),
                _ => None,
            },
        }
    }

    fn reference(&mut self, pointer: &'a str) -> Option<Type<'a>> {
        let known = self.positions.get(pointer).copied();
        let position = known.unwrap_or(self.definitions.len());
        if known.is_some() {
            self.definitions.get_mut(position)?.uses += 1;
        } else {
            let (name, schema) = self.definition_at(pointer)?;
            self.positions.insert(pointer, position);
            self.define(name, schema, TitlePosition::Definition)?;
        }
        let domain = self.definitions.get(position)?.body.domain;
        Some(Type::new(Notation::Reference(position), domain))
    }

    /// The definition that a reference names plainly. The prompt has no name for any other target.
    fn definition_at(&self, reference: &str) -> Option<&'a (String, Json)> {
        let (root, resolver) = self.root.as_ref()?;
        let [section, position] = resolver.locate(reference)?[..] else {
            return None;
        };
        let (keyword, definitions) = &root.members[section];
        let is_plain = SECTIONS.contains(&keyword.as_str()) && !reference.contains('%');
        definitions
            .as_object()?
            .members
            .get(position)
            .filter(|_| is_plain)
    }

    /// Reads `oneOf` as a union. `|` means "any of", which is "one of" only if no value fits two branches.
    fn one_of(&mut self, schemas: &'a [Json]) -> Option<Type<'a>> {
        let branches = self.schemas(schemas)?;
        let mut domains = Vec::new();
        for branch in &branches {
            match &branch.form {
                Notation::Union(inner) => domains.extend(inner.iter().map(|inner| inner.domain)),
                _ => domains.push(branch.domain),
            }
        }
        Type::union(branches).filter(|_| are_disjoint(&domains))
    }

    /// Reads a schema with no `type`, whose keywords show which type the author had in mind.
    fn untyped(
        &mut self,
        keywords: &mut Keywords<'a>,
        place: TitlePosition<'_>,
    ) -> Option<Type<'a>> {
        let name = match place {
            TitlePosition::Key => "string",
            _ if keywords.has("properties") => "object",
            _ if keywords.has("items") => "array",
            _ => return Some(Type::any()),
        };
        let mut read = self.typed(name, Types::named(name)?, keywords)?;
        // The validator still lets every other type through.
        read.domain = Domain::of(Types::ALL);
        Some(read)
    }

    fn typed(
        &mut self,
        name: &'a str,
        declared: Types,
        keywords: &mut Keywords<'a>,
    ) -> Option<Type<'a>> {
        let kinds = Types::named(name)?;
        let mut read = match name {
            "object" => self.object(keywords)?,
            "array" => Type::new(self.sequence(keywords)?, Domain::of(kinds)),
            _ => Type::word(name, kinds),
        };
        read.limits = keywords.limits(kinds, declared);
        Some(read)
    }

    fn sequence(&mut self, keywords: &mut Keywords<'a>) -> Option<Notation<'a>> {
        if let Some(items) = keywords.take_as("prefixItems", array) {
            return self.tuple(items, "items", keywords);
        }
        let item = match keywords.take("items") {
            // A tuple, as drafts before 2020-12 write it.
            Some(Json::Array(items)) => return self.tuple(items, "additionalItems", keywords),
            Some(item) => self.schema(item, TitlePosition::Other)?,
            None => Type::any(),
        };
        Some(Notation::List(Box::new(item)))
    }

    fn tuple(
        &mut self,
        items: &'a [Json],
        rest_keyword: &str,
        keywords: &mut Keywords<'a>,
    ) -> Option<Notation<'a>> {
        let min = keywords.take_as("minItems", count);
        let max = keywords.take_as("maxItems", count);
        let allows_rest = keywords.take_as(rest_keyword, boolean);
        let needs_all = min == Some(items.len());
        let is_closed = max.map_or(allows_rest == Some(false), |max| max == items.len());
        let has_fixed_length = needs_all && is_closed;
        if !has_fixed_length {
            return None;
        }
        self.schemas(items).map(Notation::Tuple)
    }

    fn object(&mut self, keywords: &mut Keywords<'a>) -> Option<Type<'a>> {
        let members = self.members(keywords)?;
        let value = match keywords.take("additionalProperties") {
            Some(rest) if rest.is("false") => return Some(Type::object(members, None)),
            Some(rest) => self.schema(rest, TitlePosition::Other)?,
            None if members.is_empty() => Type::any(),
            // Few authors who list properties want others too.
            None => return Some(Type::object(members, None)),
        };
        let key = match keywords.take("propertyNames") {
            Some(names) if members.is_empty() => self.schema(names, TitlePosition::Key)?,
            // `propertyNames` binds the listed keys too, which the prompt cannot show.
            Some(_) => return None,
            None => Type::word("string", Types::STRING),
        };
        let rest = Box::new(Entries { key, value });
        Some(Type::object(members, Some(rest)))
    }

    fn members(&mut self, keywords: &mut Keywords<'a>) -> Option<Vec<Member<'a>>> {
        let required = keywords.take_as("required", array).unwrap_or_default();
        let required: Option<HashSet<&str>> = required.iter().map(Json::as_str).collect();
        let mut unlisted = required?;
        let mut members = Vec::new();
        if let Some(properties) = keywords.take_as("properties", Json::as_object) {
            for (key, schema) in &properties.members {
                members.push(Member {
                    key,
                    required: unlisted.remove(key.as_str()),
                    value: self.schema(schema, TitlePosition::Property(key))?,
                });
            }
        }
        unlisted.is_empty().then_some(members)
    }
}

fn annotate<'a>(read: &mut Type<'a>, keywords: &mut Keywords<'a>, place: TitlePosition<'_>) {
    keywords.take("$comment");
    if matches!(place, TitlePosition::Root) {
        for keyword in ["$schema", "$id"].into_iter().chain(SECTIONS) {
            keywords.take(keyword);
        }
    }
    let title = keywords.take_as("title", Json::as_str);
    let title = title.filter(|title| !place.is_idle_title(title));
    let description = keywords.take_as("description", Json::as_str);
    let mut docs: Vec<&str> = title.into_iter().chain(description).collect();
    docs.retain(|doc| !doc.trim_ascii().is_empty());
    // A lone branch has brought its own docs.
    docs.append(&mut read.docs);
    read.docs = docs;
    read.samples.extend(keywords.samples());
}

fn type_names(value: &Json) -> Option<Vec<&str>> {
    let names = array(value).unwrap_or(std::slice::from_ref(value));
    names.iter().map(Json::as_str).collect()
}

/// The types that the names stand for. `None` if two overlap, since only the first would get the constraints.
fn kinds_of(names: &[&str]) -> Option<Types> {
    names.iter().try_fold(Types::NONE, |all, name| {
        let kinds = Types::named(name)?;
        (!all.meets(kinds)).then_some(all.with(kinds))
    })
}
