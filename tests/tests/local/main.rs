//! The embedded model. Run with `--release`.

mod downloads;
mod quoting;
mod smollm;
mod templates;
mod tiny;
