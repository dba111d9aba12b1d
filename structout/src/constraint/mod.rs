//! Constraints on an answer beyond its type: choices, quotes and checks, and the examples that show them.

mod all;
mod checks;
mod choices;
mod evidence;
mod examples;
#[cfg(feature = "eval")]
mod pool;
mod quotes;
mod saved_reply;
mod unusable;

pub(crate) use all::{Constraints, ConstraintsBuilder};
pub(crate) use checks::Checks;
pub(crate) use choices::{ChoiceList, Choices, Narrowed, Respelling};
pub(crate) use examples::{Example, ExampleAnswer, unusable_example};
pub(crate) use quotes::{CompileQuotes, SourceConstraint, compile_quotes};
pub(crate) use saved_reply::read_from_source;
#[cfg(feature = "eval")]
pub(crate) use {examples::ExampleValidator, pool::Pool, pool::query_of};
