//! The steps of a call that has a source.

use super::chunk_call::{ChunkCalls, is_too_long};
use super::conflicts::resolve_conflicts;
use super::merge::Merged;
use super::progress::ProgressCallback;
use super::reading::read_chunks;
use super::schedule::Schedule;
use crate::chat::{Error, ErrorKind};
use crate::codec::Codec;
use crate::dialect::SchemaCache;
use crate::route::{Accepted, AcceptedBody, Router};
use crate::send::CachedRoute;
use crate::source::Source;
use crate::value::Answer;

pub(super) async fn answer_from_source(
    router: &Router<'_>,
    source: &Source,
    schemas: &SchemaCache,
    on_progress: &ProgressCallback<'_>,
) -> Result<Accepted, Error> {
    let total = source.text().len();
    on_progress.report(0, total);
    let is_longer = |chars: &usize| source.text().chars().nth(*chars).is_some();
    if let Some(chars) = router.settings.chunks.chars.filter(is_longer) {
        let calls = ChunkCalls::new(router, source, schemas).ok_or_else(|| {
            let why =
                "`chunk_chars` needs a converter with a schema, by which to merge the answers";
            Error::new(ErrorKind::Config, why)
        })?;
        let schedule = Schedule::of_size(source, calls.wants_overlap(), chars);
        return answer_in_chunks(&calls, schedule, on_progress).await;
    }

    let in_halves = || {
        let calls = ChunkCalls::new(router, source, schemas)?;
        let schedule = Schedule::of_halves(source, calls.wants_overlap())?;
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

/// Reads all chunks, merges their answers, resolves conflicts, and judges the merged answer.
async fn answer_in_chunks(
    calls: &ChunkCalls<'_>,
    mut schedule: Schedule,
    on_progress: &ProgressCallback<'_>,
) -> Result<Accepted, Error> {
    let router = calls.router;
    let results = read_chunks(calls, &mut schedule, on_progress).await;
    let mut merged = Merged::of(
        &calls.merge_plan,
        results.chunk_values,
        calls.source.document(),
    );
    let resolved = match results.failure {
        Some(error) => Err(error),
        None => resolve_conflicts(calls, &mut merged, schedule.chars()).await,
    };
    let answer = Answer::from(merged.answer);
    // If the call fails from here on, the merged answer is its error's last value.
    router.stats.note_rejected(Some(answer.json()));
    resolved?;
    if let Some(events) = router.context.events {
        events.show_merged(answer.json().to_owned()).await;
    }
    let codec = Codec {
        prompt: &calls.prompt_with(None),
        ..router.codec
    };
    codec.accept_merged(answer.json()).await?;
    Ok(Accepted {
        body: AcceptedBody::Json(answer),
        repairs: results.repairs,
        mode: results.mode,
    })
}
