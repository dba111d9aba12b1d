//! Which values of an answer a schema marks as quotes.

use super::document::Schema;
use super::json::{Json, Object};
use super::slots::{is_free_form, listed_values, schema_in, slots_of, takes};
use crate::dialect::resolve;
use crate::read::{NodeKind, Outline};
use crate::render::QUOTED;
use crate::shape::Number;
use crate::source::Quote;
use std::borrow::Cow;
use std::collections::HashSet;

/// What a schema says of one place in an answer.
#[derive(Clone)]
pub(crate) struct Marks<'a> {
    schema: &'a Schema,
    /// The forms that the value may take.
    forms: Vec<&'a Object>,
    /// Whether a mark above or beside those holds for all that they describe.
    is_inherited: bool,
}

impl Schema {
    /// `None` if it marks nothing.
    pub fn quotes(text: &str) -> Option<Self> {
        let schema = text.contains(QUOTED).then(|| Self::parse(text))??;
        has_quoted_mark(&schema.root).then_some(schema)
    }

    pub fn marks(&self) -> Marks<'_> {
        Marks::of(self, vec![&self.root], false)
    }

    /// Whether it has a mark, or refers to something that has.
    pub(crate) fn reaches_mark(&self, schema: &Object) -> bool {
        let mut seen = HashSet::new();
        let mut waiting = vec![schema];
        while let Some(schema) = waiting.pop() {
            if is_marked(schema) {
                return true;
            }
            let reference = schema.text("$ref").filter(|name| seen.insert(*name));
            waiting.extend(reference.and_then(|name| resolve(&self.root, name)));
            waiting.extend(
                schema
                    .members
                    .iter()
                    .flat_map(|(_, value)| objects_in(value)),
            );
        }
        false
    }

    /// A keyword such as `then` that has a mark below it, which [`Marks`] would never come to.
    pub fn keyword_hiding_mark(&self) -> Option<&str> {
        let mut waiting = vec![&self.root];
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

pub(crate) fn is_marked(schema: &Object) -> bool {
    schema.get(QUOTED).is_some_and(|mark| mark.is("true"))
}

/// Whether it has one anywhere.
pub(crate) fn has_quoted_mark(schema: &Object) -> bool {
    let mut inner = schema
        .members
        .iter()
        .flat_map(|(_, value)| objects_in(value));
    is_marked(schema) || inner.any(has_quoted_mark)
}

fn objects_in(value: &Json) -> impl Iterator<Item = &Object> {
    let all = match value {
        Json::Array(items) => &items[..],
        single => std::slice::from_ref(single),
    };
    all.iter().filter_map(Json::as_object)
}

impl<'a> Marks<'a> {
    fn of(schema: &'a Schema, schemas: Vec<&'a Object>, is_inherited: bool) -> Self {
        let place = schema.place_of(schemas);
        Self {
            schema,
            is_inherited: is_inherited || place.passed.iter().copied().any(is_marked),
            forms: place.forms,
        }
    }

    /// Without the variants that the value at `node` plainly is not. Where several are left, a value
    /// is a quote if any of them says so.
    pub fn of_value(mut self, outline: &Outline<'_>, node: u32) -> Self {
        if self.forms.len() > 1 {
            let fitting = self
                .forms
                .iter()
                .copied()
                .filter(|form| fits(form, outline, node));
            let fitting: Vec<_> = fitting.collect();
            if !fitting.is_empty() {
                self.forms = fitting;
            }
        }
        self
    }

    pub fn part(&self, step: &str) -> Self {
        let mut schemas = Vec::new();
        for form in &self.forms {
            let slots = slots_of(form, step);
            schemas.extend(slots.iter().map(|slot| schema_in(form, slot)));
        }
        Self::of(self.schema, schemas, self.is_marked())
    }

    fn is_marked(&self) -> bool {
        self.is_inherited || self.forms.iter().copied().any(is_marked)
    }

    /// Whether the parts of the value are alike, as the items of a list are and a tuple's are not.
    pub fn has_items(&self) -> bool {
        let has_named_parts =
            |form: &&Object| form.get("properties").or(form.get("prefixItems")).is_some();
        !self.forms.iter().any(has_named_parts)
    }

    /// What the source must have for the value at `node`.
    pub fn quote(&self, outline: &Outline<'_>, node: u32) -> Option<Quote> {
        // A variant's name is no quote, although another variant takes any quoted text.
        let is_name = |form: &&Object| listed_values(form).is_some() && !is_marked(form);
        if !self.is_marked() || self.forms.iter().any(is_name) {
            return None;
        }
        let is_numeric = |form: &&Object| takes(form, "number");
        let is_date = |form: &&Object| form.text("format") == Some("date");
        let text = || outline.tree().text(node).into_owned();
        let number =
            || Quote::Number(Number::parse(&text()).map_or_else(text, |number| number.to_string()));
        match outline.kind(node) {
            NodeKind::Number => Some(number()),
            NodeKind::String
                if self.forms.iter().all(is_numeric) && Number::parse(&text()).is_some() =>
            {
                Some(number())
            }
            NodeKind::String
                if self.forms.iter().any(is_date)
                    && text().parse::<chrono::NaiveDate>().is_ok() =>
            {
                Some(Quote::Date(text()))
            }
            NodeKind::String => Some(Quote::Text(text())),
            _ => None,
        }
    }
}

/// Whether the value has the form's type, its keys and its tags.
fn fits(form: &Object, outline: &Outline<'_>, node: u32) -> bool {
    if is_free_form(form) {
        return true;
    }
    match outline.kind(node) {
        NodeKind::String => takes(form, "string") && is_listed(form, outline, node),
        NodeKind::Number => takes(form, "number") || takes(form, "integer"),
        NodeKind::Array => takes(form, "array"),
        NodeKind::Object => takes(form, "object") && has_members_of(form, outline, node),
        _ => false,
    }
}

fn is_listed(form: &Object, outline: &Outline<'_>, node: u32) -> bool {
    let Some(values) = listed_values(form).filter(|_| outline.kind(node) == NodeKind::String)
    else {
        return true;
    };
    let text = outline.tree().text(node);
    values.iter().any(|value| value.as_str() == Some(&text))
}

fn has_members_of(form: &Object, outline: &Outline<'_>, object: u32) -> bool {
    let is_closed = form
        .get("additionalProperties")
        .is_some_and(|others| others.is("false"));
    let is_allowed = |(key, node): &(Cow<'_, str>, u32)| match form
        .object("properties")
        .and_then(|all| all.object(key))
    {
        Some(property) => is_listed(property, outline, *node),
        None => !is_closed,
    };
    let has_required = form
        .required()
        .all(|key| outline.part(object, key).is_some());
    has_required && outline.parts(object).iter().all(is_allowed)
}
