//! The keys and values of the tokens that the model has read. It can be set back to any of them.

use candle_core::{Result, Tensor};

/// Room is made for so many tokens at a time.
const GROWTH: usize = 512;

pub(super) struct Memory {
    pub layers: Vec<Store>,
    pub tokens: Vec<u32>,
}

/// Those of one layer, by head and position. What lies past the memory's tokens is stale.
#[derive(Default)]
pub(super) struct Store {
    keys: Option<Tensor>,
    values: Option<Tensor>,
}

impl Memory {
    pub fn new(layers: usize) -> Self {
        Self {
            layers: std::iter::repeat_with(Store::default)
                .take(layers)
                .collect(),
            tokens: Vec::new(),
        }
    }

    /// Forgets all but what `text` starts with, and gives the rest of that. Its last token is never
    /// kept, since reading it is what gives the scores of the next.
    pub fn keep_start_of<'t>(&mut self, text: &'t [u32]) -> &'t [u32] {
        let known = self.tokens.iter().zip(text).take_while(|(a, b)| a == b);
        let len = known.count().min(text.len().saturating_sub(1));
        self.tokens.truncate(len);
        &text[len..]
    }
}

impl Store {
    /// Gives all keys and values up to the end of the new ones.
    pub fn write_at(
        &mut self,
        start: usize,
        keys: &Tensor,
        values: &Tensor,
    ) -> Result<(Tensor, Tensor)> {
        Ok((
            write(&mut self.keys, start, keys)?,
            write(&mut self.values, start, values)?,
        ))
    }
}

fn write(all: &mut Option<Tensor>, start: usize, new: &Tensor) -> Result<Tensor> {
    let (heads, count, size) = new.dims3()?;
    let end = start + count;
    let room = end.next_multiple_of(GROWTH);
    let tensor = match all.take() {
        Some(old) if old.dim(1)? >= end => old,
        Some(old) => old.pad_with_zeros(1, 0, room - old.dim(1)?)?.contiguous()?,
        None => Tensor::zeros((heads, room, size), new.dtype(), new.device())?,
    };
    tensor.slice_set(&new.contiguous()?, 1, start)?;
    all.insert(tensor).narrow(1, 0, end)
}
