//! JSON Schemas: the graph that one compiles to, queries on it, and the schemas that are derived from it
//! for choices, quotes, patches and chunks.

mod build;
mod changes_schema;
mod document;
mod graph;
mod inline;
mod json;
mod keywords;
mod lists;
mod narrow;
#[cfg(feature = "eval")]
mod outline;
mod patch_schema;
mod place;
mod quote_enum;
mod quoted;
mod references;
mod relax;
mod types;

pub(crate) use build::{
    Lowering, any_of, as_schema, closed_object, closed_object_requiring, is_nullable, kind_of,
    merge_all_of, merged, of_type,
};
pub(crate) use changes_schema::change_keys;
pub(crate) use document::SchemaDocument;
pub(crate) use graph::{NodeId, Schema, SchemaNode};
pub(crate) use inline::inline_references;
pub(crate) use json::{Json, Object, Reshape};
#[cfg(feature = "runtime-schema")]
pub(crate) use keywords::listed_values;
pub(crate) use keywords::subject;
#[cfg(feature = "eval")]
pub(crate) use outline::{Absence, ObjectKind, Outline, OutlineEntry, OutlineId};
pub(crate) use place::Place;
pub(crate) use quoted::{Marks, has_quoted_mark};
pub(crate) use references::Resolver;
#[cfg(feature = "runtime-schema")]
pub(crate) use references::steps_in;
pub(crate) use relax::{MergeKind, MergePlan};
pub(crate) use types::Types;
