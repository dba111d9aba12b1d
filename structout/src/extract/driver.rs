//! The steps of a call that has a source.

use super::chunk_call::{ChunkCalls, is_too_long};
use super::closing::Closing;
use super::progress::ProgressCallback;
use super::reader::ChunkReader;
use super::schedule::Schedule;
use crate::chat::{Error, ErrorKind};
use crate::codec::Codec;
use crate::dialect::SchemaCache;
use crate::route::{Accepted, AcceptedBody, Router};
use crate::send::{CachedRoute, Signal};
use crate::source::Source;
use crate::value::Answer;

/// The longest source that is read whole for a type with a list. From a longer one, models return
/// lists that are valid and short.
const MAX_CHARS_FOR_LISTS: usize = 50_000;

pub(super) async fn answer_from_source(
    router: &Router<'_>,
    source: &Source,
    schemas: &SchemaCache,
    on_progress: &ProgressCallback<'_>,
) -> Result<Accepted, Error> {
    let total = source.text().len();
    on_progress.report(0, total);
    if let Some(chars) = chunk_chars(router, source) {
        let calls = ChunkCalls::new(router, source, schemas).ok_or_else(|| {
            let why =
                "`chunk_chars` needs a converter with a schema, by which to merge the answers";
            Error::new(ErrorKind::Config, why)
        })?;
        let schedule = Schedule::of_size(source, calls.seams(), chars);
        return answer_in_chunks(&calls, schedule, on_progress).await;
    }

    let in_halves = || {
        let calls = ChunkCalls::new(router, source, schemas)?;
        let schedule = Schedule::of_halves(source, calls.seams())?;
        Some((calls, schedule))
    };
    let cached = router.cached_route();
    if let Some(CachedRoute::Split) = cached
        && let Some((calls, schedule)) = in_halves()
    {
        return answer_in_chunks(&calls, schedule, on_progress).await;
    }
    let error = match router.answer(cached).await {
        Ok(accepted) => {
            on_progress.report(total, total);
            return Ok(accepted);
        }
        Err(error) => error,
    };
    let Some((calls, schedule)) = is_too_long(&error).then(in_halves).flatten() else {
        return Err(error);
    };
    router.context.transport.note_split(router.codec.prompt);
    if let Some(events) = router.context.events {
        events.withdraw(error).await;
    }
    answer_in_chunks(&calls, schedule, on_progress).await
}

/// The size of the chunks, if the source is to be cut before the model has seen it.
fn chunk_chars(router: &Router<'_>, source: &Source) -> Option<usize> {
    let settings = router.settings.chunks;
    let is_longer = |chars: &usize| source.text().chars().nth(*chars).is_some();
    if settings.chars.is_some() || !settings.has_context {
        return settings.chars.filter(is_longer);
    }
    let most = Some(MAX_CHARS_FOR_LISTS).filter(is_longer)?;
    let schema = router.codec.constraints.schema.as_ref()?.compiled()?;
    // Chunks of about one size, with room for each to end at a good break.
    let chars = source.text().chars().count();
    let even = chars.div_ceil(chars.div_ceil(most));
    schema.has_list().then_some(most.min(even + even / 8))
}

/// Reads all chunks, merges their answers, and asks about what is left until the merged answer is valid.
async fn answer_in_chunks(
    calls: &ChunkCalls<'_>,
    schedule: Schedule,
    on_progress: &ProgressCallback<'_>,
) -> Result<Accepted, Error> {
    let router = calls.router;
    let mut reader = ChunkReader::new(calls, schedule);
    let mut merged = reader.read(on_progress).await;
    let mut failure = reader.tally.take_failure().or(merged.failure.take());
    let (repairs, mode) = reader.tally.take_repairs();
    let closing = Closing {
        calls,
        size: reader.schedule.size(),
        chunks: reader.tally.answers_up_to(usize::MAX),
    };
    let codec = Codec {
        prompt: &calls.prompt_with(None),
        ..router.codec
    };
    let mut attempts_left = router.settings.attempts_left(None, 0);
    loop {
        if failure.is_none() {
            failure = closing.settle(&mut merged).await.err();
        }
        let answer = Answer::from(merged.undisputed());
        // If the call fails from here on, the merged answer is its error's last value.
        router.stats.note_rejected(Some(answer.json()));
        if let Some(error) = failure {
            return Err(error);
        }
        if let Some(events) = router.context.events {
            events.show(Signal::Merged(answer.json().to_owned())).await;
        }
        let Err(error) = codec.accept_merged(answer.json()).await else {
            let body = AcceptedBody::Json(answer);
            return Ok(Accepted {
                body,
                repairs,
                mode,
            });
        };
        attempts_left = attempts_left.saturating_sub(1);
        if attempts_left == 0 || !closing.reopen(&mut merged, error.violations()) {
            return Err(error);
        }
        if let Some(events) = router.context.events {
            events.withdraw(error).await;
        }
    }
}
