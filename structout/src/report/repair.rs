//! The repairs that were made to read a reply.

use super::evidence::Evidence;
use super::text::Span;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// A value, and the repairs that were needed to read it.
///
/// A converter of your own makes one with `value.into()`, or from another with [`map`](Self::map).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parsed<T> {
    /// The validated value.
    pub value: T,
    /// The repairs. Empty if the text was exactly right.
    pub repairs: Vec<Repair>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) evidence: Option<Box<Evidence>>,
}

impl<T> Parsed<T> {
    pub(crate) fn new(value: T, repairs: Vec<Repair>) -> Self {
        Self {
            value,
            repairs,
            evidence: None,
        }
    }

    pub(crate) fn with_value<U>(self, value: U) -> Parsed<U> {
        Parsed {
            value,
            repairs: self.repairs,
            evidence: self.evidence,
        }
    }

    /// After [`parse_from`](crate::Structured::parse_from), the bytes of the source that the value at
    /// a JSON Pointer quotes. See [`Response::span`](crate::Response::span).
    pub fn span(&self, pointer: &str) -> Option<Range<usize>> {
        self.evidence.as_ref()?.span(pointer)
    }

    /// Converts the value and keeps the repairs, so that a call still sees the doubtful ones.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Parsed<U> {
        Parsed {
            value: convert(self.value),
            repairs: self.repairs,
            evidence: self.evidence,
        }
    }
}

impl<T> From<T> for Parsed<T> {
    fn from(value: T) -> Self {
        Self::new(value, Vec::new())
    }
}

/// One repair that was made to read a reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    pub(crate) kind: RepairKind,
    pub(crate) path: String,
    pub(crate) span: Option<Span>,
}

impl Repair {
    pub(crate) fn of_whole(kind: RepairKind, span: Option<Span>) -> Self {
        Self {
            kind,
            path: String::new(),
            span,
        }
    }

    /// The kind of repair.
    pub fn kind(&self) -> RepairKind {
        self.kind
    }

    /// The repaired value, as a JSON Pointer.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The bytes of the reply that the repair is about, such as the prose that was left out.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// Whether the repair's kind [is doubtful](RepairKind::is_doubtful).
    pub fn is_doubtful(&self) -> bool {
        self.kind.is_doubtful()
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        self.kind.fmt(f)
    }
}

macro_rules! repair_kinds {
    ($($name:ident = $what:literal,)*) => {
        /// The kind of a [`Repair`].
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum RepairKind {
            $(#[doc = concat!("The text had ", $what, ".")] $name,)*
        }

        impl fmt::Display for RepairKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$name => $what,)*
                })
            }
        }
    };
}

repair_kinds! {
    SurroundingText = "text around the answer",
    Framing = "a code fence, a tag or a plain opening",
    Reasoning = "a block of reasoning",
    RepeatedAnswer = "the same answer twice",
    OtherValue = "another value, which was left out",
    Wrapper = "a needless wrapper",
    MissingList = "objects without the brackets of a list",
    MissingBraces = "no outer braces",
    MissingCloser = "a missing closing bracket",
    UnfinishedValue = "a string, number or word that may be cut short",
    MissingValue = "a key without a value",
    MissingComma = "a missing comma",
    StrayComma = "a stray comma",
    Comment = "a comment",
    Punctuation = "punctuation or white space outside ASCII",
    Quotes = "quotes of another kind",
    InnerQuotes = "an unescaped quote inside a string",
    Escape = "an escape that JSON does not have",
    ControlCharacter = "a raw line break or control character inside a string",
    BareKey = "a key without quotes",
    BareValue = "a value without quotes",
    BareText = "text without quotes, which may be a remark",
    StrayRow = "a row that may be no record",
    CrossedRows = "an item whose quotes are from different rows of the source",
    RepeatedQuote = "a quote in a list more often than the source has it",
    Literal = "another spelling of true, false or null",
    EmbeddedJson = "JSON inside a string",
    Name = "another spelling of a key or variant",
    Alias = "an alias of a key or variant",
    UnknownVariant = "an unknown variant, read as the `other` variant",
    Scalar = "a number, boolean or string in another spelling",
    NullAsDefault = "null for a field that has a default",
    UnknownKey = "an unknown key, which was left out",
    NoDeclaredKey = "keys that an open schema allows, but none that it declares",
    DuplicateKey = "a key twice with the same value",
}

impl RepairKind {
    /// Whether the repair drops something that the model wrote, or takes for data what may be a
    /// remark or a mix of two rows. `parse` then gives the value, and a call asks again.
    pub fn is_doubtful(self) -> bool {
        matches!(
            self,
            Self::SurroundingText
                | Self::OtherValue
                | Self::Comment
                | Self::BareText
                | Self::StrayRow
                | Self::CrossedRows
                | Self::UnknownVariant
                | Self::UnknownKey
                | Self::NoDeclaredKey
        )
    }

    /// Whether the result may lack something that the writer said or was about to say.
    pub fn may_hide_loss(self) -> bool {
        let may_be_cut = matches!(
            self,
            Self::MissingCloser | Self::UnfinishedValue | Self::MissingValue
        );
        may_be_cut || self.is_doubtful()
    }
}
