//! Why the reader stopped.

use crate::report::{Violation, excerpt};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Halt {
    /// The text, its code fence or its tag ended. If `torn`, that was inside a member or an item.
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
    /// A type stands where its value belongs, as when a model repeats the format prompt.
    Placeholder,
    /// The text around the value reads like more of it.
    Fragment,
    TooDeep,
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl Halt {
    /// The violation for a halt at byte `at` of `text`.
    pub fn violation(self, text: &str, at: usize, max_depth: usize) -> Violation {
        let Self::Fault(fault) = self else {
            return Violation::mismatch("complete JSON", "text that ends early");
        };
        let expected = match fault {
            Fault::Value => "a JSON value",
            Fault::Key => "a key in double quotes",
            Fault::Colon => "`:` after the key",
            Fault::AfterMember => "`,` or `}` (a quote inside a string needs a backslash)",
            Fault::AfterItem => "`,` or `]` (a quote inside a string needs a backslash)",
            Fault::Escape => "a JSON escape (write a backslash as `\\\\`)",
            Fault::Surrogate => "both halves of a surrogate pair",
            Fault::InnerQuote => "a backslash before each quote inside a string",
            Fault::Ellipsis => "every item and field written out",
            Fault::Placeholder => "a real value in place of the type or placeholder",
            Fault::Fragment => "all of the value inside one pair of brackets",
            Fault::TooDeep => {
                return Violation::mismatch(
                    format_args!("at most {max_depth} levels of nesting"),
                    "more",
                );
            }
        };
        Violation::mismatch(expected, place(text, at))
    }
}

/// The text at byte `at`, with its line and column.
pub(crate) fn place(text: &str, at: usize) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    let line = before.matches('\n').count() + 1;
    let column = before
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .chars()
        .count()
        + 1;
    let snippet = excerpt(after.lines().next().unwrap_or_default(), 24);
    format!("`{snippet}` at line {line}, column {column}")
}
