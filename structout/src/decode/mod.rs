//! Decodes a tree to a typed value, and notes every violation and repair on the way.

mod binding;
mod collection;
mod context;
mod edit;
mod expected;
mod formats;
mod input;
mod names;
mod normalize;
mod number;
mod object;
mod paths;
mod scalar;
mod untagged;
mod variant;
mod view;

pub use context::Invalid;
pub(crate) use context::{Context, Decoded};
pub(crate) use edit::Edit;
pub use formats::LazyPattern;
pub use input::Input;
pub(crate) use names::{
    LooseNames, Spelling, any_reading, declares, is_object_like, loosely_equal, significant,
    takes_any_key,
};
pub(crate) use normalize::{Normalizer, Style, is_same_value};
pub(crate) use number::hold_exactly;
pub use object::Fields;
