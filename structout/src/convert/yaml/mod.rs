//! The YAML converter.

mod comments;
mod extent;
mod loader;
mod write;

use super::type_text::type_text;
use crate::Structured;
use crate::answer::{self, Format, Syntax};
use crate::converter::{Converter, Inner, typed_converter};
use crate::decode::{Decoded, Input};
use crate::draft::{Block, Found, Lines, Target, ValueError};
use crate::read::{Document, NodeKind};
use crate::report::{ParseError, Parsed, RepairKind};
use crate::scope::ParseOptions;
use crate::value::AnswerNode;
use std::borrow::Cow;

typed_converter! {
    /// YAML 1.2 into a `T`.
    ///
    /// Values are held to the same rules as JSON. The field's type says what a scalar is, so `no`
    /// and `007` stay as written in a string. Aliases may add at most 16 MiB.
    Yaml
}

impl<T: Structured> Converter for Yaml<T> {
    type Output = T;

    fn format(&self) -> Cow<'_, str> {
        format!(
            "Answer only with YAML of this type. Quote a string that holds `: ` or ` #`.\n{}",
            type_text::<T>()
        )
        .into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<T>, ParseError> {
        answer::parse(reply, self, options)
    }

    fn inner(&self) -> Option<Inner<'_, T>> {
        Some(Inner(self))
    }
}

impl<T: Structured> Format for Yaml<T> {
    type Output = T;

    fn syntax(&self) -> &dyn Syntax {
        self
    }

    fn decode(&self, input: Input<'_>) -> Decoded<T> {
        T::decode(input)
    }
}

impl<T: Structured> Syntax for Yaml<T> {
    #[cfg(feature = "eval")]
    fn shape(&self) -> Option<&'static crate::shape::Shape> {
        Some(T::SHAPE)
    }

    fn target(&self) -> Target<'_> {
        answer::target_of(T::SHAPE)
    }

    fn quotes(&self) -> bool {
        const { T::SHAPE.quotes() }
    }

    fn lines(&self) -> Option<&dyn Lines> {
        Some(self)
    }

    fn answer_schema(&self) -> Option<&str> {
        Some(T::SCHEMA)
    }

    fn write(&self, value: &AnswerNode) -> String {
        write::lines(value).join("\n")
    }
}

impl<T: Structured> Lines for Yaml<T> {
    fn expected(&self) -> String {
        "YAML and nothing else".into()
    }

    fn read(&self, block: &Block<'_>, document: &mut Document) -> Option<Found> {
        let extent = extent::of(block)?;
        let root = document.next_index();
        let outcome = loader::load(block, extent.span.end, document);
        if outcome.is_err() {
            document.truncate(root);
        } else if extent.may_be_remark || is_one_bare_item(document, root) {
            document.note_repair(RepairKind::BareText, root, extent.span.clone());
        }
        Some(Found {
            root,
            span: extent.span,
            form: extent.form,
            flaw: outcome.err().map(ValueError::Invalid),
        })
    }
}

/// Whether the value is a list of one unquoted item, which may be a remark behind a dash.
fn is_one_bare_item(document: &Document, root: u32) -> bool {
    let nodes = &document.nodes[root as usize..];
    matches!(nodes, [list, item] if list.kind == NodeKind::Array && item.kind == NodeKind::Plain)
}
