//! The types that describe a segmented reply: its segments and the values found in it.

use crate::read::ReadError;
use crate::report::{ParseError, Span};
use std::ops::Range;

#[derive(Debug, Clone)]
pub(crate) struct Segment {
    pub kind: SegmentKind,
    pub span: Span,
    /// Whether the segment is prose, or a line of prose that was read as an unquoted scalar.
    pub is_words: bool,
}

impl Segment {
    /// Whether the segment is prose or a value, and not a mark or reasoning.
    pub fn is_content(&self) -> bool {
        matches!(self.kind, SegmentKind::Prose | SegmentKind::Value)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SegmentKind {
    /// A reasoning block, including its opening and closing marks.
    Reasoning,
    /// A run of prose within one line.
    Prose,
    /// The mark that opens or closes a code fence. The mark carries meaning only if its language is
    /// not listed in `words`.
    Fence {
        is_listed: bool,
    },
    /// A tag or special token. It carries meaning only if its name is not listed in `words`.
    Tag {
        is_listed: bool,
    },
    Value,
}

/// What comes directly before a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lead {
    /// The start of a line, a fence or a listed tag.
    Line,
    Colon,
    /// The end of a sentence.
    Stop,
    Equals,
    Words,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Bracketed,
    /// Consecutive objects, wrapped in an array that the text does not have.
    Rows,
    Braceless,
    Scalar,
    /// Lines of a format other than JSON.
    Lines,
    /// Like `Lines`, but notes beside the answer could have the same look.
    LooseLines,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fence {
    /// Whether the fence's language allows program code, and not only data.
    pub may_be_code: bool,
}

/// Why a value could not be read to its end.
#[derive(Debug, Clone)]
pub(crate) enum ValueError {
    /// Broken JSON, with the byte at which the reader stopped. The message is built only if it is reported.
    ReadError(ReadError, usize),
    Invalid(ParseError),
}

/// A value that a format's reader has added to the document.
pub(crate) struct Found {
    pub root: u32,
    pub span: Span,
    pub form: Form,
    pub flaw: Option<ValueError>,
}

#[derive(Debug, Clone)]
pub(crate) struct Value {
    /// The value's root node, after conversion from the vendor's form to the type's own.
    pub root: u32,
    /// The value's root node, as the model wrote it.
    pub written: u32,
    pub segment: usize,
    pub span: Span,
    pub form: Form,
    pub lead: Lead,
    pub fence: Option<Fence>,
    pub syntax_repairs: Range<usize>,
    pub flaw: Option<ValueError>,
}

impl Value {
    pub fn halt(&self) -> Option<ReadError> {
        match self.flaw {
            Some(ValueError::ReadError(halt, _)) => Some(halt),
            _ => None,
        }
    }

    /// Whether the text ended inside the value.
    pub fn is_cut(&self) -> bool {
        matches!(self.halt(), Some(ReadError::End { .. }))
    }

    pub fn is_lines(&self) -> bool {
        matches!(self.form, Form::Lines | Form::LooseLines)
    }
}
