//! A transformer layer: attention, then the MLP.
//!
//! Qwen2's biases and Qwen3's query and key norms are used if the weights have them.

use crate::attention::{Heads, Query, TokenSlot, attend};
use crate::config::Config;
use crate::error::LoadError;
use crate::floats::{add_scaled, rms_norm, scale, swiglu};
use crate::kv_cache::KvCache;
use crate::matrix::{MatmulBuffers, Matrix, TOKENS_A_TASK, first};
use crate::weights::Weights;
use rayon::prelude::*;
use std::ops::Range;

pub(crate) struct Layer {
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
    has_rope: bool,
    attention_scale: f32,
    residual_scale: f32,
    epsilon: f32,
}

/// The memory that the layers of a step work in.
#[derive(Default)]
pub(crate) struct Buffers {
    /// The input of the next multiplication.
    inputs: Vec<f32>,
    pub matmul: MatmulBuffers,
}

struct Linear {
    matrix: Matrix,
    bias: Option<Vec<f32>>,
}

impl Linear {
    /// Loads and stacks several projections of the same input, each given by its name and number of
    /// rows.
    fn load(
        weights: &Weights,
        parts: &[(String, usize)],
        width: usize,
        is_quantized: bool,
    ) -> Result<Self, LoadError> {
        let mut tables = Vec::new();
        let mut biases = Vec::new();
        for (name, rows) in parts {
            tables.push(weights.sized(&format!("{name}.weight"), *rows, width)?);
            biases.push(weights.optional_vector(&format!("{name}.bias"), *rows)?);
        }
        let biases: Option<Vec<_>> = biases.into_iter().collect();
        Ok(Self {
            matrix: Matrix::load(&tables, is_quantized)?,
            bias: biases.map(|biases| biases.concat()),
        })
    }

    fn apply<'b>(&self, inputs: &[f32], buffers: &'b mut MatmulBuffers) -> &'b mut [f32] {
        let rows = self.matrix.matmul(inputs, buffers);
        if let Some(bias) = &self.bias {
            rows.chunks_exact_mut(bias.len())
                .for_each(|row| add_scaled(row, bias, 1.0));
        }
        rows
    }
}

impl Layer {
    pub fn load(
        weights: &Weights,
        index: usize,
        config: &Config,
        is_quantized: bool,
    ) -> Result<Self, LoadError> {
        let heads = Heads::of(config);
        let width = config.hidden_size;
        let queries = heads.count.saturating_mul(heads.size);
        let keys = heads.kv_count.saturating_mul(heads.size);
        let name = |part: &str| format!("model.layers.{index}.{part}");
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
        let (mlp_in, mlp_out) = if config.is_granite() {
            // Granite's files have the gate and up projections fused already.
            let inner = weights
                .table(&name("shared_mlp.input_linear.weight"), width)?
                .rows
                / 2;
            let fused = linear(&[("shared_mlp.input_linear", 2 * inner)], width)?;
            (
                fused,
                linear(&[("shared_mlp.output_linear", width)], inner)?,
            )
        } else {
            let inner = weights.table(&name("mlp.gate_proj.weight"), width)?.rows;
            let fused = linear(&[("mlp.gate_proj", inner), ("mlp.up_proj", inner)], width)?;
            (fused, linear(&[("mlp.down_proj", width)], inner)?)
        };
        Ok(Self {
            attention_norm: weights.vector(&name("input_layernorm.weight"), width)?,
            attention_in: linear(&projections, width)?,
            query_norm: weights.optional_vector(&name("self_attn.q_norm.weight"), heads.size)?,
            key_norm: weights.optional_vector(&name("self_attn.k_norm.weight"), heads.size)?,
            attention_out: linear(&[("self_attn.o_proj", width)], queries)?,
            mlp_norm: weights.vector(&name("post_attention_layernorm.weight"), width)?,
            mlp_in,
            mlp_out,
            heads,
            first_head: index * heads.kv_count,
            has_rope: config.has_rope(index),
            attention_scale: config.attention_scale(),
            residual_scale: config.residual_multiplier,
            epsilon: config.rms_norm_eps,
        })
    }

    /// Runs the layer on the hidden `states`, which has a row for each of `slots`.
    pub fn apply(
        &self,
        states: &mut [f32],
        slots: &[TokenSlot],
        kv_caches: &mut [&mut KvCache],
        buffers: &mut Buffers,
    ) {
        let Buffers { inputs, matmul } = buffers;
        let normed = self.normed(states, &self.attention_norm, inputs);
        let projected = self.attention_in.apply(normed, matmul);
        let rows = projected.chunks_exact_mut(self.attention_in.matrix.rows());
        for (row, slot) in rows.zip(slots) {
            self.write_kv(row, slot, kv_caches[slot.sequence]);
        }
        let attended = self.attended(projected, slots, kv_caches, inputs);
        add_scaled(
            states,
            self.attention_out.apply(attended, matmul),
            self.residual_scale,
        );

        let normed = self.normed(states, &self.mlp_norm, inputs);
        let gated = self.gated(self.mlp_in.apply(normed, matmul), inputs);
        add_scaled(
            states,
            self.mlp_out.apply(gated, matmul),
            self.residual_scale,
        );
    }

    fn normed<'b>(&self, states: &[f32], weights: &[f32], buffer: &'b mut Vec<f32>) -> &'b [f32] {
        let normed = first(buffer, states.len());
        normed.copy_from_slice(states);
        rms_norm(normed, weights, self.epsilon);
        normed
    }

    /// Makes a token's queries ready for attention, and writes its keys and values to the KV cache.
    fn write_kv(&self, projected: &mut [f32], slot: &TokenSlot, kv_cache: &mut KvCache) {
        let Heads {
            count,
            kv_count,
            size,
        } = self.heads;
        let (queries, rest) = projected.split_at_mut(count * size);
        let (keys, values) = rest.split_at_mut(kv_count * size);
        for (heads, norm) in [
            (&mut *queries, &self.query_norm),
            (&mut *keys, &self.key_norm),
        ] {
            for head in heads.chunks_exact_mut(size) {
                if let Some(norm) = norm {
                    rms_norm(head, norm, self.epsilon);
                }
                if self.has_rope {
                    slot.rotate(head);
                }
            }
        }
        scale(queries, self.attention_scale);
        let pairs = keys.chunks_exact(size).zip(values.chunks_exact(size));
        for (head, (key, value)) in (self.first_head..).zip(pairs) {
            kv_cache.write(head, slot.position, key, value);
        }
    }

    /// The attention's output, a row per token. A task is one key and value head for a few tokens.
    fn attended<'b>(
        &self,
        projected: &[f32],
        slots: &[TokenSlot],
        kv_caches: &[&mut KvCache],
        buffer: &'b mut Vec<f32>,
    ) -> &'b [f32] {
        let Heads {
            count,
            kv_count,
            size,
        } = self.heads;
        let row_len = self.attention_in.matrix.rows();
        let group_len = count / kv_count * size;
        let mut tasks = Vec::new();
        for tokens in token_runs(slots) {
            tasks.extend((0..kv_count).map(|head| (tokens.clone(), head)));
        }
        let run = |(tokens, head): &(Range<usize>, usize)| {
            let mut queries = Vec::new();
            for token in tokens.clone() {
                let group = &projected[token * row_len + head * group_len..][..group_len];
                let len = slots[token].position + 1;
                queries.extend(group.chunks(size).map(|vector| Query { vector, len }));
            }
            let kv_cache = &kv_caches[slots[tokens.start].sequence];
            attend(&queries, kv_cache, self.first_head + head)
        };
        let outputs: Vec<_> = tasks.par_iter().map(run).collect();

        let attended = first(buffer, slots.len() * count * size);
        for ((tokens, head), outputs) in tasks.into_iter().zip(outputs) {
            for (token, group) in tokens.zip(outputs.chunks(group_len)) {
                attended[(token * kv_count + head) * group_len..][..group_len]
                    .copy_from_slice(group);
            }
        }
        attended
    }

    /// The MLP's activations, given `both` its gate and its up projection.
    fn gated<'b>(&self, both: &[f32], buffer: &'b mut Vec<f32>) -> &'b [f32] {
        let inner = self.mlp_in.matrix.rows() / 2;
        let results = first(buffer, both.len() / 2);
        let rows = both
            .par_chunks(2 * inner)
            .zip(results.par_chunks_mut(inner));
        rows.with_min_len(TOKENS_A_TASK).for_each(|(row, result)| {
            let (gates, values) = row.split_at(inner);
            swiglu(gates, values, result);
        });
        results
    }
}

/// Splits a step's tokens into short runs, each within one sequence.
fn token_runs(slots: &[TokenSlot]) -> Vec<Range<usize>> {
    let sequences = slots.chunk_by(|left, right| left.sequence == right.sequence);
    let mut runs = Vec::new();
    let mut start = 0;
    for run in sequences.flat_map(|slots| slots.chunks(TOKENS_A_TASK)) {
        runs.push(start..start + run.len());
        start += run.len();
    }
    runs
}
