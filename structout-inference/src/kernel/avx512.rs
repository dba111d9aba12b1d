//! The kernel for AVX-512 with VNNI.

use super::{Block, Input, Sums};
use bytemuck::cast;
use std::arch::x86_64::*;

/// The number of registers that hold a tile's rows.
const HALVES: usize = 2;

#[target_feature(enable = "avx512f,avx512vnni")]
pub(crate) fn multiply(blocks: &[Block], inputs: &[Input], sums: &mut [Sums]) {
    by_token_count!(of_tokens, blocks, inputs, sums);
}

/// Multiplies a tile by `N` tokens, loading each weight only once.
#[target_feature(enable = "avx512f,avx512vnni")]
fn of_tokens<const N: usize>(
    blocks: &[Block],
    inputs: &[Input],
    out: &mut [Sums],
    prefetches: bool,
) {
    let mut rows = [&inputs[..blocks.len()]; N];
    for (token, row) in rows.iter_mut().enumerate() {
        *row = &inputs[token * blocks.len()..][..blocks.len()];
    }
    let mut sums = [[_mm512_setzero_ps(); HALVES]; N];
    for (column, block) in blocks.iter().enumerate() {
        if prefetches {
            block.prefetch_later();
        }
        let mut int_sums = [[_mm512_setzero_si512(); HALVES]; N];
        for token in 0..N {
            int_sums[token] = [_mm512_set1_epi32(rows[token][column].correction); HALVES];
        }
        for (group, weights) in block.groups.iter().enumerate() {
            let weights: [__m512i; HALVES] = cast(*weights);
            for token in 0..N {
                let values = _mm512_set1_epi32(cast(rows[token][column].groups[group]));
                for (int_sum, weights) in int_sums[token].iter_mut().zip(weights) {
                    *int_sum = _mm512_dpbusd_epi32(*int_sum, weights, values);
                }
            }
        }
        let scales: [__m256i; HALVES] = cast(block.scales);
        for half in 0..HALVES {
            let scales = cast(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(scales[half])));
            for token in 0..N {
                let scales = _mm512_mul_ps(scales, _mm512_set1_ps(rows[token][column].scale));
                let products = _mm512_cvtepi32_ps(int_sums[token][half]);
                sums[token][half] = _mm512_fmadd_ps(products, scales, sums[token][half]);
            }
        }
    }
    for (out, sums) in out.iter_mut().zip(sums) {
        *out = cast(sums);
    }
}
