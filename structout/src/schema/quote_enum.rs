//! A schema that lists what each quoted value can be, for a server whose grammar comes from a schema alone.

use super::build::{any_of, of_type};
use super::document::SchemaDocument;
use super::json::{Json, Object};
use super::keywords::{listed_values, takes};
use super::quoted::is_marked;
use crate::render::QUOTED;
use crate::source::Source;
use std::collections::BTreeSet;

/// The most quotes that are listed. A text has a run between any two of its words, so only a source of
/// about one sentence qualifies.
const MAX_VALUES: usize = 1000;
const MAX_SOURCE_BYTES: usize = 400;

impl SchemaDocument {
    /// Limits each quoted value to what `source` has, or `null`. `None` if the list would be too long.
    pub fn with_quote_enums(mut self, source: &Source) -> Option<Self> {
        let runs = runs_of(source)?;
        let lister = Lister {
            source,
            runs: self.define("Run", of_type("string").with("enum", runs)),
        };
        lister.list_in(&mut self.root);
        Some(self)
    }
}

fn runs_of(source: &Source) -> Option<Vec<Json>> {
    if source.text().len() > MAX_SOURCE_BYTES {
        return None;
    }
    let pieces = source.pieces();
    let mut runs = BTreeSet::new();
    for first in 0..pieces.len() {
        let mut run = String::new();
        for piece in &pieces[first..] {
            run += piece;
            if run.trim() == run && run.contains(char::is_alphanumeric) {
                runs.insert(run.clone());
            }
        }
        if runs.len() > MAX_VALUES {
            return None;
        }
    }
    (!runs.is_empty()).then(|| runs.into_iter().map(Json::String).collect())
}

struct Lister<'a> {
    source: &'a Source,
    /// The reference to the definition that lists the runs.
    runs: String,
}

impl Lister<'_> {
    fn list_in(&self, schema: &mut Object) {
        if is_marked(schema)
            && listed_values(schema).is_none()
            && let Some(values) = self.values_for(schema)
        {
            let kept = schema.take_all(|key| {
                matches!(key, QUOTED | "description" | "title" | "$comment" | "$defs")
            });
            *schema = any_of(values.into_iter().chain([of_type("null")]).collect());
            schema.members.extend(kept);
        }
        for (_, value) in &mut schema.members {
            match value {
                Json::Object(inner) => self.list_in(inner),
                Json::Array(all) => all
                    .iter_mut()
                    .filter_map(Json::as_object_mut)
                    .for_each(|inner| self.list_in(inner)),
                Json::String(_) | Json::Token(_) => {}
            }
        }
    }

    /// The schemas that list the source's values for a quoted field. Empty if the source has none, and
    /// `None` if the field is no string or number.
    fn values_for(&self, schema: &Object) -> Option<Vec<Object>> {
        let numbers = self.source.numbers();
        let values: Vec<_> = if takes(schema, "number") {
            numbers.map(Json::token).collect()
        } else if takes(schema, "integer") {
            numbers
                .filter(|number| !number.contains(['.', 'e']))
                .map(Json::token)
                .collect()
        } else if schema.text("format") == Some("date") {
            self.source.dates().map(Json::from).collect()
        } else if takes(schema, "string") {
            return Some(vec![Object::default().with("$ref", &*self.runs)]);
        } else {
            return None;
        };
        let is_empty = values.is_empty();
        Some(if is_empty {
            Vec::new()
        } else {
            vec![Object::default().with("enum", values)]
        })
    }
}
