//! Grouped-query attention over the KV cache, with rotary position embeddings (RoPE).

use crate::config::Config;
use crate::floats::{add_products, exponentiate, scale};
use crate::kv_cache::{KvCache, PAGE};
use crate::simd::{AlignedRow, Cpu, Row, vectorized};

#[derive(Clone, Copy)]
pub(crate) struct Heads {
    /// The number of query heads.
    pub count: usize,
    /// The number of key and value heads.
    pub kv_count: usize,
    pub size: usize,
}

impl Heads {
    pub fn of(config: &Config) -> Self {
        Self {
            count: config.num_attention_heads,
            kv_count: config.key_value_heads(),
            size: config.head_size(),
        }
    }
}

/// A token's sequence and position within a step.
pub(crate) struct TokenSlot {
    /// The index of the token's sequence among the step's inputs.
    pub sequence: usize,
    pub position: usize,
    /// The RoPE sine and cosine for each pair of a head's values.
    rotations: Vec<(f32, f32)>,
}

impl TokenSlot {
    pub fn new(sequence: usize, position: usize, frequencies: &[f32]) -> Self {
        let rotation = |frequency: &f32| (position as f32 * frequency).sin_cos();
        Self {
            sequence,
            position,
            rotations: frequencies.iter().map(rotation).collect(),
        }
    }

    /// Applies RoPE to a query or a key.
    pub fn rotate(&self, head: &mut [f32]) {
        let (low, high) = head.split_at_mut(head.len() / 2);
        for ((low, high), (sin, cos)) in low.iter_mut().zip(high).zip(&self.rotations) {
            (*low, *high) = (*low * cos - *high * sin, *low * sin + *high * cos);
        }
    }
}

/// A query of one head for one token.
pub(crate) struct Query<'a> {
    pub vector: &'a [f32],
    /// The number of cached tokens that it sees.
    pub len: usize,
}

/// Computes the attention of queries that share a key and value head, reading that head only once.
/// Returns their outputs one after another.
pub(crate) fn attend(queries: &[Query<'_>], kv_cache: &KvCache, head: usize) -> Vec<f32> {
    vectorized(
        #[inline(always)]
        |cpu| attend_on(cpu, queries, kv_cache, head),
    )
}

#[inline(always)]
fn attend_on(cpu: Cpu, queries: &[Query<'_>], kv_cache: &KvCache, head: usize) -> Vec<f32> {
    let len = queries.iter().map(|query| query.len).max().unwrap_or(0);
    let attention = Attention {
        cpu,
        queries,
        kv_cache,
        head,
        pages: len.div_ceil(PAGE),
        size: queries.first().map_or(0, |query| query.vector.len()),
    };
    // As many queries are multiplied at once as have their sums in registers.
    if cpu.holds_four_rows() {
        attention.outputs::<4>()
    } else {
        attention.outputs::<2>()
    }
}

struct Attention<'a> {
    cpu: Cpu,
    queries: &'a [Query<'a>],
    kv_cache: &'a KvCache,
    head: usize,
    pages: usize,
    size: usize,
}

impl Attention<'_> {
    #[inline(always)]
    fn outputs<const N: usize>(&self) -> Vec<f32> {
        let mut weights = self.scores::<N>();
        let mut totals = Vec::new();
        for (query, rows) in self.queries.iter().zip(weights.chunks_mut(self.pages)) {
            let (seen, later) = rows.as_flattened_mut().split_at_mut(query.len);
            totals.push(exponentiate(self.cpu, seen));
            later.fill(0.0);
        }
        let mut outputs = vec![0.0; self.queries.len() * self.size];
        for strip in 0..self.size.div_ceil(PAGE) {
            let sums = self.weighted_values::<N>(&weights, strip);
            for (output, sums) in outputs.chunks_mut(self.size).zip(sums) {
                for (output, sum) in output[strip * PAGE..].iter_mut().zip(sums) {
                    *output = sum;
                }
            }
        }
        for (output, total) in outputs.chunks_mut(self.size).zip(totals) {
            scale(output, total.recip());
        }
        outputs
    }

    /// For each query and page, the products of the query with the page's keys. The last query is
    /// repeated up to a multiple of `N`.
    #[inline(always)]
    fn scores<const N: usize>(&self) -> Vec<Row> {
        let count = self.queries.len().next_multiple_of(N);
        let vector = |index: usize| self.queries[index.min(self.queries.len() - 1)].vector;
        let vectors: Vec<_> = (0..count).map(vector).collect();
        let mut scores = vec![[0.0; PAGE]; count * self.pages];
        let mut keys = vec![AlignedRow::default(); self.size];
        for page in 0..self.pages {
            self.kv_cache.read_keys(self.head, page, &mut keys);
            for (batch, vectors) in vectors.as_chunks::<N>().0.iter().enumerate() {
                let sums = add_products(self.cpu, [[0.0; PAGE]; N], *vectors, &keys);
                for (index, sums) in (batch * N..).zip(sums) {
                    scores[index * self.pages + page] = sums;
                }
            }
        }
        scores
    }

    /// For each query, the sum of one strip of the values, each times its weight.
    #[inline(always)]
    fn weighted_values<const N: usize>(&self, weights: &[Row], strip: usize) -> Vec<Row> {
        let mut sums = vec![[0.0; PAGE]; weights.len() / self.pages];
        let mut values = vec![AlignedRow::default(); PAGE];
        for page in 0..self.pages {
            self.kv_cache
                .read_values(self.head, page, strip, &mut values);
            for (batch, sums) in sums.as_chunks_mut::<N>().0.iter_mut().enumerate() {
                let mut own = [&[][..]; N];
                for (index, own) in (batch * N..).zip(&mut own) {
                    *own = &weights[index * self.pages + page];
                }
                *sums = add_products(self.cpu, *sums, own, &values);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::{Query, attend_on};
    use crate::kv_cache::KvCache;
    use crate::simd::Simd;

    /// A head size and a length that fill no whole strip or page.
    const SIZE: usize = 40;
    const LEN: usize = 70;

    fn by_definition(query: &Query<'_>, keys: &[Vec<f32>], values: &[Vec<f32>]) -> Vec<f32> {
        let score = |key: &Vec<f32>| {
            key.iter()
                .zip(query.vector)
                .map(|(a, b)| a * b)
                .sum::<f32>()
        };
        let weights: Vec<_> = keys[..query.len]
            .iter()
            .map(|key| score(key).exp())
            .collect();
        let total: f32 = weights.iter().sum();
        let output = |at: usize| {
            let terms = weights
                .iter()
                .zip(values)
                .map(|(weight, value)| weight * value[at]);
            terms.sum::<f32>() / total
        };
        (0..SIZE).map(output).collect()
    }

    #[test]
    fn each_instruction_set_follows_the_definition_whatever_shares_the_task() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut vector = |_| Vec::from_iter((0..SIZE).map(|_| random.f32() * 2.0 - 1.0));
        let [keys, values, vectors] =
            [LEN, LEN, 7].map(|count| Vec::from_iter((0..count).map(&mut vector)));
        let mut kv_cache = KvCache::new(2, SIZE);
        for (key, value) in keys.iter().zip(&values) {
            let position = kv_cache.push(0);
            kv_cache.write(1, position, key, value);
        }
        let lens = [1, 31, 32, 33, 64, 69, LEN];
        let queries = vectors
            .iter()
            .zip(lens)
            .map(|(vector, len)| Query { vector, len });
        let queries: Vec<_> = queries.collect();
        for simd in Simd::available() {
            let together = simd.run(|cpu| attend_on(cpu, &queries, &kv_cache, 1));
            for (query, found) in queries.chunks(1).zip(together.chunks(SIZE)) {
                assert_eq!(found, simd.run(|cpu| attend_on(cpu, query, &kv_cache, 1)));
                for (found, exact) in found.iter().zip(by_definition(&query[0], &keys, &values)) {
                    assert!(
                        (found - exact).abs() < 2e-4,
                        "{simd:?}: {found} for {exact}"
                    );
                }
            }
        }
    }
}
