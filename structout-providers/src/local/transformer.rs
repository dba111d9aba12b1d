//! The decoder that Llama, Qwen2 and Qwen3 share. Qwen2 adds biases, and Qwen3 normalises queries
//! and keys; both are used if the weights have them.
//!
//! candle's own models take 8-bit weights only from GGUF files, and its Llama takes only one token
//! at a time after the prompt, which rules out feeding forced tokens in one batch.

use super::config::Config;
use super::memory::{Memory, Store};
use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{D, DType, Device, Module, Result, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};
use std::collections::HashMap;

pub(super) struct Transformer {
    /// In the file's own precision. Only the rows in use are converted.
    embeddings: Tensor,
    layers: Vec<Layer>,
    final_norm: Tensor,
    head: Linear,
    frequencies: Tensor,
    heads: usize,
    key_value_heads: usize,
    head_size: usize,
    epsilon: f32,
}

struct Layer {
    attention_norm: Tensor,
    /// Queries, keys and values in one product.
    attention_in: Linear,
    query_norm: Option<Tensor>,
    key_norm: Option<Tensor>,
    attention_out: Linear,
    feed_norm: Tensor,
    /// The gate and its input in one product.
    feed_in: Linear,
    feed_out: Linear,
}

impl Layer {
    fn feed_forward(&self, input: &Tensor) -> Result<Tensor> {
        let both = self.feed_in.forward(input)?;
        let half = both.dim(1)? / 2;
        let gate = both.narrow(1, 0, half)?.silu()?;
        let gated = (gate * both.narrow(1, half, half)?)?;
        self.feed_out.forward(&gated)
    }
}

struct Linear {
    weight: QMatMul,
    bias: Option<Tensor>,
    /// Columns of zeros that the weight has beyond the input's width.
    padding: usize,
}

impl Linear {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let padded = input.pad_with_zeros(1, 0, self.padding)?;
        let product = self.weight.forward(&padded)?;
        match &self.bias {
            Some(bias) => product.broadcast_add(bias),
            None => Ok(product),
        }
    }
}

/// candle's VNNI kernels are several times faster than its others, and take only rows whose width
/// is a multiple of 256. That more than pays for padding the narrow rows of a small model.
fn fastest_block() -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vnni") || is_x86_feature_detected!("avxvnni") {
        return 256;
    }
    GgmlDType::Q8_0.block_size()
}

struct Weights {
    tensors: HashMap<String, Tensor>,
    is_quantized: bool,
}

impl Weights {
    fn optional(&mut self, name: &str) -> Result<Option<Tensor>> {
        self.tensors
            .remove(name)
            .map(|tensor| tensor.to_dtype(DType::F32))
            .transpose()
    }

    fn required(&mut self, name: &str) -> Result<Tensor> {
        self.optional(name)?
            .ok_or_else(|| candle_core::Error::msg(format!("the weights lack {name}")))
    }

    /// Several projections of one input, stacked.
    fn linear(&mut self, prefix: &str, names: &[&str]) -> Result<Linear> {
        let weights = names
            .iter()
            .map(|name| self.required(&format!("{prefix}{name}.weight")))
            .collect::<Result<Vec<_>>>()?;
        let biases = names
            .iter()
            .map(|name| self.optional(&format!("{prefix}{name}.bias")))
            .collect::<Result<Option<Vec<_>>>>()?;
        let weight = Tensor::cat(&weights, 0)?;
        let width = weight.dim(1)?;
        let padding = if self.is_quantized {
            width.next_multiple_of(fastest_block()) - width
        } else {
            0
        };
        let weight = if self.is_quantized {
            let padded = weight.pad_with_zeros(1, 0, padding)?;
            QMatMul::from_qtensor(QTensor::quantize(&padded, GgmlDType::Q8_0)?)?
        } else {
            QMatMul::Tensor(weight)
        };
        let bias = biases.map(|biases| Tensor::cat(&biases, 0)).transpose()?;
        Ok(Linear {
            weight,
            bias,
            padding,
        })
    }

    fn layer(&mut self, index: usize) -> Result<Layer> {
        let prefix = format!("model.layers.{index}.");
        Ok(Layer {
            attention_norm: self.required(&format!("{prefix}input_layernorm.weight"))?,
            attention_in: self.linear(
                &prefix,
                &["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
            )?,
            query_norm: self.optional(&format!("{prefix}self_attn.q_norm.weight"))?,
            key_norm: self.optional(&format!("{prefix}self_attn.k_norm.weight"))?,
            attention_out: self.linear(&prefix, &["self_attn.o_proj"])?,
            feed_norm: self.required(&format!("{prefix}post_attention_layernorm.weight"))?,
            feed_in: self.linear(&prefix, &["mlp.gate_proj", "mlp.up_proj"])?,
            feed_out: self.linear(&prefix, &["mlp.down_proj"])?,
        })
    }
}

/// What the layers need to know of the new tokens' positions.
struct Positions {
    start: usize,
    cos: Tensor,
    sin: Tensor,
    mask: Option<Tensor>,
}

impl Transformer {
    pub fn new(
        config: &Config,
        frequencies: &[f32],
        mut tensors: HashMap<String, Tensor>,
        is_quantized: bool,
    ) -> Result<Self> {
        let embeddings = tensors
            .remove("model.embed_tokens.weight")
            .ok_or_else(|| candle_core::Error::msg("the weights lack embeddings"))?;
        tensors
            .entry("lm_head.weight".into())
            .or_insert_with(|| embeddings.clone());
        let mut weights = Weights {
            tensors,
            is_quantized,
        };
        let layers = (0..config.num_hidden_layers)
            .map(|index| weights.layer(index))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            embeddings,
            layers,
            final_norm: weights.required("model.norm.weight")?,
            head: weights.linear("", &["lm_head"])?,
            frequencies: Tensor::from_slice(frequencies, (1, frequencies.len()), &Device::Cpu)?,
            heads: config.num_attention_heads,
            key_value_heads: config.key_value_heads(),
            head_size: config.head_size(),
            epsilon: config.rms_norm_eps as f32,
        })
    }

    pub fn memory(&self) -> Memory {
        Memory::new(self.layers.len())
    }

    /// Reads more tokens, and returns the state after the last.
    pub fn read(&self, tokens: &[u32], memory: &mut Memory) -> Result<Tensor> {
        let positions = self.positions(memory.tokens.len(), tokens.len())?;
        let ids = Tensor::new(tokens, &Device::Cpu)?;
        let mut state = self
            .embeddings
            .index_select(&ids, 0)?
            .to_dtype(DType::F32)?;
        for (layer, store) in self.layers.iter().zip(&mut memory.layers) {
            let normalised = rms_norm(&state, &layer.attention_norm, self.epsilon)?;
            let attended = self.attend(layer, &normalised, &positions, store)?;
            state = (attended + state)?;
            let normalised = rms_norm(&state, &layer.feed_norm, self.epsilon)?;
            let fed = layer.feed_forward(&normalised)?;
            state = (fed + state)?;
        }
        memory.tokens.extend(tokens);
        state.narrow(0, tokens.len() - 1, 1)
    }

    /// The score of each token as the next one.
    pub fn logits(&self, state: &Tensor) -> Result<Vec<f32>> {
        let normalised = rms_norm(state, &self.final_norm, self.epsilon)?;
        let scores = self.head.forward(&normalised)?;
        scores.flatten_all()?.to_vec1()
    }

    fn positions(&self, start: usize, count: usize) -> Result<Positions> {
        let end = start + count;
        let places = Tensor::arange(start as f32, end as f32, &Device::Cpu)?;
        let angles = places.unsqueeze(1)?.broadcast_mul(&self.frequencies)?;
        // A single token has no future to hide.
        let mask = if count > 1 {
            Some(future_mask(start, end)?)
        } else {
            None
        };
        Ok(Positions {
            start,
            cos: angles.cos()?,
            sin: angles.sin()?,
            mask,
        })
    }

    fn attend(
        &self,
        layer: &Layer,
        input: &Tensor,
        positions: &Positions,
        store: &mut Store,
    ) -> Result<Tensor> {
        let count = input.dim(0)?;
        let size = self.head_size;
        let shared = self.key_value_heads;
        let projected = layer.attention_in.forward(input)?;
        let by_token = projected.reshape((count, self.heads + 2 * shared, size))?;
        let by_head = by_token.transpose(0, 1)?.contiguous()?;
        let queries = by_head.narrow(0, 0, self.heads)?;
        let keys = by_head.narrow(0, self.heads, shared)?;
        let values = by_head.narrow(0, self.heads + shared, shared)?;
        let queries = self.rotate(queries, layer.query_norm.as_ref(), positions)?;
        let keys = self.rotate(keys, layer.key_norm.as_ref(), positions)?;
        let (keys, values) = store.write_at(positions.start, &keys, &values)?;

        let scaled = (queries * (size as f64).powf(-0.5))?;
        // Heads that share keys are stacked as rows, so the keys need not be repeated.
        let stacked = scaled.reshape((shared, (), size))?;
        let mut scores = stacked.matmul(&keys.t()?)?;
        if let Some(mask) = &positions.mask {
            let unstacked = scores.reshape((self.heads, count, scores.dim(D::Minus1)?))?;
            let masked = unstacked.broadcast_add(mask)?;
            scores = masked.reshape(scores.shape())?;
        }
        let shares = softmax_last_dim(&scores)?;
        let mixed = shares.matmul(&values)?.reshape((self.heads, count, size))?;
        let joined = mixed.transpose(0, 1)?.reshape((count, self.heads * size))?;
        layer.attention_out.forward(&joined)
    }

    /// Turns queries or keys by the angles of their positions.
    fn rotate(
        &self,
        heads: Tensor,
        norm: Option<&Tensor>,
        positions: &Positions,
    ) -> Result<Tensor> {
        let heads = match norm {
            Some(norm) => rms_norm(&heads, norm, self.epsilon)?,
            None => heads,
        };
        let batch = heads.unsqueeze(0)?;
        let rotated = candle_nn::rotary_emb::rope(&batch, &positions.cos, &positions.sin)?;
        rotated.squeeze(0)
    }
}

/// What to add to the scores of the tokens from `start` to `end`, so that none sees a later one.
fn future_mask(start: usize, end: usize) -> Result<Tensor> {
    let cells = (start..end).flat_map(|row| {
        (0..end).map(move |column| if column > row { f32::NEG_INFINITY } else { 0.0 })
    });
    Tensor::from_iter(cells, &Device::Cpu)?.reshape((end - start, end))
}
