//! The probabilities of an answer's values, in the form that a response or a reply stores.

use super::node::{AnswerNode, Content};
use crate::report::steps_of;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The log-probability of a value, and of each of its parts by key or index.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Confidence {
    pub logprob: Option<f64>,
    /// The share of the votes that have the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<f64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, Confidence>,
}

// Its numbers are shares, or sums of the tokens' log-probabilities, and so never NaN.
impl Eq for Confidence {}

impl Confidence {
    /// The probabilities of a tree. `None` if none of its values has one.
    pub fn of(root: &AnswerNode) -> Option<Self> {
        let mut has_any = false;
        root.visit(&mut |node| has_any |= node.logprob.is_some());
        has_any.then(|| Self::of_node(root))
    }

    fn of_node(node: &AnswerNode) -> Self {
        let parts = node.parts();
        let parts = parts.map(|(step, part)| (step.into_owned(), Self::of_node(part)));
        Self {
            logprob: node.logprob,
            agreement: None,
            parts: parts.collect(),
        }
    }

    /// Gives the nodes of a tree their probabilities back.
    pub fn restore(&self, node: &mut AnswerNode) {
        node.logprob = self.logprob;
        let restore_part = |step: &str, part: &mut AnswerNode| {
            if let Some(own) = self.parts.get(step) {
                own.restore(part);
            }
        };
        match &mut node.content {
            Content::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    restore_part(&index.to_string(), item);
                }
            }
            Content::Object(members) => {
                for (key, value) in members {
                    restore_part(key, value);
                }
            }
            _ => {}
        }
    }

    pub fn probability_at(&self, pointer: &str) -> Option<f64> {
        let mut steps = steps_of(pointer)?.into_iter();
        let part = steps.try_fold(self, |whole, step| whole.parts.get(&step))?;
        part.agreement
            .or(part.logprob.map(|logprob| logprob.exp().min(1.0)))
    }

    #[cfg(feature = "eval")]
    pub fn set_agreement(&mut self, pointer: &str, share: f64) {
        let steps = steps_of(pointer).unwrap_or_default().into_iter();
        let part = steps.fold(self, |whole, step| whole.parts.entry(step).or_default());
        part.agreement = Some(share);
    }
}
