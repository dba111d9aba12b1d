//! Asking about each value on which chunks disagree.

use super::Extractor;
use super::merge::{ChunkValue, ConflictQuery, Merged};
use crate::chat::{Error, ErrorKind};
use crate::constraint::Checks;
use crate::convert::Converter;
use futures_util::{StreamExt, TryStreamExt, stream};

impl<C: Converter> Extractor<'_, C> {
    /// Candidates that do not fit a question of about `size` bytes are heard in rounds.
    pub(crate) async fn settle(&self, merged: &mut Merged, size: usize) -> Result<(), Error> {
        let mut outcome = Ok(());
        'conflicts: for mut conflict in std::mem::take(&mut merged.conflicts) {
            while conflict.candidates.len() > 1 {
                let queries = conflict.next_round(self.source, size).into_iter();
                let winners: Vec<_> = queries.map(|query| self.resolve(query)).collect();
                let winners = stream::iter(winners).buffered(self.concurrency());
                let winners: Vec<_> = winners.try_collect().await?;
                let Some(winners) = winners.into_iter().collect() else {
                    // The other disputes can go into the same job.
                    outcome = Err(Error::parked());
                    continue 'conflicts;
                };
                conflict.candidates = winners;
            }
            if let Some(winner) = conflict.candidates.pop() {
                merged.settle(conflict, winner);
            }
        }
        outcome
    }

    /// `None` while the question waits for a job.
    async fn resolve(&self, mut query: ConflictQuery) -> Result<Option<ChunkValue>, Error> {
        if let Some(candidate) = query.take_unopposed() {
            return Ok(Some(candidate));
        }
        let disagree = format!("the parts of the source disagree on `{}`", query.pointer());
        let prompt = self.prompt_with(Some(query.source(self.source)));
        let mut checks = Checks::default();
        checks.add(|json: &String| match query.is_answered_by(json) {
            true => Ok(()),
            false => Err(format!("{disagree}, so give its value")),
        });
        let asked = self.ask(prompt.and(query.question()), checks).await;
        if asked.is_parked() {
            return Ok(None);
        }
        for attempt in asked.entries.attempts {
            self.run.stats.record(attempt);
        }
        let answered = asked.outcome.map_err(|error| match error.kind() {
            kind @ ErrorKind::ContextTooLong => {
                let mend =
                    "make it a `Cited`, whose passages are short, or set a smaller `chunk_chars`";
                Error::new(
                    kind,
                    format!("{disagree}, and do not fit the context together: {mend}"),
                )
            }
            _ => error,
        })?;
        query.winner(&answered.node).map(Some).ok_or_else(|| {
            let why = format!("{disagree}, and the model's choice is in none of them");
            Error::new(ErrorKind::Invalid, why)
        })
    }
}
