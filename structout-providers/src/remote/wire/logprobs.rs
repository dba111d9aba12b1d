//! Collects the logprobs that a server reports, and aligns their tokens with the reply's text.

use super::event::{items, text};
use serde_json::Value;
use std::ops::Range;
use structout::chat::Token;

/// The placeholder for a partial character that the server has replaced with U+FFFD, as Ollama
/// does. The byte never occurs in UTF-8.
const LOST_BYTE: u8 = 0xff;

/// The number of token bytes that may follow the text, such as a closing fence or an end-of-turn
/// token. Reasoning of any length may precede the text.
const MAX_TRAILING_BYTES: usize = 32;

#[derive(Default)]
pub(super) struct Logprobs {
    token_bytes: Vec<u8>,
    /// Each token's end offset in `token_bytes`, and its logprob if the server has reported it.
    tokens: Vec<(usize, Option<f64>)>,
}

impl Logprobs {
    /// Appends a list of tokens, each with its logprob under `key`.
    #[allow(dead_code, reason = "each feature has only some of the vendors")]
    pub fn take(&mut self, tokens: &Value, key: &str) {
        for token in items(tokens) {
            let listed = items(&token["bytes"]).iter();
            let bytes: Vec<u8> = listed
                .filter_map(|byte| byte.as_u64()?.try_into().ok())
                .collect();
            match str::from_utf8(&bytes) {
                Ok("") => self.push_text(text(&token["token"])),
                Ok(whole) => self.push_text(whole),
                Err(_) => self.token_bytes.extend(bytes),
            }
            self.tokens
                .push((self.token_bytes.len(), token[key].as_f64()));
        }
    }

    fn push_text(&mut self, text: &str) {
        for (position, piece) in text.split(char::REPLACEMENT_CHARACTER).enumerate() {
            if position > 0 {
                self.token_bytes.push(LOST_BYTE);
            }
            self.token_bytes.extend(piece.as_bytes());
        }
    }

    /// The memory in use, in bytes.
    pub fn bytes(&self) -> usize {
        self.token_bytes.len() + size_of_val(&self.tokens[..])
    }

    /// Tokens that concatenate to exactly `reply`, if the last reported tokens match it.
    pub fn aligned_to(&self, reply: &str) -> Option<Vec<Token>> {
        let content = reply.trim();
        let start = self.start_of(content)?;
        let lead = reply.len() - reply.trim_start().len();
        let mut tokens = Vec::new();
        let (mut at, mut sum) = (0, 0.0);
        for &(end, logprob) in self.tokens.iter().filter(|(end, _)| *end > start) {
            sum += logprob?;
            if end >= start + content.len() {
                tokens.push(Token::new(&reply[at..], sum));
                return Some(tokens);
            }
            let end = lead + end - start;
            if let Some(text) = reply.get(at..end) {
                tokens.push(Token::new(text, sum));
                (at, sum) = (end, 0.0);
            }
        }
        None
    }

    fn start_of(&self, content: &str) -> Option<usize> {
        let matches_at = |start: &usize| {
            let mut pairs = content.bytes().zip(&self.token_bytes[*start..]);
            pairs.all(|(own, &token_bytes)| {
                own == token_bytes || (token_bytes == LOST_BYTE && !own.is_ascii())
            })
        };
        let trimmed_len = self.token_bytes.trim_ascii_end().len();
        let last = trimmed_len.checked_sub(content.len())?;
        let mut starts = (last.saturating_sub(MAX_TRAILING_BYTES)..=last).rev();
        let is_match = |start: &usize| {
            matches_at(start) && self.is_whole_tokens(*start..start + content.len())
        };
        starts.find(is_match).filter(|_| !content.is_empty())
    }

    /// Whether the tokens that cover `span` have only white space outside it, so that `end` does
    /// not match within `<|im_end|>`.
    fn is_whole_tokens(&self, span: Range<usize>) -> bool {
        let ends = || self.tokens.iter().map(|(end, _)| *end);
        let start = ends().rfind(|end| *end <= span.start).unwrap_or(0);
        let end = ends().find(|end| *end >= span.end).unwrap_or(span.end);
        let outside = [start..span.start, span.end..end];
        outside
            .into_iter()
            .all(|rest| self.token_bytes[rest].trim_ascii().is_empty())
    }
}
