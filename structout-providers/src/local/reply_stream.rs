//! The reply so far. It sends each token's text as soon as that is whole UTF-8.

use super::vocabulary::Vocabulary;
use structout::Error;
use structout::chat::{Chunk, Token};
use tokio::sync::mpsc::UnboundedSender;

pub(super) type ChunkSender = UnboundedSender<Result<Chunk, Error>>;

pub(super) struct ReplyStream<'a> {
    vocabulary: &'a Vocabulary,
    sender: &'a ChunkSender,
    /// The tokens of the prompt and of the reply.
    context: Vec<u32>,
    bytes: Vec<u8>,
    /// The number of `bytes` that have been sent. The rest start an incomplete character.
    sent: usize,
    unsent_logprob: f64,
    written: usize,
    limit: usize,
    is_cut_off: bool,
    is_muted: bool,
    /// The tokens sent so far with their logprobs, if the request wants logprobs.
    tokens: Option<Vec<Token>>,
}

impl<'a> ReplyStream<'a> {
    pub fn new(
        vocabulary: &'a Vocabulary,
        sender: &'a ChunkSender,
        prompt: Vec<u32>,
        limit: usize,
        wants_logprobs: bool,
    ) -> Self {
        Self {
            vocabulary,
            sender,
            context: prompt,
            bytes: Vec::new(),
            sent: 0,
            unsent_logprob: 0.0,
            written: 0,
            limit,
            is_cut_off: false,
            is_muted: false,
            tokens: wants_logprobs.then(Vec::new),
        }
    }

    pub fn context(&self) -> &[u32] {
        &self.context
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_full(&self) -> bool {
        self.written == self.limit
    }

    /// The number of tokens that may still be written.
    pub fn room(&self) -> usize {
        self.limit - self.written
    }

    /// Sends no more text, since what follows is tool calls.
    pub fn mute(&mut self) {
        self.is_muted = true;
    }

    /// Whether a token has been dropped for lack of room.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    pub fn emit(&mut self, token: u32, logprob: f64) {
        if self.is_full() {
            self.is_cut_off = true;
            return;
        }
        self.unsent_logprob += logprob;
        self.written += 1;
        self.context.push(token);
        self.bytes.extend(self.vocabulary.bytes(token));
        let unsent = &self.bytes[self.sent..];
        let last_chunk = unsent.utf8_chunks().last();
        let ready = unsent.len() - last_chunk.map_or(0, |chunk| chunk.invalid().len());
        if ready == 0 || self.is_muted {
            return;
        }
        let text = String::from_utf8_lossy(&unsent[..ready]).into_owned();
        self.sent += ready;
        let logprob = std::mem::take(&mut self.unsent_logprob);
        if let Some(tokens) = &mut self.tokens {
            tokens.push(Token::new(&text, logprob));
        }
        _ = self.sender.send(Ok(Chunk::Text(text)));
    }

    /// Sends the logprobs, if they are wanted, and returns the number of tokens written.
    pub fn finish(self) -> usize {
        if let Some(tokens) = self.tokens {
            _ = self.sender.send(Ok(Chunk::Tokens(tokens)));
        }
        self.written
    }
}
