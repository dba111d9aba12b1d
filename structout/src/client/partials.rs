//! Typed snapshots of a reply that is still arriving.

use super::backend::Plan;
use super::events::Progress;
use super::feed::Signal;
use super::{Call, Event, Events};
use crate::convert::Json;
use crate::error::Error;
use crate::parse::{self, ParseOptions};
use crate::read::{Node, NodeKind, Tree, flags};
use crate::{Partial, Structured};
use std::cell::Cell;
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
        let options = self.options();
        let mut snapshots = Snapshots::new(Plan::PROMPT);
        Events::new(self.watch(Arc::default(), move |progress| {
            match progress {
                Progress::Signal(Signal::Begin(plan)) => {
                    snapshots = Snapshots::new(plan);
                    None
                }
                Progress::Signal(Signal::Text(piece)) => snapshots
                    .after::<T>(&piece, &options)
                    .map(Event::Partial)
                    .map(Ok),
                Progress::Signal(Signal::Retry(why)) => Some(Ok(Event::Retry(why))),
                Progress::Finished(outcome) => Some(outcome.map(Event::Done)),
            }
        }))
    }
}

/// Rations the rereading of a growing text, so that all of it takes linear time.
pub(super) struct Allowance(usize);

impl Allowance {
    /// How often each byte may be read.
    const RATE: usize = 24;

    pub fn new() -> Self {
        Self(2 << 20)
    }

    pub fn earn(&mut self, new_bytes: usize) {
        self.0 = self.0.saturating_add(new_bytes * Self::RATE);
    }

    pub fn spend(&mut self, bytes: usize) -> bool {
        self.0
            .checked_sub(bytes)
            .map(|rest| self.0 = rest)
            .is_some()
    }
}

struct Snapshots {
    plan: Plan,
    text: String,
    allowance: Allowance,
    shown: Cell<(usize, usize)>,
}

impl Snapshots {
    fn new(plan: Plan) -> Self {
        Self {
            plan,
            text: String::new(),
            allowance: Allowance::new(),
            shown: Cell::new((0, 0)),
        }
    }

    fn after<T: Structured>(&mut self, piece: &str, options: &ParseOptions) -> Option<Partial<T>> {
        self.text.push_str(piece);
        self.allowance.earn(piece.len());
        if !self.allowance.spend(self.text.len()) {
            return None;
        }
        let json = self
            .plan
            .lowered
            .as_ref()
            .map_or(self.text.as_str().into(), |lowered| {
                lowered.lift_so_far(&self.text, options)
            });
        parse::answer_so_far(&json, options, T::SHAPE, |input, _| {
            let extent = extent(input.tree());
            (self.shown.replace(extent) != extent).then(|| T::partial(input))?
        })
    }
}

/// How many values have ended or can show early, and how long the last one is.
fn extent(tree: Tree<'_>) -> (usize, usize) {
    let can_show = |node: &&Node| match node.kind {
        _ if node.has(flags::KEY) => false,
        NodeKind::Missing => false,
        NodeKind::Number | NodeKind::Word => !node.has(flags::OPEN),
        _ => true,
    };
    let steps = tree
        .nodes
        .iter()
        .filter(can_show)
        .map(|node| 1 + usize::from(!node.has(flags::OPEN)))
        .sum();
    let last = tree
        .nodes
        .iter()
        .rfind(can_show)
        .filter(|node| node.kind == NodeKind::String);
    (steps, last.map_or(0, |node| tree.raw(*node).len()))
}
