//! The embedded model. Run with `--release`.

mod downloads;
mod smollm;
mod templates;
mod tiny;
