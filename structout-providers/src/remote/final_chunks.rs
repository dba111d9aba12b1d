//! The last chunks of a reply that has been read, made safe to show.

use super::http::Secrets;
use super::wire::ReplyReader;
use std::collections::VecDeque;
use structout::chat::{Chunk, Usage};

/// Room for a model's name that is a file's path, as llama-server's is.
const MAX_NAME_BYTES: usize = 256;

/// What is known of a reply from outside its body.
#[derive(Default)]
pub(super) struct ResponseMetadata<'a> {
    pub model: Option<&'a str>,
    pub request_id: Option<&'a str>,
    pub cost: Option<f64>,
    /// What the requests that failed on the way have cost.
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
