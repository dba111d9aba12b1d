//! What reading a reply reports: the violations that refuse it, or the repairs that saved it.

use std::fmt;

/// One way in which a reply fails its type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    pub(crate) path: String,
    problem: Problem,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Problem {
    Mismatch { expected: String, found: String },
    Other(String),
}

impl Violation {
    /// A violation in your own words, at a JSON Pointer (`""` for the whole value).
    pub fn new(path: impl Into<String>, message: impl fmt::Display) -> Self {
        Self {
            path: path.into(),
            problem: Problem::Other(message.to_string()),
        }
    }

    pub(crate) fn mismatch(expected: impl fmt::Display, found: impl fmt::Display) -> Self {
        let problem = Problem::Mismatch {
            expected: expected.to_string(),
            found: found.to_string(),
        };
        Self {
            path: String::new(),
            problem,
        }
    }

    /// The place, as a JSON Pointer such as `/lines/2/quantity`. Empty for the whole value.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What belongs there, such as `an array`. `None` for a message from a `check` function.
    pub fn expected(&self) -> Option<&str> {
        match &self.problem {
            Problem::Mismatch { expected, .. } => Some(expected),
            Problem::Other(_) => None,
        }
    }

    /// What stood there, such as `a string`. `None` for a message from a `check` function.
    pub fn found(&self) -> Option<&str> {
        match &self.problem {
            Problem::Mismatch { found, .. } => Some(found),
            Problem::Other(_) => None,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        match &self.problem {
            Problem::Mismatch { expected, found } => write!(f, "expected {expected}, got {found}"),
            Problem::Other(message) => f.write_str(message),
        }
    }
}

/// Why a text gave no value: all its violations, up to 10,000.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError {
    pub(crate) violations: Vec<Violation>,
}

impl ParseError {
    pub(crate) const MAX_VIOLATIONS: usize = 10_000;

    /// An error about the whole text.
    pub fn new(message: impl fmt::Display) -> Self {
        Violation::new("", message).into()
    }

    /// Every fault that was found.
    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }
}

impl From<Violation> for ParseError {
    fn from(violation: Violation) -> Self {
        Self {
            violations: vec![violation],
        }
    }
}

impl FromIterator<Violation> for ParseError {
    fn from_iter<I: IntoIterator<Item = Violation>>(violations: I) -> Self {
        Self {
            violations: violations.into_iter().take(Self::MAX_VIOLATIONS).collect(),
        }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, violation) in self.violations.iter().enumerate() {
            write!(f, "{}{violation}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

impl std::error::Error for ParseError {}

/// A value, and what had to be forgiven to read it.
#[derive(Debug, Clone, PartialEq)]
pub struct Parsed<T> {
    /// The validated value.
    pub value: T,
    /// Empty if the text was exactly right.
    pub repairs: Vec<Repair>,
}

impl<T> From<T> for Parsed<T> {
    fn from(value: T) -> Self {
        Self {
            value,
            repairs: Vec::new(),
        }
    }
}

/// One thing that was forgiven.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repair {
    pub(crate) kind: RepairKind,
    pub(crate) path: String,
}

impl Repair {
    pub(crate) fn of_whole(kind: RepairKind) -> Self {
        Self {
            kind,
            path: String::new(),
        }
    }

    /// What was forgiven.
    pub fn kind(&self) -> RepairKind {
        self.kind
    }

    /// The value that it was in, as a JSON Pointer.
    pub fn path(&self) -> &str {
        &self.path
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
        /// What a [`Repair`] forgave.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    Quotes = "single or curly quotes",
    InnerQuotes = "an unescaped quote inside a string",
    Escape = "an escape that JSON does not have",
    ControlCharacter = "a raw line break or control character inside a string",
    BareKey = "a key without quotes",
    BareValue = "a value without quotes",
    Literal = "another spelling of true, false or null",
    EmbeddedJson = "JSON inside a string",
    Name = "another spelling of a key or variant",
    Alias = "an alias of a key or variant",
    UnknownVariant = "an unknown variant, read as the `other` variant",
    Scalar = "a number, boolean or string in another spelling",
    NullAsDefault = "null for a field that has a default",
    UnknownKey = "an unknown key, which was left out",
    DuplicateKey = "a key twice with the same value",
}

impl RepairKind {
    /// Whether the result may lack something that the writer said or was about to say.
    pub fn may_hide_loss(self) -> bool {
        matches!(
            self,
            Self::OtherValue
                | Self::MissingCloser
                | Self::UnfinishedValue
                | Self::MissingValue
                | Self::UnknownVariant
                | Self::UnknownKey
        )
    }
}

/// The start of `text`, for messages that must stay short whatever the model wrote.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> std::borrow::Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(max_bytes)]).into()
}

/// Appends one step to a JSON Pointer. A huge key is cut, since many paths may repeat it.
pub(crate) fn push_segment(pointer: &mut String, key: &str) {
    pointer.push('/');
    pointer.push_str(&excerpt(key, 256).replace('~', "~0").replace('/', "~1"));
}
