//! The form of a stream's event that is safe to send to a browser.

use super::items::ItemEvent;
use super::partials::Event;
use super::text::TextEvent;
use crate::chat::{Error, ErrorKind};
use crate::structured::{Partial, Structured};
use serde::Serialize;

/// An event with the data alone: no cost, no model's name, no rejected reply and no error message.
///
/// It serializes as an object with one key, such as `{"partial": ..}`, `{"retry": "invalid"}` or
/// `{"done": ..}`. `P` is what arrives on the way, and `T` the final value.
///
/// ```
/// use structout::chat::Scripted;
/// use structout::{Client, Event, PublicEvent, Structured};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let client = Client::new(Scripted::new(["[7, 9]"]));
/// let mut events = Vec::<u8>::generate(&client, "Two ages").stream();
/// let mut sent = Vec::new();
/// while let Some(event) = events.next().await {
///     let public = event.map_or_else(PublicEvent::from, Event::into_public);
///     sent.push(serde_json::to_string(&public).unwrap());
/// }
/// assert_eq!(sent.last().unwrap(), r#"{"done":[7,9]}"#);
/// # }
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PublicEvent<P, T> {
    /// The value so far.
    Partial(P),
    /// The next piece of a text.
    Delta(P),
    /// The next item of a list.
    Item(P),
    /// Forget what was shown so far.
    Retry(ErrorKind),
    /// The last event, with the value.
    Done(T),
    /// The last event of a call that has failed.
    Error(ErrorKind),
}

impl<P, T> From<Error> for PublicEvent<P, T> {
    fn from(error: Error) -> Self {
        Self::Error(error.kind())
    }
}

impl<T: Structured> Event<T> {
    /// The event in a form that is safe to send to a browser.
    pub fn into_public(self) -> PublicEvent<Partial<T>, T> {
        match self {
            Self::Partial(partial) => PublicEvent::Partial(partial),
            Self::Retry(why) => PublicEvent::Retry(why.kind()),
            Self::Done(response) => PublicEvent::Done(response.value),
        }
    }
}

impl TextEvent {
    /// The event in a form that is safe to send to a browser.
    pub fn into_public(self) -> PublicEvent<String, String> {
        match self {
            Self::Delta(piece) => PublicEvent::Delta(piece),
            Self::Retry(why) => PublicEvent::Retry(why.kind()),
            Self::Done(response) => PublicEvent::Done(response.value),
        }
    }
}

impl<T> ItemEvent<T> {
    /// The event in a form that is safe to send to a browser.
    pub fn into_public(self) -> PublicEvent<T, ()> {
        match self {
            Self::Item(item) => PublicEvent::Item(item),
            Self::Done(_) => PublicEvent::Done(()),
        }
    }
}
