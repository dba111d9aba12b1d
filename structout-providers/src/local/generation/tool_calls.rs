//! Writing tool calls, each held to its tool's schema.

use super::Generation;
use crate::local::engine::Engine;
use crate::local::error::inference_error;
use crate::local::scorer::draft_tokens;
use crate::local::tools::{CLOSER, call_in};
use structout::Error;
use structout::chat::{Request, Stop, ToolCall};

/// The most tokens of prose that a model may put before a call.
const MAX_PREAMBLE: usize = 48;

impl Generation<'_> {
    /// Whether the model would call a tool if no grammar held it, and the tokens that it would write first.
    /// The answer's grammar admits no call, so under that the model would make its answer up.
    pub(super) fn preamble_of_call(&mut self, opener: u32) -> Result<Option<Vec<u32>>, Error> {
        let vocabulary = self.scorer.vocabulary();
        let mut text = self.reply.context().to_vec();
        let start = text.len();
        while text.len() - start < MAX_PREAMBLE.min(self.reply.room()) {
            let token = self.likeliest_after(&text)?;
            if token == opener {
                return Ok(Some(text.split_off(start)));
            }
            let starts_json = |byte: &u8| b"{[`".contains(byte);
            if vocabulary.is_end(token) || vocabulary.bytes(token).iter().any(starts_json) {
                break;
            }
            text.push(token);
        }
        Ok(None)
    }

    fn likeliest_after(&mut self, text: &[u32]) -> Result<u32, Error> {
        let tokens = 0..self.scorer.vocabulary().len();
        let logprobs = self
            .scorer
            .logprobs(text, || draft_tokens(text).to_vec())?
            .all();
        let best = tokens
            .zip(logprobs)
            .max_by(|(_, left), (_, right)| left.total_cmp(right));
        best.map(|(token, _)| token)
            .ok_or_else(|| inference_error("the model has no tokens"))
    }

    /// Writes calls for as long as the model begins another.
    pub(super) fn write_calls(
        &mut self,
        engine: &Engine,
        request: &Request,
        opener: u32,
    ) -> Result<(Stop, Vec<ToolCall>), Error> {
        let grammar = engine.call_matcher(&request.tools)?;
        let closer = engine.vocabulary.encode(CLOSER)?;
        self.reply.mute();
        self.quote_writer = None;
        self.is_in_call = true;
        let mut calls = Vec::new();
        loop {
            self.reply.emit(opener, 0.0);
            let start = self.reply.bytes().len();
            self.matcher = Some(grammar.clone());
            if self.write(None)? != Some(Stop::Done) {
                return Ok((Stop::CutOff, Vec::new()));
            }
            calls.push(call_in(&self.reply.bytes()[start..])?);
            closer.iter().for_each(|token| self.reply.emit(*token, 0.0));
            if self.reply.is_full() {
                return Ok((Stop::CutOff, Vec::new()));
            }
            let Some(between) = self.preamble_of_call(opener)? else {
                return Ok((Stop::Done, calls));
            };
            between
                .iter()
                .for_each(|token| self.reply.emit(*token, 0.0));
        }
    }
}
