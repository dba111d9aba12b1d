//! The syntax of one value: text to a flat tree that borrows from it. Nothing here knows of types.

mod comments;
mod document;
mod escapes;
mod fault;
mod lexical;
mod lists;
mod objects;
mod reader;
mod scalars;
mod separators;
mod strings;
mod tree;
mod write;

#[cfg(feature = "yaml")]
pub(crate) use document::Open;
pub(crate) use document::{Document, Node, NodeKind, SyntaxRepair, flags};
pub(crate) use fault::{Fault, ReadError, place};
pub(crate) use lexical::{
    KeyAhead, is_blank, is_quote, key_ahead, punctuation, starts_with_ellipsis,
};
pub(crate) use reader::{Reader, Step};
pub(crate) use scalars::kind_of_token;
pub(crate) use tree::{Tree, json_string, push_json_string};
pub(crate) use write::{write_json_array, write_json_object};
