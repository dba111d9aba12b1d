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

/// A further rule on a chunk's answer. It gives the message for the model if the answer breaks it.
pub(super) type AnswerCheck<'a> = &'a (dyn Fn(&AnswerNode) -> Option<String> + Sync);

/// Stands in for the user's converter on a chunk. It produces no value, since only the answer's tree is
/// merged.
pub(super) struct ChunkConverter<'a> {
    pub whole: &'a dyn ErasedConverter,
    pub merge_plan: &'a MergePlan,
    /// The schema of a chunk's answer.
    pub schema: &'a str,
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
            let mut relaxations = Relaxations::default();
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
        let message = self.0.check.and_then(|check| check(answer?.tree()?));
        results
            .faults
            .extend(message.map(|message| Violation::new("", message)));
    }

    fn hand_over(&mut self) {}
}

/// The nodes of a chunk's reply at which some rules are relaxed, since only the merged answer can meet them.
#[derive(Default)]
struct Relaxations {
    containers: HashSet<u32>,
    nulls: HashSet<u32>,
}

impl Relaxations {
    fn add(&mut self, input: Input<'_>, merge_plan: &MergePlan, names: &Normalizer<'_>) {
        match (input.node().kind, &merge_plan.kind) {
            _ if input.is_null() => _ = self.nulls.insert(input.index),
            (NodeKind::Array, MergeKind::List { .. }) => _ = self.containers.insert(input.index),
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

    fn forgives(&self, node: u32, kind: ViolationKind) -> bool {
        use ViolationKind::{Custom, Length, Missing};
        let is_of_whole = matches!(kind, Missing | Length | Custom);
        self.nulls.contains(&node) || (is_of_whole && self.containers.contains(&node))
    }
}
