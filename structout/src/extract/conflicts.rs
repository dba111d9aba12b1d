//! Resolving conflicts: asking the model about each value on which chunks disagree.

use super::chunk_call::ChunkCalls;
use super::merge::{ChunkValue, ConflictQuery, Merged};
use crate::chat::{Error, ErrorKind};
use crate::value::AnswerNode;
use futures_util::{StreamExt, TryStreamExt, stream};

/// Resolves all conflicts. Candidates that do not fit one query of about `size` bytes are compared in
/// rounds. Each round takes all conflicts together, so that in a deferred batch they share a job.
pub(super) async fn resolve_conflicts(
    calls: &ChunkCalls<'_>,
    merged: &mut Merged,
    size: usize,
) -> Result<(), Error> {
    let mut conflicts = std::mem::take(&mut merged.conflicts);
    loop {
        let mut queries = Vec::new();
        for (position, conflict) in conflicts.iter_mut().enumerate() {
            if conflict.candidates.len() > 1 {
                let round = conflict.next_round(calls.source, size).into_iter();
                queries.extend(round.map(|query| winner_of(calls, query, position)));
            }
        }
        if queries.is_empty() {
            break;
        }
        let winners = stream::iter(queries).buffered(calls.policy().concurrency);
        for (position, winner) in winners.try_collect::<Vec<_>>().await? {
            conflicts[position].candidates.push(winner);
        }
    }
    for mut conflict in conflicts {
        if let Some(winner) = conflict.candidates.pop() {
            merged.settle(conflict, winner);
        }
    }
    Ok(())
}

/// The candidate that the model picks, with the `position` of its conflict.
async fn winner_of(
    calls: &ChunkCalls<'_>,
    mut query: ConflictQuery,
    position: usize,
) -> Result<(usize, ChunkValue), Error> {
    if let Some(candidate) = query.take_unopposed() {
        return Ok((position, candidate));
    }
    let disagree = format!("the parts of the source disagree on `{}`", query.pointer());
    let prompt = calls.prompt_with(Some(query.source(calls.source)));
    let prompt = prompt.and(query.question());
    let check = |answer: &AnswerNode| {
        (!query.is_answered_by(answer)).then(|| format!("{disagree}, so give its value"))
    };
    let cached = calls.router.context.transport.cached_route(&prompt);
    let outcome = calls.ask(&prompt, cached, Some(&check)).await;
    calls.router.stats.record(outcome.attempts);
    let answer = outcome.result.map_err(|error| match error.kind() {
        kind @ ErrorKind::ContextTooLong => {
            let advice =
                "make it a `Cited`, whose passages are short, or set a smaller `chunk_chars`";
            let why = format!("{disagree}, and do not fit the context together: {advice}");
            Error::new(kind, why).with_source(error)
        }
        _ => error,
    })?;
    let winner = query.winner(&answer.node).ok_or_else(|| {
        let why = format!("{disagree}, and the model's choice is in none of them");
        Error::new(ErrorKind::Invalid, why)
    })?;
    Ok((position, winner))
}
