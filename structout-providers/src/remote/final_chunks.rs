//! Builds the final chunks of a finished reply, with secrets redacted.

use super::http::Secrets;
use super::wire::ReplyReader;
use std::collections::VecDeque;
use structout::chat::{Chunk, Usage};

/// The limit on a reported name. It leaves room for llama-server's model names, which are file paths.
const MAX_NAME_BYTES: usize = 256;

/// The facts about a reply that come from outside its body.
#[derive(Default)]
pub(super) struct ResponseMetadata<'a> {
    pub model: Option<&'a str>,
    pub request_id: Option<&'a str>,
    pub cost: Option<f64>,
    /// The usage of earlier requests that failed and were retried.
    pub failed_usage: Usage,
}

pub(super) fn final_chunks(
    reader: &mut ReplyReader<'_>,
    metadata: &ResponseMetadata<'_>,
    secrets: &Secrets,
) -> VecDeque<Chunk> {
    let finished = reader.finish();
    let shown = |name: &str| secrets.excerpt(name, MAX_NAME_BYTES);
    let mut chunks = VecDeque::new();
    let rest = if finished.needs_redaction {
        secrets.redact(&finished.rest)
    } else {
        finished.rest
    };
    if !rest.is_empty() {
        chunks.push_back(Chunk::Text(rest));
    }
    chunks.push_back(Chunk::Origin {
        model: metadata.model.or(finished.model.as_deref()).map(shown),
        request_id: finished
            .request_id
            .as_deref()
            .or(metadata.request_id)
            .map(shown),
    });
    chunks.extend(finished.tokens.map(Chunk::Tokens));
    chunks.extend(finished.tool_calls.into_iter().map(Chunk::ToolCall));
    chunks.extend(finished.raw_turn.map(Chunk::RawTurn));
    chunks.extend(
        finished
            .stop_reason
            .as_deref()
            .map(shown)
            .map(Chunk::StopReason),
    );
    let mut usage = reader.cost();
    if let (None, Some(cost)) = (usage.cost(), metadata.cost) {
        usage = usage.with_cost(cost);
    }
    chunks.push_back(Chunk::End {
        stop: finished.stop,
        usage: usage + metadata.failed_usage,
    });
    chunks
}
