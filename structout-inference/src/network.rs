//! The transformer decoder that all supported families share.
//!
//! A forward pass (step) on a few tokens is bound by reading the weights, so it takes many at once,
//! even of several sequences. A token's results depend neither on the rest of its batch nor on the
//! number of threads.

use crate::attention::{Heads, TokenSlot};
use crate::config::Config;
use crate::error::LoadError;
use crate::floats::{rms_norm, scale};
use crate::kv_cache::KvCache;
use crate::layer::{Buffers, Layer};
use crate::logprobs::Logprobs;
use crate::matrix::Matrix;
use crate::weights::Weights;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::path::PathBuf;

const EMBEDDINGS: &str = "model.embed_tokens.weight";
const HEAD: &str = "lm_head.weight";

/// The new tokens of a sequence for a step, with the sequence's KV cache.
pub struct StepInput {
    /// The sequence so far. The step appends to it.
    pub kv_cache: KvCache,
    /// Each must be below [`Network::vocabulary_len`].
    pub tokens: Vec<u32>,
    /// The number of trailing tokens after which logprobs are wanted.
    pub scored: usize,
}

/// A model's weights, with the threads that run them.
pub struct Network {
    embeddings: Matrix,
    layers: Vec<Layer>,
    final_norm: Vec<f32>,
    /// `None` if the embeddings serve as the head too.
    head: Option<Matrix>,
    heads: Heads,
    frequencies: Vec<f32>,
    embedding_scale: f32,
    logit_scale: f32,
    epsilon: f32,
    threads: ThreadPool,
}

impl Network {
    /// Loads the weights from safetensors files, as 8-bit integers or as floats.
    pub fn load(config: &Config, files: &[PathBuf], is_quantized: bool) -> Result<Self, LoadError> {
        let weights = Weights::open(files)?;
        let layers = config.num_hidden_layers;
        if weights.has(&format!("model.layers.{layers}.input_layernorm.weight")) {
            let why = format!("the weights have more layers than the {layers} of config.json");
            return Err(LoadError::new(why));
        }
        let width = config.hidden_size;
        let threads = ThreadPoolBuilder::new().build().map_err(LoadError::new)?;
        let matrix =
            |name| threads.install(|| Matrix::load(&[weights.table(name, width)?], is_quantized));
        let layer = |index| threads.install(|| Layer::load(&weights, index, config, is_quantized));
        Ok(Self {
            embeddings: matrix(EMBEDDINGS)?,
            layers: (0..config.num_hidden_layers)
                .map(layer)
                .collect::<Result<_, _>>()?,
            final_norm: weights.vector("model.norm.weight", width)?,
            head: weights.has(HEAD).then(|| matrix(HEAD)).transpose()?,
            heads: Heads::of(config),
            frequencies: config.rotary_frequencies()?,
            embedding_scale: config.embedding_multiplier,
            logit_scale: config.logits_scaling.recip(),
            epsilon: config.rms_norm_eps,
            threads,
        })
    }

    /// The KV cache of an empty sequence.
    pub fn new_kv_cache(&self) -> KvCache {
        KvCache::new(self.layers.len() * self.heads.kv_count, self.heads.size)
    }

    /// The number of tokens that have an embedding. A tokenizer may have more, or fewer.
    pub fn vocabulary_len(&self) -> usize {
        self.embeddings.rows()
    }

    /// Runs a forward pass: appends each input's tokens to its KV cache, and returns the wanted logprobs.
    pub fn step(&self, inputs: &mut [StepInput]) -> Vec<Vec<Logprobs>> {
        self.threads.install(|| {
            let mut buffers = Buffers::default();
            let states = self.states_after(inputs, &mut buffers);
            self.logprobs(inputs, &states, &mut buffers)
        })
    }

    /// The hidden states after the last layer, a row per token.
    fn states_after(&self, inputs: &mut [StepInput], buffers: &mut Buffers) -> Vec<f32> {
        let mut states = Vec::new();
        let mut slots = Vec::new();
        for (sequence, input) in inputs.iter_mut().enumerate() {
            for &token in &input.tokens {
                let position = input.kv_cache.push(token);
                slots.push(TokenSlot::new(sequence, position, &self.frequencies));
                states.extend(self.embeddings.row(token as usize));
            }
        }
        scale(&mut states, self.embedding_scale);
        let mut kv_caches: Vec<_> = inputs.iter_mut().map(|input| &mut input.kv_cache).collect();
        for layer in &self.layers {
            layer.apply(&mut states, &slots, &mut kv_caches, buffers);
        }
        states
    }

    fn logprobs(
        &self,
        inputs: &[StepInput],
        states: &[f32],
        buffers: &mut Buffers,
    ) -> Vec<Vec<Logprobs>> {
        let width = self.final_norm.len();
        let mut wanted = Vec::new();
        let mut end = 0;
        for input in inputs {
            end += input.tokens.len() * width;
            wanted.extend_from_slice(&states[end - input.scored * width..end]);
        }
        let head = self.head.as_ref().unwrap_or(&self.embeddings);
        rms_norm(&mut wanted, &self.final_norm, self.epsilon);
        let logits = head.matmul(&wanted, &mut buffers.matmul);
        let of_token = |logits| Logprobs::of_logits(logits, self.logit_scale);
        let mut rows = logits.chunks_exact(head.rows()).map(of_token);
        let of_input = |input: &StepInput| rows.by_ref().take(input.scored).collect();
        inputs.iter().map(of_input).collect()
    }
}
