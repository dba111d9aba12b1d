//! From a whole reply to one value: which of the values in it is the answer, and whether it is safe.

mod answer;
mod partial;
mod relevance;
mod repair;
mod wrapper;

pub(crate) use partial::answer_so_far;
pub use repair::{Repaired, repair};

use crate::Structured;
use crate::decode::{Context, Decoded, Input};
use crate::read::{Document, Fault, Reader, place};
use crate::report::{ParseError, Parsed, Violation};
use crate::shape::Shape;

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
    strict: bool,
    max_bytes: usize,
    pub(crate) max_depth: usize,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl ParseOptions {
    /// Tolerant, for up to 32 MiB and 256 levels.
    pub const fn new() -> Self {
        Self {
            strict: false,
            max_bytes: 32 << 20,
            max_depth: 256,
        }
    }

    /// Refuses whatever would need a repair.
    pub const fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Refuses a longer text. The most is 1 GiB.
    pub const fn max_bytes(self, bytes: usize) -> Self {
        Self {
            max_bytes: if bytes < 1 << 30 { bytes } else { 1 << 30 },
            ..self
        }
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
        self.strict
    }

    pub(crate) fn admit(&self, text: &str) -> Result<(), ParseError> {
        if text.len() <= self.max_bytes {
            return Ok(());
        }
        Err(
            Violation::mismatch(format_args!("at most {} bytes", self.max_bytes), text.len())
                .into(),
        )
    }
}

pub(crate) type Decode<'d, T> = &'d dyn Fn(Input<'_>) -> Decoded<T>;

/// Parses without working out the paths of the repairs.
pub(crate) fn value<T: Structured>(text: &str, options: &ParseOptions) -> Result<T, ParseError> {
    run(text, options, T::SHAPE, &T::decode, false).map(|parsed| parsed.value)
}

pub(crate) fn with_repairs<T>(
    text: &str,
    options: &ParseOptions,
    shape: &'static Shape,
    decode: Decode<'_, T>,
) -> Result<Parsed<T>, ParseError> {
    run(text, options, shape, decode, true)
}

fn run<T>(
    text: &str,
    options: &ParseOptions,
    shape: &'static Shape,
    decode: Decode<'_, T>,
    lists_repairs: bool,
) -> Result<Parsed<T>, ParseError> {
    options.admit(text)?;
    // The strict reading comes first, so no rule of repair can ever alter a valid reply.
    let mut reader = Reader::new(text, options.max_depth);
    let starts_as_json = text
        .trim_ascii_start()
        .starts_with(|c| matches!(c, '{' | '[' | '"' | '-' | '0'..='9' | 't' | 'f' | 'n'));
    let outcome = if starts_as_json || options.strict {
        reader.whole()
    } else {
        Err(Fault::Value.into())
    };
    if outcome.is_ok() && reader.document.slips.is_empty() {
        let mut cx = Context::new(reader.tree(), false, options.max_depth);
        cx.is_silent = !options.strict;
        match decode(Input::new(&cx, Document::ROOT)) {
            Ok(value) => return Ok(value.into()),
            Err(_) if options.strict => return Err(cx.into_error(Document::ROOT)),
            Err(_) => {}
        }
    }
    if !options.strict {
        return answer::find(reader, options, shape, decode, lists_repairs);
    }
    let violation = match (outcome, reader.document.slips.first()) {
        (Err(halt), _) => halt.violation(text, reader.at, options.max_depth),
        (_, slip) => {
            let found =
                slip.map(|slip| format!("{}: {}", slip.kind, place(text, slip.at as usize)));
            Violation::mismatch("strict JSON", found.unwrap_or_default())
        }
    };
    Err(violation.into())
}
