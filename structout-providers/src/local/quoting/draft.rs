//! A continuation of the reply that can be tried and thrown away.

use super::cursor::Cursor;
use super::slot::Slot;
use crate::local::error::inference_error;
use crate::local::reply_stream::ReplyStream;
use crate::local::vocabulary::Vocabulary;
use llguidance::Matcher;
use llguidance::toktrie::TokenizerEnv;
use serde_json::Value;
use structout::Error;

#[derive(Clone)]
pub(super) struct Draft<'a> {
    schema: &'a Value,
    vocabulary: &'a Vocabulary,
    /// The grammar's state after `text`.
    matcher: Matcher,
    pub cursor: Cursor,
    /// It is tokenized as a whole, as a model would write it: `"},` is one token and not three.
    text: Vec<u8>,
    /// The length of `text` without the forced bytes at its end.
    chosen_len: usize,
    /// The logprob of each chosen value, with the offset of its first byte.
    logprobs: Vec<(usize, f64)>,
}

impl<'a> Draft<'a> {
    pub fn new(
        schema: &'a Value,
        vocabulary: &'a Vocabulary,
        matcher: Matcher,
        cursor: Cursor,
    ) -> Self {
        Self {
            schema,
            vocabulary,
            matcher,
            cursor,
            text: Vec::new(),
            chosen_len: 0,
            logprobs: Vec::new(),
        }
    }

    pub fn next_choice(&self) -> Option<Choice> {
        next_choice(self.schema, &self.cursor)
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn accepts(&self, text: &[u8]) -> bool {
        let tokens = self.vocabulary.tok_trie().greedy_tokenize(text);
        let accepted = self.matcher.clone().validate_tokens(&tokens);
        accepted.is_ok_and(|count| count == tokens.len())
    }

    /// Appends a whole value, and the text that is forced after it.
    pub fn push_value(&mut self, json: &str, logprob: f64) -> Result<(), Error> {
        self.push_chosen(json.as_bytes(), logprob)?;
        self.cursor.end_value();
        self.push_forced()
    }

    /// Appends punctuation, and the text that is forced after it.
    pub fn with(&self, punctuation: &str) -> Result<Self, Error> {
        let mut longer = self.clone();
        longer.push_chosen(punctuation.as_bytes(), 0.0)?;
        longer.push_forced()?;
        Ok(longer)
    }

    pub fn push_chosen(&mut self, text: &[u8], logprob: f64) -> Result<(), Error> {
        if !text.is_empty() {
            self.logprobs.push((self.text.len(), logprob));
            self.push(text)?;
            self.chosen_len = self.text.len();
        }
        Ok(())
    }

    /// Appends the text that the grammar forces, up to the next choice.
    pub fn push_forced(&mut self) -> Result<(), Error> {
        let forced = self.matcher.compute_ff_bytes();
        let len = len_before_choice(self.schema, &self.cursor, &forced);
        self.push(&forced[..len.unwrap_or(forced.len())])
    }

    fn push(&mut self, text: &[u8]) -> Result<(), Error> {
        let tokens = self.vocabulary.tok_trie().greedy_tokenize(text);
        if !tokens.is_empty() {
            self.matcher
                .consume_tokens(&tokens)
                .map_err(inference_error)?;
        }
        self.cursor.advance(text);
        self.text.extend(text);
        Ok(())
    }

    pub fn tokens(&self) -> Vec<u32> {
        self.vocabulary.tokenize_bytes(&self.text)
    }

    /// The tokens before the next value, without the last, and that token's bytes. The last is a
    /// space or a bracket, which a model joins with the value's start.
    pub fn healed_tokens(&self) -> (Vec<u32>, &'a [u8]) {
        let mut tokens = self.tokens();
        let lead = tokens
            .pop()
            .map_or(&[][..], |last| self.vocabulary.bytes(last));
        (tokens, lead)
    }

    /// Moves the text before the next value to the reply, but for its last token.
    pub fn commit(
        &mut self,
        matcher: &mut Matcher,
        reply: &mut ReplyStream<'_>,
    ) -> Result<(), Error> {
        let (tokens, _) = self.healed_tokens();
        self.emit(&tokens, matcher, reply)
    }

    /// Moves the text to the reply. A last token that is only forced is left out, since it may join
    /// with what the model writes next.
    pub fn finish(
        mut self,
        matcher: &mut Matcher,
        reply: &mut ReplyStream<'_>,
    ) -> Result<(), Error> {
        let (healed, last) = self.healed_tokens();
        let is_forced = self.chosen_len + last.len() <= self.text.len();
        let tokens = if is_forced { healed } else { self.tokens() };
        self.emit(&tokens, matcher, reply)
    }

    /// Emits the leading `tokens` of the text. `matcher` is the grammar's state before them.
    fn emit(
        &mut self,
        tokens: &[u32],
        matcher: &mut Matcher,
        reply: &mut ReplyStream<'_>,
    ) -> Result<(), Error> {
        let mut len = 0;
        for &token in tokens {
            matcher.consume_token(token).map_err(inference_error)?;
            len += self.vocabulary.bytes(token).len();
            let own = self.logprobs.extract_if(.., |(at, _)| *at < len);
            reply.emit(token, own.map(|(_, logprob)| logprob).sum());
        }
        self.text.drain(..len.min(self.text.len()));
        self.chosen_len = self.chosen_len.saturating_sub(len);
        for (at, _) in &mut self.logprobs {
            *at -= len;
        }
        Ok(())
    }
}

/// A place in the reply where the writer decides.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    Value(Slot),
    /// Whether a list has another item.
    NextItem,
}

fn next_choice(schema: &Value, cursor: &Cursor) -> Option<Choice> {
    if cursor.is_before_value() {
        return Slot::at(schema, cursor.path()).map(Choice::Value);
    }
    let list = Slot::at(schema, cursor.list_after_item()?)?;
    matches!(list, Slot::List { .. }).then_some(Choice::NextItem)
}

/// The length of `text` up to the first choice, if it reaches one.
pub(super) fn len_before_choice(schema: &Value, cursor: &Cursor, text: &[u8]) -> Option<usize> {
    let mut cursor = cursor.clone();
    for len in 0..=text.len() {
        let next = text.get(len..=len).unwrap_or_default();
        if next != b" " && next_choice(schema, &cursor).is_some() {
            return Some(len);
        }
        cursor.advance(next);
    }
    None
}
