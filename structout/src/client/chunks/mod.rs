//! A source that is read in chunks: side by side, and then merged and judged as a whole.

mod progress;
mod reading;
mod running;
mod schedule;
mod settling;

pub use progress::Progress;
pub(super) use progress::ProgressCallback;

use super::fallback::{Outcome, Router};
use super::ledger::{CallStats, Totals};
use super::leg::Found;
use crate::chat::{Error, ErrorKind, Mode, Prompt};
use crate::convert::Converter;
use crate::job::{Checks, ChunkConverter, Codec, Constraints, Merged, Node};
use crate::report::Repair;
use crate::scope::Scope;
use crate::source::Source;
use schedule::Schedule;

/// How long sources are cut.
#[derive(Clone, Copy)]
pub(super) struct ChunkSettings {
    pub chars: Option<usize>,
    pub concurrency: usize,
}

impl Default for ChunkSettings {
    fn default() -> Self {
        Self {
            chars: None,
            concurrency: 4,
        }
    }
}

/// Why the source is not read whole.
pub(super) enum FirstCut {
    /// It has more than these characters, which the caller allows a chunk.
    Asked(usize),
    After(Error),
}

pub(super) struct Extractor<'a, C: Converter> {
    run: &'a Router<'a, C>,
    source: &'a Source,
    form: ChunkConverter<'a, C>,
    guidance: Constraints,
}

/// What one question about a part of the source has come to.
struct ChunkOutcome {
    outcome: Result<ChunkAnswer, Error>,
    entries: Totals,
}

impl ChunkOutcome {
    fn is_parked(&self) -> bool {
        self.outcome.as_ref().is_err_and(Error::is_parked)
    }
}

struct ChunkAnswer {
    node: Node,
    repairs: Vec<Repair>,
    mode: Mode,
}

pub(super) fn is_too_much(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::ContextTooLong | ErrorKind::CutOff)
}

impl<'a, C: Converter> Extractor<'a, C> {
    pub fn new(
        run: &'a Router<'a, C>,
        source: &'a Source,
        first_cut: &FirstCut,
    ) -> Result<Self, Error> {
        let form = match first_cut {
            FirstCut::After(error) if !is_too_much(error) => return Err(error.clone()),
            FirstCut::After(error) => {
                ChunkConverter::of(run.job.converter).ok_or_else(|| error.clone())?
            }
            FirstCut::Asked(_) => ChunkConverter::of(run.job.converter).ok_or_else(|| {
                let why =
                    "`chunk_chars` needs a converter with a schema, by which to merge the answers";
                Error::new(ErrorKind::Config, why)
            })?,
        };
        Ok(Self {
            run,
            source,
            guidance: run.job.guidance.for_chunks(&form),
            form,
        })
    }

    pub async fn answer(
        self,
        first_cut: FirstCut,
        reporter: &ProgressCallback<'_>,
    ) -> Outcome<C::Output> {
        let mut schedule = Schedule::new(self.source, self.form.spine.wants_overlap());
        match first_cut {
            FirstCut::Asked(chars) => schedule.start_with(chars),
            FirstCut::After(error) if !schedule.halve(&schedule.whole()) => return Err(error),
            FirstCut::After(error) => {
                if let Some(feed) = self.run.feed {
                    feed.withdraw(error).await;
                }
            }
        }
        let harvest = self.read_all(&mut schedule, reporter).await?;
        let mut merged = Merged::of(&self.form.spine, harvest.shares, self.source.document());
        let settled = match harvest.failure {
            Some(error) => Err(error),
            None => self.settle(&mut merged, schedule.chars()).await,
        };
        let answer = merged.answer.json();
        self.run.ledger.note_answer(Some(&answer));
        settled?;
        if let Some(feed) = self.run.feed {
            feed.show_merged(answer.clone()).await;
        }
        let without_source = self.prompt_with(None);
        let job = Codec {
            prompt: &without_source,
            ..self.run.job
        };
        let mut valid = job.judge_merged(&answer).await?;
        valid.repairs = harvest.repairs;
        let wants_confidence = self.run.job.steering.wants_confidence;
        Ok(Found {
            valid,
            answer,
            spans: merged.answer.spans(),
            confidence: wants_confidence.then(|| merged.answer.confidence()),
            mode: harvest.mode,
        })
    }

    fn prompt_with(&self, source: Option<Source>) -> Prompt {
        let mut prompt = self.run.job.prompt.clone();
        prompt.source = source;
        prompt
    }

    /// A budget is only kept to if each request knows what all before it have cost.
    fn concurrency(&self) -> usize {
        let settings = self.run.settings;
        match (settings.token_budget, self.run.stores.jobs) {
            (Some(_), _) => 1,
            // All go into one job.
            (None, Some(_)) => usize::MAX,
            (None, None) => settings.chunks.concurrency,
        }
    }

    /// A call of its own, with its own attempts and fallbacks.
    async fn ask(&self, prompt: Prompt, checks: Checks<'_, String>) -> ChunkOutcome {
        let whole = self.run;
        let job = Codec {
            converter: &self.form,
            prompt: &prompt,
            steering: whole.job.steering,
            guidance: &self.guidance,
            checks: &checks,
            scope: Scope {
                is_of_chunk: true,
                ..whole.job.scope
            },
        };
        let run = Router {
            job,
            settings: whole.settings,
            backends: whole.backends,
            stores: whole.stores,
            feed: None,
            gate: whole.gate,
            ledger: CallStats::after(whole.ledger.usage()),
        };
        let outcome = run.until_answered().await.map(|found| ChunkAnswer {
            node: Node::read(&found.valid.value, &found.spans, found.confidence.as_ref()),
            repairs: found.valid.repairs,
            mode: found.mode,
        });
        let entries = run.ledger.close();
        whole.ledger.spend(entries.usage);
        ChunkOutcome { outcome, entries }
    }
}
