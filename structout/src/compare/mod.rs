//! Comparing two answers value by value, as their schema says. Scores and votes both rest on it.

mod align;
mod assignment;
mod equality;
mod fingerprint;
mod walk;

pub(crate) use align::align;
pub(crate) use equality::{Form, form_of, leaf_key, variant_key};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use walk::{Leaf, Outcome, compare, leaves, with_ancestors};
