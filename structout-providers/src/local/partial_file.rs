//! A file that is being downloaded. It outlives the process, and gets its name only once it is whole.

use super::error::inference_error;
use super::files::{file_error, read_json};
use std::ffi::OsStr;
use std::fs::TryLockError;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;
use structout::{Error, ErrorKind};
use structout_inference::is_whole_weights_file;
use tokio::fs::{File, OpenOptions};
use tokio::io::{AsyncSeekExt, AsyncWriteExt};

/// The lock of a folder's downloads. It is never deleted, since two processes could then each hold one.
const LOCK: &str = ".lock";
const LOCK_POLL: Duration = Duration::from_millis(100);

pub(super) struct PartialFile {
    file: File,
    len: u64,
    path: PathBuf,
    destination: PathBuf,
    _lock: std::fs::File,
}

impl PartialFile {
    /// Waits for any other download into the folder. `None` if that has fetched `destination`.
    pub async fn open(destination: &Path) -> Result<Option<Self>, Error> {
        let opened = Self::try_open(destination).await;
        opened.map_err(|error| file_error(destination, error))
    }

    async fn try_open(destination: &Path) -> io::Result<Option<Self>> {
        let lock = lock(destination.parent().unwrap_or(destination)).await?;
        if destination.exists() {
            return Ok(None);
        }
        let path = destination.with_added_extension("part");
        let mut options = OpenOptions::new();
        let mut file = options
            .create(true)
            .truncate(false)
            .write(true)
            .open(&path)
            .await?;
        Ok(Some(Self {
            len: file.seek(io::SeekFrom::End(0)).await?,
            file,
            path,
            destination: destination.to_owned(),
            _lock: lock,
        }))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub async fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.file
            .write_all(bytes)
            .await
            .map_err(|error| self.error(error))?;
        self.len += bytes.len() as u64;
        Ok(())
    }

    pub async fn clear(&mut self) -> Result<(), Error> {
        self.file
            .set_len(0)
            .await
            .map_err(|error| self.error(error))?;
        self.len = self
            .file
            .rewind()
            .await
            .map_err(|error| self.error(error))?;
        Ok(())
    }

    /// Whether the file's own format shows that it is whole. A template's cannot.
    pub async fn is_whole(&self) -> Result<bool, Error> {
        Ok(self.len > 0 && self.parses().await? == Some(true))
    }

    /// Gives the file its name. A server that states no length can end a body early unnoticed, so a
    /// file that does not parse is deleted.
    pub async fn finish(mut self) -> Result<(), Error> {
        self.file.flush().await.map_err(|error| self.error(error))?;
        self.file
            .sync_all()
            .await
            .map_err(|error| self.error(error))?;
        if self.parses().await? == Some(false) {
            _ = tokio::fs::remove_file(&self.path).await;
            let file = self.destination.display();
            let message = format!("the download of {file} is incomplete or damaged");
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let renamed = tokio::fs::rename(&self.path, &self.destination).await;
        renamed.map_err(|error| self.error(error))
    }

    /// Keeps what there is for the next run.
    pub async fn abandon(mut self) {
        _ = self.file.flush().await;
        if self.len == 0 {
            _ = tokio::fs::remove_file(&self.path).await;
        }
    }

    /// `None` for a format that has no check.
    async fn parses(&self) -> Result<Option<bool>, Error> {
        let check: fn(&Path) -> bool = match self.destination.extension().and_then(OsStr::to_str) {
            Some("json") => |path| read_json(path).is_ok(),
            Some("safetensors") => is_whole_weights_file,
            _ => return Ok(None),
        };
        let path = self.path.clone();
        let checked = tokio::task::spawn_blocking(move || check(&path)).await;
        checked.map(Some).map_err(inference_error)
    }

    fn error(&self, error: io::Error) -> Error {
        file_error(&self.destination, error)
    }
}

/// Polls for the folder's lock, so that a dropped call stops waiting.
async fn lock(folder: &Path) -> io::Result<std::fs::File> {
    tokio::fs::create_dir_all(folder).await?;
    let file = File::create(folder.join(LOCK)).await?.into_std().await;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}
