//! JSON Schemas: their documents, queries on them, and schemas that are derived from them.

mod build;
mod document;
mod json;
mod narrow;
mod patch_schema;
mod place;
mod quote_enum;
mod quoted;
mod relax;
mod slots;

pub(crate) use build::{
    Lowering, any_of, as_schema, closed_object, closed_object_requiring, is_nullable, kind_of,
    merge_all_of, merged, of_type,
};
pub(crate) use document::Schema;
pub(crate) use json::{Json, Object, Reshape};
pub(crate) use quoted::{Marks, has_quoted_mark};
pub(crate) use relax::{MergeKind, MergePlan};
