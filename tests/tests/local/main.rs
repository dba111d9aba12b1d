//! The embedded model.

mod downloads;
mod granite;
mod quoting;
mod reference;
mod smollm;
mod templates;
mod tiny;
