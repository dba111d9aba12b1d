//! Deciding when a reply that is still arriving shows something new.

use super::reparse_budget::ReparseBudget;
use super::updates::{Update, Updates};
use crate::call::{CallSpec, Response};
use crate::chat::{Error, ErrorKind, Prompt};
use crate::codec::Plan;
use crate::converter::{AnyJson, ErasedConverter};
use crate::decode::Input;
use crate::read::{Node, NodeKind, flags};
use crate::scope::Scope;
use crate::send::Signal;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

/// Builds the partial value of what has arrived, and keeps it. Gives whether there is one.
pub(crate) type PartialBuilder<'a> = &'a mut dyn FnMut(Input<'_>) -> bool;

/// An [`Event`](super::Event) without its type.
pub(crate) enum Snapshot {
    /// The [`PartialBuilder`] has the value so far.
    Partial,
    Retry(Error),
    /// The last event. After `Ok`, the converter has the value.
    Finished(Result<Response<()>, Error>),
}

pub(crate) struct Snapshots<'a> {
    updates: Updates<'a>,
    converter: Arc<dyn ErasedConverter + 'a>,
    scope: Scope,
    reply: ReplySoFar,
}

struct ReplySoFar {
    plan: Plan,
    text: String,
    reparse_budget: ReparseBudget,
    /// The extent of the last partial value that was shown.
    shown: Option<Extent>,
}

/// How much of a value has arrived.
#[derive(Clone, Copy, PartialEq)]
struct Extent {
    /// The byte at which the value starts.
    start: usize,
    /// The number of the value's parts that have begun, plus the number that have ended.
    steps: usize,
    last_string_len: usize,
}

impl<'a> Snapshots<'a> {
    pub fn new(spec: CallSpec<'a>, prompt: Prompt) -> Self {
        Self {
            converter: spec.converter.clone(),
            scope: spec.scope(),
            updates: Updates::new(spec, prompt),
            reply: ReplySoFar::new(Plan::PROMPT),
        }
    }

    pub fn poll_next(
        &mut self,
        cx: &mut Context<'_>,
        build: PartialBuilder<'_>,
    ) -> Poll<Option<Snapshot>> {
        while let Some(update) = ready!(self.updates.poll_next(cx)) {
            let snapshot = match update {
                Update::Signal(signal) => self.after(signal, build),
                Update::Finished(outcome) => Some(Snapshot::Finished(outcome)),
            };
            if snapshot.is_some() {
                return Poll::Ready(snapshot);
            }
        }
        Poll::Ready(None)
    }

    fn after(&mut self, signal: Signal, build: PartialBuilder<'_>) -> Option<Snapshot> {
        match signal {
            Signal::Begin { plan, .. } => {
                self.reply = ReplySoFar::new(plan);
                None
            }
            Signal::Text(piece) => self.after_text(&piece, build),
            Signal::End => self.look(build),
            Signal::Validated(start) => {
                self.reply.shown.filter(|shown| shown.start != start)?;
                self.withdraw()
            }
            Signal::Preview(json) | Signal::Merged(json) => {
                self.reply = ReplySoFar::new(Plan::PROMPT);
                self.after_text(&json, build)
            }
            Signal::Retry(why) => Some(Snapshot::Retry(why)),
            Signal::Step(why) => self.reply.shown.map(|_| Snapshot::Retry(why)),
        }
    }

    fn after_text(&mut self, piece: &str, build: PartialBuilder<'_>) -> Option<Snapshot> {
        let reply = &mut self.reply;
        reply.text.push_str(piece);
        reply.reparse_budget.earn(piece.len());
        if !reply.reparse_budget.spend(reply.text.len()) {
            return None;
        }
        self.look(build)
    }

    /// The event for what is new in the text.
    fn look(&mut self, build: PartialBuilder<'_>) -> Option<Snapshot> {
        let ReplySoFar {
            plan, text, shown, ..
        } = &mut self.reply;
        let target = self.converter.syntax().unwrap_or(&AnyJson).target();
        let mut found = None;
        plan.so_far(text, target, &self.scope, &mut |input, start| {
            let extent = Extent::of(input, start);
            found = Some((extent, *shown != Some(extent) && build(input)));
        });
        match (*shown, found) {
            (Some(shown), Some((extent, _))) if shown.start != extent.start => self.withdraw(),
            (_, Some((extent, true))) => {
                *shown = Some(extent);
                Some(Snapshot::Partial)
            }
            (Some(_), None) => self.withdraw(),
            _ => None,
        }
    }

    /// The event for a value that was shown and has turned into reasoning, or into part of a sentence.
    fn withdraw(&mut self) -> Option<Snapshot> {
        self.reply.shown = None;
        let why = "the value so far has turned out not to be the model's answer";
        Some(Snapshot::Retry(Error::new(ErrorKind::Invalid, why)))
    }
}

impl ReplySoFar {
    fn new(plan: Plan) -> Self {
        Self {
            plan,
            text: String::new(),
            reparse_budget: ReparseBudget::new(),
            shown: None,
        }
    }
}

impl Extent {
    fn of(input: Input<'_>, start: usize) -> Self {
        let can_show = |node: &&Node| match node.kind {
            _ if node.has(flags::KEY) => false,
            NodeKind::Missing => false,
            NodeKind::Number | NodeKind::Word => !node.has(flags::OPEN),
            _ => true,
        };
        let mut nodes = input.tree().subtree(input.index).iter().filter(can_show);
        let steps_of = |node: &Node| if node.has(flags::OPEN) { 1 } else { 2 };
        let steps = nodes.clone().map(steps_of).sum();
        let last = nodes
            .next_back()
            .filter(|node| node.kind == NodeKind::String);
        Self {
            start,
            steps,
            last_string_len: last.map_or(0, |node| input.tree().raw(*node).len()),
        }
    }
}
