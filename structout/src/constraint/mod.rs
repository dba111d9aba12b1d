//! What an answer is held to beyond its type: choices, quotes and checks, and the examples that show them.

mod all;
mod checks;
mod choices;
mod examples;
mod quotes;
mod unusable;

pub(crate) use all::{Constraints, ConstraintsBuilder, Narrowed};
pub(crate) use checks::Checks;
pub(crate) use choices::{ChoiceList, Choices, Respelling};
pub(crate) use examples::Example;
pub(crate) use quotes::parse_from;
