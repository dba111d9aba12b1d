//! The last chunks of a reply that has been read, made safe to show.

use super::http::Secrets;
use super::wire::Reader;
use std::collections::VecDeque;
use structout::chat::{Chunk, Usage};

/// Room for a model's name that is a file's path, as llama-server's is.
const MAX_NAME_BYTES: usize = 256;

/// What is known of a reply from outside its body.
#[derive(Default)]
pub(super) struct Envelope<'a> {
    pub model: Option<&'a str>,
    pub request_id: Option<&'a str>,
    pub cost: Option<f64>,
    /// What the requests that failed on the way have cost.
    pub lost_usage: Usage,
}

pub(super) fn closing(
    reader: &mut Reader<'_>,
    envelope: &Envelope<'_>,
    secrets: &Secrets,
) -> VecDeque<Chunk> {
    let ending = reader.finish();
    let shown = |name: &str| secrets.excerpt(name, MAX_NAME_BYTES);
    let mut chunks = VecDeque::new();
    let rest = if ending.quotes_server {
        secrets.redact(&ending.rest)
    } else {
        ending.rest
    };
    if !rest.is_empty() {
        chunks.push_back(Chunk::Text(rest));
    }
    chunks.push_back(Chunk::Origin {
        model: envelope.model.or(ending.model.as_deref()).map(shown),
        request_id: ending
            .request_id
            .as_deref()
            .or(envelope.request_id)
            .map(shown),
    });
    chunks.extend(ending.tokens.map(Chunk::Tokens));
    chunks.extend(
        ending
            .stop_reason
            .as_deref()
            .map(shown)
            .map(Chunk::StopReason),
    );
    let mut usage = reader.cost();
    if let (None, Some(cost)) = (usage.cost(), envelope.cost) {
        usage = usage.with_cost(cost);
    }
    chunks.push_back(Chunk::End {
        stop: ending.stop,
        usage: usage + envelope.lost_usage,
    });
    chunks
}
