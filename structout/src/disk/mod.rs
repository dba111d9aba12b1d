//! File helpers: owner-only permissions, and checksums that detect incomplete or damaged files.

mod digest;
mod sealed;

pub(crate) use digest::{Digest, digest_of};
pub(crate) use sealed::{Unreadable, read_sealed, sealed};

use std::fs::{DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;
use std::time::SystemTime;

/// Creates a folder and its parents, for the owner only. An existing folder is left as it is.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for appending. A missing file is created, for the owner only.
pub(crate) fn open_or_create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

/// A random name of twelve hexadecimal digits. Each `RandomState` has its own keys, seeded by the system.
pub(crate) fn unique_name() -> String {
    let random = RandomState::new().hash_one(SystemTime::now());
    format!("{:012x}", random >> 16)
}
