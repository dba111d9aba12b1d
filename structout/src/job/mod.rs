//! Builds a call's request and judges its replies. Nothing here sends anything, or waits for
//! more than the caller's checks, so whatever carries requests to a model can drive it.

mod checks;
mod choices;
mod chunks;
mod confidence;
mod custom;
mod decline;
mod ending;
mod examples;
mod guidance;
mod identity;
mod judge;
mod mend;
mod plan;
mod quotes;
mod read;
mod request;
mod unusable;
mod verdict;

pub(crate) use checks::Checks;
pub(crate) use chunks::{ChunkConverter, ChunkValue, ConflictQuery, Merged, Node};
pub(crate) use guidance::{Constraints, ConstraintsBuilder};
pub(crate) use identity::HasForm;
#[cfg(feature = "cache")]
pub(crate) use identity::{PromptIdentity, SteeringIdentity};
pub(crate) use plan::{Plan, PlanKey};
pub(crate) use quotes::parse_from;
pub(crate) use request::{Codec, GenerationOptions};
pub(crate) use verdict::{Rejection, Said, Valid, Verdict};
