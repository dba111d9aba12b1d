//! Builds a call's request and judges its replies. Nothing here sends anything, or waits for
//! more than the caller's checks, so whatever carries requests to a model can drive it.

mod confidence;
mod custom;
mod decline;
mod ending;
mod identity;
mod judge;
mod merged;
mod patch;
mod plan;
mod read;
mod request;
mod verdict;

pub(crate) use custom::AnyJson;
pub(crate) use identity::HasForm;
#[cfg(feature = "cache")]
pub(crate) use identity::{PromptIdentity, SteeringIdentity};
pub(crate) use plan::{Plan, PlanKey};
pub(crate) use read::read_own_form;
pub(crate) use request::{Codec, GenerationOptions};
pub(crate) use verdict::{Rejection, Said, Valid, Verdict};
