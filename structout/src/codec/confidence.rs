//! From the probabilities of a reply's tokens to those of its values.

use crate::answer::OwnForm;
use crate::chat::{Confidence, Reply, Token};
use crate::read::Outline;
use crate::report::Span;

/// `None` unless the reply has tokens that spell its text.
pub(crate) fn of_answer(reply: &Reply, answer: &OwnForm) -> Option<Confidence> {
    if let Some(patched) = &reply.patched {
        let (text, confidence) = patched.confidence.as_ref()?;
        return (*text == reply.text).then(|| confidence.clone());
    }
    let sums = Sums::of(reply)?;
    let outline = Outline::of(&answer.json)?;
    Some(of_node(Outline::ROOT, &outline, answer, &sums))
}

pub(crate) fn of_text(reply: &Reply) -> Option<Confidence> {
    Some(Confidence {
        logprob: Sums::of(reply)?.over(0..reply.text.len()),
        ..Confidence::default()
    })
}

fn of_node(node: u32, outline: &Outline<'_>, answer: &OwnForm, sums: &Sums) -> Confidence {
    let mut confidence = Confidence {
        logprob: answer.origin(node).and_then(|span| sums.over(span)),
        ..Confidence::default()
    };
    for (step, part) in outline.parts(node) {
        let part = of_node(part, outline, answer, sums);
        confidence.parts.insert(step.into_owned(), part);
    }
    confidence
}

/// For each boundary between tokens: its byte, and the sum of the logarithms before it.
struct Sums(Vec<(usize, f64)>);

impl Sums {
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

    /// The sum for each token that has a byte in the span.
    fn over(&self, span: Span) -> Option<f64> {
        if span.is_empty() {
            return None;
        }
        let first = self.0.partition_point(|(at, _)| *at <= span.start) - 1;
        let end = self.0.partition_point(|(at, _)| *at < span.end);
        Some(self.0.get(end)?.1 - self.0[first].1)
    }
}
