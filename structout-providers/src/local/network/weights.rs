//! The tensors in a model's safetensors files, checked against their expected shapes.

use crate::local::error::load_error;
use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use std::borrow::Cow;
use std::collections::HashMap;
use structout::Error;

#[derive(Default)]
pub(in crate::local) struct Weights<'a>(HashMap<String, TensorView<'a>>);

/// A tensor as rows of numbers, in the file's own precision.
pub(super) struct Table<'a> {
    pub rows: usize,
    pub width: usize,
    bytes: Cow<'a, [u8]>,
    to_floats: fn(&[u8]) -> Vec<f32>,
}

impl<'a> Weights<'a> {
    pub fn add_file(&mut self, bytes: &'a [u8]) -> Result<(), SafeTensorError> {
        self.0.extend(SafeTensors::deserialize(bytes)?.tensors());
        Ok(())
    }

    pub(super) fn table(&self, name: &str, width: usize) -> Result<Table<'a>, Error> {
        self.optional_table(name, width)?.ok_or_else(|| lacks(name))
    }

    pub(super) fn optional_table(
        &self,
        name: &str,
        width: usize,
    ) -> Result<Option<Table<'a>>, Error> {
        let Some(tensor) = self.0.get(name) else {
            return Ok(None);
        };
        let rows = match *tensor.shape() {
            [rows @ (1..), found @ (1..)] if found == width => rows,
            [found @ (1..)] if found == width => 1,
            _ => return Err(shape_mismatch(name)),
        };
        let to_floats = match tensor.dtype() {
            Dtype::F32 => |bytes: &[u8]| floats(bytes, f32::from_le_bytes),
            Dtype::F16 => |bytes: &[u8]| floats(bytes, |two| f16::from_le_bytes(two).into()),
            Dtype::BF16 => |bytes: &[u8]| floats(bytes, |two| bf16::from_le_bytes(two).into()),
            other => {
                return Err(load_error(format_args!(
                    "{name} holds {other}, and no floats"
                )));
            }
        };
        Ok(Some(Table {
            rows,
            width,
            bytes: tensor.data().into(),
            to_floats,
        }))
    }

    /// The tensor `name`, which must have the shape `rows` by `width`.
    pub(super) fn sized(&self, name: &str, rows: usize, width: usize) -> Result<Table<'a>, Error> {
        let table = self.table(name, width)?;
        (table.rows == rows)
            .then_some(table)
            .ok_or_else(|| shape_mismatch(name))
    }

    pub(super) fn vector(&self, name: &str, len: usize) -> Result<Vec<f32>, Error> {
        Ok(self.sized(name, 1, len)?.row(0))
    }

    pub(super) fn optional_vector(
        &self,
        name: &str,
        len: usize,
    ) -> Result<Option<Vec<f32>>, Error> {
        let is_there = self.0.contains_key(name);
        is_there.then(|| self.vector(name, len)).transpose()
    }
}

impl Table<'_> {
    pub fn row(&self, index: usize) -> Vec<f32> {
        let len = self.bytes.len() / self.rows;
        (self.to_floats)(&self.bytes[index * len..][..len])
    }

    pub fn into_owned(self) -> Table<'static> {
        Table {
            bytes: self.bytes.into_owned().into(),
            ..self
        }
    }
}

fn floats<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(read).collect()
}

fn lacks(name: &str) -> Error {
    load_error(format_args!("the weights lack {name}"))
}

fn shape_mismatch(name: &str) -> Error {
    load_error(format_args!("the size of {name} does not fit config.json"))
}
