//! The tokenizer, for the prompt and for the grammar.

use super::{failed, unusable};
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use serde_json::Value;
use structout::Error;
use tokenizers::Tokenizer;

/// A character that Unicode reserves for a program's own use. Text is tokenized apart on each side.
const BREAK: char = '\u{fdd0}';

pub(super) struct Vocabulary {
    tokenizer: Tokenizer,
    /// Tokens such as `<|im_end|>`, which steer the model.
    controls: Vec<String>,
    trie: TokTrie,
}

impl Vocabulary {
    /// `ends` names the tokens that end a reply, by text or by number.
    pub fn new(json: &Value, ends: &[&Value]) -> Result<Self, Error> {
        let bad = |why: &dyn std::fmt::Display| unusable(format_args!("tokenizer.json: {why}"));
        let mut tokenizer: Tokenizer = json.to_string().parse().map_err(|error| bad(&error))?;
        tokenizer
            .with_padding(None)
            .with_truncation(None)
            .map_err(|error| bad(&error))?;
        let bytes =
            llguidance::token_bytes_from_tokenizer_json(json).map_err(|error| bad(&error))?;
        let id = |end: &&Value| {
            end.as_str().map_or_else(
                || u32::try_from(end.as_u64()?).ok(),
                |text| tokenizer.token_to_id(text),
            )
        };
        let ends: Vec<_> = ends
            .iter()
            .filter_map(id)
            .filter(|id| (*id as usize) < bytes.len())
            .collect();
        let first = *ends
            .first()
            .ok_or_else(|| unusable("it names no token that ends a reply"))?;
        let trie = TokTrie::from(&TokRxInfo::new(bytes.len() as u32, first), &bytes)
            .with_eos_tokens(&ends);
        let added = tokenizer
            .get_added_tokens_decoder()
            .into_values()
            .map(|token| token.content);
        Ok(Self {
            controls: added
                .filter(|text| text.starts_with(['<', '[']) && text.len() > 1)
                .collect(),
            tokenizer,
            trie,
        })
    }

    /// Marks a user's text so that nothing in it is read as a control token.
    pub fn shield(&self, text: &str) -> String {
        let present = self
            .controls
            .iter()
            .filter(|control| text.contains(*control));
        present.fold(text.to_owned(), |text, control| {
            text.replace(
                control,
                &format!("{}{BREAK}{}", &control[..1], &control[1..]),
            )
        })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>, Error> {
        let mut tokens = Vec::new();
        for piece in text.split(BREAK) {
            tokens.extend(
                self.tokenizer
                    .encode_fast(piece, false)
                    .map_err(failed)?
                    .get_ids(),
            );
        }
        Ok(tokens)
    }

    pub fn len(&self) -> u32 {
        self.trie.vocab_size() as u32
    }

    pub fn is_end(&self, token: u32) -> bool {
        self.trie.eos_tokens().contains(&token)
    }

    /// A token's bytes. Of the control tokens, only those that mark reasoning are text.
    pub fn bytes(&self, token: u32) -> &[u8] {
        match self.trie.token(token) {
            [TokTrie::SPECIAL_TOKEN_MARKER, name @ ..] if name.ends_with(b"think>") => name,
            [TokTrie::SPECIAL_TOKEN_MARKER, ..] => &[],
            bytes => bytes,
        }
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        // Some tokenizers put a space in front, and forced text must stay exactly as it is.
        let exact = |text: &str| {
            self.encode(&self.shield(text))
                .ok()
                .filter(|tokens| self.trie.decode_raw(tokens) == text.as_bytes())
        };
        self.trie.tokenize_with_greedy_fallback(bytes, |text| {
            exact(text).unwrap_or_else(|| self.trie.greedy_tokenize(text.as_bytes()))
        })
    }
}
