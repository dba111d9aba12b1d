//! Reading the items of a list, each as soon as nothing can withdraw it.

use super::emitted::EmittedItems;
use super::reparse_budget::ReparseBudget;
use super::updates::{Update, Updates};
use crate::answer::{self, Decoder, NextItem, target_of};
use crate::call::{CallSpec, Response};
use crate::chat::{Error, ErrorKind, Prompt};
use crate::codec::Plan;
use crate::constraint::{Choices, Constraints};
use crate::decode::Input;
use crate::read::{Document, NodeKind};
use crate::scope::Scope;
use crate::send::Signal;
use crate::shape::Shape;
use crate::source::Source;
use crate::value::{Answer, AnswerNode};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

pub(super) enum ItemUpdate {
    /// The last value that was decoded is the next item.
    Item,
    /// The last update. After `Ok`, the converter has the whole list.
    Finished(Result<Response<()>, Error>),
}

/// The stream of a list's items, without their type.
pub(super) struct ItemStream<'a> {
    updates: Updates<'a>,
    list: ListSpec,
    reader: ItemReader,
}

/// The settings that are the same for each reply of the call.
#[derive(Clone)]
struct ListSpec {
    shape: &'static Shape,
    scope: Scope,
    constraints: Arc<Constraints>,
    source: Option<Source>,
}

impl<'a> ItemStream<'a> {
    pub fn new(spec: CallSpec<'a>, prompt: Prompt, shape: &'static Shape) -> Self {
        let list = ListSpec {
            shape,
            scope: spec.scope(),
            constraints: spec.constraints.clone().unwrap_or_default(),
            source: prompt.source.clone(),
        };
        Self {
            updates: Updates::new(spec, prompt),
            reader: ItemReader::new(Plan::PROMPT, false, list.clone()),
            list,
        }
    }

    pub fn poll_next(
        &mut self,
        cx: &mut Context<'_>,
        decoder: Decoder<'_>,
    ) -> Poll<Option<ItemUpdate>> {
        loop {
            if self.reader.next_item(decoder) {
                self.updates.commit();
                return Poll::Ready(Some(ItemUpdate::Item));
            }
            match ready!(self.updates.poll_next(cx)) {
                Some(Update::Signal(signal)) => self.take_in(signal),
                Some(Update::Finished(outcome)) => {
                    return Poll::Ready(Some(ItemUpdate::Finished(outcome)));
                }
                None => return Poll::Ready(None),
            }
        }
    }

    fn take_in(&mut self, signal: Signal) {
        let reader = &mut self.reader;
        match signal {
            Signal::Begin {
                plan,
                may_call_tools,
            } => {
                *reader = ItemReader::new(plan, may_call_tools, self.list.clone());
            }
            Signal::Text(piece) => reader.add_text(&piece),
            Signal::Validated(start) => reader.is_answer = reader.start == Some(start),
            Signal::Preview(json) => reader.go_on_with_merged(json),
            Signal::Merged(json) => {
                reader.go_on_with_merged(json);
                reader.cursor = Cursor::Stopped;
            }
            Signal::Retry(_) | Signal::Step(_) | Signal::End => {}
        }
    }

    /// How many items of the valid list, which has `len` items, have been handed over. Fails if the
    /// items came from another list.
    pub fn emitted_of(&self, len: usize, response: &Response<()>) -> Result<usize, Error> {
        let ItemReader {
            is_answer,
            handed_over,
            ..
        } = self.reader;
        if handed_over == 0 || (is_answer && len >= handed_over) {
            return Ok(handed_over);
        }
        let why = "the items that were handed over turned out not to be the model's answer";
        Err(Error::new(ErrorKind::Invalid, why)
            .with_attempts(response.attempts.clone())
            .with_usage(response.usage))
    }
}

/// Where the reading of the list stands, as a byte of the text.
#[derive(Clone, Copy)]
enum Cursor {
    Searching,
    At(usize),
    /// No more items are streamed. The validation of the whole reply decides the rest.
    Stopped,
}

/// The reading of one reply.
struct ItemReader {
    plan: Plan,
    list: ListSpec,
    emitted: Option<EmittedItems>,
    text: String,
    reparse_budget: ReparseBudget,
    /// Whether text has come that may move the cursor.
    is_due: bool,
    /// Whether the text after the cursor may hold a whole item.
    may_have_item: bool,
    /// Whether the next item is an object or a list, which only a closing bracket can end.
    awaits_closer: bool,
    /// The byte at which the list, or the vendor's wrapper around it, starts.
    start: Option<usize>,
    /// Whether the final answer has been found to start at `start`.
    is_answer: bool,
    /// Whether the text is an answer that was merged from chunks.
    is_merged: bool,
    cursor: Cursor,
    handed_over: usize,
}

impl ItemReader {
    fn new(plan: Plan, may_call_tools: bool, list: ListSpec) -> Self {
        let may_hand_over = !may_call_tools && (plan.is_constrained() || list.scope.trusts_prose);
        Self {
            plan,
            emitted: list.source.clone().map(EmittedItems::new),
            list,
            may_have_item: false,
            text: String::new(),
            reparse_budget: ReparseBudget::new(),
            is_due: false,
            awaits_closer: false,
            start: None,
            is_answer: false,
            is_merged: false,
            cursor: if may_hand_over {
                Cursor::Searching
            } else {
                Cursor::Stopped
            },
            handed_over: 0,
        }
    }

    fn add_text(&mut self, piece: &str) {
        self.text.push_str(piece);
        self.reparse_budget.earn(piece.len());
        let may_end_container = piece.contains(['}', ']', '｝', '］']);
        let may_end_scalar = !self.awaits_closer && piece.contains(['[', ',', '，']);
        self.is_due |= may_end_container || may_end_scalar;
        let unread = match self.cursor {
            Cursor::Searching => self.text.len(),
            Cursor::At(at) => self.text.len() - at,
            Cursor::Stopped => return,
        };
        let is_within_limit = self.list.scope.options.admit(&self.text).is_ok();
        if !self.is_due || !is_within_limit || !self.reparse_budget.spend(unread) {
            return;
        }
        self.is_due = false;
        if let Cursor::Searching = self.cursor {
            self.find_list();
        }
        self.may_have_item = true;
    }

    /// Goes on in the list that the chunks have given so far, after the items that were handed over.
    fn go_on_with_merged(&mut self, json: String) {
        let list = Answer::new(json);
        self.is_answer = self
            .emitted
            .as_ref()
            .is_some_and(|items| items.are_start_of(&list));
        let items = list.tree().map_or(&[][..], AnswerNode::items);
        let last = self
            .handed_over
            .checked_sub(1)
            .and_then(|last| items.get(last));
        self.cursor = match self.is_answer && items.len() > self.handed_over {
            true => Cursor::At(last.map_or(1, |last| last.written.end)),
            false => Cursor::Stopped,
        };
        self.plan = Plan::PROMPT;
        self.text = list.into_json();
        self.is_merged = true;
        self.may_have_item = true;
    }

    fn find_list(&mut self) {
        let mut view = |list: Input<'_>, value_start: usize| {
            let at = list.cx.document.span(list.index).start;
            let is_list = list.node().kind == NodeKind::Array && self.text[at..].starts_with('[');
            let is_bare = self.text[..value_start].trim().is_empty();
            if is_list && (is_bare || !self.list.scope.options.is_strict()) {
                self.start = Some(value_start);
                self.cursor = Cursor::At(at + 1);
            }
        };
        let target = target_of(self.list.shape);
        self.plan
            .so_far(&self.text, target, &self.list.scope, &mut view);
    }

    /// Whether a further item is complete, which `decoder` then has.
    fn next_item(&mut self, decoder: Decoder<'_>) -> bool {
        let (Cursor::At(at), true) = (self.cursor, self.may_have_item) else {
            return false;
        };
        let lift = |document: &mut Document, source: &str, item| match self.plan.reshaping() {
            Some(lowered) => lowered.lift_item(document, source, item),
            None => item,
        };
        let is_first = self.handed_over == 0;
        let constraints = &self.list.constraints;
        let admits = |json: &str| {
            if let Some(emitted) = self.emitted.as_ref().filter(|_| self.is_merged) {
                emitted.add(json);
                return true;
            }
            let item = Answer::new(json.to_owned());
            let steps = [self.handed_over.to_string()];
            let is_chosen = |item| Choices::admit(&constraints.choices, item, &steps);
            let is_quoted = |emitted: &EmittedItems| emitted.admit(&item, constraints);
            item.tree().is_some_and(is_chosen) && self.emitted.as_ref().is_none_or(is_quoted)
        };
        let has_rules = constraints.has_choices() || self.emitted.is_some();
        let admits = has_rules.then_some(&admits as _);
        let rest = &self.text[at..];
        match answer::next_item(rest, is_first, decoder, &self.list.scope, &lift, admits) {
            NextItem::Ready { len } => {
                self.cursor = Cursor::At(at + len);
                self.awaits_closer = false;
                self.handed_over += 1;
                return true;
            }
            NextItem::Unfinished { is_container } => self.awaits_closer = is_container,
            NextItem::None => self.cursor = Cursor::Stopped,
        }
        self.may_have_item = false;
        false
    }
}
