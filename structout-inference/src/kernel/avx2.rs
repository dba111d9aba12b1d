//! The kernels for 256-bit registers: plain AVX2, and AVX2 with VNNI.

use super::{Block, GROUP, Input, LANES, Sums};
use bytemuck::cast;
use std::arch::x86_64::*;

/// The number of a tile's rows that fit a register.
const ROWS: usize = 8;

/// Defines a kernel. It is a macro, since a generic function has one set of CPU features for all its uses.
macro_rules! kernel {
    ($name:ident, $features:literal, start: $start:expr, add_products: $add_products:expr) => {
        #[target_feature(enable = $features)]
        pub(crate) fn $name(blocks: &[Block], inputs: &[Input], sums: &mut [Sums]) {
            /// Multiplies a tile by `N` tokens, loading each weight only once.
            #[target_feature(enable = $features)]
            fn of_tokens<const N: usize>(
                blocks: &[Block],
                inputs: &[Input],
                sums: &mut [Sums],
                prefetches: bool,
            ) {
                for (column, block) in blocks.iter().enumerate() {
                    if prefetches {
                        block.prefetch_later();
                    }
                    let mut own = [&inputs[column]; N];
                    for token in 0..N {
                        own[token] = &inputs[token * blocks.len() + column];
                    }
                    for part in 0..LANES / ROWS {
                        let mut int_sums = [_mm256_setzero_si256(); N];
                        for token in 0..N {
                            int_sums[token] = _mm256_set1_epi32($start(own[token]));
                        }
                        for (group, weights) in block.groups.iter().enumerate() {
                            let weights: [[u8; GROUP]; ROWS] = weights.as_chunks().0[part];
                            for token in 0..N {
                                let values = _mm256_set1_epi32(cast(own[token].groups[group]));
                                int_sums[token] =
                                    $add_products(int_sums[token], cast(weights), values);
                            }
                        }
                        for token in 0..N {
                            let sums = &mut sums[token].as_chunks_mut().0[part];
                            add_scaled(
                                sums,
                                int_sums[token],
                                block.scales.as_chunks().0[part],
                                own[token].scale,
                            );
                        }
                    }
                }
            }

            by_token_count!(of_tokens, blocks, inputs, sums);
        }
    };
}

kernel!(multiply, "avx2,fma", start: |_| 0, add_products: add_products);
kernel!(multiply_vnni, "avx2,fma,avxvnni", start: |input: &Input| input.correction, add_products: _mm256_dpbusd_avx_epi32);

/// `maddubs` sums in 16 bits, which unsigned weights would overflow. So it gets the weights'
/// magnitudes, and their signs move to the inputs.
#[target_feature(enable = "avx2")]
#[inline]
fn add_products(sum: __m256i, stored: __m256i, values: __m256i) -> __m256i {
    let weights = _mm256_xor_si256(stored, _mm256_set1_epi8(i8::MIN));
    let values = _mm256_sign_epi8(values, weights);
    let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(weights), values);
    _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
}

#[target_feature(enable = "avx2,fma")]
#[inline]
fn add_scaled(
    sums: &mut [f32; ROWS],
    products: __m256i,
    row_scales: [u16; ROWS],
    input_scale: f32,
) {
    let row_scales = _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(cast(row_scales)));
    let scales = _mm256_mul_ps(cast(row_scales), _mm256_set1_ps(input_scale));
    *sums = cast(_mm256_fmadd_ps(
        _mm256_cvtepi32_ps(products),
        scales,
        cast(*sums),
    ));
}
