//! Typed, validated data from a language model.
//!
//! Derive [`Structured`](macro@Structured) on a type. Its JSON Schema, format prompt and parser are
//! made at compile time, and [`generate`](Structured::generate) returns a valid value or a clear
//! [`Error`], retrying with the exact faults when the model slips.
//!
//! ```
//! use structout::chat::Scripted;
//! use structout::{Client, Structured};
//!
//! /// An actor and the films they appeared in.
//! #[derive(Debug, Structured)]
//! struct Actor {
//!     name: String,
//!     #[structured(len = 1..=5)]
//!     movies: Vec<String>,
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), structout::Error> {
//! // Real providers are in the crate `structout-providers`.
//! let client = Client::new(Scripted::new([
//!     r#"{"name": "Tom Hanks", "movies": []}"#,
//!     "Here is the JSON: {name: 'Tom Hanks', movies: ['Big',]}",
//! ]));
//! let actor = Actor::generate(&client, "A film with Tom Hanks").await?;
//! assert_eq!(actor.movies, ["Big"]);
//! # Ok(())
//! # }
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Parse a reply that you already have | [`Structured::parse`], or [`repair`] with no type |
//! | Prove that values are in a document | [`Structured::extract`], `#[structured(quoted)]` and [`Cited`] |
//! | Set up a call | [`Client`] and [`Call`] |
//! | Limit values at run time, or show examples | [`Call::choices`] and [`Call::example`] |
//! | Show a value as it arrives | [`Call::stream`] and [`Call::items`] |
//! | Run many prompts | [`Structured::batch`] |
//! | Pay once, replay in tests, or use a vendor's batch API | `Cache` and `Batch::deferred`, with the feature `cache` |
//! | Know what calls cost | [`Client::price`] |
//! | Ask for a list, CSV, YAML or a run-time schema | [`convert`] |
//! | Log, mask or retry in your own way | [`advisor`] |
//! | Add a provider, or test with no network | [`chat`] |

pub mod advisor;
mod answer;
mod batch;
mod call;
pub mod chat;
mod codec;
mod constraint;
pub mod convert;
mod decode;
mod dialect;
#[cfg(feature = "cache")]
mod disk;
mod draft;
mod extract;
#[doc(hidden)]
mod partial_bounds;
mod partial_form;
mod read;
mod render;
mod report;
mod review;
mod route;
mod schema;
mod scope;
mod send;
mod shape;
mod source;
mod stream;
mod structured;
mod template;
mod types;
mod words;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use answer::{Repaired, repair};
pub use batch::Batch;
pub use call::{Call, Client, Response};
pub use chat::{Attempt, Effort, Error, ErrorKind, Message, Mode, Price, Prompt, Usage};
pub use decode::{Input, Invalid};
pub use dialect::Dialect;
pub use extract::Progress;
pub use report::{ParseError, Parsed, Repair, RepairKind, Violation, ViolationKind};
pub use scope::ParseOptions;
#[cfg(feature = "cache")]
pub use send::Cache;
pub use send::{BatchProgress, Monitor};
pub use shape::Shape;
pub use stream::{Event, Events, TextEvent};
pub use structout_derive::Structured;
pub use structured::{Partial, Structured};
pub use template::Template;
pub use types::Cited;

/// A future as [providers](chat::Provider) and [advisors](advisor::Advisor) return it.
pub type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A stream as [providers](chat::Provider) return it.
pub type BoxStream<'a, T> = std::pin::Pin<Box<dyn futures_util::Stream<Item = T> + Send + 'a>>;

/// Locks data that stays consistent even if a user's callback has panicked while it was held.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
