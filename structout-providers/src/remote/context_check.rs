//! Detects silent prompt truncation by an Ollama that cannot be told to refuse a long prompt.
//!
//! Ollama's OpenAI-compatible API drops what does not fit the context, before or during the reply,
//! and does not say so. But it counts the tokens that it reads. So the request is sent again for a
//! single output token, with the first message (the first to be dropped) padded by as many tokens
//! as the reply had. The count grows by that much only if the prompt and the reply fitted together.

use super::address::is_loopback;
use super::endpoint::Endpoint;
use super::http::Post;
use super::route::Api;
use super::transfer::Transfer;
use serde_json::Value;
use std::time::Duration;
use structout::chat::{Chunk, Output, Request, Usage};
use structout::{Error, ErrorKind};

/// The token count below which no check is needed: half of Ollama's smallest default context.
const SURELY_FITS: u64 = 1024;

/// The unit of padding, which is a single token in every vocabulary.
const PADDING: &str = " a";

/// Extra padding tokens, since a few tokens may merge where the padding meets the message.
const SLACK: u64 = 4;

/// The limit on padding, in case a server claims an absurdly long reply. No context is larger.
const MAX_PADDING_TOKENS: u64 = 1 << 22;

/// The first Ollama version that is sure to honour `truncate: false`.
const FIRST_THAT_REFUSES: [u32; 3] = [0, 13, 0];

const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

/// Checks a finished reply, and adds the probes' usage to `usage`.
pub(super) async fn run(
    endpoint: &Endpoint,
    request: &Request,
    finished: &Transfer<'_>,
    usage: &mut Usage,
) -> Result<(), Error> {
    let counted = finished.counted();
    if most_tokens(request, counted) < SURELY_FITS {
        return Ok(());
    }
    let route = finished.route();
    let may_cut = finished.is_from_ollama_compat()
        || (route.api == Api::Ollama && is_old(endpoint, &route.post).await);
    if !may_cut {
        return Ok(());
    }
    // Under a format, Ollama reads the model's thoughts again and counts them as input. A probe ends before that.
    let counts_thoughts = finished.has_reasoning() && request.output != Output::Text;
    let read = match counted.input_tokens == 0 || counts_thoughts {
        true => count_padded(endpoint, request, 0, usage).await?,
        false => counted.input_tokens,
    };
    let thoughts = counted.input_tokens.saturating_sub(read);
    let written = counted
        .output_tokens
        .saturating_add(thoughts)
        .min(MAX_PADDING_TOKENS);
    let padded = count_padded(endpoint, request, written + SLACK, usage).await?;
    if padded > read.saturating_add(written) {
        return Ok(());
    }
    let advice = "Ollama has dropped part of the prompt to fit its context: \
        raise OLLAMA_CONTEXT_LENGTH, or send less";
    Err(Error::new(ErrorKind::ContextTooLong, advice))
}

async fn is_old(endpoint: &Endpoint, chat: &Post) -> bool {
    if let Some(known) = endpoint.is_old_ollama.get() {
        return *known;
    }
    let version = version_beside(endpoint, chat).await.unwrap_or_default();
    let numbers: Vec<u32> = version
        .split(['.', '-'])
        .map_while(|part| part.parse().ok())
        .collect();
    let is_old = !numbers.is_empty() && numbers[..] < FIRST_THAT_REFUSES[..];
    *endpoint.is_old_ollama.get_or_init(|| is_old)
}

async fn version_beside(endpoint: &Endpoint, chat: &Post) -> Option<String> {
    let client = endpoint.connection.client(is_loopback(&chat.url)).ok()?;
    let key = endpoint.connection.key().await.ok()?;
    let request = client
        .get(chat.url.join("version").ok()?)
        .headers(endpoint.headers(key.as_ref()).ok()?);
    let mut response = request.timeout(VERSION_TIMEOUT).send().await.ok()?;
    let json: Value = serde_json::from_slice(&response.chunk().await.ok()??).ok()?;
    Some(json["version"].as_str()?.to_owned())
}

/// An upper bound on the call's tokens: the server's count, plus a token per byte that may have
/// been dropped.
fn most_tokens(request: &Request, counted: Usage) -> u64 {
    let mut bytes = request.system.as_ref().map_or(0, String::len);
    for tool in &request.tools {
        bytes += tool.description.len() + tool.parameters.len();
    }
    for message in &request.messages {
        bytes += message
            .tool_calls
            .iter()
            .map(|call| call.arguments.len())
            .sum::<usize>();
        bytes += message.text.len();
        bytes += message.attachments.len() * SURELY_FITS as usize;
    }
    counted.total_tokens().saturating_add(bytes as u64)
}

async fn count_padded(
    endpoint: &Endpoint,
    request: &Request,
    padding_tokens: u64,
    usage: &mut Usage,
) -> Result<u64, Error> {
    let mut padded = request.clone();
    padded.max_tokens = Some(1);
    padded.logprobs = false;
    if let Some(first) = padded.messages.first_mut() {
        first.text += &PADDING.repeat(padding_tokens as usize);
    }
    let mut transfer = Transfer::new(endpoint, &padded, false)?;
    loop {
        let chunk = transfer.next().await;
        if let Chunk::End { usage: own, .. } = chunk.inspect_err(|error| *usage += error.usage())? {
            *usage += own;
            return Ok(transfer.counted().input_tokens);
        }
    }
}
