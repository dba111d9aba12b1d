//! The chunks of a streamed reply.

use super::error::{Error, ErrorKind};
use super::reply::{Reply, Stop};
use super::token::Token;
use super::tool::{RawTurn, ToolCall};
use super::usage::Usage;
use crate::sync::{BoxFuture, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};

/// A piece of a streamed reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Chunk {
    /// More of the reply's text.
    Text(String),
    /// Where the reply comes from. It may come at any point before the end, or not at all.
    Origin {
        /// The model that answers.
        model: Option<String>,
        /// The vendor's id of the request.
        request_id: Option<String>,
    },
    /// The [`Reply::stop_reason`], if there is one. It comes before the end.
    StopReason(String),
    /// More of the [`Reply::tokens`]. They come before the end.
    Tokens(Vec<Token>),
    /// One of the [`Reply::tool_calls`], whole. It comes before the end.
    ToolCall(ToolCall),
    /// The [`Reply::raw_turn`]. It comes before the end.
    RawTurn(RawTurn),
    /// The reply is complete. A stream that ends without this has failed.
    End {
        /// Why the model stopped.
        stop: Stop,
        /// What the whole reply cost.
        usage: Usage,
    },
}

impl Reply {
    /// Reads a provider's stream to its end. A stream that ends with no [`Chunk::End`] is an error.
    pub async fn from_chunks(
        chunks: impl Stream<Item = Result<Chunk, Error>>,
    ) -> Result<Self, Error> {
        let mut chunks = std::pin::pin!(chunks);
        let mut reply = Self::default();
        while let Some(chunk) = chunks.next().await {
            match chunk? {
                Chunk::Text(piece) => reply.text.push_str(&piece),
                Chunk::Origin { model, request_id } => {
                    reply.model = model.or(reply.model);
                    reply.request_id = request_id.or(reply.request_id);
                }
                Chunk::StopReason(reason) => reply.stop_reason = Some(reason),
                Chunk::Tokens(tokens) => reply.tokens.extend(tokens),
                Chunk::ToolCall(call) => reply.tool_calls.push(call),
                Chunk::RawTurn(turn) => reply.raw_turn = Some(Box::new(turn)),
                Chunk::End { stop, usage } => return Ok(reply.with_stop(stop).with_usage(usage)),
            }
        }
        let why = "the stream ended before the reply was complete";
        let usage = Usage::of_uncounted_output(reply.text.len());
        Err(Error::new(ErrorKind::Unavailable, why).with_usage(usage))
    }

    fn into_chunks(self, characters: usize) -> impl Iterator<Item = Chunk> {
        let Self {
            text,
            stop,
            stop_reason,
            usage,
            model,
            request_id,
            tokens,
            tool_calls,
            raw_turn,
            ..
        } = self;
        let mut at = 0;
        let texts = std::iter::from_fn(move || {
            let piece: String = text[at..].chars().take(characters).collect();
            at += piece.len();
            (!piece.is_empty()).then_some(Chunk::Text(piece))
        });
        let has_origin = model.is_some() || request_id.is_some();
        let origin = has_origin.then_some(Chunk::Origin { model, request_id });
        let reason = stop_reason.map(Chunk::StopReason);
        let tokens = (!tokens.is_empty()).then_some(Chunk::Tokens(tokens));
        texts
            .chain(origin)
            .chain(reason)
            .chain(tokens)
            .chain(tool_calls.into_iter().map(Chunk::ToolCall))
            .chain(raw_turn.map(|turn| Chunk::RawTurn(*turn)))
            .chain([Chunk::End { stop, usage }])
    }
}

/// Streams a whole reply, so many characters at a time.
pub(super) fn in_pieces(
    reply: BoxFuture<'_, Result<Reply, Error>>,
    characters: usize,
) -> BoxStream<'_, Result<Chunk, Error>> {
    let pieces = move |reply: Result<Reply, Error>| match reply {
        Ok(reply) => stream::iter(reply.into_chunks(characters).map(Ok)).left_stream(),
        Err(error) => stream::iter([Err(error)]).right_stream(),
    };
    Box::pin(reply.map(pieces).flatten_stream())
}
