//! The client, the builder of a call, and the response. This is where a type is erased, and where its
//! value comes back.

mod builder;
mod client;
mod events;
#[cfg(feature = "eval")]
mod origin;
mod response;
mod single;
mod spec;
mod typed;

pub(crate) use builder::{CallBuilder, call_setters};
pub use client::Client;
pub use events::Events;
#[cfg(feature = "eval")]
pub(crate) use origin::Origin;
pub use response::Response;
pub use single::Call;
pub(crate) use spec::CallSpec;
pub(crate) use typed::TypedConverter;
