//! The log-probabilities of an answer's values, computed from those of the reply's tokens.

use crate::chat::{Reply, Token};
use crate::report::Span;
use crate::value::Answer;

/// Notes the log-probability of each value in the answer's tree, if the reply has tokens that spell its text.
pub(super) fn note_logprobs(reply: &Reply, answer: &mut Answer) {
    if let Some(patched) = &reply.patched {
        if let Some((text, confidence)) = &patched.confidence
            && *text == reply.text
            && let Some(root) = answer.tree_mut()
        {
            confidence.restore(root);
        }
    } else if let Some(sums) = PrefixSums::of(reply)
        && let Some(root) = answer.tree_mut()
    {
        root.visit_mut(&mut |node| {
            node.logprob = node.reply.clone().and_then(|span| sums.over(span));
        });
    }
}

/// The log-probability of a reply's whole text.
pub(crate) fn logprob_of_text(reply: &Reply) -> Option<f64> {
    PrefixSums::of(reply)?.over(0..reply.text.len())
}

/// For each boundary between tokens: its byte, and the sum of the log-probabilities before it.
struct PrefixSums(Vec<(usize, f64)>);

impl PrefixSums {
    fn of(reply: &Reply) -> Option<Self> {
        let spelled = reply.tokens.iter().map(Token::text).flat_map(str::bytes);
        if reply.tokens.is_empty() || !spelled.eq(reply.text.bytes()) {
            return None;
        }
        let (mut at, mut sum) = (0, 0.0);
        let mut boundaries = vec![(at, sum)];
        for token in &reply.tokens {
            at += token.text().len();
            sum += token.logprob();
            boundaries.push((at, sum));
        }
        Some(Self(boundaries))
    }

    /// The sum of the log-probabilities of all tokens that overlap the span.
    fn over(&self, span: Span) -> Option<f64> {
        if span.is_empty() {
            return None;
        }
        let first = self.0.partition_point(|(at, _)| *at <= span.start) - 1;
        let end = self.0.partition_point(|(at, _)| *at < span.end);
        Some(self.0.get(end)?.1 - self.0[first].1)
    }
}
