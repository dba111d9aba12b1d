//! A job's results file: writing it once, and looking up single results in it.

use super::folder::{Folder, JobFile};
use super::ids::{row_of, slot_and_form};
use super::record::{Contents, Ending};
use crate::chat::jobs::{Line, Outcome};
use crate::chat::{Error, Usage};
use crate::disk::Digest;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

#[derive(Serialize, Deserialize)]
struct StoredLine<O> {
    id: String,
    outcome: O,
}

/// Writes the results of one job, at most one for each of its requests.
pub(super) struct Collector<'a> {
    folder: &'a Folder,
    job: u32,
    writer: BufWriter<NamedTempFile>,
    digest: Digest,
    missing: BTreeSet<String>,
    /// Whether a request that was not run uses an attempt. If not, it is left out of the file.
    counts_unrun: bool,
    lines: usize,
    answered: usize,
    /// The replies whose lines count their tokens, and the bytes of the others.
    counted: usize,
    uncounted_bytes: usize,
    usage: Usage,
}

impl<'a> Collector<'a> {
    pub fn new(
        folder: &'a Folder,
        job: u32,
        ids: BTreeSet<String>,
        counts_unrun: bool,
    ) -> io::Result<Self> {
        Ok(Self {
            folder,
            job,
            writer: BufWriter::new(folder.new_file()?),
            digest: Digest::default(),
            missing: ids,
            counts_unrun,
            lines: 0,
            answered: 0,
            counted: 0,
            uncounted_bytes: 0,
            usage: Usage::default(),
        })
    }

    pub fn add(&mut self, line: Line) -> io::Result<()> {
        if !self.missing.remove(&line.id) {
            return Ok(());
        }
        self.lines += 1;
        if let Outcome::Response {
            status: 200, body, ..
        } = &line.outcome
        {
            self.answered += 1;
            match line.usage.total_tokens() {
                0 => self.uncounted_bytes += body.len(),
                _ => self.counted += 1,
            }
        }
        self.usage += line.usage;
        self.write(line.id, line.outcome)
    }

    fn write(&mut self, id: String, outcome: Outcome) -> io::Result<()> {
        if matches!(outcome, Outcome::NotRun(_)) && !self.counts_unrun {
            return Ok(());
        }
        let mut line = serde_json::to_vec(&StoredLine { id, outcome })?;
        self.digest.add(&line);
        line.push(b'\n');
        self.writer.write_all(&line)
    }

    pub fn lines(&self) -> usize {
        self.lines
    }

    pub fn answered(&self) -> usize {
        self.answered
    }

    /// Estimates the usage of the replies that count none, or that the vendor has `billed` and that cannot
    /// be read, so that they do not look free.
    pub fn estimate_uncounted(&mut self, billed: usize, contents: &Contents) {
        let replies = billed.max(self.answered).min(contents.size.requests);
        let uncounted = replies.saturating_sub(self.counted) as u64;
        let for_uncounted =
            |tokens: u64, of: usize| tokens.saturating_mul(uncounted).div_ceil(of.max(1) as u64);
        let mut estimate = match self.counted {
            0 => {
                let input = for_uncounted(contents.estimated_input_tokens, contents.size.requests);
                Usage::new(input, 0) + Usage::of_uncounted_output(self.uncounted_bytes)
            }
            counted => Usage::new(
                for_uncounted(self.usage.input_tokens, counted),
                for_uncounted(self.usage.output_tokens, counted),
            ),
        };
        estimate.estimated_tokens = estimate.total_tokens();
        self.usage += estimate;
    }

    /// Stores the results file, with a `NotRun` outcome for each request that has no result.
    pub fn finish(mut self, id: String, failure: Option<&Error>) -> io::Result<Ending> {
        let why_missing = match failure {
            Some(failure) => format!("the job {id} has ended early: {}", failure.message()),
            None => format!("the job {id} has ended with no result for this request"),
        };
        for request in std::mem::take(&mut self.missing) {
            self.write(request, Outcome::NotRun(why_missing.clone()))?;
        }
        let path = self.folder.path_of(self.job, JobFile::Results);
        let file = self.writer.into_inner()?.into_temp_path();
        self.folder.keep(file, &path)?;
        Ok(Ending {
            id,
            answered: self.answered,
            usage: self.usage,
            digest: self.digest.finish(),
        })
    }
}

/// Calls `visit` with each line, less its line end, and its offset.
fn each_line(path: &Path, mut visit: impl FnMut(&[u8], u64) -> io::Result<()>) -> io::Result<()> {
    let mut offset = 0;
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        visit(line.trim_ascii_end(), offset)?;
        offset += line.len() as u64 + 1;
    }
    Ok(())
}

pub(super) fn are_whole(folder: &Folder, job: u32, ending: &Ending) -> bool {
    let mut digest = Digest::default();
    let read = each_line(&folder.path_of(job, JobFile::Results), |line, _| {
        digest.add(line);
        Ok(())
    });
    read.is_ok() && digest.finish() == ending.digest
}

/// An index of one group's results.
#[derive(Default)]
pub(super) struct Results {
    files: Vec<PathBuf>,
    /// The results of each slot, in the order of the jobs.
    places: HashMap<Box<str>, Vec<ResultPosition>>,
    rows: HashSet<usize>,
}

pub(super) struct ResultPosition {
    pub form: Box<str>,
    /// Whether the result's job has ended during this run.
    pub is_new: bool,
    file: usize,
    offset: u64,
    len: usize,
}

impl Results {
    pub fn add_file(&mut self, path: PathBuf, is_new: bool) -> io::Result<()> {
        let file = self.files.len();
        each_line(&path, |line, offset| {
            let stored: StoredLine<IgnoredAny> = serde_json::from_slice(line)?;
            let (slot, form) = slot_and_form(&stored.id).ok_or(io::ErrorKind::InvalidData)?;
            self.rows.extend(row_of(slot));
            let places = self.places.entry(slot.into()).or_default();
            places.reserve_exact(1);
            places.push(ResultPosition {
                form: form.into(),
                is_new,
                file,
                offset,
                len: line.len(),
            });
            Ok(())
        })?;
        self.files.push(path);
        Ok(())
    }

    pub fn has_row(&self, row: usize) -> bool {
        self.rows.contains(&row)
    }

    pub fn of(&self, slot: &str) -> &[ResultPosition] {
        self.places.get(slot).map_or(&[], Vec::as_slice)
    }

    pub fn read(&self, place: &ResultPosition) -> io::Result<Outcome> {
        let mut file = File::open(&self.files[place.file])?;
        file.seek(SeekFrom::Start(place.offset))?;
        let mut line = vec![0; place.len];
        file.read_exact(&mut line)?;
        Ok(serde_json::from_slice::<StoredLine<Outcome>>(&line)?.outcome)
    }
}
