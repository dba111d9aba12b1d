//! The items of a list, each as soon as nothing can withdraw it.

use super::emitted::EmittedItems;
use super::events::{Events, Update};
use super::reparse_budget::ReparseBudget;
use crate::Structured;
use crate::answer::{self, NextItem, target_of};
use crate::call::{Call, Response};
use crate::chat::{Error, ErrorKind};
use crate::codec::Plan;
use crate::constraint::Constraints;
use crate::convert::Json;
use crate::decode::Input;
use crate::read::{Document, NodeKind};
use crate::scope::Scope;
use crate::send::{EventSender, Signal};
use crate::source::Source;
use futures_util::{StreamExt, stream};
use std::sync::Arc;

impl<'a, T: Structured + Send + 'a> Call<'a, Json<Vec<T>>> {
    /// Sends the call, and yields each item, validated.
    ///
    /// An item comes as soon as it closes where the vendor constrains the output, or under
    /// [`trust_prose`](Self::trust_prose). Otherwise the list may yet turn out to be a draft or an
    /// example, so its items come at the end.
    ///
    /// The items of a source that is read in chunks come once those are merged.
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
        let spec = self.builder.finish();
        let scope = spec.scope();
        let constraints = spec.constraints.clone().unwrap_or_default();
        let events = Arc::<EventSender>::default();
        let source = self.prompt.source.clone();
        let new_list = move |plan| List::new(plan, scope, constraints.clone(), source.clone());
        let mut list = new_list(Plan::PROMPT);
        let batches = spec.watch(
            self.prompt,
            events.clone(),
            move |progress| match progress {
                Update::Signal(Signal::Begin(plan)) => {
                    list = new_list(plan);
                    None
                }
                Update::Signal(Signal::Retry(_) | Signal::End) => None,
                Update::Signal(Signal::Settled(start)) => {
                    list.is_answer = list.start == Some(start);
                    None
                }
                Update::Signal(Signal::Merged(json)) => {
                    list.is_answer = list
                        .emitted
                        .as_ref()
                        .is_some_and(|emitted| emitted.open(&json));
                    None
                }
                Update::Signal(Signal::Text(piece)) => {
                    let items = list.after::<T>(&piece);
                    if items.is_empty() {
                        return None;
                    }
                    events.commit();
                    Some(items.into_iter().map(Ok).collect())
                }
                Update::Finished(outcome) => {
                    match outcome.and_then(|response| list.remainder(response)) {
                        Ok(items) => Some(items.into_iter().map(Ok).collect()),
                        Err(error) => Some(vec![Err(error)]),
                    }
                }
            },
        );
        Events::new(batches.flat_map(stream::iter))
    }
}

/// Where the reading of the list stands, as a byte of the text.
#[derive(Clone, Copy)]
enum Cursor {
    Searching,
    At(usize),
    /// The validation of the whole reply decides the rest.
    Stopped,
}

struct List {
    plan: Plan,
    scope: Scope,
    constraints: Arc<Constraints>,
    emitted: Option<EmittedItems>,
    text: String,
    reparse_budget: ReparseBudget,
    /// Whether text has come that may move the cursor.
    is_due: bool,
    /// Whether the next item is an object or a list, which only a closer can end.
    awaits_closer: bool,
    /// The byte at which the list, or the vendor's wrapper around it, starts.
    start: Option<usize>,
    /// Whether the whole reply has been found to have its answer there.
    is_answer: bool,
    cursor: Cursor,
    handed_over: usize,
}

impl List {
    fn new(
        plan: Plan,
        scope: Scope,
        constraints: Arc<Constraints>,
        source: Option<Source>,
    ) -> Self {
        let may_hand_over = plan.is_constrained() || scope.trusts_prose;
        Self {
            plan,
            scope,
            constraints,
            emitted: source.map(EmittedItems::new),
            text: String::new(),
            reparse_budget: ReparseBudget::new(),
            is_due: false,
            awaits_closer: false,
            start: None,
            is_answer: false,
            cursor: if may_hand_over {
                Cursor::Searching
            } else {
                Cursor::Stopped
            },
            handed_over: 0,
        }
    }

    fn after<T: Structured>(&mut self, piece: &str) -> Vec<T> {
        self.text.push_str(piece);
        self.reparse_budget.earn(piece.len());
        let may_end_container = piece.contains(['}', ']', '｝', '］']);
        let may_end_scalar = !self.awaits_closer && piece.contains(['[', ',', '，']);
        self.is_due |= may_end_container || may_end_scalar;
        let unread = match self.cursor {
            Cursor::Searching => self.text.len(),
            Cursor::At(at) => self.text.len() - at,
            Cursor::Stopped => return Vec::new(),
        };
        let is_within_limit = self.scope.options.admit(&self.text).is_ok();
        if !self.is_due || !is_within_limit || !self.reparse_budget.spend(unread) {
            return Vec::new();
        }
        self.is_due = false;
        if let Cursor::Searching = self.cursor {
            self.find_list::<T>();
        }
        std::iter::from_fn(|| self.next_item()).collect()
    }

    fn find_list<T: Structured>(&mut self) {
        let view = |list: Input<'_>, value_start: usize| {
            let at = list.cx.document.span(list.index).start;
            let is_list = list.node().kind == NodeKind::Array && self.text[at..].starts_with('[');
            let is_bare = self.text[..value_start].trim().is_empty();
            (is_list && (is_bare || !self.scope.options.is_strict())).then_some((value_start, at))
        };
        let target = target_of(Vec::<T>::SHAPE);
        if let Some((start, bracket)) = self.plan.so_far(&self.text, target, &self.scope, view) {
            self.start = Some(start);
            self.cursor = Cursor::At(bracket + 1);
        }
    }

    fn next_item<T: Structured>(&mut self) -> Option<T> {
        let Cursor::At(at) = self.cursor else {
            return None;
        };
        let lift = |document: &mut Document, source: &str, item| match self.plan.reshaping() {
            Some(lowered) => lowered.lift_item(document, source, item),
            None => item,
        };
        let is_first = self.handed_over == 0;
        let admits = |json: &str| {
            let is_quoted = |emitted: &EmittedItems| emitted.admit(json, &self.constraints);
            self.constraints.admits_item(self.handed_over, json)
                && self.emitted.as_ref().is_none_or(is_quoted)
        };
        let has_rules = self.constraints.has_choices() || self.emitted.is_some();
        let admits = has_rules.then_some(&admits as _);
        let rest = &self.text[at..];
        match answer::next_item(rest, is_first, T::decode, &self.scope, &lift, admits) {
            NextItem::Ready { item, len } => {
                self.cursor = Cursor::At(at + len);
                self.awaits_closer = false;
                self.handed_over += 1;
                return Some(item);
            }
            NextItem::Unfinished { is_container } => self.awaits_closer = is_container,
            NextItem::None => self.cursor = Cursor::Stopped,
        }
        None
    }

    /// The items of the valid reply that have not been handed over.
    fn remainder<T>(&self, response: Response<Vec<T>>) -> Result<Vec<T>, Error> {
        let Response {
            mut value,
            attempts,
            usage,
            ..
        } = response;
        let is_another_list = !self.is_answer || value.len() < self.handed_over;
        if self.handed_over > 0 && is_another_list {
            let why = "the items that were handed over turned out not to be the model's answer";
            return Err(Error::new(ErrorKind::Invalid, why)
                .with_attempts(attempts)
                .with_usage(usage));
        }
        Ok(value.split_off(self.handed_over))
    }
}
