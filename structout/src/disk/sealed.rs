//! Sealed files: JSON in an envelope with a format version and a checksum.

use super::digest::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::io::{self, Write};
use std::path::Path;
use std::{fmt, fs};
use tempfile::NamedTempFile;

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    checksum: String,
    #[serde(borrow)]
    content: &'a RawValue,
}

/// The only part of the envelope that every later format is sure to have.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

pub(crate) enum Unreadable {
    Missing,
    Damaged,
    /// A later release wrote the file, in this format version.
    Later(u32),
    Failed(io::Error),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("is missing"),
            Self::Damaged => f.write_str("is damaged, or was edited"),
            Self::Later(format) => write!(f, "has format {format}, which needs a later structout"),
            Self::Failed(error) => write!(f, "cannot be read: {error}"),
        }
    }
}

/// Writes `content` to a temporary file in `folder` that only the user can read. The caller must
/// rename the file to its final name.
pub(crate) fn sealed(
    folder: &Path,
    format: u32,
    content: &impl Serialize,
) -> io::Result<NamedTempFile> {
    let indented = serde_json::to_string_pretty(content)?.replace('\n', "\n  ");
    let content = RawValue::from_string(indented)?;
    let envelope = Envelope {
        format,
        checksum: checksum(&content),
        content: &content,
    };
    let mut text = serde_json::to_vec_pretty(&envelope)?;
    text.push(b'\n');
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&text)?;
    Ok(file)
}

pub(crate) fn read_sealed<T: DeserializeOwned>(path: &Path, format: u32) -> Result<T, Unreadable> {
    let bytes = fs::read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Unreadable::Missing,
        _ => Unreadable::Failed(error),
    })?;
    open(&bytes, format).ok_or_else(|| match serde_json::from_slice::<Versioned>(&bytes) {
        Ok(found) if found.format > format => Unreadable::Later(found.format),
        _ => Unreadable::Damaged,
    })
}

fn open<T: DeserializeOwned>(bytes: &[u8], format: u32) -> Option<T> {
    let envelope: Envelope = serde_json::from_slice(bytes).ok()?;
    if envelope.format != format || envelope.checksum != checksum(envelope.content) {
        return None;
    }
    serde_json::from_str(envelope.content.get()).ok()
}

/// The checksum of the content. Line endings and indentation are ignored, since git and editors
/// change them.
fn checksum(content: &RawValue) -> String {
    let mut digest = Digest::default();
    for line in content.get().lines() {
        digest.add(line.trim_ascii().as_bytes());
    }
    digest.finish()
}
