//! The builder of an update, and the converter that reads its replies.

use super::{Json, Structured};
use crate::call::{
    CallBuilder, Client, Response, TypedConverter, call_setters, quotes_of, respond,
};
use crate::chat::Error;
use crate::constraint::Checks;
use crate::converter::Converter;
use crate::report::{ParseError, Parsed};
use crate::scope::ParseOptions;
use crate::send::CostLimit;
use crate::sync::BoxFuture;
use crate::update::{Record, is_written_alike, unusable};
use serde::Serialize;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// An update that has not been sent. Await it for the new record, or end it with
/// [`response`](Self::response).
#[must_use = "an update does nothing until it is awaited"]
pub struct Update<'a, T: Structured + Sync> {
    builder: CallBuilder<'a, Updater<'a, T>>,
    record: Result<Arc<Record<'a>>, Error>,
}

impl Client {
    /// Updates a record from a new text. The model names only what changes, and all else stays equal.
    ///
    /// The changes are made all or not at all, and the result is validated in full. A new `quoted`
    /// value must be in the text. The record itself must be valid, and a field that serde skips must be
    /// `Clone`: if not, the call fails with a [`Config`](crate::ErrorKind::Config) error.
    ///
    /// ```
    /// use serde::Serialize;
    /// use structout::chat::Scripted;
    /// use structout::{Client, Structured};
    ///
    /// #[derive(Serialize, Structured)]
    /// struct Customer {
    ///     name: String,
    ///     city: String,
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), structout::Error> {
    /// let client = Client::new(Scripted::new([r#"{"changes": [{"set": "/city", "value": "Bern"}]}"#]));
    /// let customer = Customer { name: "Harbor Mills".into(), city: "Basel".into() };
    /// let full = client.update(&customer, "We have moved to Bern.").response().await?;
    /// assert_eq!((&*full.value.name, &*full.value.city), ("Harbor Mills", "Bern"));
    /// assert_eq!(full.changes()[0].pointer, "/city");
    /// # Ok(())
    /// # }
    /// ```
    pub fn update<'a, T>(&self, record: &'a T, text: impl AsRef<str>) -> Update<'a, T>
    where
        T: Structured + Serialize + Sync,
    {
        let updater = Updater::new(record, text.as_ref(), self);
        let record = updater.record.clone();
        let mut builder = CallBuilder::new(self, updater);
        builder.options.client.settings().chunks.may_cut = false;
        Update { builder, record }
    }
}

impl<'a, T: Structured + Sync> Update<'a, T> {
    /// Ends the update with a [`Budget`](crate::ErrorKind::Budget) error once it has cost this much. See
    /// [`Call::max_cost`](crate::Call::max_cost).
    pub fn max_cost(mut self, sum: f64) -> Self {
        self.settings().budget.cost = Some(CostLimit(sum));
        self
    }

    call_setters!('a, T);

    /// Sends the update, and gives the new record with its [changes](Response::changes), the spans of
    /// its new quotes, and its usage.
    pub fn response(self) -> BoxFuture<'a, Result<Response<T>, Error>> {
        let record = match self.record {
            Ok(record) => record,
            Err(error) => return Box::pin(async { Err(error) }),
        };
        let options = self.builder.options.client.settings.parse;
        let responding = respond(self.builder, record.prompt());
        Box::pin(async move {
            let mut response = responding.await?;
            let updated = record.with_changes(response.exchange.answer(), &options)?;
            response.changes = Some(record.changes(&updated).into());
            response.evidence = Some(Box::new(record.evidence(updated)));
            // These are of the reply, whose pointers are not the record's.
            response.confidence = None;
            Ok(response)
        })
    }
}

impl<'a, T: Structured + Sync> IntoFuture for Update<'a, T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let responding = match self.record {
            Ok(record) => respond(self.builder, record.prompt()),
            Err(error) => return Box::pin(async { Err(error) }),
        };
        Box::pin(async { Ok(responding.await?.value) })
    }
}

impl<T: Structured + Sync> fmt::Debug for Update<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update")
            .field("client", &self.builder.options.client)
            .finish_non_exhaustive()
    }
}

/// Reads a list of changes as the record that they give.
struct Updater<'a, T> {
    old: &'a T,
    record: Result<Arc<Record<'a>>, Error>,
}

impl<'a, T: Structured + Serialize + Sync> Updater<'a, T> {
    fn new(old: &'a T, text: &str, client: &Client) -> Self {
        Self::checked(old, text, client).unwrap_or_else(|error| Self {
            old,
            record: Err(error),
        })
    }

    fn checked(old: &'a T, text: &str, client: &Client) -> Result<Self, Error> {
        let converter = Json::<T>::new();
        let compile_quotes = quotes_of(&converter);
        let converter = Box::new(TypedConverter::new(converter, Checks::NONE));
        let json = serde_json::to_string(old).map_err(unusable)?;
        let record = Record::new(converter, compile_quotes, &json, text, &client.schemas)?;
        let updater = Self {
            old,
            record: Ok(Arc::new(record)),
        };
        updater.check_round_trip(&json)?;
        Ok(updater)
    }

    /// Makes an update with no changes, so that a value which would be lost shows before anything is paid for.
    fn check_round_trip(&self, json: &str) -> Result<(), Error> {
        let same = self.parse("[]", &ParseOptions::new()).map_err(unusable)?;
        let again = serde_json::to_string(&same.value).map_err(unusable)?;
        match is_written_alike(json, &again) {
            true => Ok(()),
            false => Err(unusable(
                "a value that is not `Clone` changes when it is serialized and read again",
            )),
        }
    }
}

impl<T: Structured + Sync> Converter for Updater<'_, T> {
    type Output = T;

    // The prompt's worked cases show the format.
    fn format(&self) -> Cow<'_, str> {
        "".into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<T>, ParseError> {
        let record = self.record.as_ref().map_err(ParseError::new)?;
        let updated = record.with_changes(reply, options)?;
        let mut options = *options;
        options.checks_quotes = true;
        let mut parsed = T::parse_with(updated.new.json(), &options)?;
        let kept = record.keep(&updated, &mut |at| parsed.value.__keep(self.old, at));
        kept.map_err(ParseError::new)?;
        parsed.repairs = updated.repairs;
        Ok(parsed)
    }

    fn schema(&self) -> Option<&str> {
        Some(&self.record.as_ref().ok()?.changes_schema)
    }
}
