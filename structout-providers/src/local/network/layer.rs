//! One layer. Qwen2 adds biases, and Qwen3 normalises queries and keys: both are used if the weights have them.

use super::attention::{Heads, Place, attend};
use super::floats::{add_to, gated, normalise, normalised};
use super::matrix::Matrix;
use super::memory::Memory;
use super::weights::Weights;
use crate::local::config::Config;
use rayon::prelude::*;
use structout::Error;

pub(super) struct Layer {
    attention_norm: Vec<f32>,
    /// Queries, keys and values in one product.
    attention_in: Linear,
    query_norm: Option<Vec<f32>>,
    key_norm: Option<Vec<f32>>,
    attention_out: Linear,
    feed_norm: Vec<f32>,
    /// The gate and its input in one product.
    feed_in: Linear,
    feed_out: Linear,
    heads: Heads,
    /// Where its heads start among those of a memory.
    first_head: usize,
    epsilon: f32,
}

struct Linear {
    matrix: Matrix,
    bias: Option<Vec<f32>>,
}

impl Linear {
    /// Several projections of one input, stacked, each given by its name and its number of rows.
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
        let mut rows = self.matrix.times(inputs);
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
        let keys = heads.shared.saturating_mul(heads.size);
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
            feed_norm: weights.vector(&name("post_attention_layernorm.weight"), width)?,
            feed_in: linear(&[("mlp.gate_proj", inner), ("mlp.up_proj", inner)], width)?,
            feed_out: linear(&[("mlp.down_proj", width)], inner)?,
            heads,
            first_head: index * heads.shared,
            epsilon: config.rms_norm_eps as f32,
        })
    }

    /// `states` has a row for each of `places`.
    pub fn apply(&self, states: &mut [f32], places: &[Place], memories: &mut [&mut Memory]) {
        let inputs = normalised(states, &self.attention_norm, self.epsilon);
        let mut projected = self.attention_in.apply(&inputs);
        let rows = projected.chunks_exact_mut(self.attention_in.matrix.rows());
        for (row, place) in rows.zip(places) {
            self.remember(row, place, memories[place.text]);
        }
        let mixed = self.mixed(&projected, places, memories);
        add_to(states, &self.attention_out.apply(&mixed));

        let inputs = normalised(states, &self.feed_norm, self.epsilon);
        add_to(states, &self.feed_forward(&inputs));
    }

    /// Turns a token's queries and keys, and writes its keys and values.
    fn remember(&self, projected: &mut [f32], place: &Place, memory: &mut Memory) {
        let Heads {
            count,
            shared,
            size,
        } = self.heads;
        let (queries, rest) = projected.split_at_mut(count * size);
        let (keys, values) = rest.split_at_mut(shared * size);
        for (heads, norm) in [(queries, &self.query_norm), (&mut *keys, &self.key_norm)] {
            for head in heads.chunks_exact_mut(size) {
                if let Some(norm) = norm {
                    normalise(head, norm, self.epsilon);
                }
                place.rotate(head);
            }
        }
        let pairs = keys.chunks_exact(size).zip(values.chunks_exact(size));
        for (head, (key, value)) in (self.first_head..).zip(pairs) {
            memory.write(head, place.position, key, value);
        }
    }

    fn mixed(&self, projected: &[f32], places: &[Place], memories: &[&mut Memory]) -> Vec<f32> {
        let Heads {
            count,
            shared,
            size,
        } = self.heads;
        let row_len = self.attention_in.matrix.rows();
        let mut mixed = vec![0.0; places.len() * count * size];
        let results = mixed.par_chunks_mut(size).enumerate();
        results.for_each(|(index, result)| {
            let (token, head) = (index / count, index % count);
            let place = &places[token];
            let query = &projected[token * row_len + head * size..][..size];
            let shared_head = self.first_head + head / (count / shared);
            attend(
                query,
                memories[place.text],
                shared_head,
                place.position + 1,
                result,
            );
        });
        mixed
    }

    fn feed_forward(&self, inputs: &[f32]) -> Vec<f32> {
        let both = self.feed_in.apply(inputs);
        let inner = self.feed_in.matrix.rows() / 2;
        let mut results = vec![0.0; both.len() / 2];
        for (row, result) in both
            .chunks_exact(2 * inner)
            .zip(results.chunks_exact_mut(inner))
        {
            let (gates, values) = row.split_at(inner);
            gated(gates, values, result);
        }
        self.feed_out.apply(&results)
    }
}
