//! Asking about each chunk.

use super::merge::ChunkValue;
use super::running::Running;
use super::schedule::{Schedule, SourceChunk};
use super::{ChunkAnswer, ChunkOutcome, Extractor, ProgressCallback, is_too_much};
use crate::chat::{Attempt, Error, ErrorKind, Mode, Outlook};
use crate::constraint::Checks;
use crate::convert::Converter;
use crate::report::{Repair, Span, united};

/// After so many chunks in a row have failed, the rest would too.
const MAX_FAILURES_IN_A_ROW: usize = 8;

/// What the chunks have given.
pub(crate) struct ChunkResults {
    pub chunk_values: Vec<ChunkValue>,
    pub repairs: Vec<Repair>,
    pub mode: Mode,
    /// With every gap.
    pub failure: Option<Error>,
}

/// The same while chunks are still out, each by the byte at which its chunk starts.
#[derive(Default)]
struct Tally {
    answers: Vec<(Span, ChunkAnswer)>,
    attempts: Vec<(usize, Vec<Attempt>)>,
    failures: Vec<(usize, Error)>,
    gaps: Vec<Span>,
    failures_in_a_row: usize,
    done: usize,
}

impl<C: Converter> Extractor<'_, C> {
    /// It only fails if a chunk waits for a job.
    pub(crate) async fn read_all(
        &self,
        schedule: &mut Schedule,
        on_progress: &ProgressCallback<'_>,
    ) -> Result<ChunkResults, Error> {
        let total = self.source.text().len();
        let mut tally = Tally::default();
        let mut running = Running::new(self.run.stores.are_used());
        loop {
            let most = if schedule.is_size_known() {
                self.concurrency()
            } else {
                1
            };
            while running.len() < most
                && let Some(chunk) = schedule.next()
            {
                running.push(self.read(chunk));
            }
            let Some((chunk, asked)) = running.next().await else {
                break;
            };
            if asked.as_ref().is_some_and(ChunkOutcome::is_parked) {
                // Those that are out go into the job too. What is cut next depends on this one's reply.
                while running.next().await.is_some() {}
                return Err(Error::parked());
            }
            let done_before = tally.done;
            tally.add(chunk, asked, schedule);
            if tally.done > done_before {
                on_progress.report(tally.done, total);
            }
        }
        tally.attempts.sort_by_key(|(start, _)| *start);
        for attempt in tally.attempts.drain(..).flat_map(|(_, attempts)| attempts) {
            self.run.stats.record(attempt);
        }
        Ok(tally.into_harvest())
    }

    /// Nothing is asked about white space.
    async fn read(&self, chunk: SourceChunk) -> (SourceChunk, Option<ChunkOutcome>) {
        let source = self.source.chunk(chunk.span.clone());
        if source.text().trim().is_empty() {
            return (chunk, None);
        }
        let asked = self
            .ask(self.prompt_with(Some(source)), Checks::default())
            .await;
        (chunk, Some(asked))
    }
}

impl Tally {
    fn add(&mut self, chunk: SourceChunk, asked: Option<ChunkOutcome>, schedule: &mut Schedule) {
        let Some(ChunkOutcome { outcome, entries }) = asked else {
            self.done += chunk.fresh.len();
            return;
        };
        self.attempts.push((chunk.span.start, entries.attempts));
        match outcome {
            Ok(answered) => {
                self.failures_in_a_row = 0;
                self.answers.push((chunk.span, answered));
                schedule.note_fit();
            }
            Err(error) if is_too_much(&error) && schedule.halve(&chunk) => return,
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

    fn into_harvest(mut self) -> ChunkResults {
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
            // Their paths and spans are those of one chunk's reply.
            let of_whole = |repair: Repair| Repair::of_whole(repair.kind, None);
            results.repairs.extend(repairs.into_iter().map(of_whole));
            results.chunk_values.push(ChunkValue { chunk, node });
        }
        results
    }
}
