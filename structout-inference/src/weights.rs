//! The tensors in a model's safetensors files, checked against their expected shapes.
//!
//! They are read a few rows at a time, so that the floats of a model are never all in memory.

use crate::error::LoadError;
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The format's own limit on the size of a header.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub(crate) struct Weights(Vec<WeightsFile>);

struct WeightsFile {
    path: PathBuf,
    file: Mutex<File>,
    header: Metadata,
    /// The byte at which the tensors start.
    data_start: u64,
}

/// A tensor on disk, as rows of numbers.
pub(crate) struct Table<'a> {
    pub rows: usize,
    pub width: usize,
    file: &'a WeightsFile,
    tensor: &'a TensorInfo,
    to_floats: fn(&[u8]) -> Vec<f32>,
}

/// Whether a safetensors file has a valid header, and exactly the bytes that the header describes.
pub fn is_whole_weights_file(path: &Path) -> bool {
    WeightsFile::open(path).is_ok()
}

impl WeightsFile {
    fn open(path: &Path) -> io::Result<Self> {
        let damaged = || io::Error::other("it is incomplete, or not a safetensors file");
        let mut file = File::open(path)?;
        let mut header_len = [0; 8];
        file.read_exact(&mut header_len).map_err(|_| damaged())?;
        let header_len = u64::from_le_bytes(header_len);
        if header_len > MAX_HEADER_BYTES {
            return Err(damaged());
        }
        let json = io::BufReader::new((&file).take(header_len));
        let header: Metadata = serde_json::from_reader(json).map_err(|_| damaged())?;
        let data_start = 8 + header_len;
        if file.metadata()?.len().checked_sub(data_start) != Some(header.data_len() as u64) {
            return Err(damaged());
        }
        Ok(Self {
            path: path.to_owned(),
            file: Mutex::new(file),
            header,
            data_start,
        })
    }

    fn read(&self, start: usize, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Weights {
    pub fn open(paths: &[PathBuf]) -> Result<Self, LoadError> {
        let open =
            |path: &PathBuf| WeightsFile::open(path).map_err(|error| file_error(path, &error));
        paths.iter().map(open).collect::<Result<_, _>>().map(Self)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn find(&self, name: &str) -> Option<(&WeightsFile, &TensorInfo)> {
        let mut files = self.0.iter();
        files.find_map(|file| Some((file, file.header.info(name)?)))
    }

    pub fn table(&self, name: &str, width: usize) -> Result<Table<'_>, LoadError> {
        let Some((file, tensor)) = self.find(name) else {
            return Err(LoadError::new(format_args!("the weights lack {name}")));
        };
        let rows = match *tensor.shape {
            [rows @ (1..), found @ (1..)] if found == width => rows,
            [found @ (1..)] if found == width => 1,
            _ => return Err(shape_mismatch(name)),
        };
        let to_floats = match tensor.dtype {
            Dtype::F32 => |bytes: &[u8]| floats(bytes, f32::from_le_bytes),
            Dtype::F16 => |bytes: &[u8]| floats(bytes, |two| f16::from_le_bytes(two).into()),
            Dtype::BF16 => |bytes: &[u8]| floats(bytes, |two| bf16::from_le_bytes(two).into()),
            other => {
                return Err(LoadError::new(format_args!(
                    "{name} holds {other}, and no floats"
                )));
            }
        };
        Ok(Table {
            rows,
            width,
            file,
            tensor,
            to_floats,
        })
    }

    /// The tensor `name`, which must have the shape `rows` by `width`.
    pub fn sized(&self, name: &str, rows: usize, width: usize) -> Result<Table<'_>, LoadError> {
        let table = self.table(name, width)?;
        (table.rows == rows)
            .then_some(table)
            .ok_or_else(|| shape_mismatch(name))
    }

    pub fn vector(&self, name: &str, len: usize) -> Result<Vec<f32>, LoadError> {
        self.sized(name, 1, len)?.read(0..1)
    }

    pub fn optional_vector(&self, name: &str, len: usize) -> Result<Option<Vec<f32>>, LoadError> {
        self.has(name).then(|| self.vector(name, len)).transpose()
    }
}

impl Table<'_> {
    /// The numbers of some rows, one row after another.
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<f32>, LoadError> {
        let (start, end) = self.tensor.data_offsets;
        let row_bytes = (end - start) / self.rows;
        let bytes = self
            .file
            .read(start + rows.start * row_bytes, rows.len() * row_bytes);
        let bytes = bytes.map_err(|error| file_error(&self.file.path, &error))?;
        Ok((self.to_floats)(&bytes))
    }
}

fn floats<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(read).collect()
}

fn file_error(path: &Path, error: &io::Error) -> LoadError {
    LoadError::new(format_args!("{}: {error}", path.display()))
}

fn shape_mismatch(name: &str) -> LoadError {
    LoadError::new(format_args!("the size of {name} does not fit config.json"))
}
