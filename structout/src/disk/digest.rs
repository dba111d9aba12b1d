//! Content hashes. Stored files depend on them, so the algorithm must never change.

use serde::Serialize;
use sha2::{Digest as _, Sha256};
use std::io::{self, Write};

/// A hasher that yields the first 128 bits of SHA-256.
#[derive(Default)]
pub(crate) struct Digest(Sha256);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> String {
        Self(Sha256::new_with_prefix(bytes)).finish()
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// Returns the digest as 32 hexadecimal digits.
    pub fn finish(self) -> String {
        let mut start = [0; 16];
        start.copy_from_slice(&self.0.finalize()[..16]);
        format!("{:032x}", u128::from_be_bytes(start))
    }
}

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The digest of a value's JSON. All maps in the value must have string keys.
pub(crate) fn digest_of(value: &impl Serialize) -> String {
    let mut digest = Digest::default();
    let outcome = serde_json::to_writer(&mut digest, value);
    debug_assert!(outcome.is_ok());
    digest.finish()
}
