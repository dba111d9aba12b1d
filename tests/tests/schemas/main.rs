//! The derive: schemas, prompts and strict decoding, held against `jsonschema` and serde.

mod catalog;
mod constants;
mod dialects;
mod existing;
mod harness;
mod instances;
mod large;
mod limits;
mod partials;
mod steering;
mod traps;
mod violations;
