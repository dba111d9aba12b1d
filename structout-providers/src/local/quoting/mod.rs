//! Constrained decoding of values that must be quoted from the source.
//!
//! The `grammar` allows only what the source has. At temperature 0 the `writer` also chooses among
//! that, since a small model's likeliest next token is a poor guide:
//!
//! 1. The `cursor` follows the reply, and `slot` says what the schema wants next.
//! 2. `search` finds the likeliest values for a field, among the `spellings` of what the source has.
//! 3. `placement` makes some places in the `source_text` less likely for a list's item.
//! 4. `assignment` gives the values to the fields.

mod assignment;
mod cursor;
mod draft;
mod fields;
mod grammar;
mod lists;
mod marks;
mod placement;
mod search;
mod slot;
mod source_index;
mod source_text;
mod spellings;
mod tables;
mod writer;

pub(super) use grammar::grammar;
pub(super) use marks::push_marks_down;
pub(super) use writer::QuoteWriter;
