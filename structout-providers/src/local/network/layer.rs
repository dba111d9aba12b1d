//! A transformer layer: attention, then the MLP.
//!
//! Qwen2's biases and Qwen3's query and key norms are used if the weights have them.

use super::attention::{Heads, TokenSlot, attend};
use super::floats::{add_to, rms_norm, rms_norm_in_place, swiglu};
use super::kv_cache::KvCache;
use super::matrix::Matrix;
use super::weights::Weights;
use crate::local::config::Config;
use rayon::prelude::*;
use structout::Error;

pub(super) struct Layer {
    attention_norm: Vec<f32>,
    /// The query, key and value projections, fused into a single matrix.
    attention_in: Linear,
    query_norm: Option<Vec<f32>>,
    key_norm: Option<Vec<f32>>,
    attention_out: Linear,
    mlp_norm: Vec<f32>,
    /// The gate and up projections, fused into a single matrix.
    mlp_in: Linear,
    mlp_out: Linear,
    heads: Heads,
    /// The index of this layer's first head in a KV cache.
    first_head: usize,
    epsilon: f32,
}

struct Linear {
    matrix: Matrix,
    bias: Option<Vec<f32>>,
}

impl Linear {
    /// Loads and stacks several projections of the same input, each given by its name and number of
    /// rows.
    fn load(
        weights: &Weights<'_>,
        parts: &[(String, usize)],
        width: usize,
        is_quantized: bool,
    ) -> Result<Self, Error> {
        let mut tables = Vec::new();
        let mut biases = Vec::new();
        for (name, rows) in parts {
            tables.push(weights.sized(&format!("{name}.weight"), *rows, width)?);
            biases.push(weights.optional_vector(&format!("{name}.bias"), *rows)?);
        }
        let biases: Option<Vec<_>> = biases.into_iter().collect();
        Ok(Self {
            matrix: Matrix::new(&Vec::from_iter(&tables), is_quantized),
            bias: biases.map(|biases| biases.concat()),
        })
    }

    fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let mut rows = self.matrix.matmul(inputs);
        if let Some(bias) = &self.bias {
            rows.chunks_exact_mut(bias.len())
                .for_each(|row| add_to(row, bias));
        }
        rows
    }
}

impl Layer {
    pub fn load(
        weights: &Weights<'_>,
        index: usize,
        config: &Config,
        is_quantized: bool,
    ) -> Result<Self, Error> {
        let heads = Heads::of(config);
        let width = config.hidden_size;
        let queries = heads.count.saturating_mul(heads.size);
        let keys = heads.kv_count.saturating_mul(heads.size);
        let name = |part: &str| format!("model.layers.{index}.{part}");
        let inner = weights.table(&name("mlp.gate_proj.weight"), width)?.rows;
        let linear = |parts: &[(&str, usize)], width| {
            let named: Vec<_> = parts
                .iter()
                .map(|(part, rows)| (name(part), *rows))
                .collect();
            Linear::load(weights, &named, width, is_quantized)
        };
        let projections = [
            ("self_attn.q_proj", queries),
            ("self_attn.k_proj", keys),
            ("self_attn.v_proj", keys),
        ];
        Ok(Self {
            attention_norm: weights.vector(&name("input_layernorm.weight"), width)?,
            attention_in: linear(&projections, width)?,
            query_norm: weights.optional_vector(&name("self_attn.q_norm.weight"), heads.size)?,
            key_norm: weights.optional_vector(&name("self_attn.k_norm.weight"), heads.size)?,
            attention_out: linear(&[("self_attn.o_proj", width)], queries)?,
            mlp_norm: weights.vector(&name("post_attention_layernorm.weight"), width)?,
            mlp_in: linear(&[("mlp.gate_proj", inner), ("mlp.up_proj", inner)], width)?,
            mlp_out: linear(&[("mlp.down_proj", width)], inner)?,
            heads,
            first_head: index * heads.kv_count,
            epsilon: config.rms_norm_eps as f32,
        })
    }

    /// Runs the layer on the hidden `states`, which has a row for each of `slots`.
    pub fn apply(&self, states: &mut [f32], slots: &[TokenSlot], kv_caches: &mut [&mut KvCache]) {
        let inputs = rms_norm(states, &self.attention_norm, self.epsilon);
        let mut projected = self.attention_in.apply(&inputs);
        let rows = projected.chunks_exact_mut(self.attention_in.matrix.rows());
        for (row, slot) in rows.zip(slots) {
            self.write_kv(row, slot, kv_caches[slot.sequence]);
        }
        let attended = self.attended(&projected, slots, kv_caches);
        add_to(states, &self.attention_out.apply(&attended));

        let inputs = rms_norm(states, &self.mlp_norm, self.epsilon);
        add_to(states, &self.feed_forward(&inputs));
    }

    /// Applies RoPE to a token's queries and keys, and writes its keys and values to the KV cache.
    fn write_kv(&self, projected: &mut [f32], slot: &TokenSlot, kv_cache: &mut KvCache) {
        let Heads {
            count,
            kv_count,
            size,
        } = self.heads;
        let (queries, rest) = projected.split_at_mut(count * size);
        let (keys, values) = rest.split_at_mut(kv_count * size);
        for (heads, norm) in [(queries, &self.query_norm), (&mut *keys, &self.key_norm)] {
            for head in heads.chunks_exact_mut(size) {
                if let Some(norm) = norm {
                    rms_norm_in_place(head, norm, self.epsilon);
                }
                slot.rotate(head);
            }
        }
        let pairs = keys.chunks_exact(size).zip(values.chunks_exact(size));
        for (head, (key, value)) in (self.first_head..).zip(pairs) {
            kv_cache.write(head, slot.position, key, value);
        }
    }

    fn attended(
        &self,
        projected: &[f32],
        slots: &[TokenSlot],
        kv_caches: &[&mut KvCache],
    ) -> Vec<f32> {
        let Heads {
            count,
            kv_count,
            size,
        } = self.heads;
        let row_len = self.attention_in.matrix.rows();
        let mut attended = vec![0.0; slots.len() * count * size];
        let results = attended.par_chunks_mut(size).enumerate();
        results.for_each(|(index, result)| {
            let (token, head) = (index / count, index % count);
            let slot = &slots[token];
            let query = &projected[token * row_len + head * size..][..size];
            let kv_head = self.first_head + head / (count / kv_count);
            attend(
                query,
                kv_caches[slot.sequence],
                kv_head,
                slot.position + 1,
                result,
            );
        });
        attended
    }

    fn feed_forward(&self, inputs: &[f32]) -> Vec<f32> {
        let both = self.mlp_in.apply(inputs);
        let inner = self.mlp_in.matrix.rows() / 2;
        let mut results = vec![0.0; both.len() / 2];
        for (row, result) in both
            .chunks_exact(2 * inner)
            .zip(results.chunks_exact_mut(inner))
        {
            let (gates, values) = row.split_at(inner);
            swiglu(gates, values, result);
        }
        self.mlp_out.apply(&results)
    }
}
