//! Writing the input files of new jobs, each within its vendor's limits.

use super::folder::Folder;
use super::record::Contents;
use crate::chat::jobs::Size;
use crate::disk::Digest;
use std::io::{self, BufWriter, Write};
use tempfile::{NamedTempFile, TempPath};

/// A request that waits for a job.
pub(super) struct PendingRequest {
    pub line: String,
    pub estimated_input_tokens: u64,
}

/// A job that is written but not yet submitted.
pub(super) struct UnsentJob {
    pub contents: Contents,
    pub input: TempPath,
    pub ids: TempPath,
}

pub(super) struct JobWriter {
    group: usize,
    pass: String,
    limits: Size,
    finished: Vec<UnsentJob>,
    open: Option<Open>,
}

struct Open {
    contents: Contents,
    input: BufWriter<NamedTempFile>,
    ids: BufWriter<NamedTempFile>,
    ids_digest: Digest,
}

impl JobWriter {
    pub fn new(group: usize, pass: String, limits: Size) -> Self {
        Self {
            group,
            pass,
            limits,
            finished: Vec::new(),
            open: None,
        }
    }

    pub fn add(&mut self, folder: &Folder, id: &str, request: &PendingRequest) -> io::Result<()> {
        let bytes = request.line.len() as u64 + 1;
        let limits = self.limits;
        let is_full = |open: &mut Open| {
            let size = open.contents.size;
            size.requests >= limits.requests || size.bytes + bytes > limits.bytes
        };
        if let Some(full) = self.open.take_if(is_full) {
            self.finished.push(full.close()?);
        }
        let mut open = match self.open.take() {
            Some(open) => open,
            None => self.begin(folder)?,
        };
        writeln!(open.input, "{}", request.line)?;
        writeln!(open.ids, "{id}")?;
        open.ids_digest.add(id.as_bytes());
        open.contents.size.requests += 1;
        open.contents.size.bytes += bytes;
        open.contents.estimated_input_tokens += request.estimated_input_tokens;
        self.open = Some(open);
        Ok(())
    }

    fn begin(&self, folder: &Folder) -> io::Result<Open> {
        Ok(Open {
            contents: Contents {
                group: self.group,
                label: format!("structout-{}-{}", self.pass, self.finished.len()),
                size: Size::default(),
                estimated_input_tokens: 0,
                ids_digest: None,
                upload: None,
            },
            input: BufWriter::new(folder.new_file()?),
            ids: BufWriter::new(folder.new_file()?),
            ids_digest: Digest::default(),
        })
    }

    pub fn finish(mut self) -> io::Result<Vec<UnsentJob>> {
        self.finished
            .extend(self.open.map(Open::close).transpose()?);
        Ok(self.finished)
    }
}

impl Open {
    /// Closes the job's files, since thousands of small unsent jobs may wait at once.
    fn close(self) -> io::Result<UnsentJob> {
        Ok(UnsentJob {
            contents: Contents {
                ids_digest: Some(self.ids_digest.finish()),
                ..self.contents
            },
            input: self.input.into_inner()?.into_temp_path(),
            ids: self.ids.into_inner()?.into_temp_path(),
        })
    }
}
