//! Computes the next-token logprobs for any text, with KV cache reuse and speculative decoding.

use super::batcher::{BatchMember, Batcher};
use super::error::inference_error;
use super::prefix_cache::PrefixCache;
use super::vocabulary::Vocabulary;
use std::sync::{Mutex, PoisonError};
use structout::Error;
use structout_inference::{KvCache, Logprobs, Network, StepInput};

/// The number of tokens per prefill step. Prefill is chunked so that a dropped call stops soon.
const PREFILL_CHUNK: usize = 192;

/// The number of draft tokens, indexed by the length of the n-gram that the text has just repeated.
const DRAFT_LENGTHS: [usize; 4] = [0, 1, 3, 3];

pub(super) struct Scorer<'a> {
    network: &'a Network,
    vocabulary: &'a Vocabulary,
    member: BatchMember<'a>,
    kv_cache: KvCache,
    /// The logprobs after each of the KV cache's last tokens.
    scores: Vec<Logprobs>,
    is_dropped: &'a dyn Fn() -> bool,
}

impl<'a> Scorer<'a> {
    /// Prefills the KV cache with `prompt`. Calls prefill one at a time, so that each can reuse the
    /// prefix of the call before.
    pub fn prefill(
        batcher: &'a Batcher,
        vocabulary: &'a Vocabulary,
        prefix_cache: &Mutex<PrefixCache>,
        prompt: &[u32],
        is_dropped: &'a dyn Fn() -> bool,
    ) -> Result<Self, Error> {
        let mut prefix_cache = prefix_cache.lock().unwrap_or_else(PoisonError::into_inner);
        let longest_match = prefix_cache.longest_match(prompt);
        let mut scorer = Self {
            network: &batcher.network,
            vocabulary,
            member: batcher.join(),
            kv_cache: longest_match.unwrap_or_else(|| batcher.network.new_kv_cache()),
            scores: Vec::new(),
            is_dropped,
        };
        // The prompt's last token is held back, to share a step with the tokens that the grammar
        // forces.
        let start = &prompt[..prompt.len().saturating_sub(1)];
        for tokens in scorer.rewind(start, start.len()).chunks(PREFILL_CHUNK) {
            scorer.forward(tokens.to_vec(), 0)?;
        }
        prefix_cache.insert(scorer.kv_cache.clone());
        Ok(scorer)
    }

    pub fn vocabulary(&self) -> &'a Vocabulary {
        self.vocabulary
    }

    /// The logprobs after `text`. `guess` gives the tokens that will probably follow: they make a
    /// step little slower, and each right one saves a step.
    pub fn logprobs(
        &mut self,
        text: &[u32],
        guess: impl FnOnce() -> Vec<u32>,
    ) -> Result<&Logprobs, Error> {
        let known = self.kv_cache.tokens();
        let is_scored = known.starts_with(text) && known.len() - text.len() < self.scores.len();
        if !is_scored {
            self.score(text, &guess())?;
        }
        let later = self.kv_cache.tokens().len() - text.len();
        Ok(&self.scores[self.scores.len() - 1 - later])
    }

    /// Computes the logprobs after `text`, and after each token of `draft`.
    fn score(&mut self, text: &[u32], draft: &[u32]) -> Result<(), Error> {
        // The last token is always run again, since its forward pass gives the logprobs.
        let mut chunks = self
            .rewind(text, text.len().saturating_sub(1))
            .chunks(PREFILL_CHUNK);
        let last = chunks
            .next_back()
            .ok_or_else(|| inference_error("the prompt is empty"))?;
        for tokens in chunks {
            self.forward(tokens.to_vec(), 0)?;
        }
        self.forward([last, draft].concat(), 1 + draft.len())
    }

    /// Truncates the KV cache to its common prefix with `text`, of at most `most` tokens, and
    /// returns the rest of `text`.
    fn rewind<'t>(&mut self, text: &'t [u32], most: usize) -> &'t [u32] {
        let kept = self.kv_cache.common_prefix_len(text).min(most);
        self.kv_cache.truncate(kept);
        self.scores.clear();
        &text[kept..]
    }

    fn forward(&mut self, tokens: Vec<u32>, scored: usize) -> Result<(), Error> {
        if (self.is_dropped)() {
            return Err(inference_error("the call was dropped"));
        }
        let kv_cache = std::mem::replace(&mut self.kv_cache, self.network.new_kv_cache());
        let input = StepInput {
            kv_cache,
            tokens,
            scored,
        };
        (self.kv_cache, self.scores) = self.member.forward(input)?;
        Ok(())
    }
}

/// Drafts tokens by prompt lookup: what followed the latest earlier occurrence of the text's final
/// n-gram. An answer mostly copies from its prompt.
pub(super) fn draft_tokens(text: &[u32]) -> &[u32] {
    let repeated_at = |end: usize| {
        let pairs = text[..end].iter().rev().zip(text.iter().rev());
        pairs
            .take(DRAFT_LENGTHS.len() - 1)
            .take_while(|(a, b)| a == b)
            .count()
    };
    let best = (1..text.len()).map(|end| (repeated_at(end), end)).max();
    let (repeated, end) = best.unwrap_or_default();
    &text[end..text.len().min(end + DRAFT_LENGTHS[repeated])]
}

/// The logarithm of a sum, given the logarithms of its terms.
pub(super) fn log_sum_exp(logs: impl Iterator<Item = f32> + Clone) -> f32 {
    let most = logs.clone().fold(f32::NEG_INFINITY, f32::max);
    if most.is_infinite() {
        return most;
    }
    most + logs.map(|log| (log - most).exp()).sum::<f32>().ln()
}
