//! Typed snapshots of a reply that is still arriving.

use super::events::{Event, Events, Update};
use super::reparse_budget::ReparseBudget;
use crate::Structured;
use crate::answer::target_of;
use crate::call::Call;
use crate::chat::{Error, ErrorKind};
use crate::codec::Plan;
use crate::convert::Json;
use crate::decode::Input;
use crate::read::{Node, NodeKind, flags};
use crate::scope::Scope;
use crate::send::Signal;
use std::sync::Arc;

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
        let spec = self.builder.finish();
        let scope = spec.scope();
        let mut snapshots = Snapshots::new(Plan::PROMPT, scope);
        Events::new(spec.watch(
            self.prompt,
            Arc::default(),
            move |progress| match progress {
                Update::Signal(Signal::Begin(plan)) => {
                    snapshots = Snapshots::new(plan, scope);
                    None
                }
                Update::Signal(Signal::Text(piece)) => snapshots.after(&piece).map(Ok),
                Update::Signal(Signal::End) => snapshots.look().map(Ok),
                Update::Signal(Signal::Settled(start)) => snapshots.settle(start).map(Ok),
                Update::Signal(Signal::Merged(json)) => {
                    snapshots = Snapshots::new(Plan::PROMPT, scope);
                    snapshots.after(&json).map(Ok)
                }
                Update::Signal(Signal::Retry(why)) => Some(Ok(Event::Retry(why))),
                Update::Finished(outcome) => Some(outcome.map(Event::Done)),
            },
        ))
    }
}

struct Snapshots {
    plan: Plan,
    scope: Scope,
    text: String,
    reparse_budget: ReparseBudget,
    shown: Option<Extent>,
}

/// How much of a value can show.
#[derive(Clone, Copy, PartialEq)]
struct Extent {
    /// The byte at which it starts.
    start: usize,
    /// How many of its parts have begun, and how many have ended.
    steps: usize,
    last_string_len: usize,
}

impl Snapshots {
    fn new(plan: Plan, scope: Scope) -> Self {
        Self {
            plan,
            scope,
            text: String::new(),
            reparse_budget: ReparseBudget::new(),
            shown: None,
        }
    }

    fn after<T: Structured>(&mut self, piece: &str) -> Option<Event<T>> {
        self.text.push_str(piece);
        self.reparse_budget.earn(piece.len());
        if !self.reparse_budget.spend(self.text.len()) {
            return None;
        }
        self.look()
    }

    /// The event for what is new in the text.
    fn look<T: Structured>(&mut self) -> Option<Event<T>> {
        let shown = self.shown;
        let view = |input: Input<'_>, start| {
            let extent = Extent::of(input, start);
            let is_new = shown != Some(extent);
            Some((extent, is_new.then(|| T::partial(input)).flatten()))
        };
        let found = self
            .plan
            .so_far(&self.text, target_of(T::SHAPE), &self.scope, view);
        match (shown, found) {
            (Some(shown), Some((extent, _))) if shown.start != extent.start => self.withdraw(),
            (_, Some((extent, partial))) => {
                let partial = partial?;
                self.shown = Some(extent);
                Some(Event::Partial(partial))
            }
            (Some(_), None) => self.withdraw(),
            (None, None) => None,
        }
    }

    fn settle<T: Structured>(&mut self, start: usize) -> Option<Event<T>> {
        self.shown.filter(|shown| shown.start != start)?;
        self.withdraw()
    }

    /// The value that was shown has turned into reasoning, or into part of a sentence.
    fn withdraw<T: Structured>(&mut self) -> Option<Event<T>> {
        self.shown = None;
        let why = "the value so far has turned out not to be the model's answer";
        Some(Event::Retry(Error::new(ErrorKind::Invalid, why)))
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
