//! Which values of an answer a schema marks as quotes.

use super::graph::{NodeId, Schema};
use super::json::{Json, Object};
use super::keywords::{is_free_form, listed_values, takes};
use super::place::Place;
use super::references::Resolver;
use crate::render::QUOTED;
use crate::shape::Number;
use crate::source::Quote;
use crate::value::{AnswerNode, Content};
use std::collections::HashSet;

/// A place in an answer, and whether the value there is a quote.
#[derive(Clone)]
pub(crate) struct Marks<'a> {
    place: Place<'a>,
    /// Whether a mark above or beside the place's variants holds for all that they describe.
    is_inherited: bool,
}

impl Schema {
    pub fn has_quotes(&self) -> bool {
        has_quoted_mark(&self.document().root)
    }

    /// The marks of the whole answer.
    pub fn marks(&self) -> Marks<'_> {
        Marks::of(self.at(&[]), false)
    }

    /// Whether a subschema has an `x-quoted` mark, or refers to a schema that has one.
    pub(super) fn reaches_mark(&self, schema: &Object) -> bool {
        let resolver = Resolver::new(&self.document().root);
        let mut seen = HashSet::new();
        let mut waiting = vec![schema];
        while let Some(schema) = waiting.pop() {
            if is_marked(schema) {
                return true;
            }
            let reference = schema.text("$ref").filter(|name| seen.insert(*name));
            waiting.extend(reference.and_then(|name| resolver.resolve(name)));
            waiting.extend(objects_below(schema));
        }
        false
    }

    /// A keyword such as `then` that has a mark below it, which [`Marks`] would never reach.
    pub fn keyword_hiding_mark(&self) -> Option<&str> {
        let mut waiting = vec![&self.document().root];
        while let Some(schema) = waiting.pop() {
            for (keyword, value) in &schema.members {
                let mut inner = objects_in(value);
                match (&**keyword, value) {
                    ("properties" | "$defs" | "definitions", _) => {
                        waiting.extend(schema.subschemas(keyword).map(|(_, own)| own))
                    }
                    ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "additionalProperties", _)
                    | ("items", Json::Object(_)) => waiting.extend(inner),
                    _ if inner.any(|hidden| self.reaches_mark(hidden)) => return Some(keyword),
                    _ => {}
                }
            }
        }
        None
    }
}

pub(super) fn is_marked(schema: &Object) -> bool {
    schema.get(QUOTED).is_some_and(|mark| mark.is("true"))
}

/// Whether a schema has a mark anywhere in its text.
pub(crate) fn has_quoted_mark(schema: &Object) -> bool {
    is_marked(schema) || objects_below(schema).any(has_quoted_mark)
}

fn objects_below(schema: &Object) -> impl Iterator<Item = &Object> {
    let values = schema.members.iter().map(|(_, value)| value);
    values.flat_map(objects_in)
}

fn objects_in(value: &Json) -> impl Iterator<Item = &Object> {
    let all = match value {
        Json::Array(items) => &items[..],
        single => std::slice::from_ref(single),
    };
    all.iter().filter_map(Json::as_object)
}

impl<'a> Marks<'a> {
    fn of(place: Place<'a>, is_inherited: bool) -> Self {
        let mut traversed = place.traversed.iter().map(|id| place.schema.keywords(*id));
        Self {
            is_inherited: is_inherited || traversed.any(is_marked),
            place,
        }
    }

    /// The marks without the variants that `value` plainly is not. Where several variants are left, a
    /// value is a quote if any of them says so.
    pub fn of_value(mut self, value: &AnswerNode) -> Self {
        let Place {
            schema, variants, ..
        } = &mut self.place;
        if variants.len() > 1 {
            let fitting = variants.iter().filter(|id| fits(schema, **id, value));
            let fitting: Vec<_> = fitting.copied().collect();
            if !fitting.is_empty() {
                *variants = fitting;
            }
        }
        self
    }

    pub fn part(&self, step: &str) -> Self {
        Self::of(self.place.part(step), self.is_marked())
    }

    fn is_marked(&self) -> bool {
        self.is_inherited || self.place.forms().any(is_marked)
    }

    /// Whether the parts of the value are alike, as the items of a list are and a tuple's are not.
    pub fn has_items(&self) -> bool {
        let has_named_parts =
            |form: &Object| form.get("properties").or(form.get("prefixItems")).is_some();
        !self.place.forms().any(has_named_parts)
    }

    /// What the source must have for `value`.
    pub fn quote(&self, value: &AnswerNode) -> Option<Quote> {
        // A variant's name is no quote, although another variant takes any quoted text.
        let is_name = |form| listed_values(form).is_some() && !is_marked(form);
        if !self.is_marked() || self.place.forms().any(is_name) {
            return None;
        }
        let is_numeric = || self.place.forms().all(|form| takes(form, "number"));
        let is_date = || {
            self.place
                .forms()
                .any(|form| form.text("format") == Some("date"))
        };
        match &value.content {
            Content::Number(digits) => Some(Quote::Number(normalized(digits))),
            Content::String(text)
                if is_numeric()
                    && let Some(number) = Number::parse(text) =>
            {
                Some(Quote::Number(number.to_string()))
            }
            Content::String(text) if is_date() && text.parse::<chrono::NaiveDate>().is_ok() => {
                Some(Quote::Date(text.clone()))
            }
            Content::String(text) => Some(Quote::Text(text.clone())),
            _ => None,
        }
    }
}

impl Place<'_> {
    /// Whether some variant fits the object `whole`, and also has the keys and the tags of `part`.
    pub fn has_one_variant_for(&self, whole: &AnswerNode, part: &AnswerNode) -> bool {
        let has_both = |id: &NodeId| {
            let node = self.schema.node(*id);
            let is_own = |(key, value): &(String, AnswerNode)| {
                let property = node.property(key);
                property.is_some_and(|property| {
                    is_listed(self.schema, property, value) || !is_tag(self.schema, property)
                })
            };
            fits(self.schema, *id, whole) && part.members().iter().all(is_own)
        };
        !self.has_variants() || self.variants.iter().any(has_both)
    }
}

fn is_tag(schema: &Schema, property: NodeId) -> bool {
    listed_values(schema.keywords(property)).is_some_and(|values| values.len() == 1)
}

/// Whether the value has the variant's type, its keys and its tags.
fn fits(schema: &Schema, variant: NodeId, value: &AnswerNode) -> bool {
    let form = schema.keywords(variant);
    if is_free_form(form) {
        return true;
    }
    match value.content {
        Content::String(_) => takes(form, "string") && is_listed(schema, variant, value),
        Content::Number(_) => {
            let takes_numbers = takes(form, "number") || takes(form, "integer");
            takes_numbers && is_listed(schema, variant, value)
        }
        Content::List(_) => takes(form, "array"),
        Content::Object(_) => takes(form, "object") && has_members_of(schema, variant, value),
        Content::Null | Content::Bool(_) => false,
    }
}

/// Whether a string or a number is among the values of `enum` or `const`, if the node has either.
fn is_listed(schema: &Schema, id: NodeId, value: &AnswerNode) -> bool {
    let Some(listed) = listed_values(schema.keywords(id)) else {
        return true;
    };
    match &value.content {
        Content::String(text) => schema.node(id).names.contains(text),
        Content::Number(digits) => {
            let number = normalized(digits);
            let is_equal =
                |own: &Json| matches!(own, Json::Token(own) if normalized(own) == number);
            listed.iter().any(is_equal)
        }
        _ => true,
    }
}

/// A number's digits in one spelling, so that `1e1` equals `10`.
fn normalized(digits: &str) -> String {
    Number::parse(digits).map_or_else(|| digits.to_owned(), |number| number.to_string())
}

fn has_members_of(schema: &Schema, variant: NodeId, object: &AnswerNode) -> bool {
    let node = schema.node(variant);
    let others = schema.keywords(variant).get("additionalProperties");
    let is_closed = others.is_some_and(|others| others.is("false"));
    let is_allowed = |(key, value): &(String, AnswerNode)| match node.property(key) {
        Some(property) => is_listed(schema, property, value),
        None => !is_closed,
    };
    let has_required = node.required.iter().all(|key| object.part(key).is_some());
    has_required && object.members().iter().all(is_allowed)
}
