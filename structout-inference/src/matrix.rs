//! A weight matrix, laid out in tiles of a few rows for multiplication with many tokens.

use crate::error::LoadError;
use crate::floats::add_products;
use crate::kernel::{BLOCK, Block, Input, LANES, Sums};
use crate::simd::{AlignedRow, Simd, vectorized};
use crate::weights::Table;
use rayon::prelude::*;

/// The minimum number of tiles, and of tokens, in a parallel task. Fewer do not repay the overhead.
const TILES_A_TASK: usize = 2;
pub(crate) const TOKENS_A_TASK: usize = 8;

pub(crate) struct Matrix {
    rows: usize,
    width: usize,
    tiles: Tiles,
}

enum Tiles {
    Quantized(Vec<Block>),
    /// Full-precision tiles, laid out by column.
    Float(Vec<AlignedRow>),
}

/// The memory that a multiplication works in. It is reused, since page faults on fresh memory would
/// take a quarter of a step.
#[derive(Default)]
pub(crate) struct MatmulBuffers {
    inputs: Vec<Input>,
    by_tile: Vec<Sums>,
    results: Vec<f32>,
}

impl Matrix {
    /// Reads and stacks the rows of `tables`, which must all have the same width.
    pub fn load(tables: &[Table<'_>], is_quantized: bool) -> Result<Self, LoadError> {
        let width = tables[0].width;
        let tiles = if is_quantized {
            Tiles::Quantized(load_tiles(
                tables,
                width.div_ceil(BLOCK),
                set_quantized_row,
            )?)
        } else {
            Tiles::Float(load_tiles(tables, width, set_float_row)?)
        };
        Ok(Self {
            rows: row_count(tables),
            width,
            tiles,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn row(&self, index: usize) -> Vec<f32> {
        let (tile, lane) = (index / LANES, index % LANES);
        match &self.tiles {
            Tiles::Quantized(blocks) => {
                let blocks = blocks[tile * self.width.div_ceil(BLOCK)..].iter();
                let values = blocks.flat_map(|block| block.row(lane));
                values.take(self.width).collect()
            }
            Tiles::Float(columns) => {
                let columns = &columns[tile * self.width..][..self.width];
                columns.iter().map(|column| column.0[lane]).collect()
            }
        }
    }

    /// Multiplies the matrix by each row of `inputs`, and returns a row of results for each.
    pub fn matmul<'b>(&self, inputs: &[f32], buffers: &'b mut MatmulBuffers) -> &'b mut [f32] {
        let tokens = inputs.len() / self.width;
        if tokens == 0 {
            return &mut [];
        }
        let by_tile = first(&mut buffers.by_tile, self.rows.div_ceil(LANES) * tokens);
        let sums = by_tile.par_chunks_mut(tokens).with_min_len(TILES_A_TASK);
        match &self.tiles {
            Tiles::Quantized(blocks) => {
                let inputs = self.quantize(inputs, &mut buffers.inputs);
                let tiles = blocks.par_chunks(self.width.div_ceil(BLOCK));
                sums.zip(tiles).for_each(|(sums, tile)| {
                    sums.fill([0.0; LANES]);
                    Simd::best().multiply(tile, inputs, sums);
                });
            }
            Tiles::Float(columns) => {
                let tiles = columns.par_chunks(self.width);
                sums.zip(tiles)
                    .for_each(|(sums, tile)| multiply_floats(tile, inputs, sums));
            }
        }
        let results = first(&mut buffers.results, self.rows * tokens);
        self.transpose(by_tile, results);
        results
    }

    fn quantize<'b>(&self, inputs: &[f32], buffer: &'b mut Vec<Input>) -> &'b [Input] {
        let blocks_a_row = self.width.div_ceil(BLOCK);
        let blocks = first(buffer, inputs.len() / self.width * blocks_a_row);
        let rows = blocks
            .par_chunks_mut(blocks_a_row)
            .zip(inputs.par_chunks(self.width));
        rows.with_min_len(TOKENS_A_TASK).for_each(|(blocks, row)| {
            vectorized(
                #[inline(always)]
                |_| {
                    for (block, values) in blocks.iter_mut().zip(row.chunks(BLOCK)) {
                        *block = Input::new(values);
                    }
                },
            );
        });
        blocks
    }

    /// Lays the sums out as a row per token.
    fn transpose(&self, by_tile: &[Sums], results: &mut [f32]) {
        let tokens = results.len() / self.rows;
        let rows = results
            .par_chunks_mut(self.rows)
            .with_min_len(TOKENS_A_TASK);
        rows.enumerate().for_each(|(token, row)| {
            let mut sums = by_tile[token..].iter().step_by(tokens);
            let (whole, rest) = row.as_chunks_mut::<LANES>();
            for (part, sums) in whole.iter_mut().zip(&mut sums) {
                *part = *sums;
            }
            if let Some(sums) = sums.next() {
                rest.copy_from_slice(&sums[..rest.len()]);
            }
        });
    }
}

/// The first `len` elements of a buffer, which may hold stale data.
pub(crate) fn first<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}

fn row_count(tables: &[Table<'_>]) -> usize {
    tables.iter().map(|table| table.rows).sum()
}

/// Reads the stacked tables into tiles of `tile_len` elements. `set_row` fills one lane of a tile.
fn load_tiles<T: Clone + Default + Send>(
    tables: &[Table<'_>],
    tile_len: usize,
    set_row: fn(&mut [T], usize, &[f32]),
) -> Result<Vec<T>, LoadError> {
    let mut tiles = vec![T::default(); row_count(tables).div_ceil(LANES) * tile_len];
    let indexed = tiles.par_chunks_mut(tile_len).enumerate();
    indexed.try_for_each(|(index, tile)| {
        let numbers = rows_of_tile(tables, index)?;
        for (lane, row) in numbers.chunks(tables[0].width).enumerate() {
            set_row(tile, lane, row);
        }
        Ok(())
    })?;
    Ok(tiles)
}

/// The numbers of a tile's rows, which may lie in several tables.
fn rows_of_tile(tables: &[Table<'_>], tile: usize) -> Result<Vec<f32>, LoadError> {
    let mut wanted = tile * LANES..(tile + 1) * LANES;
    let mut numbers = Vec::new();
    for table in tables {
        if wanted.start < table.rows && !wanted.is_empty() {
            numbers.extend(table.read(wanted.start..wanted.end.min(table.rows))?);
        }
        wanted = wanted.start.saturating_sub(table.rows)..wanted.end.saturating_sub(table.rows);
    }
    Ok(numbers)
}

fn set_quantized_row(blocks: &mut [Block], lane: usize, row: &[f32]) {
    vectorized(
        #[inline(always)]
        |_| {
            for (block, values) in blocks.iter_mut().zip(row.chunks(BLOCK)) {
                block.set_row(lane, values);
            }
        },
    );
}

fn set_float_row(columns: &mut [AlignedRow], lane: usize, row: &[f32]) {
    for (column, value) in columns.iter_mut().zip(row) {
        column.0[lane] = *value;
    }
}

fn multiply_floats(columns: &[AlignedRow], inputs: &[f32], sums: &mut [Sums]) {
    vectorized(
        #[inline(always)]
        |cpu| {
            for (sums, input) in sums.iter_mut().zip(inputs.chunks_exact(columns.len())) {
                [*sums] = add_products(cpu, [[0.0; LANES]], [input], columns);
            }
        },
    );
}
