//! Closing questions: asking the model about the values that the chunks' answers do not settle, and about
//! the faults of the merged answer.

mod faults;
mod question;
mod reply;

use super::chunk_answer::ChunkAnswer;
use super::chunk_call::ChunkCalls;
use super::merge::{Candidate, Dispute, Merged, Step};
use super::schedule::ChunkSize;
use crate::chat::{Error, ErrorKind};
use crate::report::{ParseError, Violation};
use crate::value::{AnswerNode, Content};
use futures_util::{StreamExt, TryStreamExt, stream};
use question::{Entry, Question};
use std::collections::HashSet;

pub(super) struct Closing<'a> {
    pub calls: &'a ChunkCalls<'a>,
    pub size: ChunkSize,
    pub chunks: Vec<&'a ChunkAnswer>,
}

impl Closing<'_> {
    /// Settles all disputes, in one question if they fit. Candidates that do not are compared in rounds.
    /// Each round takes all disputes together, so that in a deferred batch they share a job.
    pub async fn settle(&self, merged: &mut Merged) -> Result<(), Error> {
        loop {
            let questions = Question::next_round(&mut merged.disputes, self.size.of_window());
            if questions.is_empty() {
                break;
            }
            let asked: Vec<_> = questions
                .into_iter()
                .map(|question| self.ask(question, merged))
                .collect();
            let answers = stream::iter(asked).buffered(self.calls.policy().concurrency);
            for entry in answers.try_concat().await? {
                let dispute = &mut merged.disputes[entry.dispute];
                dispute.candidates.extend(entry.candidates);
                dispute.faults.extend(entry.faults);
            }
        }
        while let Some(dispute) = merged.disputes.pop() {
            put_winner(dispute, &mut merged.answer)?;
        }
        Ok(())
    }

    /// Makes a dispute of each fault of the merged answer. Returns `false` if some fault is one that no
    /// question can mend.
    pub fn reopen(&self, merged: &mut Merged, violations: &[Violation]) -> bool {
        let disputes = faults::disputes_of(violations, &merged.answer, self);
        merged.disputes = disputes.unwrap_or_default();
        !merged.disputes.is_empty()
    }

    /// The question's entries, each with the model's value as its one candidate. An entry that the model
    /// has passed over stays as it is.
    async fn ask(&self, mut question: Question, merged: &Merged) -> Result<Vec<Entry>, Error> {
        if !question.is_open() {
            return Ok(question.entries);
        }
        let calls = self.calls;
        let passages = question.passages(calls.source);
        let prompt = calls.prompt_with(Some(passages.clone()));
        let prompt = prompt.and(question.text(&merged.answer));
        let quotes = calls.router.codec.constraints.quotes.as_deref();
        let winners_in = |reply: &AnswerNode| {
            reply::winners(&question, reply, &merged.answer, quotes, &passages)
        };
        let check = |reply: &AnswerNode| winners_in(reply).err().unwrap_or_default();
        let cached = calls.router.context.transport.cached_route(&prompt);
        let outcome = calls.ask(&prompt, cached, Some(&check)).await;
        calls.router.stats.record(outcome.attempts);
        let reply = outcome
            .result
            .map_err(|error| explained(error, &question))?;
        let winners =
            winners_in(&reply.node).map_err(|faults| Error::from(ParseError::from_iter(faults)))?;
        let lengths = merged.has_repeats.then(|| list_lengths(&merged.answer));
        for (entry, winner) in question.entries.iter_mut().zip(winners) {
            let Some(node) = winner else { continue };
            if lengths
                .as_ref()
                .is_some_and(|lengths| is_doubtful_sum(&node, entry, lengths))
            {
                let why = format!(
                    "`{}` cannot be added up, since the model has counted some items for two chunks",
                    entry.pointer()
                );
                return Err(Error::new(ErrorKind::Invalid, why));
            }
            entry.settle(node);
        }
        Ok(question.entries)
    }
}

fn explained(error: Error, question: &Question) -> Error {
    if error.kind() != ErrorKind::ContextTooLong {
        return error;
    }
    let pointer = question
        .entries
        .first()
        .map(Entry::pointer)
        .unwrap_or_default();
    let why = format!("the chunks' values for `{pointer}` do not fit the context together");
    Error::new(error.kind(), why).with_source(error)
}

fn list_lengths(answer: &AnswerNode) -> HashSet<String> {
    let mut lengths = HashSet::new();
    answer
        .visit(&mut |node| lengths.extend(node.is_list().then(|| node.items().len().to_string())));
    lengths
}

/// Whether `winner` has a free number that no chunk gave, and that is not the length of a joined list.
fn is_doubtful_sum(winner: &AnswerNode, entry: &Entry, list_lengths: &HashSet<String>) -> bool {
    let given = entry
        .candidates
        .iter()
        .flat_map(|candidate| candidate.node.scalars());
    let given: HashSet<_> = given.map(AnswerNode::canonical).collect();
    let is_new = |scalar: &&AnswerNode| {
        let is_free_number =
            matches!(scalar.content, Content::Number(_)) && scalar.source.is_none();
        let number = scalar.canonical();
        is_free_number && !given.contains(&number) && !list_lengths.contains(&number)
    };
    entry.faults.is_empty() && winner.scalars().iter().any(is_new)
}

/// Puts a settled dispute's value, with its lists, into the answer.
fn put_winner(mut dispute: Dispute, answer: &mut AnswerNode) -> Result<(), Error> {
    let pointer = dispute.pointer();
    let Some(Candidate { mut node, .. }) = dispute.candidates.pop() else {
        return Ok(());
    };
    for (keys, list) in dispute.lists {
        let has_items = !list.items().is_empty();
        let has_field = node.at(&keys).is_some();
        if (has_items || has_field) && !node.put(&keys, list) {
            let why = format!(
                "the model's value for `{pointer}` has no room for the items that the chunks gave"
            );
            return Err(Error::new(ErrorKind::Invalid, why));
        }
    }
    answer.set(&Step::texts(&dispute.steps), node);
    Ok(())
}
