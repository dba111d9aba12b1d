//! A source that is read in chunks: side by side, and then merged and judged as a whole.

mod conflicts;
mod converter;
mod merge;
mod progress;
mod reading;
mod running;
mod schedule;

pub use progress::Progress;
pub(crate) use progress::ProgressCallback;

use crate::chat::{Error, ErrorKind, Mode, Prompt};
use crate::codec::Codec;
use crate::constraint::{Checks, Constraints};
use crate::convert::Converter;
use crate::report::Repair;
use crate::route::{Answered, Routed, Router};
use crate::scope::Scope;
use crate::send::{CallStats, Totals};
use crate::source::Source;
use converter::ChunkConverter;
use merge::{AnswerNode, Merged};
use schedule::Schedule;

/// How long sources are cut.
#[derive(Clone, Copy)]
pub(crate) struct ChunkSettings {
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
pub(crate) enum FirstCut {
    /// It has more than these characters, which the caller allows a chunk.
    Asked(usize),
    After(Error),
}

pub(crate) struct Extractor<'a, C: Converter> {
    run: &'a Router<'a, C>,
    source: &'a Source,
    form: ChunkConverter<'a, C>,
    constraints: Constraints,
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
    node: AnswerNode,
    repairs: Vec<Repair>,
    mode: Mode,
}

pub(crate) fn is_too_much(error: &Error) -> bool {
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
                ChunkConverter::of(run.codec.converter).ok_or_else(|| error.clone())?
            }
            FirstCut::Asked(_) => ChunkConverter::of(run.codec.converter).ok_or_else(|| {
                let why =
                    "`chunk_chars` needs a converter with a schema, by which to merge the answers";
                Error::new(ErrorKind::Config, why)
            })?,
        };
        Ok(Self {
            run,
            source,
            constraints: run.codec.constraints.for_chunks(&form),
            form,
        })
    }

    pub async fn answer(
        self,
        first_cut: FirstCut,
        on_progress: &ProgressCallback<'_>,
    ) -> Routed<C::Output> {
        let mut schedule = Schedule::new(self.source, self.form.merge_plan.wants_overlap());
        match first_cut {
            FirstCut::Asked(chars) => schedule.start_with(chars),
            FirstCut::After(error) if !schedule.halve(&schedule.whole()) => return Err(error),
            FirstCut::After(error) => {
                if let Some(events) = self.run.events {
                    events.withdraw(error).await;
                }
            }
        }
        let results = self.read_all(&mut schedule, on_progress).await?;
        let mut merged = Merged::of(
            &self.form.merge_plan,
            results.chunk_values,
            self.source.document(),
        );
        let settled = match results.failure {
            Some(error) => Err(error),
            None => self.settle(&mut merged, schedule.chars()).await,
        };
        let answer = merged.answer.json();
        self.run.stats.note_answer(Some(&answer));
        settled?;
        if let Some(events) = self.run.events {
            events.show_merged(answer.clone()).await;
        }
        let without_source = self.prompt_with(None);
        let codec = Codec {
            prompt: &without_source,
            ..self.run.codec
        };
        let mut valid = codec.judge_merged(&answer).await?;
        valid.repairs = results.repairs;
        let wants_confidence = self.run.codec.steering.wants_confidence;
        Ok(Answered {
            valid,
            answer,
            spans: merged.answer.spans(),
            confidence: wants_confidence.then(|| merged.answer.confidence()),
            mode: results.mode,
        })
    }

    fn prompt_with(&self, source: Option<Source>) -> Prompt {
        let mut prompt = self.run.codec.prompt.clone();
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
        let codec = Codec {
            converter: &self.form,
            prompt: &prompt,
            steering: whole.codec.steering,
            constraints: &self.constraints,
            checks: &checks,
            scope: Scope {
                is_of_chunk: true,
                ..whole.codec.scope
            },
        };
        let run = Router {
            codec,
            settings: whole.settings,
            backends: whole.backends,
            stores: whole.stores,
            events: None,
            limiter: whole.limiter,
            stats: CallStats::after(whole.stats.usage()),
        };
        let outcome = run.until_answered().await.map(|found| ChunkAnswer {
            node: AnswerNode::read(&found.valid.value, &found.spans, found.confidence.as_ref()),
            repairs: found.valid.repairs,
            mode: found.mode,
        });
        let entries = run.stats.close();
        whole.stats.spend(entries.usage);
        ChunkOutcome { outcome, entries }
    }
}
