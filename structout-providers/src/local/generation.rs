//! The decoding loop, which generates a reply token by token.

use super::engine::{Constraint, Engine};
use super::error::inference_error;
use super::quoting::QuoteScorer;
use super::sampler::{SampledToken, Sampler};
use super::scorer::Scorer;
use llguidance::Matcher;
use structout::chat::{Chunk, Request, Stop, Token, Usage};
use structout::{Error, ErrorKind};
use tokio::sync::mpsc::UnboundedSender;

/// The default output limit, since a small model can repeat itself without end.
pub(super) const DEFAULT_MAX_TOKENS: u32 = 1024;

/// An upper bound on a token's length, so that an oversized prompt is refused without being tokenized.
const MAX_TOKEN_BYTES: usize = 256;

type ChunkSender = UnboundedSender<Result<Chunk, Error>>;

/// Generates a reply, streams its text to `sender`, and returns the `End` chunk.
pub(super) fn run(
    engine: &Engine,
    request: &Request,
    sender: &ChunkSender,
) -> Result<Chunk, Error> {
    let prompt = prompt_tokens(engine, request)?;
    let asked = request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS) as usize;
    let room = engine.context_len - prompt.len();
    let limit = asked.min(room);
    let input_tokens = prompt.len() as u64;
    let Constraint {
        matcher,
        quote_scorer,
    } = engine.constraint(request)?;
    let is_dropped = || sender.is_closed();
    let scorer = Scorer::prefill(
        &engine.batcher,
        &engine.vocabulary,
        &engine.prefix_cache,
        &prompt,
        &is_dropped,
    )?;
    let mut generation = Generation {
        scorer,
        sender,
        matcher,
        quote_scorer,
        context: prompt,
        reply: Vec::new(),
        unsent: Vec::new(),
        unsent_logprob: 0.0,
        written: 0,
        sampler: Sampler::new(request),
        tokens: request.logprobs.then(Vec::new),
    };
    let stop = generation.write(limit)?;
    if let Some(tokens) = generation.tokens {
        _ = sender.send(Ok(Chunk::Tokens(tokens)));
    }
    if stop == Stop::CutOff && room < asked {
        let reason = format!(
            "the model's context of {} tokens is full",
            engine.context_len
        );
        _ = sender.send(Ok(Chunk::StopReason(reason)));
    }
    Ok(Chunk::End {
        stop,
        usage: Usage::new(input_tokens, generation.written as u64),
    })
}

fn prompt_tokens(engine: &Engine, request: &Request) -> Result<Vec<u32>, Error> {
    let has_attachments = request
        .messages
        .iter()
        .any(|message| !message.attachments.is_empty());
    if has_attachments {
        return Err(Error::new(
            ErrorKind::BadRequest,
            "the local model reads only text, and no images or PDFs",
        ));
    }
    let text = engine
        .template
        .render(request, |text| engine.vocabulary.escape_controls(text))?;
    let fewest_tokens = text.len() / MAX_TOKEN_BYTES;
    if fewest_tokens >= engine.context_len {
        return Err(too_long(engine.context_len));
    }
    let tokens = engine.vocabulary.encode(&text)?;
    if tokens.len() >= engine.context_len {
        return Err(too_long(engine.context_len));
    }
    Ok(tokens)
}

fn too_long(context_len: usize) -> Error {
    Error::new(
        ErrorKind::ContextTooLong,
        format_args!("the prompt does not fit the model's context of {context_len} tokens"),
    )
}

struct Generation<'a> {
    scorer: Scorer<'a>,
    sender: &'a ChunkSender,
    matcher: Option<Matcher>,
    quote_scorer: Option<QuoteScorer>,
    /// The tokens of the prompt and of the reply so far.
    context: Vec<u32>,
    reply: Vec<u8>,
    /// The leading bytes of an incomplete UTF-8 character.
    unsent: Vec<u8>,
    unsent_logprob: f64,
    written: usize,
    sampler: Sampler,
    /// The tokens sent so far with their logprobs, if the request wants logprobs.
    tokens: Option<Vec<Token>>,
}

impl Generation<'_> {
    fn write(&mut self, limit: usize) -> Result<Stop, Error> {
        loop {
            // Tokens that the grammar forces are fast-forwarded, and cost no step of their own.
            let forced = self.matcher.as_mut().map(Matcher::consume_ff_tokens);
            let forced = forced.into_iter().flatten().map(|token| (token, 0.0));
            if !self.emit_within(forced, limit) {
                return Ok(Stop::CutOff);
            }
            if let Some(matcher) = &self.matcher {
                if let Some(error) = matcher.get_error() {
                    return Err(inference_error(error));
                }
                if matcher.is_stopped() {
                    return Ok(Stop::Done);
                }
            }
            if self.written == limit {
                return Ok(Stop::CutOff);
            }
            if let (Some(quote_scorer), Some(matcher)) = (&self.quote_scorer, &mut self.matcher)
                && quote_scorer.is_before_field(&self.reply)
            {
                let tokens = quote_scorer.write(&mut self.scorer, matcher, &self.context)?;
                if !self.emit_within(tokens, limit) {
                    return Ok(Stop::CutOff);
                }
                continue;
            }
            let SampledToken { token, logprob } = self.choose()?;
            if self.scorer.vocabulary().is_end(token) {
                return Ok(Stop::Done);
            }
            if let Some(matcher) = &mut self.matcher {
                matcher.consume_token(token).map_err(inference_error)?;
            }
            self.emit(token, logprob);
        }
    }

    fn choose(&mut self) -> Result<SampledToken, Error> {
        let tokens = 0..self.scorer.vocabulary().len();
        let logprobs = self.scorer.logprobs(&self.context)?;
        let mask = match &mut self.matcher {
            Some(matcher) => Some(matcher.compute_mask_or_eos().map_err(inference_error)?),
            None => None,
        };
        let is_allowed = |token: u32| mask.as_ref().is_none_or(|mask| mask.is_allowed(token));
        // The weights may have more rows than the tokenizer has tokens.
        let known = tokens.zip(logprobs.iter().copied());
        let allowed = known.filter(|(token, _)| is_allowed(*token));
        let choice = self.sampler.choose(allowed);
        choice.ok_or_else(|| inference_error("the grammar allows no token"))
    }

    /// Emits `tokens` up to the output limit, and returns whether all of them fitted.
    fn emit_within(&mut self, tokens: impl IntoIterator<Item = (u32, f64)>, limit: usize) -> bool {
        for (token, logprob) in tokens {
            if self.written == limit {
                return false;
            }
            self.emit(token, logprob);
        }
        true
    }

    fn emit(&mut self, token: u32, logprob: f64) {
        self.unsent_logprob += logprob;
        self.written += 1;
        self.context.push(token);
        let bytes = self.scorer.vocabulary().bytes(token);
        self.reply.extend(bytes);
        self.unsent.extend(bytes);
        let last_chunk = self.unsent.utf8_chunks().last();
        let unfinished = last_chunk.map_or(0, |chunk| chunk.invalid().len());
        let ready = self.unsent.len() - unfinished;
        if ready == 0 {
            return;
        }
        let text = String::from_utf8_lossy(&self.unsent[..ready]).into_owned();
        self.unsent.drain(..ready);
        let logprob = std::mem::take(&mut self.unsent_logprob);
        if let Some(tokens) = &mut self.tokens {
            tokens.push(Token::new(&text, logprob));
        }
        _ = self.sender.send(Ok(Chunk::Text(text)));
    }
}
