//! The matrix kernel for 8-bit weights and 8-bit inputs, in which nearly all the time goes.
//!
//! The instructions are chosen at run time, so a build needs no flags. All kernels give the same bits.

/// The number of matrix rows that are multiplied together, a row per SIMD lane.
pub(super) const LANES: usize = 8;
/// The number of columns that share a quantization scale.
pub(super) const BLOCK: usize = 32;
/// The number of columns that a single instruction sums.
const GROUP: usize = 4;
const GROUPS: usize = BLOCK / GROUP;

/// The quantized weights of `BLOCK` columns in `LANES` rows.
pub(super) struct Block {
    groups: [[[i8; GROUP]; LANES]; GROUPS],
    /// The scale of each row, as a bf16 (the upper half of an `f32`).
    scales: [u16; LANES],
}

/// A quantized block of a token's input.
pub(super) struct Input {
    groups: [[i8; GROUP]; GROUPS],
    scale: f32,
}

impl Block {
    pub fn new(rows: [&[f32]; LANES]) -> Self {
        // Scales are rounded up to bf16 before the weights are quantized, so their few bits cost no
        // precision.
        let scales = rows.map(|row| scale_of(row).to_bits().div_ceil(1 << 16) as u16);
        let mut groups = [[[0; GROUP]; LANES]; GROUPS];
        for (lane, row) in rows.iter().enumerate() {
            for (group, own) in groups
                .iter_mut()
                .zip(quantize(row, bf16_to_f32(scales[lane])))
            {
                group[lane] = own;
            }
        }
        Self { groups, scales }
    }
}

impl Input {
    #[inline(always)]
    pub fn new(values: &[f32]) -> Self {
        let scale = scale_of(values);
        let groups = quantize(values, scale);
        Self { groups, scale }
    }
}

#[inline(always)]
fn scale_of(values: &[f32]) -> f32 {
    // Non-negative floats sort like their bits.
    let largest = values.iter().map(|value| value.abs().to_bits()).max();
    f32::from_bits(largest.unwrap_or(0)) / 127.0
}

/// Quantizes a block to 8 bits, and pads a short block with zeros. No value is -128, which cannot
/// be negated.
#[inline(always)]
fn quantize(values: &[f32], scale: f32) -> [[i8; GROUP]; GROUPS] {
    // Adding this constant rounds: a float of this size has no fraction, so the sum's low byte is
    // the integer.
    const WITHOUT_FRACTION: f32 = 12_582_912.0;
    let factor = if scale > 0.0 { scale.recip() } else { 0.0 };
    let mut groups = [[0; GROUP]; GROUPS];
    for (byte, value) in groups.as_flattened_mut().iter_mut().zip(values) {
        *byte = ((value * factor).clamp(-127.0, 127.0) + WITHOUT_FRACTION).to_bits() as i8;
    }
    groups
}

fn bf16_to_f32(scale: u16) -> f32 {
    f32::from_bits(u32::from(scale) << 16)
}

/// Multiplies a tile of weights by each token's input. `inputs` has `blocks.len()` blocks per token.
pub(super) fn multiply(blocks: &[Block], inputs: &[Input], sums: &mut [[f32; LANES]]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return avx2::multiply(simd, blocks, inputs, sums);
    }
    multiply_portable(blocks, inputs, sums);
}

fn multiply_portable(blocks: &[Block], inputs: &[Input], sums: &mut [[f32; LANES]]) {
    for (sum, inputs) in sums.iter_mut().zip(inputs.chunks_exact(blocks.len())) {
        for (block, input) in blocks.iter().zip(inputs) {
            let mut int_sum = [[0_i32; GROUP]; LANES];
            for (weights, values) in block.groups.iter().zip(&input.groups) {
                let values = [*values; LANES];
                let pairs = weights.as_flattened().iter().zip(values.as_flattened());
                for (int_sum, (weight, value)) in int_sum.as_flattened_mut().iter_mut().zip(pairs) {
                    *int_sum += i32::from(i16::from(*weight) * i16::from(*value));
                }
            }
            for lane in 0..LANES {
                let scale = bf16_to_f32(block.scales[lane]) * input.scale;
                sum[lane] += int_sum[lane].iter().sum::<i32>() as f32 * scale;
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{Block, Input, LANES};
    use pulp::cast;
    use pulp::x86::V3;
    use std::arch::x86_64::_MM_HINT_T0;

    pub fn multiply(simd: V3, blocks: &[Block], inputs: &[Input], sums: &mut [[f32; LANES]]) {
        with(
            simd,
            #[inline(always)]
            || {
                for (sums, inputs) in sums.chunks_mut(4).zip(inputs.chunks(4 * blocks.len())) {
                    match sums.len() {
                        1 => sums.copy_from_slice(&of_tokens::<1>(simd, blocks, inputs)),
                        2 => sums.copy_from_slice(&of_tokens::<2>(simd, blocks, inputs)),
                        3 => sums.copy_from_slice(&of_tokens::<3>(simd, blocks, inputs)),
                        _ => sums.copy_from_slice(&of_tokens::<4>(simd, blocks, inputs)),
                    }
                }
            },
        );
    }

    /// Runs `work` with AVX2 enabled. The bound makes the closure a plain `FnOnce`: any other kind
    /// is called through a shim that may not be inlined, and is then twenty times slower.
    #[inline(always)]
    fn with(simd: V3, work: impl FnOnce()) {
        simd.vectorize(work);
    }

    /// Prefetches later weights. The CPU's own prefetcher stops at each page's end, and falls
    /// behind the multiplication.
    #[inline(always)]
    fn prefetch(simd: V3, block: &Block) {
        const AHEAD: usize = 5000;
        const CACHE_LINE: usize = 64;
        let start = std::ptr::from_ref(block).cast::<i8>().wrapping_add(AHEAD);
        for offset in (0..size_of::<Block>()).step_by(CACHE_LINE) {
            simd.sse
                ._mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(offset));
        }
    }

    /// Multiplies a tile by `N` tokens, loading each weight only once.
    #[inline(always)]
    fn of_tokens<const N: usize>(
        simd: V3,
        blocks: &[Block],
        inputs: &[Input],
    ) -> [[f32; LANES]; N] {
        let V3 { avx, avx2, .. } = simd;
        let ones = avx._mm256_set1_epi16(1);
        let mut sums = [avx._mm256_setzero_ps(); N];
        for (column, block) in blocks.iter().enumerate() {
            let inputs: [_; N] =
                std::array::from_fn(|token| &inputs[token * blocks.len() + column]);
            prefetch(simd, block);
            let mut int_sums = [avx._mm256_setzero_si256(); N];
            for (group, weights) in block.groups.iter().enumerate() {
                // `maddubs` needs an unsigned operand, so the weights' signs move to the inputs.
                let weights = cast(*weights);
                let sizes = avx2._mm256_abs_epi8(weights);
                for (int_sum, input) in int_sums.iter_mut().zip(inputs) {
                    let values = avx._mm256_set1_epi32(cast(input.groups[group]));
                    let pairs =
                        avx2._mm256_maddubs_epi16(sizes, avx2._mm256_sign_epi8(values, weights));
                    *int_sum = avx2._mm256_add_epi32(*int_sum, avx2._mm256_madd_epi16(pairs, ones));
                }
            }
            let scales = avx2._mm256_cvtepu16_epi32(cast(block.scales));
            let scales = cast(avx2._mm256_slli_epi32::<16>(scales));
            for token in 0..N {
                let scales = avx._mm256_mul_ps(scales, avx._mm256_set1_ps(inputs[token].scale));
                let part = avx._mm256_mul_ps(avx._mm256_cvtepi32_ps(int_sums[token]), scales);
                sums[token] = avx._mm256_add_ps(sums[token], part);
            }
        }
        sums.map(cast)
    }
}

#[cfg(test)]
mod tests {
    use super::{BLOCK, Block, Input, LANES, multiply, multiply_portable};

    #[test]
    fn each_kernel_gives_the_same_bits_and_nearly_the_exact_product() {
        const WIDTH: usize = 75;
        let mut random = fastrand::Rng::with_seed(3);
        let mut row = |_| Vec::from_iter((0..WIDTH).map(|_| random.f32() * 2.0 - 1.0));
        let rows: [_; LANES] = std::array::from_fn(&mut row);
        let mut tokens: Vec<_> = (0..6).map(row).collect();
        tokens.push(vec![-1.0; WIDTH]);
        let block = |start| {
            Block::new(
                rows.each_ref()
                    .map(|row| &row[start..WIDTH.min(start + BLOCK)]),
            )
        };
        let blocks: Vec<_> = (0..WIDTH).step_by(BLOCK).map(block).collect();
        for count in 1..=tokens.len() {
            let inputs = tokens[..count].iter().flat_map(|token| token.chunks(BLOCK));
            let inputs: Vec<_> = inputs.map(Input::new).collect();
            let (mut fast, mut plain) = (vec![[0.0; LANES]; count], vec![[0.0; LANES]; count]);
            multiply(&blocks, &inputs, &mut fast);
            multiply_portable(&blocks, &inputs, &mut plain);
            assert_eq!(fast, plain);
            for (row, found) in rows.iter().zip(fast[count - 1]) {
                let exact: f32 = row.iter().zip(&tokens[count - 1]).map(|(a, b)| a * b).sum();
                assert!((found - exact).abs() < 0.06, "{found} for {exact}");
            }
        }
    }
}
