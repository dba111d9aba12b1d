//! Arithmetic on rows of floats, written so that the compiler can use vector instructions.

use crate::simd::{AlignedRow, Cpu, Row, vectorized};

/// The number of partial results in a sum or a maximum. It is the same on every CPU, and so is the rounding.
const LANES: usize = 32;

/// Adding this constant rounds: a float of this size has no fraction, so the sum's low bits are the integer.
const WITHOUT_FRACTION: f32 = 12_582_912.0;

/// RMSNorm: scales each row to a root mean square of 1, and multiplies it by `weights`.
pub(crate) fn rms_norm(rows: &mut [f32], weights: &[f32], epsilon: f32) {
    for row in rows.chunks_exact_mut(weights.len()) {
        let mean_square = sum_of(row, |value| value * value) / row.len() as f32;
        let factor = (mean_square + epsilon).sqrt().recip();
        for (value, weight) in row.iter_mut().zip(weights) {
            *value *= factor * weight;
        }
    }
}

#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * factor;
    }
}

#[inline(always)]
pub(crate) fn scale(values: &mut [f32], factor: f32) {
    for value in values {
        *value *= factor;
    }
}

/// Adds to each of `sums` the product of its vector with the matrix `rows`.
#[inline(always)]
pub(crate) fn add_products<const N: usize>(
    cpu: Cpu,
    mut sums: [Row; N],
    mut vectors: [&[f32]; N],
    rows: &[AlignedRow],
) -> [Row; N] {
    // Equal lengths let the compiler drop the bounds checks.
    for vector in &mut vectors {
        *vector = &vector[..rows.len()];
    }
    for (index, row) in rows.iter().enumerate() {
        for own in 0..N {
            sums[own] = cpu.add_scaled_row(sums[own], &row.0, vectors[own][index]);
        }
    }
    sums
}

/// Rounds a value whose magnitude is below 2¹⁵. Unlike `f32::round` and a cast, it vectorizes.
#[inline(always)]
pub(crate) fn round(value: f32) -> i16 {
    (value + WITHOUT_FRACTION).to_bits() as i16
}

#[inline(always)]
pub(crate) fn largest_magnitude(values: &[f32]) -> f32 {
    // Non-negative floats sort like their bits.
    let mut largest = 0;
    for value in values {
        largest = value.abs().to_bits().max(largest);
    }
    f32::from_bits(largest)
}

/// SwiGLU: each value times the SiLU of its gate.
pub(crate) fn swiglu(gates: &[f32], values: &[f32], results: &mut [f32]) {
    vectorized(
        #[inline(always)]
        |cpu| {
            for (result, (gate, value)) in results.iter_mut().zip(gates.iter().zip(values)) {
                *result = value * gate / (1.0 + exp(cpu, -gate));
            }
        },
    );
}

/// Turns scores into the numerators of their softmax, and returns the denominator.
#[inline(always)]
pub(crate) fn exponentiate(cpu: Cpu, scores: &mut [f32]) -> f32 {
    let most = maximum(scores);
    for score in scores.iter_mut() {
        *score = exp(cpu, *score - most);
    }
    sum_of(scores, |share| share)
}

/// Turns logits into logprobs.
pub(crate) fn log_softmax(logits: &mut [f32]) {
    vectorized(
        #[inline(always)]
        |cpu| {
            let total = maximum(logits) + exponentiate(cpu, &mut logits.to_vec()).ln();
            for logit in logits {
                *logit -= total;
            }
        },
    );
}

#[inline(always)]
fn maximum(values: &[f32]) -> f32 {
    let larger = |most: f32, value: f32| if value > most { value } else { most };
    reduce(values, f32::NEG_INFINITY, larger, larger)
}

#[inline(always)]
fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, 0.0, |sum, value| sum + term(value), |a, b| a + b)
}

/// Folds `values` into `LANES` partial results with `step`, and joins those with `join`.
#[inline(always)]
fn reduce(
    values: &[f32],
    start: f32,
    step: impl Fn(f32, f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (whole, rest) = values.as_chunks::<LANES>();
    let mut partial = [start; LANES];
    for chunk in whole {
        for lane in 0..LANES {
            partial[lane] = step(partial[lane], chunk[lane]);
        }
    }
    let joined = partial.into_iter().fold(start, join);
    rest.iter().copied().fold(joined, step)
}

/// An exponential that vectorizes, unlike `f32::exp`, which is a call per number. It computes 2ⁿ
/// times the Taylor series of the remainder.
#[inline(always)]
fn exp(cpu: Cpu, x: f32) -> f32 {
    const INVERSE_FACTORIALS: [f32; 6] = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let x = x.clamp(-60.0, 80.0);
    let shifted = cpu.mul_add(x, std::f32::consts::LOG2_E, WITHOUT_FRACTION);
    let rest = cpu.mul_add(WITHOUT_FRACTION - shifted, std::f32::consts::LN_2, x);
    let mut series = 1.0 / 720.0;
    for coefficient in INVERSE_FACTORIALS {
        series = cpu.mul_add(series, rest, coefficient);
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    use crate::simd::Simd;

    #[test]
    fn exp_is_that_of_the_standard_library() {
        for simd in Simd::available() {
            for step in -6000..8000 {
                let x = step as f32 / 100.0;
                let found = simd.run(|cpu| super::exp(cpu, x));
                assert!((found / x.exp() - 1.0).abs() < 1e-5, "{x}");
            }
        }
    }
}
