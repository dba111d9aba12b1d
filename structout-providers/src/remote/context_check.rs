//! Makes sure that an Ollama whose own API is out of reach has read the whole prompt.
//!
//! Its imitation of OpenAI drops what does not fit the context, before or during the reply, and
//! does not say so. But it counts what it reads. So the request is sent again for one token, with
//! its first message, the first to be dropped, longer by as many tokens as the reply had. The count
//! grows by that much only if the prompt and the reply fitted together.

use super::endpoint::Endpoint;
use super::transfer::Transfer;
use structout::chat::{Chunk, Request, Usage};
use structout::{Error, ErrorKind};

/// Half of the smallest context that Ollama has by default.
const SURELY_FITS: u64 = 1024;

/// One token in every vocabulary.
const FILLER: &str = " a";

/// Where the filler meets the message, a few tokens may merge.
const SLACK: u64 = 4;

/// No context is larger, so a server that claims a longer reply is not sent more.
const MAX_FILLERS: u64 = 1 << 22;

/// `counted` is what the server has reported for the request.
pub(super) async fn run(
    endpoint: &Endpoint,
    request: &Request,
    counted: Usage,
) -> Result<(), Error> {
    if most_tokens(request, counted) < SURELY_FITS {
        return Ok(());
    }
    let read = match counted.input_tokens {
        0 => count_padded(endpoint, request, 0).await?,
        tokens => tokens,
    };
    let written = counted.output_tokens.min(MAX_FILLERS);
    let padded = count_padded(endpoint, request, written + SLACK).await?;
    if padded > read.saturating_add(written) {
        return Ok(());
    }
    let advice = "Ollama has dropped part of the prompt to fit its context: \
        raise OLLAMA_CONTEXT_LENGTH, or send less";
    Err(Error::new(ErrorKind::ContextTooLong, advice))
}

/// What was counted, and a token for each byte that may have been dropped.
fn most_tokens(request: &Request, counted: Usage) -> u64 {
    let mut bytes = request.system.as_ref().map_or(0, String::len);
    for message in &request.messages {
        bytes += message.text.len();
        bytes += message.attachments.len() * SURELY_FITS as usize;
    }
    counted.total_tokens().saturating_add(bytes as u64)
}

async fn count_padded(endpoint: &Endpoint, request: &Request, fillers: u64) -> Result<u64, Error> {
    let mut padded = request.clone();
    padded.max_tokens = Some(1);
    if let Some(first) = padded.messages.first_mut() {
        first.text += &FILLER.repeat(fillers as usize);
    }
    let mut transfer = Transfer::new(endpoint, &padded, false)?;
    while !matches!(transfer.next().await?, Chunk::End { .. }) {}
    Ok(transfer.counted().input_tokens)
}
