//! The parse options, and the scope in which a reply is read.

use crate::report::{ParseError, ViolationKind};

/// How strictly, and within which limits, a reply is parsed.
///
/// ```
/// use structout::{ParseOptions, RepairKind, Structured};
///
/// let parsed = Vec::<u8>::parse_with("[1, 2,]", &ParseOptions::new().max_bytes(1024))?;
/// assert_eq!(parsed.value, [1, 2]);
/// assert_eq!(parsed.repairs[0].kind(), RepairKind::StrayComma);
/// # Ok::<(), structout::ParseError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct ParseOptions {
    /// Whether repairs are refused. `None` until it is set.
    strict: Option<bool>,
    max_bytes: usize,
    pub(crate) max_depth: usize,
    /// Whether the caller looks for the quotes in a source. The flag is here so that it passes through
    /// users' converters.
    pub(crate) checks_quotes: bool,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl ParseOptions {
    /// The default options: tolerant, for up to 32 MiB and 256 levels.
    pub const fn new() -> Self {
        Self {
            strict: None,
            max_bytes: 32 << 20,
            max_depth: 256,
            checks_quotes: false,
        }
    }

    /// Refuses whatever would need a repair.
    pub const fn strict(self, strict: bool) -> Self {
        Self {
            strict: Some(strict),
            ..self
        }
    }

    /// Refuses a longer text. The most is 1 GiB.
    pub const fn max_bytes(self, bytes: usize) -> Self {
        const MOST: usize = 1 << 30;
        let max_bytes = if bytes < MOST { bytes } else { MOST };
        Self { max_bytes, ..self }
    }

    /// Refuses deeper nesting. Each level takes stack, so thousands need a thread with more of it.
    pub const fn max_depth(self, levels: usize) -> Self {
        Self {
            max_depth: levels,
            ..self
        }
    }

    /// Whether repairs are refused.
    pub const fn is_strict(&self) -> bool {
        matches!(self.strict, Some(true))
    }

    /// These options, with the strictness of `earlier` unless they set their own.
    pub(crate) fn after(self, earlier: Self) -> Self {
        Self {
            strict: self.strict.or(earlier.strict),
            ..self
        }
    }

    pub(crate) fn admit(&self, text: &str) -> Result<(), ParseError> {
        if text.len() <= self.max_bytes {
            return Ok(());
        }
        let expected = format_args!("at most {} bytes", self.max_bytes);
        Err(ParseError::mismatch(
            ViolationKind::Limit,
            expected,
            text.len(),
        ))
    }
}

/// The context of one reading. Every decoder can reach it through its input.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scope {
    pub options: ParseOptions,
    /// Whether a doubtful reading is taken as it is.
    pub trusts_prose: bool,
    /// Whether the answer must be one of a list, so that bare text can be told from a remark.
    pub is_choice: bool,
    /// Whether the reply is for one chunk of a source, and so may leave out any field.
    pub is_of_chunk: bool,
    pub detail: Detail,
}

/// What the caller wants beside the value. Each level costs time, so it is only computed on request.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Detail {
    Value,
    Repairs,
    /// Also the answer's JSON.
    Answer,
    /// Also the span in the reply of each of the answer's values.
    Origins,
}

impl Scope {
    /// The scope of a `parse`, which cannot ask the model to confirm a doubtful reading.
    pub fn of_parse(options: &ParseOptions, detail: Detail) -> Self {
        Self {
            options: *options,
            trusts_prose: true,
            is_choice: false,
            is_of_chunk: false,
            detail,
        }
    }
}
