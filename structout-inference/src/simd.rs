//! Chooses vector instructions at run time, so that a build needs no flags.
//!
//! All of the crate's `unsafe` code is here: calls to functions whose CPU features were detected.

#![allow(unsafe_code)]

use crate::kernel::{self, Block, Input, Sums};
use std::sync::LazyLock;
#[cfg(target_arch = "x86_64")]
use {bytemuck::cast, std::arch::x86_64::*};

/// An instruction set that this CPU has. Only detection makes one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Simd(Level);

#[derive(Debug, Clone, Copy)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
}

/// The float instructions that code under [`vectorized`] may use. Once that code is inlined, this
/// is a constant.
#[derive(Clone, Copy)]
pub(crate) struct Cpu(Floats);

#[derive(Clone, Copy)]
enum Floats {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// The floats that [`Cpu::add_scaled_row`] works on at once.
pub(crate) type Row = [f32; 32];

/// A row that starts a cache line. A load that crosses two lines takes twice as long.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct AlignedRow(pub Row);

impl Cpu {
    const PORTABLE: Self = Self(Floats::Portable);

    /// Whether the registers can hold the sums of four rows. All can hold two.
    #[inline(always)]
    pub fn holds_four_rows(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Floats::Avx512 => true,
            _ => false,
        }
    }

    /// `left * right + sum`. Without the instruction, `f32::mul_add` would be a slow library call.
    #[inline(always)]
    pub fn mul_add(self, left: f32, right: f32, sum: f32) -> f32 {
        let always_has_fma = cfg!(any(target_arch = "aarch64", target_feature = "fma"));
        if always_has_fma || !matches!(self.0, Floats::Portable) {
            left.mul_add(right, sum)
        } else {
            left * right + sum
        }
    }

    /// `sums + row * factor`. The compiler does not vectorize this reliably by itself.
    #[inline(always)]
    pub fn add_scaled_row(self, mut sums: Row, row: &Row, factor: f32) -> Row {
        match self.0 {
            Floats::Portable => {
                for (sum, value) in sums.iter_mut().zip(row) {
                    *sum = self.mul_add(*value, factor, *sum);
                }
                sums
            }
            #[cfg(target_arch = "x86_64")]
            Floats::Avx2 => {
                let mut sums: [__m256; 4] = cast(sums);
                for (sum, part) in sums.iter_mut().zip(cast::<_, [__m256; 4]>(*row)) {
                    // SAFETY: only `with_avx2` makes this value.
                    *sum = unsafe { _mm256_fmadd_ps(part, _mm256_set1_ps(factor), *sum) };
                }
                cast(sums)
            }
            #[cfg(target_arch = "x86_64")]
            Floats::Avx512 => {
                let mut sums: [__m512; 2] = cast(sums);
                for (sum, part) in sums.iter_mut().zip(cast::<_, [__m512; 2]>(*row)) {
                    // SAFETY: only `with_avx512` makes this value.
                    *sum = unsafe { _mm512_fmadd_ps(part, _mm512_set1_ps(factor), *sum) };
                }
                cast(sums)
            }
        }
    }
}

/// Starts to load the memory of `items` into the CPU's cache. The CPU's own prefetcher stops at each
/// page's end, and falls behind. The address need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(items: *const [T]) {
    const CACHE_LINE: usize = 64;
    for offset in (0..items.len() * size_of::<T>()).step_by(CACHE_LINE) {
        let _address = items.cast::<i8>().wrapping_add(offset);
        // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(_address);
        }
    }
}

/// Runs `work` with the best instructions of this CPU. `work` and all that it calls must be inlined.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce(Cpu) -> T) -> T {
    Simd::best().run(work)
}

impl Simd {
    pub fn best() -> Self {
        static BEST: LazyLock<Option<Simd>> = LazyLock::new(|| Simd::available().pop());
        BEST.unwrap_or(Self(Level::Portable))
    }

    /// The instruction sets of this CPU, slowest first.
    pub fn available() -> Vec<Self> {
        #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
        let mut levels = vec![Level::Portable];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            let has_avx512 =
                is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
            let has_avx512_vnni = has_avx512 && is_x86_feature_detected!("avx512vnni");
            levels.push(Level::Avx2);
            levels.extend(is_x86_feature_detected!("avxvnni").then_some(Level::AvxVnni));
            levels.extend(has_avx512.then_some(Level::Avx512));
            levels.extend(has_avx512_vnni.then_some(Level::Avx512Vnni));
        }
        levels.into_iter().map(Self).collect()
    }

    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce(Cpu) -> T) -> T {
        match self.0 {
            Level::Portable => work(Cpu::PORTABLE),
            // SAFETY: `available` has detected the features of each level.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::AvxVnni => unsafe { with_avx2(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 | Level::Avx512Vnni => unsafe { with_avx512(work) },
        }
    }

    /// Multiplies a tile of weights by each token's input, into `sums`, which must be zero.
    /// `inputs` has `blocks.len()` blocks for each token.
    pub fn multiply(self, blocks: &[Block], inputs: &[Input], sums: &mut [Sums]) {
        match self.0 {
            Level::Portable => kernel::multiply_portable(Cpu::PORTABLE, blocks, inputs, sums),
            // SAFETY: `available` has detected the features of each level.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::Avx512 => unsafe { kernel::avx2::multiply(blocks, inputs, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::AvxVnni => unsafe { kernel::avx2::multiply_vnni(blocks, inputs, sums) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512Vnni => unsafe { kernel::avx512::multiply(blocks, inputs, sums) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn with_avx2<T>(work: impl FnOnce(Cpu) -> T) -> T {
    work(Cpu(Floats::Avx2))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw")]
fn with_avx512<T>(work: impl FnOnce(Cpu) -> T) -> T {
    work(Cpu(Floats::Avx512))
}
