//! The decoding loop, which generates a reply token by token.

mod tool_calls;

use super::engine::{Constraint, Engine};
use super::error::inference_error;
use super::quoting::QuoteWriter;
use super::reply_stream::{ChunkSender, ReplyStream};
use super::sampler::{SampledToken, Sampler};
use super::scorer::{Scorer, draft_tokens};
use super::tools::{Letters, OPENER};
use llguidance::Matcher;
use structout::chat::{Chunk, Request, Stop, ToolCall, Usage};
use structout::{Error, ErrorKind};

/// The default output limit, since a small model can repeat itself without end.
pub(super) const DEFAULT_MAX_TOKENS: u32 = 1024;

/// An upper bound on a token's length, so that an oversized prompt is refused without being tokenized.
const MAX_TOKEN_BYTES: usize = 256;

/// Generates a reply, streams its text to `sender`, and returns the `End` chunk.
pub(super) fn run(
    engine: &Engine,
    request: &Request,
    sender: &ChunkSender,
) -> Result<Chunk, Error> {
    let opener = opener_of_calls(engine, request)?;
    let prompt = prompt_tokens(engine, request)?;
    let asked = request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS) as usize;
    let room = engine.context_len - prompt.len();
    let limit = asked.min(room);
    let input_tokens = prompt.len() as u64;
    let Constraint {
        matcher,
        quote_writer,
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
        reply: ReplyStream::new(&engine.vocabulary, sender, prompt, limit, request.logprobs),
        matcher,
        quote_writer,
        sampler: Sampler::new(request),
        is_in_call: false,
    };
    let (stop, calls) = generation.write_reply(engine, request, opener)?;
    for call in calls {
        _ = sender.send(Ok(Chunk::ToolCall(call)));
    }
    let output_tokens = generation.reply.finish();
    if stop == Stop::CutOff && room < asked {
        let reason = format!(
            "the model's context of {} tokens is full",
            engine.context_len
        );
        _ = sender.send(Ok(Chunk::StopReason(reason)));
    }
    Ok(Chunk::End {
        stop,
        usage: Usage::new(input_tokens, output_tokens as u64),
    })
}

/// The token that begins a tool call, if the model may make one.
fn opener_of_calls(engine: &Engine, request: &Request) -> Result<Option<u32>, Error> {
    if request.tools.is_empty() {
        return Ok(None);
    }
    match engine
        .vocabulary
        .id_of(OPENER)
        .filter(|_| engine.template.has_tools())
    {
        Some(opener) => Ok(Some(opener).filter(|_| request.may_call_tools())),
        None => {
            let why = format_args!(
                "the local model cannot call tools, since it does not know `{OPENER}`: use Granite 4, SmolLM3 or Qwen"
            );
            Err(Error::new(ErrorKind::Config, why))
        }
    }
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
    reply: ReplyStream<'a>,
    matcher: Option<Matcher>,
    quote_writer: Option<QuoteWriter>,
    sampler: Sampler,
    is_in_call: bool,
}

impl Generation<'_> {
    /// Writes the answer, or else the tool calls that `opener` begins.
    fn write_reply(
        &mut self,
        engine: &Engine,
        request: &Request,
        opener: Option<u32>,
    ) -> Result<(Stop, Vec<ToolCall>), Error> {
        if let Some(opener) = opener.filter(|_| self.matcher.is_some())
            && let Some(preamble) = self.preamble_of_call(opener)?
        {
            preamble
                .iter()
                .for_each(|token| self.reply.emit(*token, 0.0));
            return self.write_calls(engine, request, opener);
        }
        let opener = opener.filter(|_| self.matcher.is_none());
        match (self.write(opener)?, opener) {
            (None, Some(opener)) => self.write_calls(engine, request, opener),
            (stop, _) => Ok((stop.unwrap_or_default(), Vec::new())),
        }
    }

    /// Writes until the model or its grammar stops. `None` if the model chooses the `opener` of a call.
    fn write(&mut self, opener: Option<u32>) -> Result<Option<Stop>, Error> {
        loop {
            self.write_quoted(None)?;
            // Tokens that the grammar forces are fast-forwarded, and cost no step of their own.
            let forced = self.matcher.as_mut().map(Matcher::consume_ff_tokens);
            for token in forced.into_iter().flatten() {
                self.reply.emit(token, 0.0);
            }
            if self.reply.is_cut_off() {
                return Ok(Some(Stop::CutOff));
            }
            if let Some(matcher) = &self.matcher {
                if let Some(error) = matcher.get_error() {
                    return Err(inference_error(error));
                }
                if matcher.is_stopped() {
                    return Ok(Some(Stop::Done));
                }
            }
            if self.reply.is_full() {
                return Ok(Some(Stop::CutOff));
            }
            let chosen = self.choose()?;
            if self.scorer.vocabulary().is_end(chosen.token) {
                return Ok(Some(Stop::Done));
            }
            if Some(chosen.token) == opener {
                return Ok(None);
            }
            if self.write_quoted(Some(&chosen))? {
                continue;
            }
            if let Some(matcher) = &mut self.matcher {
                matcher
                    .consume_token(chosen.token)
                    .map_err(inference_error)?;
            }
            self.reply.emit(chosen.token, chosen.logprob);
        }
    }

    /// Lets the quote writer go on, if quoted values come now or within the `chosen` token. Returns
    /// whether they did.
    fn write_quoted(&mut self, chosen: Option<&SampledToken>) -> Result<bool, Error> {
        match (&mut self.quote_writer, &mut self.matcher) {
            (Some(writer), Some(matcher)) => {
                writer.write(&mut self.scorer, matcher, &mut self.reply, chosen)
            }
            _ => Ok(false),
        }
    }

    fn choose(&mut self) -> Result<SampledToken, Error> {
        let vocabulary = self.scorer.vocabulary();
        let tokens = 0..vocabulary.len();
        let guess = || draft_tokens(self.reply.context()).to_vec();
        let logprobs = self.scorer.logprobs(self.reply.context(), guess)?.all();
        let mask = match &mut self.matcher {
            Some(matcher) => Some(matcher.compute_mask_or_eos().map_err(inference_error)?),
            None => None,
        };
        let is_allowed = |token: u32| mask.as_ref().is_none_or(|mask| mask.is_allowed(token));
        // The weights may have more rows than the tokenizer has tokens.
        let known = tokens.zip(logprobs.iter().copied());
        let allowed = known.filter(|(token, _)| is_allowed(*token));
        let mut choice = self.sampler.choose(allowed.clone());
        let token = choice
            .as_ref()
            .map(|choice| choice.token)
            .filter(|_| self.is_in_call);
        if let Some(letters) =
            token.and_then(|token| Letters::in_place_of(token, self.reply.context(), vocabulary))
        {
            let spelled = allowed.filter(|(token, _)| letters.has(vocabulary.bytes(*token)));
            choice = self.sampler.choose(spelled).or(choice);
        }
        choice.ok_or_else(|| inference_error("the grammar allows no token"))
    }
}
