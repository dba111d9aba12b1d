//! A schema in a dialect, with what it takes to lift a reply back.

use super::lift::LoweredGraph;
use super::lower::lower;
use super::{LoweringOptions, lift, limits, reshape};
use crate::read::Document;
use crate::schema::{Json, Lowering, Reshape, Schema, as_schema};
use crate::value::AnswerNode;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A schema in the provider's own [`Dialect`](super::Dialect).
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutputSchema {
    /// The schema's name: at most 64 letters, digits, `_` and `-`.
    pub name: String,
    /// JSON text. Send it as it is, since models follow the order of its properties.
    pub json: Arc<str>,
}

#[derive(Debug)]
pub(crate) struct Lowered {
    pub schema: OutputSchema,
    graph: LoweredGraph,
    reshapes: BTreeSet<Reshape>,
}

impl Lowered {
    pub fn new(schema: &Json, options: LoweringOptions) -> Lowering<Self> {
        let dialect = options.dialect;
        let source = as_schema(schema)?;
        let name = name_from(source.text("title").unwrap_or_default());
        let (root, reshapes) = lower(&source, options, &name)?;
        if options.limits_size {
            limits::check_size(&root, dialect)?;
        }
        let json = root.to_string().into();
        let graph = Schema::compile(&root.into());
        limits::check_recursion(&graph, dialect)?;
        Ok(Self {
            schema: OutputSchema { name, json },
            graph: LoweredGraph::new(graph),
            reshapes,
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
            Reshape::Boxed => {
                Some(r#"For a field that you must write as {"value": ..}, null leaves it out"#)
            }
            Reshape::NullIsAbsent => None,
        })
    }

    /// Whether a reply differs in form from what the original schema describes.
    pub fn needs_lifting(&self) -> bool {
        !self.reshapes.is_empty()
    }

    /// Lifts the value at `root`, and gives its new root.
    pub fn lift(&self, document: &mut Document, source: &str, root: u32) -> u32 {
        lift::lift(&self.graph, Schema::ROOT, document, source, root)
    }

    /// A value of the original schema in the lowered schema's form and order. `None` if that cannot hold
    /// the value.
    pub fn reshape(&self, value: &AnswerNode) -> Option<AnswerNode> {
        reshape::reshape(&self.graph.schema, value)
    }

    /// Lifts one item of the list that the schema describes.
    pub fn lift_item(&self, document: &mut Document, source: &str, item: u32) -> u32 {
        let schema = &self.graph.schema;
        let list = schema.node(Schema::ROOT).member("value");
        let list = schema.node(list.unwrap_or(Schema::ROOT));
        lift::lift(&self.graph, list.item(0), document, source, item)
    }
}

fn name_from(title: &str) -> String {
    let is_allowed = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let name: String = title.chars().filter(is_allowed).take(64).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        "answer".to_owned()
    }
}
