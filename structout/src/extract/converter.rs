//! A converter for one chunk, whose answer may leave out any field.
//!
//! The type's own decoder reads the reply, and violations of rules that only the merged answer can meet
//! are ignored.

use crate::answer::{Syntax, parse_with};
use crate::converter::{AnyJson, CheckResults, ErasedConverter, ValueSlot, decode_any_json};
use crate::decode::{Decoded, Edit, Input, Normalizer};
use crate::draft::{Lines, Target};
use crate::read::NodeKind;
use crate::report::{ParseError, Repair, Violation, ViolationKind};
use crate::schema::{MergeKind, MergePlan};
use crate::scope::{Detail, ParseOptions};
use crate::value::{Answer, AnswerNode};
use std::borrow::Cow;
use std::collections::HashSet;

/// A further rule on a chunk's answer. It gives the answer's faults.
pub(super) type AnswerCheck<'a> = &'a (dyn Fn(&AnswerNode) -> Vec<Violation> + Sync);

/// Stands in for the user's converter on a chunk. It produces no value, since only the answer's tree is
/// merged.
pub(super) struct ChunkConverter<'a> {
    pub whole: &'a dyn ErasedConverter,
    pub merge_plan: &'a MergePlan,
    /// The schema of a chunk's answer.
    pub schema: &'a str,
    /// Whether the source goes on before the chunk, and after it. The first or last item of a list may
    /// then be incomplete.
    pub cut_ends: [bool; 2],
    pub check: Option<AnswerCheck<'a>>,
}

impl ChunkConverter<'_> {
    fn whole_syntax(&self) -> &dyn Syntax {
        self.whole.syntax().unwrap_or(&AnyJson)
    }
}

impl ErasedConverter for ChunkConverter<'_> {
    fn format(&self) -> Cow<'_, str> {
        self.whole.format()
    }

    fn schema(&self) -> Option<&str> {
        self.whole.schema().map(|_| self.schema)
    }

    fn syntax(&self) -> Option<&dyn Syntax> {
        Some(self)
    }

    fn new_slot(&self) -> Box<dyn ValueSlot<'_> + '_> {
        Box::new(ChunkSlot(self))
    }
}

impl Syntax for ChunkConverter<'_> {
    fn target(&self) -> Target<'_> {
        self.whole_syntax().target()
    }

    fn lines(&self) -> Option<&dyn Lines> {
        self.whole_syntax().lines()
    }

    fn answer_schema(&self) -> Option<&str> {
        Some(self.schema)
    }

    fn write(&self, value: &AnswerNode) -> String {
        self.whole_syntax().write(value)
    }
}

struct ChunkSlot<'c>(&'c ChunkConverter<'c>);

impl<'c> ValueSlot<'c> for ChunkSlot<'c> {
    fn decode(&self, input: Input<'_>) -> Decoded<()> {
        let Self(converter) = self;
        let cx = input.cx;
        let mark = cx.mark();
        let outcome = match converter.whole.syntax() {
            Some(_) => converter.whole.new_slot().decode(input),
            None => decode_any_json(input),
        };
        if outcome.is_err() {
            let mut relaxations = Relaxations {
                cut_ends: converter.cut_ends,
                ..Relaxations::default()
            };
            relaxations.add(input, converter.merge_plan, &cx.normalizer(mark));
            let forgiven = cx.forgive(mark, |node, kind| relaxations.forgives(node, kind))?;
            for node in forgiven
                .into_iter()
                .filter(|node| relaxations.nulls.contains(node))
            {
                cx.fix(node, None, Edit::Json("null".into()));
            }
        }
        Ok(())
    }

    fn parse(&self, text: &str, options: &ParseOptions) -> Result<Vec<Repair>, ParseError> {
        let decoder = |input: Input<'_>| self.decode(input);
        Ok(parse_with(text, self.0, &decoder, options, Detail::Repairs)?.repairs)
    }

    fn clear(&mut self) {}

    fn has_only_undeclared_keys(&self) -> bool {
        false
    }

    fn check(&self, answer: Option<&Answer>, results: &mut CheckResults<'c>) {
        if let Some((check, root)) = self.0.check.zip(answer.and_then(Answer::tree)) {
            results.faults.extend(check(root));
        }
    }

    fn hand_over(&mut self) {}
}

/// The nodes of a chunk's reply at which some rules are relaxed, since only the merged answer can meet them.
#[derive(Default)]
struct Relaxations {
    cut_ends: [bool; 2],
    containers: HashSet<u32>,
    nulls: HashSet<u32>,
}

impl Relaxations {
    fn add(&mut self, input: Input<'_>, merge_plan: &MergePlan, names: &Normalizer<'_>) {
        match (input.node().kind, &merge_plan.kind) {
            _ if input.is_null() => _ = self.nulls.insert(input.index),
            (NodeKind::Array, MergeKind::List { .. }) => self.add_incomplete(input),
            (NodeKind::Object, MergeKind::Single { has_list: true }) => self.add_incomplete(input),
            (NodeKind::Object, MergeKind::Members { .. }) => {
                self.containers.insert(input.index);
                for key in input.tree().children(input.index) {
                    self.add(
                        input.at(key + 1, None),
                        merge_plan.member(&names.key(key)),
                        names,
                    );
                }
            }
            _ => {}
        }
    }

    /// Adds a value of which the chunk may have only a part. In a list, that goes for the items at the cuts.
    fn add_incomplete(&mut self, input: Input<'_>) {
        let children = || input.tree().children(input.index);
        match input.node().kind {
            _ if input.is_null() => _ = self.nulls.insert(input.index),
            NodeKind::Object => {
                self.containers.insert(input.index);
                children().for_each(|key| self.add_incomplete(input.at(key + 1, None)));
            }
            NodeKind::Array => {
                self.containers.insert(input.index);
                let [first, last] = self.cut_ends;
                let first = children().next().filter(|_| first);
                let last = children()
                    .last()
                    .filter(|item| last && Some(*item) != first);
                let items = first
                    .into_iter()
                    .chain(last)
                    .map(|item| input.at(item, None));
                items
                    .filter(has_value)
                    .for_each(|item| self.add_incomplete(item));
            }
            _ => {}
        }
    }

    fn forgives(&self, node: u32, kind: ViolationKind) -> bool {
        use ViolationKind::{Custom, Length, Missing};
        let is_of_whole = matches!(kind, Missing | Length | Custom);
        self.nulls.contains(&node) || (is_of_whole && self.containers.contains(&node))
    }
}

/// Whether the item is an object with some value in it.
fn has_value(item: &Input<'_>) -> bool {
    let mut keys = item.tree().children(item.index);
    item.node().kind == NodeKind::Object && keys.any(|key| !item.at(key + 1, None).is_null())
}
