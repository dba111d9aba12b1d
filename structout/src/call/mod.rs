//! The client, the builder of a call, and the response. This is where a type is erased, and where its
//! value comes back.

mod builder;
mod client;
mod events;
#[cfg(feature = "eval")]
mod origin;
mod response;
mod setters;
mod single;
mod spec;
mod tool;
mod typed;

pub(crate) use builder::{CallBuilder, quotes_of};
pub use client::Client;
pub use events::Events;
#[cfg(feature = "eval")]
pub(crate) use origin::Origin;
pub use response::Response;
pub(crate) use setters::{call_setters, steering_setters};
pub use single::Call;
pub(crate) use single::respond;
pub(crate) use spec::CallSpec;
pub use tool::Tool;
pub(crate) use typed::TypedConverter;
