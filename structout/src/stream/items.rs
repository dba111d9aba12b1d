//! The stream of a list's items.

use super::item_reader::{ItemStream, ItemUpdate};
use crate::call::{Call, Events, Response};
use crate::chat::Error;
use crate::decode::Input;
use crate::structured::{Json, Structured};
use serde::Serialize;
use std::cell::Cell;
use std::task::{Poll, ready};

/// What [`Call::item_events`] yields. It serializes as `{"item": ..}` or `{"done": ..}`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemEvent<T> {
    /// The next item, validated.
    Item(T),
    /// The last event, with the call's usage, attempts, spans and confidence. The first item's
    /// pointer is `/0`. The response has no value, since the items have been handed over.
    Done(Response<()>),
}

impl<'a, T: Structured + Send + 'a> Call<'a, Json<Vec<T>>> {
    /// Sends the call, and yields each item, validated.
    ///
    /// An item comes as soon as it closes where the vendor constrains the output, or under
    /// [`trust_prose`](Self::trust_prose). Otherwise the list may yet turn out to be a draft or an
    /// example, so its items come at the end.
    ///
    /// The items of a source that is read in chunks come as those end, in the source's order. For the
    /// call's [`Response`] too, use [`item_events`](Self::item_events).
    ///
    /// An item cannot be taken back, so the model is asked again only while none has been handed
    /// over. After that, a bad item, a cut-off list or a failed `check` ends the stream in an error.
    ///
    /// ```
    /// use structout::chat::Scripted;
    /// use structout::{Client, Structured};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let client = Client::new(Scripted::new(["[7, 300, 9]"])).trust_prose(true);
    /// let mut ages = Vec::<u8>::generate(&client, "Three ages").items();
    /// assert_eq!(ages.next().await.unwrap().unwrap(), 7);
    /// assert_eq!(ages.next().await.unwrap().unwrap_err().violations()[0].path(), "/1");
    /// assert!(ages.next().await.is_none());
    /// # }
    /// ```
    pub fn items(self) -> Events<'a, Result<T, Error>> {
        self.stream_items(|event| match event {
            ItemEvent::Item(item) => Some(item),
            ItemEvent::Done(_) => None,
        })
    }

    /// Like [`items`](Self::items), and after the last item it yields the call's [`Response`].
    ///
    /// ```
    /// use structout::chat::Scripted;
    /// use structout::{Client, ItemEvent, Structured};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), structout::Error> {
    /// let client = Client::new(Scripted::new(["[7, 9]"]));
    /// let mut events = Vec::<u8>::generate(&client, "Two ages").item_events();
    /// while let Some(event) = events.next().await {
    ///     match event? {
    ///         ItemEvent::Item(age) => println!("{age}"),
    ///         ItemEvent::Done(full) => assert_eq!(full.attempts.len(), 1),
    ///         _ => {}
    ///     }
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub fn item_events(self) -> Events<'a, Result<ItemEvent<T>, Error>> {
        self.stream_items(Some)
    }

    /// Yields what `select` makes of each event, and ends when it returns `None`.
    fn stream_items<E: 'a>(
        self,
        select: fn(ItemEvent<T>) -> Option<E>,
    ) -> Events<'a, Result<E, Error>> {
        let (spec, typed) = self.builder.finish();
        let mut stream = ItemStream::new(spec, self.prompt, Vec::<T>::SHAPE);
        // Once the call has ended: the items that were not handed over early, and the response.
        let mut rest = Vec::new().into_iter();
        let mut response = None;
        Events::from_fn(move |cx| {
            let event = loop {
                if let Some(item) = rest.next() {
                    break ItemEvent::Item(item);
                }
                if let Some(response) = response.take() {
                    break ItemEvent::Done(response);
                }
                let latest = Cell::new(None);
                let decoder = |input: Input<'_>| {
                    latest.set(Some(T::decode(input)?));
                    Ok(())
                };
                match (ready!(stream.poll_next(cx, &decoder)), latest.into_inner()) {
                    (Some(ItemUpdate::Item), Some(item)) => break ItemEvent::Item(item),
                    (Some(ItemUpdate::Finished(outcome)), _) => {
                        let full = outcome?;
                        let mut all = typed.take_value()?;
                        let emitted = stream.emitted_of(all.len(), &full)?;
                        rest = all.split_off(emitted).into_iter();
                        response = Some(full);
                    }
                    _ => return Poll::Ready(None),
                }
            };
            Poll::Ready(select(event).map(Ok))
        })
    }
}
