//! The reasons why the reader stops, and the violation that each is reported as.

use crate::report::{Violation, ViolationKind, excerpt};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReadError {
    /// The text, its code fence or its tag ended. `torn` is whether the end came inside a member or
    /// an item.
    End {
        torn: bool,
    },
    Fault(Fault),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Value,
    Key,
    Colon,
    AfterMember,
    AfterItem,
    Escape,
    Surrogate,
    InnerQuote,
    Ellipsis,
    /// A type name is in place of a value, as when a model repeats the format prompt.
    Placeholder,
    /// The text around the value looks like more of the same value.
    Fragment,
    TooDeep,
}

impl From<Fault> for ReadError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl ReadError {
    /// The text ended inside a member or an item.
    pub const TORN: Self = Self::End { torn: true };
    /// The text ended between two members or items.
    pub const CUT: Self = Self::End { torn: false };

    /// The violation for a halt at byte `at` of `text`.
    pub fn violation(self, text: &str, at: usize, max_depth: usize) -> Violation {
        use ViolationKind::{Incomplete, NoAnswer, Syntax};
        let Self::Fault(fault) = self else {
            let violation =
                Violation::mismatch(Incomplete, "complete JSON", "text that ends early");
            return violation.at_span(at..at);
        };
        let (kind, expected) = match fault {
            Fault::Value => (Syntax, "a JSON value"),
            Fault::Key => (Syntax, "a key in double quotes"),
            Fault::Colon => (Syntax, "`:` after the key"),
            Fault::AfterMember => (
                Syntax,
                "`,` or `}` (a quote inside a string needs a backslash)",
            ),
            Fault::AfterItem => (
                Syntax,
                "`,` or `]` (a quote inside a string needs a backslash)",
            ),
            Fault::Escape => (Syntax, "a JSON escape (write a backslash as `\\\\`)"),
            Fault::Surrogate => (Syntax, "both halves of a surrogate pair"),
            Fault::InnerQuote => (Syntax, "a backslash before each quote inside a string"),
            Fault::Ellipsis => (Incomplete, "every item and field written out"),
            Fault::Placeholder => (NoAnswer, "a real value in place of the type or placeholder"),
            Fault::Fragment => (Syntax, "all of the value inside one pair of brackets"),
            Fault::TooDeep => return Violation::too_deep(max_depth),
        };
        Violation::mismatch(kind, expected, place(text, at)).at_span(at..at)
    }
}

/// Describes byte `at` for a message: an excerpt of the text there, with its line and column.
pub(crate) fn place(text: &str, at: usize) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    let line = before.matches('\n').count() + 1;
    let line_so_far = before.rsplit('\n').next().unwrap_or_default();
    let column = line_so_far.chars().count() + 1;
    let snippet = excerpt(after.lines().next().unwrap_or_default(), 24);
    format!("`{snippet}` at line {line}, column {column}")
}
