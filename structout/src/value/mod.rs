//! An answer as a tree, with the places and the probability of each of its values.

mod answer;
mod confidence;
mod index;
mod node;

pub(crate) use answer::Answer;
pub(crate) use confidence::Confidence;
pub(crate) use index::NodeIndex;
pub(crate) use node::{AnswerNode, Content};
