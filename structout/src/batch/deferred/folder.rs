//! The files of a deferred batch.

use super::record::Record;
use crate::chat::{Error, ErrorKind};
use crate::disk::{Unreadable, create_folder, open_or_create, read_sealed, sealed};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

const FORMAT: u32 = 1;

/// The files that each job has.
#[derive(Clone, Copy)]
pub(super) enum JobFile {
    Record,
    /// The ids of the job's requests, one a line.
    Ids,
    Results,
}

pub(super) struct Folder {
    root: PathBuf,
    /// The lock on the folder. The system releases it when the process ends, however that happens.
    lock: File,
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self, Error> {
        let lock = create_folder(&root.join("jobs"))
            .and_then(|()| open_or_create(&root.join("lock")))
            .map_err(|error| unusable(root, &error).with_source(error))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => unusable(root, "another batch is running in it"),
            TryLockError::Error(error) => unusable(root, &error).with_source(error),
        })?;
        let folder = Self {
            root: root.to_owned(),
            lock,
        };
        // A process that was killed may have left unfinished files in the scratch folder.
        _ = fs::remove_dir_all(folder.scratch());
        create_folder(&folder.scratch()).map_err(|error| folder.io_fault(error))?;
        Ok(folder)
    }

    pub fn fault(&self, why: impl std::fmt::Display) -> Error {
        unusable(&self.root, why)
    }

    pub fn io_fault(&self, error: io::Error) -> Error {
        self.fault(&error).with_source(error)
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("batch.json")
    }

    pub fn path_of(&self, job: u32, file: JobFile) -> PathBuf {
        let extension = match file {
            JobFile::Record => "json",
            JobFile::Ids => "ids",
            JobFile::Results => "jsonl",
        };
        self.root.join("jobs").join(format!("{job:06}.{extension}"))
    }

    fn scratch(&self) -> PathBuf {
        self.root.join(".scratch")
    }

    /// A temporary file, which is deleted on drop unless it is [kept](Self::keep).
    pub fn new_file(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.scratch())
    }

    /// Moves a temporary file to `path` durably, so that it survives a loss of power.
    pub fn keep(&self, file: TempPath, path: &Path) -> io::Result<()> {
        open_or_create(&file)?.sync_all()?;
        file.persist(path)?;
        #[cfg(unix)]
        File::open(path.parent().unwrap_or(&self.root))?.sync_all()?;
        Ok(())
    }

    pub fn save(&self, path: &Path, content: &impl Serialize) -> Result<(), Error> {
        sealed(&self.scratch(), FORMAT, content)
            .and_then(|file| self.keep(file.into_temp_path(), path))
            .map_err(|error| self.io_fault(error))
    }

    /// Reads a file, if it exists. An unreadable file is an error, since it may record something that
    /// has been paid for.
    pub fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, Error> {
        match read_sealed(path, FORMAT) {
            Ok(content) => Ok(Some(content)),
            Err(Unreadable::Missing) => Ok(None),
            Err(fault) => Err(self.fault(format_args!("{} {fault}", path.display()))),
        }
    }

    /// The records of all jobs, by job number.
    pub fn records(&self) -> Result<BTreeMap<u32, Record>, Error> {
        let mut records = BTreeMap::new();
        for entry in fs::read_dir(self.root.join("jobs")).map_err(|error| self.io_fault(error))? {
            let path = entry.map_err(|error| self.io_fault(error))?.path();
            let number = path
                .file_stem()
                .and_then(|stem| stem.to_str()?.parse().ok());
            if let Some(number) = number
                && path == self.path_of(number, JobFile::Record)
                && let Some(record) = self.load(&path)?
            {
                records.insert(number, record);
            }
        }
        Ok(records)
    }

    /// Deletes the record of a job that is known not to exist.
    pub fn forget(&self, job: u32) {
        // If the record stays, the next run only looks for the job once more.
        _ = fs::remove_file(self.path_of(job, JobFile::Record));
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(self.scratch());
        // Closing is not enough, since a child process that is just being started shares the file.
        _ = self.lock.unlock();
    }
}

fn unusable(root: &Path, why: impl std::fmt::Display) -> Error {
    let root = root.display();
    let message = format!("the deferred batch cannot use the folder {root}: {why}");
    Error::new(ErrorKind::Config, message)
}
