//! Builds a call's request and judges its replies. Nothing here sends anything, waits or keeps
//! state, so whatever carries requests to a model can drive it.

mod custom;
mod decline;
mod ending;
mod judge;
mod plan;
mod request;

pub(crate) use judge::{Kept, Rejection, Valid};
pub(crate) use plan::Plan;
pub(crate) use request::{Check, Job, Steering};
