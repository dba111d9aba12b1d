//! Asking about each value on which chunks disagree.

use super::Extractor;
use crate::chat::{Error, ErrorKind};
use crate::convert::Converter;
use crate::job::{Checks, ChunkValue, ConflictQuery, Merged};
use futures_util::{StreamExt, TryStreamExt, stream};

impl<C: Converter> Extractor<'_, C> {
    /// Candidates that do not fit a question of about `size` bytes are heard in rounds.
    pub(super) async fn settle(&self, merged: &mut Merged, size: usize) -> Result<(), Error> {
        let mut outcome = Ok(());
        'disputes: for mut dispute in std::mem::take(&mut merged.disputes) {
            while dispute.candidates.len() > 1 {
                let hearings = dispute.next_round(self.source, size).into_iter();
                let winners: Vec<_> = hearings.map(|hearing| self.hear(hearing)).collect();
                let winners = stream::iter(winners).buffered(self.concurrency());
                let winners: Vec<_> = winners.try_collect().await?;
                let Some(winners) = winners.into_iter().collect() else {
                    // The other disputes can go into the same job.
                    outcome = Err(Error::parked());
                    continue 'disputes;
                };
                dispute.candidates = winners;
            }
            if let Some(winner) = dispute.candidates.pop() {
                merged.settle(dispute, winner);
            }
        }
        outcome
    }

    /// `None` while the question waits for a job.
    async fn hear(&self, mut hearing: ConflictQuery) -> Result<Option<ChunkValue>, Error> {
        if let Some(candidate) = hearing.take_unopposed() {
            return Ok(Some(candidate));
        }
        let disagree = format!(
            "the parts of the source disagree on `{}`",
            hearing.pointer()
        );
        let prompt = self.prompt_with(Some(hearing.source(self.source)));
        let mut checks = Checks::default();
        checks.add(|json: &String| match hearing.is_answered_by(json) {
            true => Ok(()),
            false => Err(format!("{disagree}, so give its value")),
        });
        let asked = self.ask(prompt.and(hearing.question()), checks).await;
        if asked.is_parked() {
            return Ok(None);
        }
        for attempt in asked.entries.attempts {
            self.run.ledger.record(attempt);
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
        hearing.winner(&answered.node).map(Some).ok_or_else(|| {
            let why = format!("{disagree}, and the model's choice is in none of them");
            Error::new(ErrorKind::Invalid, why)
        })
    }
}
