//! The stream of a value as it fills in.

use super::snapshots::{Snapshot, Snapshots};
use crate::call::{Call, Events, Response};
use crate::chat::Error;
use crate::converter::Converter;
use crate::decode::Input;
use crate::structured::{Json, Partial, Structured};
use serde::Serialize;
use std::fmt;
use std::task::{Poll, ready};

/// What [`Call::stream`] yields for a type. It serializes as `{"partial": ..}`, `{"retry": ..}` or
/// `{"done": ..}`, with the cost and each rejected reply. For a browser, use [`into_public`](Self::into_public).
#[derive(Serialize)]
#[serde(
    rename_all = "snake_case",
    bound = "T: Serialize, Partial<T>: Serialize"
)]
pub enum Event<T: Structured> {
    /// The value so far. It is not validated.
    Partial(Partial<T>),
    /// Forget what you were shown, for this reason. The value starts anew.
    Retry(Error),
    /// The last event, with the response that [`Call::response`] gives.
    Done(Response<T>),
}

impl<T: Structured<Partial: fmt::Debug> + fmt::Debug> fmt::Debug for Event<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Partial(partial) => f.debug_tuple("Partial").field(partial).finish(),
            Self::Retry(why) => f.debug_tuple("Retry").field(why).finish(),
            Self::Done(response) => f.debug_tuple("Done").field(response).finish(),
        }
    }
}

impl<'a, T: Structured + 'a> Call<'a, Json<T>> {
    /// Sends the call, and yields the value as it fills in. An error is the last item.
    ///
    /// For the first 4 KB or so, every piece of the reply that shows something new gives a
    /// snapshot. From then on one comes whenever the reply has grown by about 4%.
    ///
    /// ```
    /// use structout::chat::Scripted;
    /// use structout::{Client, Event, Structured};
    ///
    /// #[derive(Structured)]
    /// struct Actor {
    ///     name: String,
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), structout::Error> {
    /// let client = Client::new(Scripted::new([r#"{"name": "Tom Hanks"}"#]));
    /// let mut names = Vec::new();
    /// let mut events = Actor::generate(&client, "An actor").stream();
    /// while let Some(event) = events.next().await {
    ///     match event? {
    ///         Event::Partial(actor) => names.extend(actor.name),
    ///         Event::Retry(_) => names.clear(),
    ///         Event::Done(full) => assert_eq!(full.value.name, "Tom Hanks"),
    ///     }
    /// }
    /// assert_eq!(names[..3], ["To", "Tom Ha", "Tom Hanks"]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn stream(self) -> Events<'a, Result<Event<T>, Error>> {
        self.stream_partials(|_, input| T::partial(input))
    }
}

impl<'a, T: Structured, C: Converter<Output = T> + 'a> Call<'a, C> {
    /// The stream of any converter, given how it builds a `partial` value.
    pub(crate) fn stream_partials(
        self,
        partial: fn(&C, Input<'_>) -> Option<Partial<T>>,
    ) -> Events<'a, Result<Event<T>, Error>>
    where
        T: 'a,
    {
        let (spec, typed) = self.builder.finish();
        let mut snapshots = Snapshots::new(spec, self.prompt);
        Events::from_fn(move |cx| {
            let mut latest = None;
            let mut build = |input: Input<'_>| {
                latest = partial(typed.converter(), input);
                latest.is_some()
            };
            Poll::Ready(match ready!(snapshots.poll_next(cx, &mut build)) {
                Some(Snapshot::Partial) => latest.map(|partial| Ok(Event::Partial(partial))),
                Some(Snapshot::Retry(why)) => Some(Ok(Event::Retry(why))),
                Some(Snapshot::Finished(outcome)) => Some(typed.complete(outcome).map(Event::Done)),
                None => None,
            })
        })
    }
}
