//! A weight matrix, laid out in tiles of a few rows for multiplication with many tokens.

use super::floats::vectorized;
use super::kernel::{self, BLOCK, Block, Input, LANES};
use super::weights::Table;
use rayon::prelude::*;

/// The minimum number of tiles per parallel task. Fewer do not repay the overhead.
const TILES_A_TASK: usize = 8;

pub(super) struct Matrix {
    rows: usize,
    width: usize,
    tiles: Tiles,
}

enum Tiles {
    Quantized(Vec<Block>),
    /// Full-precision tiles, laid out by column.
    Float(Vec<[f32; LANES]>),
}

impl Matrix {
    /// Stacks the rows of `tables`, which must all have the same width.
    pub fn new(tables: &[&Table<'_>], is_quantized: bool) -> Self {
        let width = tables[0].width;
        let all = tables
            .iter()
            .flat_map(|table| (0..table.rows).map(move |index| (table, index)));
        let all: Vec<_> = all.collect();
        let tiles = all.par_chunks(LANES).map(|rows| {
            std::array::from_fn(|lane| match rows.get(lane) {
                Some((table, index)) => table.row(*index),
                None => vec![0.0; width],
            })
        });
        let tiles = if is_quantized {
            Tiles::Quantized(tiles.flat_map_iter(blocks_of).collect())
        } else {
            Tiles::Float(tiles.flat_map_iter(columns_of).collect())
        };
        Self {
            rows: all.len(),
            width,
            tiles,
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Multiplies the matrix by each row of `inputs`, and returns a row of results for each.
    pub fn matmul(&self, inputs: &[f32]) -> Vec<f32> {
        let tokens = inputs.len() / self.width;
        if tokens == 0 {
            return Vec::new();
        }
        let mut by_tile = vec![[0.0; LANES]; self.rows.div_ceil(LANES) * tokens];
        let sums = by_tile.par_chunks_mut(tokens).with_min_len(TILES_A_TASK);
        match &self.tiles {
            Tiles::Quantized(blocks) => {
                let inputs = self.quantize(inputs);
                let tiles = blocks.par_chunks(self.width.div_ceil(BLOCK));
                sums.zip(tiles)
                    .for_each(|(sums, tile)| kernel::multiply(tile, &inputs, sums));
            }
            Tiles::Float(columns) => {
                let tiles = columns.par_chunks(self.width);
                sums.zip(tiles)
                    .for_each(|(sums, tile)| multiply_floats(tile, inputs, sums));
            }
        }
        let mut by_token = Vec::with_capacity(by_tile.len() * LANES);
        for token in 0..tokens {
            for sums in by_tile[token..].iter().step_by(tokens) {
                by_token.extend_from_slice(sums);
            }
            by_token.truncate((token + 1) * self.rows);
        }
        by_token
    }

    fn quantize(&self, inputs: &[f32]) -> Vec<Input> {
        let mut blocks = Vec::with_capacity(inputs.len().div_ceil(BLOCK));
        vectorized(
            #[inline(always)]
            || {
                for row in inputs.chunks_exact(self.width) {
                    for block in row.chunks(BLOCK) {
                        blocks.push(Input::new(block));
                    }
                }
            },
        );
        blocks
    }
}

fn blocks_of(rows: [Vec<f32>; LANES]) -> impl Iterator<Item = Block> {
    let width = rows[0].len();
    (0..width).step_by(BLOCK).map(move |start| {
        let columns = start..width.min(start + BLOCK);
        Block::new(rows.each_ref().map(|row| &row[columns.clone()]))
    })
}

fn columns_of(rows: [Vec<f32>; LANES]) -> impl Iterator<Item = [f32; LANES]> {
    (0..rows[0].len()).map(move |column| rows.each_ref().map(|row| row[column]))
}

fn multiply_floats(columns: &[[f32; LANES]], inputs: &[f32], sums: &mut [[f32; LANES]]) {
    vectorized(
        #[inline(always)]
        || {
            for (sum, input) in sums.iter_mut().zip(inputs.chunks_exact(columns.len())) {
                for (column, value) in columns.iter().zip(input) {
                    *sum = std::array::from_fn(|lane| sum[lane] + column[lane] * value);
                }
            }
        },
    );
}
