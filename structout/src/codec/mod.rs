//! The codec, which builds a call's request and judges its replies. Nothing here sends anything, or
//! waits for more than the caller's checks, so any transport can drive it.

mod confidence;
mod copies;
mod decline;
mod ending;
#[cfg(feature = "cache")]
mod identity;
mod judge;
mod losses;
mod patch;
mod plan;
mod read;
mod request;
mod verdict;

pub(crate) use confidence::logprob_of_text;
#[cfg(feature = "cache")]
pub(crate) use identity::{FormatIdentity, PromptIdentity, SettingsIdentity};
pub(crate) use judge::HandOver;
pub(crate) use losses::EarlierAnswer;
#[cfg(feature = "eval")]
pub(crate) use plan::LONG_LIST_BYTES;
pub(crate) use plan::{Plan, PlanKey};
pub(crate) use request::{Codec, GenerationOptions, Subject};
pub(crate) use verdict::{Rejection, Verdict};
