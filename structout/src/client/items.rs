//! The items of a list, each as soon as it closes.

use super::backend::Plan;
use super::events::Progress;
use super::feed::{Feed, Signal};
use super::partials::Allowance;
use super::{Call, Events, Response};
use crate::Structured;
use crate::convert::Json;
use crate::error::{Error, ErrorKind};
use crate::parse::{self, ParseOptions};
use crate::read::{Document, Halt, Reader};
use crate::report::RepairKind;
use futures_util::{StreamExt, stream};
use std::sync::Arc;

impl<'a, T: Structured + Send + 'a> Call<'a, Json<Vec<T>>> {
    /// Sends the call, and yields each item, validated, as soon as it closes.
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
    /// let client = Client::new(Scripted::new(["[7, 300, 9]"]));
    /// let mut ages = Vec::<u8>::generate(&client, "Three ages").items();
    /// assert_eq!(ages.next().await.unwrap().unwrap(), 7);
    /// assert_eq!(ages.next().await.unwrap().unwrap_err().violations()[0].path(), "/1");
    /// assert!(ages.next().await.is_none());
    /// # }
    /// ```
    pub fn items(self) -> Events<'a, Result<T, Error>> {
        let (options, feed) = (self.options(), Arc::<Feed>::default());
        let mut list = List::new(Plan::PROMPT, options);
        let batches = self.watch(feed.clone(), move |progress| match progress {
            Progress::Signal(Signal::Begin(plan)) => {
                list = List::new(plan, options);
                None
            }
            Progress::Signal(Signal::Retry(_)) => None,
            Progress::Signal(Signal::Text(piece)) => {
                let items = list.after::<T>(&piece);
                (!items.is_empty()).then(|| {
                    feed.commit();
                    items.into_iter().map(Ok).collect()
                })
            }
            Progress::Finished(outcome) => Some(
                match outcome.and_then(|response| list.remainder(response)) {
                    Ok(items) => items.into_iter().map(Ok).collect(),
                    Err(error) => vec![Err(error)],
                },
            ),
        });
        Events::new(batches.flat_map(stream::iter))
    }
}

/// Where the reading of the list stands, as a byte of the text.
#[derive(Clone, Copy)]
enum Cursor {
    Searching,
    AfterOpener(usize),
    AfterItem(usize),
    /// The list has ended, or has a fault. The validation of the whole reply decides the rest.
    Stopped,
}

struct List {
    plan: Plan,
    options: ParseOptions,
    text: String,
    allowance: Allowance,
    /// Whether text has come that may move the cursor.
    is_due: bool,
    /// Whether the next item is an object or a list, which only a closer can end.
    awaits_closer: bool,
    start: Option<usize>,
    cursor: Cursor,
    handed_over: usize,
}

impl List {
    fn new(plan: Plan, options: ParseOptions) -> Self {
        Self {
            plan,
            options,
            text: String::new(),
            allowance: Allowance::new(),
            is_due: false,
            awaits_closer: false,
            start: None,
            cursor: Cursor::Searching,
            handed_over: 0,
        }
    }

    fn after<T: Structured>(&mut self, piece: &str) -> Vec<T> {
        self.text.push_str(piece);
        self.allowance.earn(piece.len());
        self.is_due |= piece.contains(['}', ']', '｝', '］'])
            || (!self.awaits_closer && piece.contains(['[', ',', '，']));
        let from = match self.cursor {
            Cursor::Searching => 0,
            Cursor::AfterOpener(at) | Cursor::AfterItem(at) => at,
            Cursor::Stopped => return Vec::new(),
        };
        if !self.is_due
            || self.options.admit(&self.text).is_err()
            || !self.allowance.spend(self.text.len() - from)
        {
            return Vec::new();
        }
        self.is_due = false;
        if let Cursor::Searching = self.cursor {
            self.start = self.find_start::<T>();
            self.cursor = self
                .start
                .map_or(Cursor::Searching, |start| Cursor::AfterOpener(start + 1));
        }
        let items: Vec<T> = std::iter::from_fn(|| self.next_item()).collect();
        self.handed_over += items.len();
        items
    }

    fn is_wrapped(&self) -> bool {
        self.plan
            .lowered
            .as_ref()
            .is_some_and(|lowered| lowered.wraps_root())
    }

    /// The byte at which the list's opening bracket stands.
    fn find_start<T: Structured>(&self) -> Option<usize> {
        let shape = if self.is_wrapped() {
            serde_json::Value::SHAPE
        } else {
            Vec::<T>::SHAPE
        };
        let start = parse::answer_so_far(&self.text, &self.options, shape, |_, start| Some(start))?;
        let mut rest = &self.text[start..];
        if self.is_wrapped() && rest.starts_with('{') {
            rest = ["{", "\"value\"", ":"]
                .iter()
                .try_fold(rest, |rest, token| {
                    Some(rest.strip_prefix(token)?.trim_start())
                })?;
        }
        let is_bare = self.text[..start].trim().is_empty();
        (rest.starts_with('[') && (is_bare || !self.options.is_strict()))
            .then(|| self.text.len() - rest.len())
    }

    fn next_item<T: Structured>(&mut self) -> Option<T> {
        let (Cursor::AfterOpener(from) | Cursor::AfterItem(from)) = self.cursor else {
            return None;
        };
        let (rest, is_first) = (
            &self.text[from..],
            matches!(self.cursor, Cursor::AfterOpener(_)),
        );
        let span = match next_span(rest, is_first, &self.options, &mut self.awaits_closer) {
            Ok(span) => span,
            Err(Halt::End { .. }) => return None,
            Err(Halt::Fault(_)) => None,
        };
        let item = span
            .as_ref()
            .and_then(|span| self.parse_item(&rest[span.clone()]));
        self.cursor = span
            .filter(|_| item.is_some())
            .map_or(Cursor::Stopped, |span| Cursor::AfterItem(from + span.end));
        self.awaits_closer = false;
        item
    }

    /// Parses the item as a list of one, so that it is held to the same rules as the whole.
    fn parse_item<T: Structured>(&self, item: &str) -> Option<T> {
        let list = if self.is_wrapped() {
            format!(r#"{{"value":[{item}]}}"#)
        } else {
            format!("[{item}]")
        };
        let mut parsed = self
            .plan
            .parse(&list, &self.options, Vec::<T>::parse_with)
            .ok()?;
        let is_itself = parsed
            .repairs
            .iter()
            .all(|repair| repair.kind() != RepairKind::Wrapper || !repair.path().is_empty());
        parsed.value.pop().filter(|_| is_itself)
    }

    /// The items of the valid reply that have not been handed over.
    fn remainder<T: Structured>(&self, response: Response<Vec<T>>) -> Result<Vec<T>, Error> {
        let Response {
            mut value,
            attempts,
            usage,
            ..
        } = response;
        if self.handed_over > 0
            && (self.find_start::<T>() != self.start || value.len() < self.handed_over)
        {
            let why = "the items that were handed over turned out not to be the model's answer";
            return Err(Error::new(ErrorKind::Invalid, why)
                .with_attempts(attempts)
                .with_usage(usage));
        }
        Ok(value.split_off(self.handed_over))
    }
}

/// Where the next item stands in `rest`, or `None` at the end of the list.
fn next_span(
    rest: &str,
    is_first: bool,
    options: &ParseOptions,
    is_container: &mut bool,
) -> Result<Option<std::ops::Range<usize>>, Halt> {
    let mut reader = Reader::new(rest, options.max_depth);
    let has_item = if is_first {
        reader
            .skip(Document::ABSENT)
            .map(|()| !rest[reader.at..].starts_with(']'))
    } else {
        reader.next_item(Document::ABSENT)
    };
    if !has_item? {
        return Ok(None);
    }
    let start = reader.at;
    *is_container = rest[start..].starts_with(['{', '[']);
    reader.value(false)?;
    let end = reader.at;
    if !*is_container {
        // Only what follows a scalar shows that it is complete.
        reader.skip(Document::ABSENT)?;
        // A list of one scalar may yet turn out to be a citation.
        let after = &rest[reader.at..];
        if !after.starts_with([',', '，']) && (is_first || !after.starts_with(']')) {
            return Ok(None);
        }
    }
    Ok(Some(start..end).filter(|_| !options.is_strict() || reader.document.slips.is_empty()))
}
