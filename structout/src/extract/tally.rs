//! What the chunks of a source have given so far: their answers, failures and repairs.

use super::chunk_answer::ChunkAnswer;
use super::chunk_call::{ValidAnswer, is_too_long};
use super::schedule::{Schedule, SourceChunk};
use crate::chat::{Error, ErrorKind, Mode, Outlook};
use crate::report::{Repair, Span, united};
use crate::value::AnswerNode;
use std::collections::BTreeMap;

/// The number of failed chunks in a row, or of chunks on which the model does not stop, after which
/// the rest is abandoned, since it would fail too.
const MAX_FAILURES: usize = 8;

#[derive(Default)]
pub(super) struct Tally {
    /// The answers, by their chunks' first and last bytes.
    answers: BTreeMap<(usize, usize), ChunkAnswer>,
    /// The repairs and the mode of each answer, by the byte at which its chunk starts.
    replies: Vec<(usize, Vec<Repair>, Mode)>,
    failures: Vec<(usize, Error)>,
    gaps: Vec<Span>,
    failures_in_a_row: usize,
    too_long_for_good: usize,
    /// The bytes whose chunks have ended.
    pub done: usize,
    /// The end of the bytes from the source's start that all have an answer.
    pub answered_up_to: usize,
}

impl Tally {
    pub fn add_blank(&mut self, chunk: SourceChunk) {
        self.add_node(chunk, AnswerNode::null());
    }

    pub fn add_answer(&mut self, chunk: SourceChunk, answer: ValidAnswer) {
        self.failures_in_a_row = 0;
        let start = chunk.view.span().start;
        self.replies.push((start, answer.repairs, answer.mode));
        self.add_node(chunk, answer.node);
    }

    fn add_node(&mut self, chunk: SourceChunk, root: AnswerNode) {
        let span = chunk.view.span();
        self.done += span.len();
        if span.is_empty() {
            return;
        }
        let answer = ChunkAnswer::new(chunk.view, chunk.size, root);
        self.answers.insert((span.start, span.end), answer);
        for (&(start, end), _) in self.answers.range((self.answered_up_to, 0)..) {
            if start > self.answered_up_to {
                break;
            }
            self.answered_up_to = end;
        }
    }

    /// Whether a chunk that was too long is worth splitting. Once a chunk has been too long at the
    /// smallest size, the call fails anyway, and a model that never stops would be paid at each size.
    pub fn may_split(&self) -> bool {
        self.too_long_for_good == 0
    }

    pub fn add_failed_chunk(&mut self, chunk: &SourceChunk, error: Error, schedule: &mut Schedule) {
        let span = chunk.view.span();
        self.done += span.len();
        self.failures_in_a_row += 1;
        self.too_long_for_good += usize::from(is_too_long(&error));
        let will_last = error.outlook() == Outlook::Lasting || error.kind() == ErrorKind::Budget;
        if will_last || self.failures_in_a_row.max(self.too_long_for_good) >= MAX_FAILURES {
            self.gaps.extend(schedule.abandon());
        }
        self.add_failure(span, error);
    }

    pub fn add_failure(&mut self, span: Span, error: Error) {
        self.failures.push((span.start, error));
        self.gaps.push(span);
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// The answers of the chunks that end by byte `end`, in the source's order.
    pub fn answers_up_to(&self, end: usize) -> Vec<&ChunkAnswer> {
        let answers = self.answers.values();
        answers
            .take_while(|answer| answer.span().end <= end)
            .collect()
    }

    /// The error that the call ends with, which names the bytes of all chunks that failed.
    pub fn take_failure(&mut self) -> Option<Error> {
        // An error that would stop a batch must not be hidden by an earlier one.
        let rank = |(start, error): &(usize, Error)| (error.outlook() != Outlook::Lasting, *start);
        let (_, error) = self.failures.drain(..).min_by_key(rank)?;
        Some(error.with_gaps(united(std::mem::take(&mut self.gaps))))
    }

    /// The repairs of all answers, and the mode of the first.
    pub fn take_repairs(&mut self) -> (Vec<Repair>, Mode) {
        self.replies.sort_by_key(|(start, ..)| *start);
        let mode = self
            .replies
            .first()
            .map_or(Mode::Prompt, |(.., mode)| *mode);
        let repairs = self.replies.drain(..).flat_map(|(_, repairs, _)| repairs);
        // The repairs' paths and spans are dropped, since they refer to one chunk's reply.
        let of_whole = |repair: Repair| Repair::of_whole(repair.kind, None);
        (repairs.map(of_whole).collect(), mode)
    }
}
