//! Writing one reply, token by token.

use super::engine::Engine;
use super::failed;
use super::transformer::Memory;
use llguidance::Matcher;
use structout::chat::{Chunk, Request, Stop, Usage};
use structout::{Error, ErrorKind};
use tokio::sync::mpsc::UnboundedSender;

/// A small model can repeat itself without end.
const DEFAULT_MAX_TOKENS: usize = 1024;

/// A long prompt is read in steps of this many tokens, so that a dropped call stops soon.
const STEP: usize = 64;

/// No token is longer than this, so a longer prompt is refused without being tokenized.
const MAX_TOKEN_BYTES: usize = 256;

type Reader = UnboundedSender<Result<Chunk, Error>>;

/// Sends the text to `reader` as it is written, and returns the end.
pub(super) fn run(engine: &Engine, request: &Request, reader: &Reader) -> Result<Chunk, Error> {
    let prompt = prompt_tokens(engine, request)?;
    let limit = request
        .max_tokens
        .map_or(DEFAULT_MAX_TOKENS, |limit| limit as usize)
        .min(engine.context_len - prompt.len());
    let input_tokens = prompt.len() as u64;
    let mut generation = Generation {
        engine,
        reader,
        matcher: engine.matcher(&request.output)?,
        memory: engine.transformer.memory(),
        unread: prompt,
        unsent: Vec::new(),
        written: 0,
    };
    let stop = generation.write(limit, request.temperature.unwrap_or(0.0) as f32)?;
    Ok(Chunk::End {
        stop,
        usage: Usage::new(input_tokens, generation.written as u64),
    })
}

fn prompt_tokens(engine: &Engine, request: &Request) -> Result<Vec<u32>, Error> {
    if request
        .messages
        .iter()
        .any(|message| !message.attachments.is_empty())
    {
        return Err(Error::new(
            ErrorKind::BadRequest,
            "the local model reads only text, and no images or PDFs",
        ));
    }
    let text = engine
        .template
        .render(request, |text| engine.vocabulary.shield(text))?;
    let tokens = (text.len() / MAX_TOKEN_BYTES < engine.context_len)
        .then(|| engine.vocabulary.encode(&text))
        .transpose()?;
    tokens
        .filter(|tokens| tokens.len() < engine.context_len)
        .ok_or_else(|| {
            Error::new(
                ErrorKind::ContextTooLong,
                format_args!(
                    "the prompt does not fit the model's context of {} tokens",
                    engine.context_len
                ),
            )
        })
}

struct Generation<'a> {
    engine: &'a Engine,
    reader: &'a Reader,
    matcher: Option<Matcher>,
    memory: Memory,
    /// Tokens that the model has yet to read.
    unread: Vec<u32>,
    /// The first bytes of a character whose last are still to come.
    unsent: Vec<u8>,
    written: usize,
}

impl Generation<'_> {
    fn write(&mut self, limit: usize, temperature: f32) -> Result<Stop, Error> {
        loop {
            // What the grammar leaves no choice in costs no step of its own.
            for token in self
                .matcher
                .as_mut()
                .map(Matcher::consume_ff_tokens)
                .unwrap_or_default()
            {
                if self.written == limit {
                    return Ok(Stop::CutOff);
                }
                self.emit(token);
            }
            match &self.matcher {
                Some(matcher) if let Some(error) = matcher.get_error() => {
                    return Err(failed(error));
                }
                Some(matcher) if matcher.is_stopped() => return Ok(Stop::Done),
                _ if self.written == limit => return Ok(Stop::CutOff),
                _ => {}
            }
            let token = self.choose(temperature)?;
            if self.engine.vocabulary.is_end(token) {
                return Ok(Stop::Done);
            }
            self.matcher
                .as_mut()
                .map_or(Ok(()), |matcher| matcher.consume_token(token))
                .map_err(failed)?;
            self.emit(token);
        }
    }

    fn choose(&mut self, temperature: f32) -> Result<u32, Error> {
        let mut state = None;
        for tokens in std::mem::take(&mut self.unread).chunks(STEP) {
            if self.reader.is_closed() {
                return Err(failed("the call was dropped"));
            }
            state = Some(
                self.engine
                    .transformer
                    .read(tokens, &mut self.memory)
                    .map_err(failed)?,
            );
        }
        let logits = self
            .engine
            .transformer
            .logits(&state.ok_or_else(|| failed("the prompt is empty"))?)
            .map_err(failed)?;
        let mask = self
            .matcher
            .as_mut()
            .map(Matcher::compute_mask_or_eos)
            .transpose()
            .map_err(failed)?;
        // The weights may have more rows than the tokenizer has tokens.
        let known = (0..self.engine.vocabulary.len()).zip(logits);
        let allowed =
            known.filter(|(token, _)| mask.as_ref().is_none_or(|mask| mask.is_allowed(*token)));
        // The largest score after adding Gumbel noise is a sample from the softmax.
        let noise = || {
            if temperature > 0.0 {
                -temperature * (-fastrand::f32().ln()).ln()
            } else {
                0.0
            }
        };
        let best = allowed
            .map(|(token, logit)| (token, logit + noise()))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        best.map(|(token, _)| token)
            .ok_or_else(|| failed("the grammar allows no token"))
    }

    fn emit(&mut self, token: u32) {
        self.written += 1;
        self.unread.push(token);
        self.unsent.extend(self.engine.vocabulary.bytes(token));
        let unfinished = self
            .unsent
            .utf8_chunks()
            .last()
            .map_or(0, |chunk| chunk.invalid().len());
        let ready: Vec<u8> = self
            .unsent
            .drain(..self.unsent.len() - unfinished)
            .collect();
        if !ready.is_empty() {
            _ = self.reader.send(Ok(Chunk::Text(
                String::from_utf8_lossy(&ready).into_owned(),
            )));
        }
    }
}
