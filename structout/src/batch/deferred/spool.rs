//! The spool: a batch's prompts, kept on disk while it runs.

use super::folder::Folder;
use super::group::Group;
use crate::chat::{Error, Prompt};
use crate::codec::PromptIdentity;
use crate::disk::Digest;
use crate::sync::yield_periodically;
use futures_util::{Stream, StreamExt};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use tempfile::NamedTempFile;

/// The most rows and bytes in a group. Records name groups, so both limits are part of the folder's format.
const GROUP_ROWS: usize = 10_000;
const GROUP_BYTES: u64 = 100_000_000;

pub(super) struct Spool {
    file: NamedTempFile,
    pub rows: usize,
    pub digest: String,
}

impl Spool {
    pub async fn fill(
        folder: &Folder,
        prompts: impl Stream<Item = Prompt> + Unpin,
    ) -> Result<(Self, Vec<Group>), Error> {
        let file = folder.new_file().map_err(|error| folder.io_fault(error))?;
        let filled = Self::write(file, prompts).await;
        filled.map_err(|error| folder.io_fault(error))
    }

    async fn write(
        file: NamedTempFile,
        mut prompts: impl Stream<Item = Prompt> + Unpin,
    ) -> io::Result<(Self, Vec<Group>)> {
        let mut writer = BufWriter::new(file);
        let mut digest = Digest::default();
        let mut groups = Vec::new();
        let mut group = Group::starting_at(0, 0);
        let mut bytes = 0;
        while let Some(prompt) = prompts.next().await {
            if group.rows.len() >= GROUP_ROWS || bytes - group.offset >= GROUP_BYTES {
                let next = Group::starting_at(group.rows.end, bytes);
                groups.push(std::mem::replace(&mut group, next));
            }
            let mut line = serde_json::to_vec(&PromptIdentity::of(&prompt))?;
            line.push(b'\n');
            writer.write_all(&line)?;
            digest.add(&line);
            bytes += line.len() as u64;
            group.rows.end += 1;
            yield_periodically(group.rows.end).await;
        }
        let spool = Self {
            file: writer.into_inner()?,
            rows: group.rows.end,
            digest: digest.finish(),
        };
        groups.push(group);
        Ok((spool, groups))
    }

    pub fn prompts_of(&self, group: &Group) -> io::Result<Prompts> {
        let mut file = self.file.reopen()?;
        file.seek(SeekFrom::Start(group.offset))?;
        Ok(Prompts(BufReader::new(file)))
    }
}

pub(super) struct Prompts(BufReader<File>);

impl Prompts {
    pub fn skip(&mut self) -> io::Result<()> {
        self.0.skip_until(b'\n').map(drop)
    }

    pub fn read(&mut self) -> io::Result<Prompt> {
        let mut line = Vec::new();
        self.0.read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice::<PromptIdentity>(&line)?.into_prompt())
    }
}
