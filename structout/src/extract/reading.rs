//! Running the calls for all chunks, and collecting their results.

use super::ProgressCallback;
use super::chunk_call::{ChunkAnswer, ChunkCalls, ChunkOutcome, is_too_long};
use super::merge::ChunkValue;
use super::running::Running;
use super::schedule::{Schedule, SourceChunk, half_of};
use crate::chat::{Error, ErrorKind, Mode, Outlook, Prompt};
use crate::report::{Repair, Span, united};
use crate::send::{CachedRoute, RecordedAttempt, Transport};

/// The number of failed chunks in a row after which the rest is abandoned, since it would fail too.
const MAX_FAILURES_IN_A_ROW: usize = 8;

/// What the chunks have given.
pub(crate) struct ChunkResults {
    pub chunk_values: Vec<ChunkValue>,
    pub repairs: Vec<Repair>,
    pub mode: Mode,
    /// The error that the call ends with, which names the bytes of all chunks that failed.
    pub failure: Option<Error>,
}

/// The results so far. Attempts and failures are noted with the byte at which their chunk starts.
#[derive(Default)]
struct Tally {
    answers: Vec<(Span, ChunkAnswer)>,
    attempts: Vec<(usize, Vec<RecordedAttempt>)>,
    failures: Vec<(usize, Error)>,
    gaps: Vec<Span>,
    failures_in_a_row: usize,
    done: usize,
}

/// How one chunk has ended.
enum ChunkEnd {
    /// The chunk is white space, about which nothing is asked.
    Blank,
    /// The cache knows that the chunk is too long.
    SplitBefore,
    Asked(Prompt, Box<ChunkOutcome>),
}

pub(super) async fn read_chunks(
    calls: &ChunkCalls<'_>,
    schedule: &mut Schedule,
    on_progress: &ProgressCallback<'_>,
) -> ChunkResults {
    let total = calls.source.text().len();
    let policy = calls.policy();
    let mut tally = Tally::default();
    let mut running = Running::new(policy.keeps_order);
    loop {
        let most = if schedule.is_size_known() {
            policy.concurrency
        } else {
            1
        };
        while running.len() < most
            && let Some(chunk) = schedule.next()
        {
            running.push(read_chunk(calls, chunk));
        }
        let Some((chunk, end)) = running.next().await else {
            break;
        };
        let done_before = tally.done;
        tally.add(chunk, end, schedule, calls.router.context.transport);
        if tally.done > done_before {
            on_progress.report(tally.done, total);
        }
    }
    tally.attempts.sort_by_key(|(start, _)| *start);
    let attempts = tally.attempts.drain(..).flat_map(|(_, attempts)| attempts);
    calls.router.stats.record(attempts);
    tally.into_results()
}

async fn read_chunk(calls: &ChunkCalls<'_>, chunk: SourceChunk) -> (SourceChunk, ChunkEnd) {
    let source = calls.source.chunk(chunk.span.clone());
    if source.text().trim().is_empty() {
        return (chunk, ChunkEnd::Blank);
    }
    let prompt = calls.prompt_with(Some(source.clone()));
    let cached = calls.router.context.transport.cached_route(&prompt);
    if matches!(cached, Some(CachedRoute::Split)) && half_of(source.text()).is_some() {
        return (chunk, ChunkEnd::SplitBefore);
    }
    let outcome = calls.ask(&prompt, cached, None).await;
    (chunk, ChunkEnd::Asked(prompt, Box::new(outcome)))
}

impl Tally {
    fn add(
        &mut self,
        chunk: SourceChunk,
        end: ChunkEnd,
        schedule: &mut Schedule,
        transport: &dyn Transport,
    ) {
        let (prompt, outcome) = match end {
            ChunkEnd::Blank => {
                self.done += chunk.fresh.len();
                return;
            }
            ChunkEnd::SplitBefore => {
                schedule.halve(&chunk);
                return;
            }
            ChunkEnd::Asked(prompt, outcome) => (prompt, *outcome),
        };
        self.attempts.push((chunk.span.start, outcome.attempts));
        match outcome.result {
            Ok(answered) => {
                self.failures_in_a_row = 0;
                self.answers.push((chunk.span, answered));
                schedule.note_fit();
            }
            Err(error) if is_too_long(&error) && schedule.halve(&chunk) => {
                return transport.note_split(&prompt);
            }
            Err(error) => {
                self.failures_in_a_row += 1;
                let will_last =
                    error.outlook() == Outlook::Lasting || error.kind() == ErrorKind::Budget;
                if will_last || self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
                    self.gaps.extend(schedule.abandon());
                }
                self.failures.push((chunk.span.start, error));
                self.gaps.push(chunk.span);
            }
        }
        self.done += chunk.fresh.len();
    }

    fn into_results(mut self) -> ChunkResults {
        // An error that would stop a batch must not be hidden by an earlier one.
        let rank = |(start, error): &(usize, Error)| (error.outlook() != Outlook::Lasting, *start);
        let failure = self.failures.into_iter().min_by_key(rank);
        self.answers.sort_by_key(|(chunk, _)| chunk.start);
        let mut results = ChunkResults {
            chunk_values: Vec::new(),
            repairs: Vec::new(),
            mode: self
                .answers
                .first()
                .map_or(Mode::Prompt, |(_, first)| first.mode),
            failure: failure.map(|(_, error)| error.with_gaps(united(self.gaps))),
        };
        for (chunk, ChunkAnswer { node, repairs, .. }) in self.answers {
            // The repairs' paths and spans are dropped, since they refer to one chunk's reply.
            let of_whole = |repair: Repair| Repair::of_whole(repair.kind, None);
            results.repairs.extend(repairs.into_iter().map(of_whole));
            results.chunk_values.push(ChunkValue { chunk, node });
        }
        results
    }
}
