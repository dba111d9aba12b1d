//! The scores of the next token after any text. What was read last is not read again.

use super::engine::Engine;
use super::failed;
use super::memory::Memory;
use super::vocabulary::Vocabulary;
use structout::Error;

/// A long prompt is read in steps of this many tokens, so that a dropped call stops soon.
const STEP: usize = 64;

pub(super) struct Scorer<'a> {
    pub engine: &'a Engine,
    pub memory: Memory,
    pub is_dropped: &'a dyn Fn() -> bool,
}

impl<'a> Scorer<'a> {
    pub fn vocabulary(&self) -> &'a Vocabulary {
        &self.engine.vocabulary
    }

    pub fn logits(&mut self, text: &[u32]) -> Result<Vec<f32>, Error> {
        let transformer = &self.engine.transformer;
        let mut last_state = None;
        for tokens in self.memory.keep_start_of(text).chunks(STEP) {
            if (self.is_dropped)() {
                return Err(failed("the call was dropped"));
            }
            let state = transformer.read(tokens, &mut self.memory).map_err(failed)?;
            last_state = Some(state);
        }
        let state = last_state.ok_or_else(|| failed("the prompt is empty"))?;
        transformer.logits(&state).map_err(failed)
    }
}

/// The logarithm of a sum, given those of its terms.
pub(super) fn log_sum(logs: impl Iterator<Item = f32> + Clone) -> f32 {
    let most = logs.clone().fold(f32::NEG_INFINITY, f32::max);
    if most.is_infinite() {
        return most;
    }
    most + logs.map(|log| (log - most).exp()).sum::<f32>().ln()
}
