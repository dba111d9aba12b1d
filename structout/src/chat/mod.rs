//! What a provider is sent and what it answers, with no types involved.
//!
//! Implement [`Provider`] to add a model, or use [`Scripted`] to test with none.

mod chunk;
mod echo;
mod error;
mod estimate;
mod feedback;
mod frame;
#[doc(hidden)]
pub mod jobs;
mod last_value;
mod message;
mod patch;
mod price;
mod profile;
mod provider;
mod reply;
mod request;
mod retries;
mod scripted;
mod token;
mod tool;
mod tool_history;
mod usage;

pub use crate::dialect::OutputSchema;
pub use crate::source::Source;
pub use chunk::Chunk;
pub use error::{Error, ErrorKind, Outlook};
pub(crate) use estimate::estimate_input;
pub(crate) use feedback::{
    PatchRequest, ensure_no_answer_offer, fault_list, feedback, follow_up, follow_up_for_parts,
    list_of_faults, with_hints, with_no_answer_offer,
};
pub(crate) use frame::framed;
pub(crate) use last_value::value_of;
pub use message::{Attachment, Message, Prompt, Role, SharedPrefix};
pub(crate) use message::{add_words, any_holds};
pub(crate) use patch::{Part, PatchTarget, Patched};
pub use price::Price;
pub use profile::Profile;
pub use provider::Provider;
pub(crate) use reply::Question;
pub use reply::{Attempt, Reply, Stop};
pub use request::{Effort, Mode, Output, Request};
pub use retries::Retries;
pub(crate) use retries::RetryUsage;
pub use scripted::Scripted;
pub use token::Token;
pub use tool::{RawTurn, ToolCall, ToolDefinition, ToolResult, ToolRun};
pub use usage::Usage;
pub(crate) use usage::is_amount;
