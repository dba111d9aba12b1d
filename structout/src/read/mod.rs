//! Text to a flat tree that borrows from it. Nothing here knows of types.

mod fault;
mod finder;
mod lexical;
mod marks;
mod prose;
mod reader;
mod scalars;
mod separators;
mod strings;
mod tree;

pub(crate) use fault::{Fault, Halt, place};
pub(crate) use finder::{Candidate, Finder, Form, Found, Wants};
pub(crate) use lexical::{KeyAhead, closing_quote, has_word, keys_in};
pub(crate) use marks::{last_closing, toggles_quoted_cell, without_reasoning};
pub(crate) use prose::decoration;
pub(crate) use reader::Reader;
pub(crate) use tree::{Document, Node, NodeKind, Slip, Tree, flags, push_json_string};
