//! Why a reply is refused.

use super::text::Span;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// The family of a [`Violation`], to count or match on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViolationKind {
    /// A required field is absent.
    Missing,
    /// A value is of another type, such as a string for a list.
    WrongType,
    /// A number is outside its range, off its step, or has more digits than its type holds.
    OutOfRange,
    /// A string, list or map is too short or too long.
    Length,
    /// A string does not match its pattern.
    Pattern,
    /// A string does not have its format, such as `email`.
    Format,
    /// A value is none of those that are allowed.
    NotAllowed,
    /// A quoted value is not in the source.
    NotInSource,
    /// A key is not declared.
    UnknownKey,
    /// A key or an item stands twice.
    Duplicate,
    /// The text breaks the grammar of its format.
    Syntax,
    /// The text ends early, or leaves something out.
    Incomplete,
    /// The reply holds no answer.
    NoAnswer,
    /// The reply can be read in more than one way.
    Ambiguous,
    /// A value could be read, but only by a [doubtful repair](super::RepairKind::is_doubtful).
    Doubtful,
    /// The reply is past a limit on size, depth or work.
    Limit,
    /// A `check`, a conversion or a converter of yours refused the value.
    Custom,
}

/// One way in which a reply fails its type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    kind: ViolationKind,
    pub(crate) path: String,
    message: String,
    expected: Option<String>,
    found: Option<String>,
    pub(crate) span: Option<Span>,
    /// The bytes of the source that are most like a value which it lacks. Only the model is shown their text.
    #[serde(skip)]
    pub(crate) nearest: Hint<Option<Span>>,
    /// The pointers to the parts of the reply that are at fault, if the path is not into the reply.
    #[serde(skip)]
    pub(crate) causes: Hint<Box<[String]>>,
}

/// What only a retry needs to know of a violation.
#[derive(Debug, Clone, Default, Eq)]
pub(crate) struct Hint<T>(pub T);

// Always equal, so that a violation equals its own deserialized form.
impl<T> PartialEq for Hint<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Violation {
    /// A violation in your own words, at a JSON Pointer (`""` for the whole value).
    pub fn new(path: impl Into<String>, message: impl fmt::Display) -> Self {
        Self::worded(ViolationKind::Custom, message).at_path(path)
    }

    pub(crate) fn worded(kind: ViolationKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            path: String::new(),
            message: message.to_string(),
            expected: None,
            found: None,
            span: None,
            nearest: Hint::default(),
            causes: Hint::default(),
        }
    }

    pub(crate) fn mismatch(
        kind: ViolationKind,
        expected: impl fmt::Display,
        found: impl fmt::Display,
    ) -> Self {
        let expected = expected.to_string();
        let found = found.to_string();
        let worded = Self::worded(kind, format_args!("expected {expected}, got {found}"));
        Self {
            expected: Some(expected),
            found: Some(found),
            ..worded
        }
    }

    pub(crate) fn not_json() -> Self {
        Self::mismatch(ViolationKind::Syntax, "JSON", "other text")
    }

    pub(crate) fn too_deep(max_depth: usize) -> Self {
        let expected = format_args!("at most {max_depth} levels of nesting");
        Self::mismatch(ViolationKind::Limit, expected, "more")
    }

    pub(crate) fn at_path(mut self, path: impl Into<String>) -> Self {
        self.path = path.into();
        self
    }

    pub(crate) fn at_span(mut self, span: Span) -> Self {
        self.span = Some(span);
        self
    }

    /// The violation's family.
    pub fn kind(&self) -> ViolationKind {
        self.kind
    }

    /// The place, as a JSON Pointer such as `/lines/2/quantity`. Empty for the whole value.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The bytes of the reply that the violation is about. For a missing field, the bytes of its object.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// What was expected, such as `an array`. `None` for a message from a `check` function.
    pub fn expected(&self) -> Option<&str> {
        self.expected.as_deref()
    }

    /// What was found, such as `a string`. `None` for a message from a `check` function.
    pub fn found(&self) -> Option<&str> {
        self.found.as_deref()
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

/// Why a text gave no value: all its violations, up to 10,000.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParseError {
    pub(crate) violations: Vec<Violation>,
    /// Whether the model may have meant to decline, so that feedback must offer it `NO_ANSWER`.
    pub(crate) may_be_refusal: bool,
}

impl ParseError {
    pub(crate) const MAX_VIOLATIONS: usize = 10_000;

    /// An error about the whole text.
    pub fn new(message: impl fmt::Display) -> Self {
        Violation::new("", message).into()
    }

    pub(crate) fn mismatch(
        kind: ViolationKind,
        expected: impl fmt::Display,
        found: impl fmt::Display,
    ) -> Self {
        Violation::mismatch(kind, expected, found).into()
    }

    pub(crate) fn perhaps_refusal(mut self) -> Self {
        self.may_be_refusal = true;
        self
    }

    pub(crate) fn add(&mut self, violations: Vec<Violation>) {
        self.violations.extend(violations);
        self.violations.truncate(Self::MAX_VIOLATIONS);
    }

    /// Removes the spans, for faults that were found in a text other than the reply.
    pub(crate) fn without_spans(mut self) -> Self {
        for violation in &mut self.violations {
            violation.span = None;
        }
        self
    }

    /// Every fault that was found.
    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }
}

impl From<Violation> for ParseError {
    fn from(violation: Violation) -> Self {
        [violation].into_iter().collect()
    }
}

impl FromIterator<Violation> for ParseError {
    fn from_iter<I: IntoIterator<Item = Violation>>(violations: I) -> Self {
        Self {
            violations: violations.into_iter().take(Self::MAX_VIOLATIONS).collect(),
            may_be_refusal: false,
        }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, violation) in self.violations.iter().enumerate() {
            if index > 0 {
                f.write_str("\n")?;
            }
            violation.fmt(f)?;
        }
        Ok(())
    }
}

impl std::error::Error for ParseError {}
