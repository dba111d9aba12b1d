//! The bridge from other formats to the decoder of JSON.

use crate::Structured;
use crate::decode::{Context, Input};
use crate::parse::ParseOptions;
use crate::read::{Document, NodeKind, Tree};
use crate::report::{ParseError, Parsed, Repair};

/// A document, and the texts of its scalars one after another.
pub(super) struct Builder {
    pub document: Document,
    texts: String,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            document: Document::with_capacity(64),
            texts: String::new(),
        }
    }

    pub fn scalar(&mut self, kind: NodeKind, flags: u8, text: &str) {
        self.texts.push_str(text);
        self.document
            .push(kind, flags, self.texts.len() - text.len(), self.texts.len());
    }

    pub fn decode<T: Structured>(
        &self,
        options: &ParseOptions,
        mut repairs: Vec<Repair>,
    ) -> Result<Parsed<T>, ParseError> {
        let cx = Context::new(
            Tree::new(&self.texts, &self.document),
            !options.is_strict(),
            options.max_depth,
        );
        let Ok(value) = T::decode(Input::new(&cx, Document::ROOT)) else {
            return Err(cx.into_error(Document::ROOT));
        };
        repairs.extend(cx.repairs(Document::ROOT, &[]));
        Ok(Parsed { value, repairs })
    }
}

/// The format prompt of `T` without its first line, which asks for JSON.
pub(super) fn type_text<T: Structured>() -> &'static str {
    T::FORMAT.split_once('\n').unwrap_or_default().1
}
