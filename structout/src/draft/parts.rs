//! The parts of a reply.

use crate::read::Halt;
use crate::report::{ParseError, Span};
use std::ops::Range;

#[derive(Debug, Clone)]
pub(crate) struct Segment {
    pub kind: SegmentKind,
    pub span: Span,
    /// Whether it is prose, or a line of it that was read as an unquoted scalar.
    pub is_words: bool,
}

impl Segment {
    /// Whether it is prose or a value, and not a mark or reasoning.
    pub fn is_content(&self) -> bool {
        matches!(self.kind, SegmentKind::Prose | SegmentKind::Value)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SegmentKind {
    /// With its marks.
    Reasoning,
    /// At most one line.
    Prose,
    /// The mark that opens or closes a code fence. Only an unlisted language says anything.
    Fence {
        is_listed: bool,
    },
    /// A tag or special token. Only one with an unlisted name says anything.
    Tag {
        is_listed: bool,
    },
    Value,
}

/// What a value follows.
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
    /// Objects, under an array that the text lacks.
    Rows,
    Braceless,
    Scalar,
    /// Lines of a format other than JSON.
    Lines,
    /// The same, where notes beside the answer could look alike.
    LooseLines,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fence {
    /// Whether its language allows a program.
    pub may_be_code: bool,
}

/// Why a value could not be read to its end.
#[derive(Debug, Clone)]
pub(crate) enum Flaw {
    /// JSON, and the byte at which the reader stopped. It is put in words only if it is reported.
    Halt(Halt, usize),
    Invalid(ParseError),
}

/// A value that a syntax has added to the document.
pub(crate) struct Found {
    pub root: u32,
    pub span: Span,
    pub form: Form,
    pub flaw: Option<Flaw>,
}

#[derive(Debug, Clone)]
pub(crate) struct Value {
    /// Its root in the type's own form.
    pub root: u32,
    /// Its root as the model wrote it.
    pub written: u32,
    pub segment: usize,
    pub span: Span,
    pub form: Form,
    pub lead: Lead,
    pub fence: Option<Fence>,
    pub slips: Range<usize>,
    pub flaw: Option<Flaw>,
}

impl Value {
    pub fn halt(&self) -> Option<Halt> {
        match self.flaw {
            Some(Flaw::Halt(halt, _)) => Some(halt),
            _ => None,
        }
    }

    /// Whether the text ended inside it.
    pub fn is_cut(&self) -> bool {
        matches!(self.halt(), Some(Halt::End { .. }))
    }

    pub fn is_lines(&self) -> bool {
        matches!(self.form, Form::Lines | Form::LooseLines)
    }
}
