//! The tokenizer, for the prompt and for the grammar.

use super::error::{inference_error, load_error};
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use serde_json::Value;
use structout::Error;
use tokenizers::Tokenizer;

/// A marker at which text is split before tokenizing. Unicode reserves the character for internal use.
const BREAK: char = '\u{fdd0}';

pub(super) struct Vocabulary {
    tokenizer: Tokenizer,
    /// The control tokens, such as `<|im_end|>`.
    controls: Vec<String>,
    trie: TokTrie,
}

impl Vocabulary {
    /// Loads `tokenizer.json`. `ends` lists the end-of-sequence tokens, by text or by id.
    pub fn new(json: &Value, ends: &[&Value]) -> Result<Self, Error> {
        let bad = |why: &dyn std::fmt::Display| load_error(format_args!("tokenizer.json: {why}"));
        let mut tokenizer: Tokenizer = json.to_string().parse().map_err(|error| bad(&error))?;
        tokenizer
            .with_padding(None)
            .with_truncation(None)
            .map_err(|error| bad(&error))?;
        let bytes =
            llguidance::token_bytes_from_tokenizer_json(json).map_err(|error| bad(&error))?;
        let ends: Vec<_> = ends
            .iter()
            .filter_map(|end| token_id(&tokenizer, end))
            .filter(|id| (*id as usize) < bytes.len())
            .collect();
        let Some(&first_end) = ends.first() else {
            return Err(load_error("it names no token that ends a reply"));
        };
        let info = TokRxInfo::new(bytes.len() as u32, first_end);
        let trie = TokTrie::from(&info, &bytes).with_eos_tokens(&ends);
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let controls = added
            .map(|token| token.content)
            .filter(|text| is_control(text))
            .collect();
        Ok(Self {
            tokenizer,
            controls,
            trie,
        })
    }

    /// Escapes a user's text so that no part of it is tokenized as a control token.
    pub fn escape_controls(&self, text: &str) -> String {
        let mut escaped = text.to_owned();
        for control in &self.controls {
            if text.contains(control) {
                let (bracket, rest) = control.split_at(1);
                escaped = escaped.replace(control, &format!("{bracket}{BREAK}{rest}"));
            }
        }
        escaped
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>, Error> {
        let mut tokens = Vec::new();
        for piece in text.split(BREAK) {
            let encoding = self
                .tokenizer
                .encode_fast(piece, false)
                .map_err(inference_error)?;
            tokens.extend(encoding.get_ids());
        }
        Ok(tokens)
    }

    pub fn id_of(&self, token: &str) -> Option<u32> {
        self.tokenizer.token_to_id(token)
    }

    pub fn len(&self) -> u32 {
        self.trie.vocab_size() as u32
    }

    pub fn is_end(&self, token: u32) -> bool {
        self.trie.eos_tokens().contains(&token)
    }

    /// A token's bytes. Control tokens have none, except for the tokens that delimit reasoning.
    pub fn bytes(&self, token: u32) -> &[u8] {
        if token >= self.len() {
            return &[];
        }
        match self.trie.token(token) {
            [TokTrie::SPECIAL_TOKEN_MARKER, name @ ..] if name.ends_with(b"think>") => name,
            [TokTrie::SPECIAL_TOKEN_MARKER, ..] => &[],
            bytes => bytes,
        }
    }

    /// Tokenizes forced text so that it decodes to exactly the same bytes. Some tokenizers prepend
    /// a space.
    fn encode_exactly(&self, text: &str) -> Vec<u32> {
        match self.encode(&self.escape_controls(text)) {
            Ok(tokens) if self.trie.decode_raw(&tokens) == text.as_bytes() => tokens,
            _ => self.trie.greedy_tokenize(text.as_bytes()),
        }
    }
}

/// The id of a token that is given by text or by id.
fn token_id(tokenizer: &Tokenizer, token: &Value) -> Option<u32> {
    match token.as_str() {
        Some(text) => tokenizer.token_to_id(text),
        None => u32::try_from(token.as_u64()?).ok(),
    }
}

fn is_control(added_token: &str) -> bool {
    added_token.starts_with(['<', '[']) && added_token.len() > 1
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.trie
            .tokenize_with_greedy_fallback(bytes, |text| self.encode_exactly(text))
    }
}
