//! The transformer decoder that Llama, Qwen2 and Qwen3 share.
//!
//! A forward pass (step) is bound by reading the weights, so it takes many tokens at once, even of
//! several sequences. A token's results depend neither on the rest of its batch nor on the number
//! of threads.

mod attention;
mod floats;
mod kernel;
mod kv_cache;
mod layer;
mod matrix;
mod weights;

pub(super) use kv_cache::KvCache;
pub(super) use weights::Weights;

use super::config::Config;
use super::error::{inference_error, load_error};
use attention::{Heads, TokenSlot};
use floats::rms_norm;
use layer::Layer;
use matrix::Matrix;
use rayon::{ThreadPool, ThreadPoolBuilder};
use structout::Error;
use weights::Table;

/// The new tokens of a sequence for a step, with the sequence's KV cache.
pub(super) struct StepInput {
    pub kv_cache: KvCache,
    pub tokens: Vec<u32>,
    /// The number of trailing tokens for which logits are wanted.
    pub scored: usize,
}

/// The score of each vocabulary token as the next token.
pub(super) type Logits = Vec<f32>;

pub(super) struct Network {
    embeddings: Table<'static>,
    layers: Vec<Layer>,
    final_norm: Vec<f32>,
    head: Matrix,
    heads: Heads,
    frequencies: Vec<f32>,
    epsilon: f32,
    threads: ThreadPool,
}

impl Network {
    pub fn new(config: &Config, weights: &Weights<'_>, is_quantized: bool) -> Result<Self, Error> {
        let width = config.hidden_size;
        let heads = Heads::of(config);
        let embeddings = weights.table("model.embed_tokens.weight", width)?;
        let head = weights.optional_table("lm_head.weight", width)?;
        let threads = ThreadPoolBuilder::new().build().map_err(load_error)?;
        let layer = |index| Layer::load(weights, index, config, is_quantized);
        let layers = threads.install(|| {
            (0..config.num_hidden_layers)
                .map(layer)
                .collect::<Result<_, _>>()
        })?;
        Ok(Self {
            layers,
            final_norm: weights.vector("model.norm.weight", width)?,
            head: threads
                .install(|| Matrix::new(&[head.as_ref().unwrap_or(&embeddings)], is_quantized)),
            embeddings: embeddings.into_owned(),
            heads,
            frequencies: config.rotary_frequencies()?,
            epsilon: config.rms_norm_eps as f32,
            threads,
        })
    }

    pub fn new_kv_cache(&self) -> KvCache {
        KvCache::new(self.layers.len() * self.heads.kv_count, self.heads.size)
    }

    /// Checks that each token has an embedding, since a tokenizer may have tokens that the weights
    /// lack.
    pub fn check_tokens(&self, tokens: &[u32]) -> Result<(), Error> {
        match tokens
            .iter()
            .find(|token| **token as usize >= self.embeddings.rows)
        {
            Some(token) => Err(inference_error(format_args!(
                "the weights have no token {token}"
            ))),
            None => Ok(()),
        }
    }

    /// Runs a forward pass: appends each input's tokens to its KV cache, and returns the wanted logits.
    pub fn step(&self, inputs: &mut [StepInput]) -> Vec<Vec<Logits>> {
        self.threads.install(|| {
            let states = self.states_after(inputs);
            self.logits(inputs, &states)
        })
    }

    /// The hidden states after the last layer, a row per token.
    fn states_after(&self, inputs: &mut [StepInput]) -> Vec<f32> {
        let mut states = Vec::new();
        let mut slots = Vec::new();
        for (sequence, input) in inputs.iter_mut().enumerate() {
            for &token in &input.tokens {
                let position = input.kv_cache.push(token);
                slots.push(TokenSlot::new(sequence, position, &self.frequencies));
                states.extend(self.embeddings.row(token as usize));
            }
        }
        let mut kv_caches: Vec<_> = inputs.iter_mut().map(|input| &mut input.kv_cache).collect();
        for layer in &self.layers {
            layer.apply(&mut states, &slots, &mut kv_caches);
        }
        states
    }

    fn logits(&self, inputs: &[StepInput], states: &[f32]) -> Vec<Vec<Logits>> {
        let width = self.final_norm.len();
        let mut wanted = Vec::new();
        let mut end = 0;
        for input in inputs {
            end += input.tokens.len() * width;
            wanted.extend_from_slice(&states[end - input.scored * width..end]);
        }
        let scores = self
            .head
            .matmul(&rms_norm(&wanted, &self.final_norm, self.epsilon));
        let mut rows = scores.chunks_exact(self.head.rows()).map(<[f32]>::to_vec);
        let of_input = |input: &StepInput| rows.by_ref().take(input.scored).collect();
        inputs.iter().map(of_input).collect()
    }
}
