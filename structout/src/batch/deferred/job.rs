//! The life cycle of one job, from its input file to its results.
//!
//! Its record is saved before each step that the vendor would bill, so a run that is killed at any
//! moment leaves enough behind to find the job again.

use super::api::{is_account_error, is_transient};
use super::folder::{Folder, JobFile};
use super::ids::ids_of;
use super::record::{Contents, Ending, Record, State};
use super::results::Collector;
use super::unsent::UnsentJob;
use crate::batch::polling::Polling;
use crate::chat::jobs::{BatchApi, Found, Order, Status};
use crate::chat::{Error, ErrorKind, Outlook};
use futures_util::TryStreamExt;
use std::path::Path;
use std::time::{Duration, Instant};
use tempfile::TempPath;

pub(super) struct Job {
    pub number: u32,
    pub contents: Contents,
    /// The input file. It is kept only for as long as the job may be created from it.
    input: Option<TempPath>,
    stage: Stage,
}

#[derive(Clone)]
enum Stage {
    Written,
    Prepared {
        ticket: String,
    },
    /// The reply to the create request was lost, so the job may or may not exist.
    Lost {
        ticket: String,
        since: Instant,
    },
    Running(Running),
}

#[derive(Clone)]
struct Running {
    id: String,
    /// Whether any run has asked to cancel the job. `has_sent_cancel` says whether this run has.
    is_cancelled: bool,
    has_sent_cancel: bool,
    finished: usize,
    /// The number of lines in the last download, if it had fewer replies than the vendor counts.
    short_download: Option<usize>,
}

/// What a job needs to take a step.
#[derive(Clone, Copy)]
pub(super) struct StepContext<'a> {
    pub api: &'a dyn BatchApi,
    pub folder: &'a Folder,
    pub polling: Polling,
    /// How long a lost job is looked for.
    pub patience: Duration,
    /// The ids of the batch's other jobs.
    pub others: &'a [&'a str],
    pub is_cancelling: bool,
}

pub(super) enum JobStep {
    /// The step is done, and the next can follow at once.
    Taken,
    Created,
    /// The vendor is still working.
    Waits,
    /// A lost job is not in the vendor's list, but may yet show up.
    Unseen,
    /// The job has ended. The error is its failure, unless that is a cancellation which was asked for.
    Ended(Ending, Option<Error>),
}

impl Job {
    pub fn from_unsent(number: u32, unsent: UnsentJob, folder: &Folder) -> Result<Self, Error> {
        let path = folder.path_of(number, JobFile::Ids);
        let kept = folder.keep(unsent.ids, &path);
        kept.map_err(|error| folder.io_fault(error))?;
        Ok(Self {
            number,
            contents: unsent.contents,
            input: Some(unsent.input),
            stage: Stage::Written,
        })
    }

    /// Restores a job from its record. A job that had ended has its results fetched again.
    pub fn resumed(number: u32, record: Record) -> Self {
        let mut contents = record.contents;
        let stage = match record.state {
            State::Creating { ticket } => {
                contents.upload = Some(ticket.clone());
                Stage::lost(ticket)
            }
            State::Running { id, is_cancelled } => Stage::running(id, is_cancelled),
            State::Ended(ending) => Stage::running(ending.id, true),
        };
        Self {
            number,
            contents,
            input: None,
            stage,
        }
    }

    /// Whether the vendor surely does not have the job.
    pub fn is_unsent(&self) -> bool {
        matches!(self.stage, Stage::Written | Stage::Prepared { .. })
    }

    pub fn id(&self) -> Option<&str> {
        match &self.stage {
            Stage::Running(running) => Some(&running.id),
            _ => None,
        }
    }

    pub fn finished_requests(&self) -> usize {
        match &self.stage {
            Stage::Running(running) => running.finished.min(self.contents.size.requests),
            _ => 0,
        }
    }

    pub async fn step(&mut self, context: StepContext<'_>) -> Result<JobStep, Error> {
        match self.stage.clone() {
            Stage::Written => {
                let ticket = context.api.prepare(self.order()).await?;
                self.contents.upload = Some(ticket.clone());
                self.stage = Stage::Prepared { ticket };
                Ok(JobStep::Taken)
            }
            Stage::Prepared { ticket } => self.create(ticket, context).await,
            Stage::Lost { ticket, since } => self.look_for(ticket, since, context).await,
            Stage::Running(running) if context.is_cancelling && !running.has_sent_cancel => {
                self.cancel(running, context).await
            }
            Stage::Running(running) => self.poll(running, context).await,
        }
    }

    fn order(&self) -> Order<'_> {
        Order {
            label: &self.contents.label,
            input: self.input.as_deref().unwrap_or(Path::new("")),
            size: self.contents.size,
        }
    }

    fn save(&self, state: State, folder: &Folder) -> Result<(), Error> {
        let contents = self.contents.clone();
        let path = folder.path_of(self.number, JobFile::Record);
        folder.save(&path, &Record { contents, state })
    }

    async fn create(&mut self, ticket: String, context: StepContext<'_>) -> Result<JobStep, Error> {
        let creating = State::Creating {
            ticket: ticket.clone(),
        };
        self.save(creating, context.folder)?;
        match context.api.create(self.order(), &ticket).await {
            Ok(id) => self.run_as(id, context.folder),
            Err(error) if has_created_nothing(&error) || context.api.was_never_sent(&error) => {
                context.folder.forget(self.number);
                Err(error)
            }
            Err(error) => {
                self.input.take_if(|_| !says_overloaded(&error));
                self.stage = Stage::lost(ticket);
                Err(error.with_outlook(Outlook::Passing))
            }
        }
    }

    fn run_as(&mut self, id: String, folder: &Folder) -> Result<JobStep, Error> {
        self.input = None;
        self.stage = Stage::running(id.clone(), false);
        let is_cancelled = false;
        self.save(State::Running { id, is_cancelled }, folder)?;
        Ok(JobStep::Created)
    }

    /// Looks for a job that may or may not exist. A vendor's list can lag by any time, so the job is only
    /// created again if the vendor has asked for that, and the list has borne it out for a while.
    async fn look_for(
        &mut self,
        ticket: String,
        since: Instant,
        context: StepContext<'_>,
    ) -> Result<JobStep, Error> {
        let looked_for = since.elapsed();
        let candidates = match context.api.find(self.order(), &ticket).await? {
            Found::Job(id) => return self.run_as(id, context.folder),
            Found::AtMost(ids) => ids,
        };
        let mut is_undecided = false;
        for id in candidates {
            match self.is_same_as(&id, context).await? {
                Some(true) => return self.run_as(id, context.folder),
                Some(false) => {}
                None => is_undecided = true,
            }
        }
        if is_undecided && context.is_cancelling {
            let why = "the batch was cancelled, but not a job of it that cannot be told from \
                       others' until it ends";
            return Err(Error::new(ErrorKind::Cancelled, why));
        }
        if is_undecided {
            return Ok(JobStep::Waits);
        }
        if self.input.is_some() && looked_for >= context.polling.time_to_confirm() {
            context.folder.forget(self.number);
            self.stage = Stage::Prepared { ticket };
            return Ok(JobStep::Taken);
        }
        if looked_for < context.patience && !context.is_cancelling {
            return Ok(JobStep::Unseen);
        }
        let kind = match context.is_cancelling {
            true => ErrorKind::Cancelled,
            false => ErrorKind::Unavailable,
        };
        let why = format!(
            "the vendor has not confirmed the job {} of {} requests, and its list of jobs does not \
             show it. It may exist and be billed, so check in the vendor's console",
            self.contents.label, self.contents.size.requests
        );
        Err(Error::new(kind, why).with_outlook(Outlook::Lasting))
    }

    /// Whether the vendor's job `id` is this job, judged by its request ids. `None` until that job has
    /// results.
    async fn is_same_as(&self, id: &str, context: StepContext<'_>) -> Result<Option<bool>, Error> {
        let StepContext { api, folder, .. } = context;
        if context.others.contains(&id) {
            return Ok(Some(false));
        }
        let Status::Ended { files, .. } = api.status(id).await? else {
            return Ok(None);
        };
        let own_ids = ids_of(folder, self.number, &self.contents)?;
        for file in &files {
            if let Some(line) = api.results(file).try_next().await? {
                return Ok(Some(own_ids.contains(&line.id)));
            }
        }
        let why = format!("the results of the job {id} have come empty");
        Err(Error::new(ErrorKind::Unavailable, why))
    }

    async fn cancel(
        &mut self,
        running: Running,
        context: StepContext<'_>,
    ) -> Result<JobStep, Error> {
        let cancelled = State::Running {
            id: running.id.clone(),
            is_cancelled: true,
        };
        self.save(cancelled, context.folder)?;
        // A job that has just ended cannot be cancelled, and the next poll shows that.
        if let Err(error) = context.api.cancel(&running.id).await
            && (is_transient(&error) || is_account_error(&error))
            && error.status() != Some(409)
        {
            return Err(error);
        }
        self.stage = Stage::Running(Running {
            is_cancelled: true,
            has_sent_cancel: true,
            ..running
        });
        Ok(JobStep::Taken)
    }

    async fn poll(
        &mut self,
        mut running: Running,
        context: StepContext<'_>,
    ) -> Result<JobStep, Error> {
        let (files, answered, failure) = match context.api.status(&running.id).await? {
            Status::Ended {
                files,
                answered,
                failure,
            } => (files, answered, failure),
            Status::Running { finished } => {
                running.finished = finished;
                self.stage = Stage::Running(running);
                return Ok(JobStep::Waits);
            }
        };
        let mut collector = self.download(&files, failure.as_ref(), context).await?;
        // Results missing from a download would be paid for again. Vendors miscount too, so a second
        // download decides.
        let is_short = !files.is_empty() && collector.answered() < answered;
        let lines = collector.lines();
        if is_short && (lines == 0 || running.short_download != Some(lines)) {
            let why = format!("the results of the job {} have come incomplete", running.id);
            running.short_download = Some(lines);
            self.stage = Stage::Running(running);
            return Err(Error::new(ErrorKind::Unavailable, why));
        }
        collector.estimate_uncounted(answered, &self.contents);
        let ending = collector.finish(running.id, failure.as_ref());
        let ending = ending.map_err(|error| context.folder.io_fault(error))?;
        self.save(State::Ended(ending.clone()), context.folder)?;
        let was_asked_for =
            |failure: &Error| running.is_cancelled && failure.kind() == ErrorKind::Cancelled;
        let failure = failure.filter(|failure| !was_asked_for(failure));
        Ok(JobStep::Ended(ending, failure))
    }

    async fn download<'a>(
        &self,
        files: &[String],
        failure: Option<&Error>,
        context: StepContext<'a>,
    ) -> Result<Collector<'a>, Error> {
        let StepContext { api, folder, .. } = context;
        let of_folder = |error| folder.io_fault(error);
        let counts_unrun = !failure.is_some_and(costs_no_attempt);
        let ids = ids_of(folder, self.number, &self.contents)?;
        let mut collector =
            Collector::new(folder, self.number, ids, counts_unrun).map_err(of_folder)?;
        for file in files {
            let mut lines = api.results(file);
            while let Some(line) = lines.try_next().await? {
                collector.add(line).map_err(of_folder)?;
            }
        }
        Ok(collector)
    }
}

impl Stage {
    fn lost(ticket: String) -> Self {
        let since = Instant::now();
        Self::Lost { ticket, since }
    }

    fn running(id: String, is_cancelled: bool) -> Self {
        Self::Running(Running {
            id,
            is_cancelled,
            has_sent_cancel: false,
            finished: 0,
            short_download: None,
        })
    }
}

/// Whether the vendor has plainly turned the job down. Most server errors may come after the job is made.
fn has_created_nothing(error: &Error) -> bool {
    match error.status() {
        Some(408 | 409 | 499) => false,
        Some(501) => true,
        Some(status) => (300..500).contains(&status),
        None => matches!(error.kind(), ErrorKind::Config | ErrorKind::Auth),
    }
}

/// Whether the vendor says that it has no room for the request now, and asks for it to be sent again.
fn says_overloaded(error: &Error) -> bool {
    error.status() == Some(529) || (error.status() == Some(503) && error.retry_after().is_some())
}

/// Whether a job's failure is not caused by its requests, so that it costs them no attempt.
fn costs_no_attempt(failure: &Error) -> bool {
    failure.outlook() == Outlook::Lasting || failure.kind() == ErrorKind::RateLimit
}
