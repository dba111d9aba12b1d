//! The schema of the reply to a patch request.

use super::build::{any_of, closed_object, of_type};
use super::document::SchemaDocument;
use super::graph::Schema;
use super::json::Object;
use crate::report::pointer_to;
use crate::words::NO_ANSWER;

impl Schema {
    /// The schema of an object that has, under each path's pointer, the value at that path or `NO_ANSWER`.
    ///
    /// With `is_wrapped`, the object is not the root, since a tool's own parameters cannot have pointers
    /// as names.
    pub fn of_parts(&self, paths: &[&[String]], is_wrapped: bool) -> SchemaDocument {
        let mut result = self.document().clone();
        // Vendors count the values of an enum each time that it is written out.
        let mut known: Vec<(Object, String)> = Vec::new();
        let mut properties = Vec::new();
        for steps in paths {
            let part = self.or_no_answer(steps);
            let reference = match known.iter().find(|(schema, _)| *schema == part) {
                Some((_, reference)) => reference.clone(),
                None => {
                    let reference = result.define("Part", part.clone());
                    known.push((part, reference.clone()));
                    reference
                }
            };
            let schema = Object::default().with("$ref", &*reference);
            properties.push((pointer_to(steps), schema));
        }
        let mut body = closed_object(properties);
        if is_wrapped {
            body = any_of(vec![body]);
        }
        result.with_body(body.with("title", "Corrections"))
    }

    fn or_no_answer(&self, steps: &[String]) -> Object {
        let nodes = self.at(steps).nodes.into_iter();
        let mut branches: Vec<_> = nodes.map(|id| self.keywords(id).clone()).collect();
        branches.dedup();
        branches.push(of_type("string").with("enum", vec![NO_ANSWER]));
        any_of(branches)
    }
}
