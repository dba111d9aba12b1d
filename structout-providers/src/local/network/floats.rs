//! Arithmetic on rows of floats, written so that the compiler can use vector instructions.

const LANES: usize = 8;

/// Runs `work` with the best SIMD instructions of this CPU. `work` must be inlined.
#[inline(always)]
pub(super) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// RMSNorm: scales each row to a root mean square of 1, and multiplies it by `weights`.
pub(super) fn rms_norm(rows: &[f32], weights: &[f32], epsilon: f32) -> Vec<f32> {
    let mut rows = rows.to_vec();
    for row in rows.chunks_exact_mut(weights.len()) {
        rms_norm_in_place(row, weights, epsilon);
    }
    rows
}

pub(super) fn rms_norm_in_place(row: &mut [f32], weights: &[f32], epsilon: f32) {
    let mean_square = sum_of(row, |value| value * value) / row.len() as f32;
    let factor = (mean_square + epsilon).sqrt().recip();
    for (value, weight) in row.iter_mut().zip(weights) {
        *value *= factor * weight;
    }
}

#[inline(always)]
pub(super) fn add_to(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

/// SwiGLU: each value times the SiLU of its gate.
pub(super) fn swiglu(gates: &[f32], values: &[f32], results: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            for (result, (gate, value)) in results.iter_mut().zip(gates.iter().zip(values)) {
                *result = value * gate / (1.0 + exp(-gate));
            }
        },
    );
}

#[inline(always)]
pub(super) fn softmax(scores: &mut [f32]) {
    let most = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    for score in scores.iter_mut() {
        *score = exp(*score - most);
    }
    let factor = sum_of(scores, |share| share).recip();
    for share in scores {
        *share *= factor;
    }
}

#[inline(always)]
fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (whole, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for chunk in whole {
        sums = std::array::from_fn(|lane| sums[lane] + term(chunk[lane]));
    }
    sums.into_iter().chain(rest.iter().copied().map(term)).sum()
}

/// An exponential that vectorizes, unlike `f32::exp`, which is a call per number. It computes 2ⁿ
/// times the Taylor series of the remainder.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this constant rounds: a float of this size has no fraction, so the sum's low bits are
    // the integer.
    const WITHOUT_FRACTION: f32 = 12_582_912.0;
    let x = x.clamp(-60.0, 80.0);
    let shifted = x * std::f32::consts::LOG2_E + WITHOUT_FRACTION;
    let rest = x - (shifted - WITHOUT_FRACTION) * std::f32::consts::LN_2;
    let mut series = 1.0;
    for term in [6.0_f32, 5.0, 4.0, 3.0, 2.0, 1.0] {
        series = 1.0 + series * (rest * term.recip());
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_that_of_the_standard_library() {
        for step in -6000..8000 {
            let x = step as f32 / 100.0;
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-5, "{x}");
        }
    }
}
