//! The matrix kernels for 8-bit weights and 8-bit inputs, in which most of the time goes.
//!
//! Sums within a block are exact integers, and blocks are added in order, so all kernels that have
//! fused multiply-add give the same bits.

/// Calls `$kernel::<N>` on up to six tokens at a time, which is as many as have their sums in registers.
#[cfg(target_arch = "x86_64")]
macro_rules! by_token_count {
    ($kernel:ident, $blocks:ident, $inputs:ident, $sums:ident) => {
        let batches = $sums.chunks_mut(6).zip($inputs.chunks(6 * $blocks.len()));
        for (index, (sums, inputs)) in batches.enumerate() {
            // Only the first pass reads the tile from memory.
            let prefetches = index == 0;
            match sums.len() {
                1 => $kernel::<1>($blocks, inputs, sums, prefetches),
                2 => $kernel::<2>($blocks, inputs, sums, prefetches),
                3 => $kernel::<3>($blocks, inputs, sums, prefetches),
                4 => $kernel::<4>($blocks, inputs, sums, prefetches),
                5 => $kernel::<5>($blocks, inputs, sums, prefetches),
                _ => $kernel::<6>($blocks, inputs, sums, prefetches),
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;

use crate::floats::{largest_magnitude, round};
use crate::simd::Cpu;

/// The number of matrix rows in a tile. They are multiplied together, a row per SIMD lane.
pub(crate) const LANES: usize = 32;
/// The number of columns that share a quantization scale.
pub(crate) const BLOCK: usize = 32;
/// The number of columns that a single instruction sums.
const GROUP: usize = 4;
const GROUPS: usize = BLOCK / GROUP;
/// What is added to each stored weight, since VNNI needs one operand to be unsigned.
const ZERO_POINT: i32 = 128;

/// A token's products with the rows of a tile.
pub(crate) type Sums = [f32; LANES];

/// The quantized weights of `BLOCK` columns in `LANES` rows.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(crate) struct Block {
    groups: [[[u8; GROUP]; LANES]; GROUPS],
    /// The scale of each row, as a bf16 (the upper half of an `f32`).
    scales: [u16; LANES],
}

/// A quantized block of a token's input.
#[derive(Clone, Default)]
pub(crate) struct Input {
    groups: [[i8; GROUP]; GROUPS],
    scale: f32,
    /// Added to a product with stored weights, this cancels their `ZERO_POINT`.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    correction: i32,
}

impl Block {
    #[inline(always)]
    pub fn set_row(&mut self, lane: usize, values: &[f32]) {
        let values = padded(values);
        // The scale is rounded up to bf16 before the weights are quantized, so its few bits cost no
        // precision.
        let scale = scale_of(&values).to_bits().div_ceil(1 << 16) as u16;
        self.scales[lane] = scale;
        let quantized = quantize(&values, bf16_to_f32(scale));
        for (group, own) in self.groups.iter_mut().zip(quantized) {
            group[lane] = own.map(|weight| (i32::from(weight) + ZERO_POINT) as u8);
        }
    }

    pub fn row(&self, lane: usize) -> impl Iterator<Item = f32> {
        let scale = bf16_to_f32(self.scales[lane]);
        let stored = self.groups.iter().flat_map(move |group| group[lane]);
        stored.map(move |weight| f32::from(signed(weight)) * scale)
    }

    /// Prefetches a block that comes a little later, in this tile or in the next.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn prefetch_later(&self) {
        const BLOCKS_AHEAD: usize = 4;
        let later = std::ptr::from_ref(self).wrapping_add(BLOCKS_AHEAD);
        crate::simd::prefetch(std::ptr::slice_from_raw_parts(later, 1));
    }
}

impl Input {
    #[inline(always)]
    pub fn new(values: &[f32]) -> Self {
        let values = padded(values);
        let scale = scale_of(&values);
        let groups = quantize(&values, scale);
        let sum: i32 = groups.as_flattened().iter().copied().map(i32::from).sum();
        Self {
            groups,
            scale,
            correction: -ZERO_POINT * sum,
        }
    }
}

#[inline(always)]
fn padded(values: &[f32]) -> [f32; BLOCK] {
    values.try_into().unwrap_or_else(|_| {
        let mut block = [0.0; BLOCK];
        block[..values.len()].copy_from_slice(values);
        block
    })
}

#[inline(always)]
fn scale_of(values: &[f32; BLOCK]) -> f32 {
    largest_magnitude(values) / 127.0
}

/// Quantizes a block to 8 bits. No value is -128, which cannot be negated.
#[inline(always)]
fn quantize(values: &[f32; BLOCK], scale: f32) -> [[i8; GROUP]; GROUPS] {
    let factor = if scale > 0.0 { scale.recip() } else { 0.0 };
    let mut groups = [[0; GROUP]; GROUPS];
    for (byte, value) in groups.as_flattened_mut().iter_mut().zip(values) {
        *byte = round((value * factor).clamp(-127.0, 127.0)) as i8;
    }
    groups
}

#[inline(always)]
fn signed(stored: u8) -> i16 {
    i16::from(stored) - ZERO_POINT as i16
}

#[inline(always)]
fn bf16_to_f32(scale: u16) -> f32 {
    f32::from_bits(u32::from(scale) << 16)
}

#[inline(always)]
pub(crate) fn multiply_portable(cpu: Cpu, blocks: &[Block], inputs: &[Input], sums: &mut [Sums]) {
    for (sum, inputs) in sums.iter_mut().zip(inputs.chunks_exact(blocks.len())) {
        for (block, input) in blocks.iter().zip(inputs) {
            let mut int_sum = [[0_i32; GROUP]; LANES];
            for (weights, values) in block.groups.iter().zip(&input.groups) {
                let values = [*values; LANES];
                let pairs = weights.as_flattened().iter().zip(values.as_flattened());
                for (int_sum, (weight, value)) in int_sum.as_flattened_mut().iter_mut().zip(pairs) {
                    *int_sum += i32::from(signed(*weight) * i16::from(*value));
                }
            }
            for lane in 0..LANES {
                let scale = bf16_to_f32(block.scales[lane]) * input.scale;
                let product = int_sum[lane].iter().sum::<i32>() as f32;
                sum[lane] = cpu.mul_add(product, scale, sum[lane]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{BLOCK, Block, Input, LANES, multiply_portable};
    use crate::simd::Simd;

    const WIDTH: usize = 75;

    fn blocks_of(rows: &[Vec<f32>]) -> Vec<Block> {
        let mut blocks = vec![Block::default(); WIDTH.div_ceil(BLOCK)];
        for (lane, row) in rows.iter().enumerate() {
            for (block, values) in blocks.iter_mut().zip(row.chunks(BLOCK)) {
                block.set_row(lane, values);
            }
        }
        blocks
    }

    #[test]
    fn each_kernel_gives_the_portable_bits_and_nearly_the_exact_product() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut row = |_| Vec::from_iter((0..WIDTH).map(|_| random.f32() * 2.0 - 1.0));
        let mut rows: Vec<_> = (0..LANES).map(&mut row).collect();
        let mut tokens: Vec<_> = (0..13).map(row).collect();
        // The largest products, which would saturate a 16-bit sum of unsigned weights.
        rows[1] = vec![1.0; WIDTH];
        tokens.push(vec![-1.0; WIDTH]);
        let blocks = blocks_of(&rows);
        for simd in Simd::available() {
            for count in 1..=tokens.len() {
                let inputs = tokens[..count].iter().flat_map(|token| token.chunks(BLOCK));
                let inputs: Vec<_> = inputs.map(Input::new).collect();
                let mut fast = vec![[0.0; LANES]; count];
                let mut plain = fast.clone();
                simd.multiply(&blocks, &inputs, &mut fast);
                simd.run(|cpu| multiply_portable(cpu, &blocks, &inputs, &mut plain));
                assert_eq!(fast, plain, "{simd:?} on {count} tokens");
                for (row, found) in rows.iter().zip(fast[count - 1]) {
                    let exact: f32 = row.iter().zip(&tokens[count - 1]).map(|(a, b)| a * b).sum();
                    assert!((found - exact).abs() < 0.06, "{found} for {exact}");
                }
            }
        }
    }
}
