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
//! | Let the model call your functions first | [`Call::tool`] and [`Tool`] |
//! | Change a stored record from a new text | [`Client::update`] |
//! | Show a value as it arrives | [`Call::stream`] and [`Call::items`] |
//! | Run many prompts | [`Structured::batch`] |
//! | Pay once, replay in tests, or use a vendor's batch API | `Cache` and `Batch::deferred`, with the feature `cache` |
//! | Measure how often it is right, show the nearest examples, or vote | `eval`, with the feature `eval` |
//! | Know what calls cost | [`Client::price`] |
//! | Ask for a list, CSV, YAML or a run-time schema | [`convert`] |
//! | Log, mask or retry in your own way | [`advisor`] |
//! | Add a provider, or test with no network | [`chat`] |

pub mod advisor;
mod answer;
mod assertions;
mod batch;
mod block_on;
#[cfg(feature = "cache")]
mod cache;
mod call;
pub mod chat;
mod codec;
#[cfg(feature = "eval")]
mod compare;
mod constraint;
pub mod convert;
mod converter;
mod decode;
mod dialect;
#[cfg(feature = "cache")]
mod disk;
mod draft;
#[cfg(feature = "eval")]
pub mod eval;
mod extract;
#[cfg(feature = "eval")]
mod labelled;
#[doc(hidden)]
mod partial_bounds;
mod partial_form;
mod read;
mod render;
mod report;
pub mod review;
mod route;
mod schema;
mod scope;
mod send;
mod shape;
mod source;
mod stream;
mod structured;
mod sync;
mod template;
mod tool;
mod types;
mod update;
mod value;
#[cfg(feature = "eval")]
mod vote;
mod words;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use answer::{Repaired, repair};
pub use batch::Batch;
pub use block_on::block_on;
#[cfg(feature = "cache")]
pub use cache::Cache;
pub use call::{Call, Client, Events, Response, Tool};
pub use chat::{Attempt, Effort, Error, ErrorKind, Message, Mode, Price, Prompt, ToolRun, Usage};
pub use decode::{Input, Invalid};
pub use dialect::Dialect;
pub use extract::Progress;
pub use report::{ParseError, Parsed, Repair, RepairKind, Violation, ViolationKind};
pub use scope::ParseOptions;
pub use send::{BatchProgress, Monitor};
pub use shape::Shape;
pub use stream::{Event, ItemEvent, PublicEvent, TextEvent};
pub use structout_derive::Structured;
pub use structured::{Partial, Structured, Update};
pub use sync::{BoxFuture, BoxStream};
pub use template::Template;
pub use types::Cited;
pub use update::Change;
