//! The scores of the next token after any text. What was read last is not read again.

use super::engine::Engine;
use super::failed;
use super::network::{Logits, Memory, Reading};
use super::steps::Rider;
use super::vocabulary::Vocabulary;
use std::sync::PoisonError;
use structout::Error;

/// A long prompt is read in steps of this many tokens, so that a dropped call stops soon.
const STEP: usize = 64;

/// How many tokens are guessed, by how many the text has just repeated.
const GUESSES: [usize; 4] = [0, 1, 3, 3];

pub(super) struct Scorer<'a> {
    engine: &'a Engine,
    rider: Rider<'a>,
    memory: Memory,
    /// After each of the memory's last tokens.
    scores: Vec<Logits>,
    is_dropped: &'a dyn Fn() -> bool,
}

impl<'a> Scorer<'a> {
    /// One call at a time reads its prompt, so that the next can build on that.
    pub fn after_prompt(
        engine: &'a Engine,
        prompt: &[u32],
        is_dropped: &'a dyn Fn() -> bool,
    ) -> Result<Self, Error> {
        let mut prompts = engine
            .prompts
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let nearest = prompts.nearest(prompt);
        let mut scorer = Self {
            engine,
            rider: engine.steps.join(),
            memory: nearest.unwrap_or_else(|| engine.steps.network.memory()),
            scores: Vec::new(),
            is_dropped,
        };
        // The last token goes into one step with those that the grammar forces.
        let start = &prompt[..prompt.len().saturating_sub(1)];
        for tokens in scorer.unread(start, start.len()).chunks(STEP) {
            scorer.read(tokens.to_vec(), 0)?;
        }
        prompts.keep(scorer.memory.clone());
        Ok(scorer)
    }

    pub fn vocabulary(&self) -> &'a Vocabulary {
        &self.engine.vocabulary
    }

    pub fn logits(&mut self, text: &[u32]) -> Result<&[f32], Error> {
        let known = self.memory.tokens();
        let is_scored = known.starts_with(text) && known.len() - text.len() < self.scores.len();
        if !is_scored {
            self.score(text)?;
        }
        let later = self.memory.tokens().len() - text.len();
        Ok(&self.scores[self.scores.len() - 1 - later])
    }

    /// A few more tokens make a step little slower, and each that is guessed right saves one.
    fn score(&mut self, text: &[u32]) -> Result<(), Error> {
        // Reading the last token is what gives the scores of the next.
        let mut steps = self.unread(text, text.len().saturating_sub(1)).chunks(STEP);
        let last = steps
            .next_back()
            .ok_or_else(|| failed("the prompt is empty"))?;
        for tokens in steps {
            self.read(tokens.to_vec(), 0)?;
        }
        let guess = if self.rider.is_alone() {
            guess_after(text)
        } else {
            &[]
        };
        self.read([last, guess].concat(), 1 + guess.len())
    }

    /// Forgets all but at most `most` tokens that `text` starts with, and gives the rest of that.
    fn unread<'t>(&mut self, text: &'t [u32], most: usize) -> &'t [u32] {
        let kept = self.memory.overlap(text).min(most);
        self.memory.truncate(kept);
        self.scores.clear();
        &text[kept..]
    }

    fn read(&mut self, tokens: Vec<u32>, scored: usize) -> Result<(), Error> {
        if (self.is_dropped)() {
            return Err(failed("the call was dropped"));
        }
        let memory = std::mem::replace(&mut self.memory, self.engine.steps.network.memory());
        let reading = Reading {
            memory,
            tokens,
            scored,
        };
        (self.memory, self.scores) = self.rider.read(reading)?;
        Ok(())
    }
}

/// What followed where the text last ended as it does now. An answer mostly copies from its prompt.
fn guess_after(text: &[u32]) -> &[u32] {
    let repeated_at = |end: usize| {
        let pairs = text[..end].iter().rev().zip(text.iter().rev());
        pairs
            .take(GUESSES.len() - 1)
            .take_while(|(a, b)| a == b)
            .count()
    };
    let best = (1..text.len()).map(|end| (repeated_at(end), end)).max();
    let (repeated, end) = best.unwrap_or_default();
    &text[end..text.len().min(end + GUESSES[repeated])]
}

/// The logarithm of a sum, given those of its terms.
pub(super) fn log_sum(logs: impl Iterator<Item = f32> + Clone) -> f32 {
    let most = logs.clone().fold(f32::NEG_INFINITY, f32::max);
    if most.is_infinite() {
        return most;
    }
    most + logs.map(|log| (log - most).exp()).sum::<f32>().ln()
}
