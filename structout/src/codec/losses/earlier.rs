//! What an invalid reply had right.

use crate::chat::Reply;
use crate::codec::patch::InvalidAnswer;
use crate::codec::plan::Plan;
use crate::codec::request::Codec;
use crate::codec::verdict::{Rejection, Verdict};
use crate::decode::{Input, Style};
use crate::read::{NodeKind, flags};
use crate::report::{ParseError, Violation, ViolationKind, steps_of};
use crate::value::{Answer, AnswerNode, Content};
use std::collections::HashMap;

/// An invalid answer, and where its faults are.
pub(crate) struct EarlierAnswer {
    pub(super) root: AnswerNode,
    pub(super) faults: FaultTree,
}

#[derive(Default)]
pub(super) struct FaultTree {
    pub kinds: Vec<ViolationKind>,
    pub below: HashMap<String, FaultTree>,
}

impl Codec<'_> {
    /// The verdict's answer, if it is plainly the model's answer and only has faults.
    pub fn earlier_answer(
        &self,
        plan: &Plan,
        reply: &Reply,
        verdict: &Verdict,
    ) -> Option<EarlierAnswer> {
        let Err(Rejection::Invalid(error)) = &verdict.outcome else {
            return None;
        };
        let is_unclear = |fault: &Violation| {
            matches!(
                fault.kind(),
                ViolationKind::Ambiguous | ViolationKind::NoAnswer
            )
        };
        if error.violations().iter().any(is_unclear) {
            return None;
        }
        let Some(root) = verdict.answer.as_ref().and_then(Answer::tree) else {
            return self.start_of(plan, reply);
        };
        let schema = self.constraints.schema.as_ref()?.compiled()?;
        // Past the limit on violations, no row is known to be sound.
        if error.violations().len() >= ParseError::MAX_VIOLATIONS {
            return None;
        }
        let mut faults = FaultTree::default();
        for fault in error.violations() {
            let mut places =
                Vec::from_iter(fault.causes.0.iter().filter_map(|cause| steps_of(cause)));
            if places.is_empty() {
                places.push(InvalidAnswer { root, schema }.steps_to(fault));
            }
            for steps in places {
                let tree = steps.into_iter().fold(&mut faults, |tree, step| {
                    tree.below.entry(step).or_default()
                });
                tree.kinds.push(fault.kind());
            }
        }
        let root = root.clone();
        Some(EarlierAnswer { root, faults })
    }

    /// What a reply had before its JSON broke off. Asked again, a model may send only the rest.
    fn start_of(&self, plan: &Plan, reply: &Reply) -> Option<EarlierAnswer> {
        let target = self.converter.syntax()?.target();
        let mut root = None;
        plan.so_far(&reply.text, target, &self.scope, &mut |input, _| {
            root = whole_rows_in(input)
        });
        let faults = FaultTree::default();
        Some(EarlierAnswer {
            root: root?,
            faults,
        })
    }
}

/// The whole rows of each list in a value that breaks off.
fn whole_rows_in(input: Input<'_>) -> Option<AnswerNode> {
    let children = input.tree().children(input.index);
    match input.node().kind {
        NodeKind::Array => {
            let items = children.map(|item| input.at(item, None));
            let is_whole = |item: &Input<'_>| {
                let is_value = !matches!(item.node().kind, NodeKind::Word | NodeKind::Missing);
                is_value && !item.node().has(flags::OPEN)
            };
            let parse = |item: Input<'_>| {
                AnswerNode::parse(&item.cx.json(item.index, Style::AsWritten), usize::MAX)
            };
            Some(Content::List(items.filter(is_whole).filter_map(parse).collect()).into())
        }
        NodeKind::Object => {
            let member = |key| {
                Some((
                    input.tree().text(key).into_owned(),
                    whole_rows_in(input.at(key + 1, None))?,
                ))
            };
            Some(Content::Object(children.filter_map(member).collect()).into())
        }
        _ => None,
    }
}
