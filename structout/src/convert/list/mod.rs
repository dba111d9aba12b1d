//! A list of strings, written the ways that people write lists.

mod items;
mod layouts;

use crate::Structured;
use crate::answer::{self, Format, Syntax};
use crate::converter::{Converter, Inner};
use crate::decode::{Decoded, Input};
use crate::draft::{Block, Found, Lines, Target, ValueError};
use crate::read::{Document, NodeKind};
use crate::report::{ParseError, Parsed, RepairKind};
use crate::scope::ParseOptions;
use std::borrow::Cow;

/// A list of strings. It asks for quoted items, natively where the provider can.
///
/// It also reads items without quotes: separated by commas, as bullets, numbered, or one a line. Such
/// text may as well be a remark, so that reading is [doubtful](RepairKind::is_doubtful).
#[derive(Debug, Clone, Copy, Default)]
pub struct List;

impl Converter for List {
    type Output = Vec<String>;

    fn format(&self) -> Cow<'_, str> {
        "Answer only with a JSON array of strings, each item in double quotes. \
         If there are no items, answer []."
            .into()
    }

    fn parse(
        &self,
        reply: &str,
        options: &ParseOptions,
    ) -> Result<Parsed<Vec<String>>, ParseError> {
        answer::parse(reply, self, options)
    }

    fn schema(&self) -> Option<&str> {
        Some(Vec::<String>::SCHEMA)
    }

    fn inner(&self) -> Option<Inner<'_, Vec<String>>> {
        Some(Inner(self))
    }
}

impl Format for List {
    type Output = Vec<String>;

    fn syntax(&self) -> &dyn Syntax {
        self
    }

    fn decode(&self, input: Input<'_>) -> Decoded<Vec<String>> {
        Vec::decode(input)
    }
}

impl Syntax for List {
    fn target(&self) -> Target<'_> {
        answer::target_of(Vec::<String>::SHAPE)
    }

    fn lines(&self) -> Option<&dyn Lines> {
        Some(self)
    }
}

impl Lines for List {
    fn expected(&self) -> String {
        items::EXPECTED.into()
    }

    fn takes_json(&self) -> bool {
        true
    }

    fn read(&self, block: &Block<'_>, document: &mut Document) -> Option<Found> {
        let written = layouts::read(block)?;
        let (items, flaw) = match written.items {
            Ok(items) => (items, None),
            Err(error) => (Vec::new(), Some(ValueError::Invalid(error))),
        };
        let list = document.begin(NodeKind::Array, written.span.start);
        for item in &items {
            document.push_text(
                NodeKind::String,
                0,
                &item.text,
                block.reply,
                item.span.clone(),
            );
        }
        document.end(list, items.len() as u32, written.span.end, true);
        // One quoted item may be a whole list, or a quoted remark.
        let is_plain = items.len() > 1 && items.iter().all(|item| item.is_quoted);
        let may_be_cut = block.reply[written.span.clone()].ends_with(',');
        if !is_plain || may_be_cut {
            document.note_repair(RepairKind::BareText, list.node, written.span.clone());
        }
        Some(Found {
            root: list.node,
            span: written.span,
            form: written.form,
            flaw,
        })
    }
}
