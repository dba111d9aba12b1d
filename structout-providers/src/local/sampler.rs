//! Samples the next token from the logits.

use structout::chat::Request;

pub(super) struct Sampler {
    temperature: f32,
    random: fastrand::Rng,
    wants_logprobs: bool,
}

pub(super) struct SampledToken {
    pub token: u32,
    /// The token's logprob among the allowed tokens, ignoring the temperature. Zero unless logprobs
    /// are wanted.
    pub logprob: f64,
}

impl Sampler {
    pub fn new(request: &Request) -> Self {
        let seeded = |seed: u32| fastrand::Rng::with_seed(seed.into());
        Self {
            temperature: request.temperature.unwrap_or(0.0) as f32,
            random: request.seed.map_or_else(fastrand::Rng::new, seeded),
            wants_logprobs: request.logprobs,
        }
    }

    /// Samples a token from `allowed`, which pairs each allowed token with its logit.
    pub fn choose(
        &mut self,
        allowed: impl Iterator<Item = (u32, f32)> + Clone,
    ) -> Option<SampledToken> {
        let scored = allowed
            .clone()
            .map(|choice| (choice, choice.1 + self.noise()));
        let ((token, logit), _) = scored.max_by(|(_, left), (_, right)| left.total_cmp(right))?;
        let mut logprob = 0.0;
        if self.wants_logprobs {
            let odds = allowed.map(|(_, other)| f64::from(other - logit).exp());
            logprob = -odds.sum::<f64>().ln();
        }
        Some(SampledToken { token, logprob })
    }

    /// Gumbel noise. The token with the largest logit plus noise is a sample from the softmax.
    fn noise(&mut self) -> f32 {
        if self.temperature > 0.0 {
            let exponential = -self.random.f32().ln();
            -self.temperature * exponential.ln()
        } else {
            0.0
        }
    }
}
