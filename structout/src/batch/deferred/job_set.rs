//! All jobs of a batch: which is due next, and how the batch reacts when one ends or fails.

use super::api::{Api, is_transient};
use super::folder::{Folder, JobFile};
use super::ids::ids_of;
use super::job::{Job, JobStep, StepContext};
use super::polled_job::PolledJob;
use super::queue::Queue;
use super::record::{Contents, Ending, Record, State};
use super::results::{Results, are_whole};
use super::spending::{Load, Spending};
use super::unsent::UnsentJob;
use super::uploads::Uploads;
use crate::batch::options::BatchOptions;
use crate::batch::polling::Polling;
use crate::chat::{Error, ErrorKind, Outlook};
use crate::send::{BatchProgress, PATIENCE_BEFORE_FIRST_REPLY};
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) struct JobSet {
    pub api: Api,
    pub folder: Arc<Folder>,
    pub spending: Spending,
    pub queue: Queue,
    polling: Polling,
    patience: Duration,
    /// The open jobs, by job number.
    open: BTreeMap<u32, PolledJob>,
    ended: BTreeMap<u32, Ended>,
    uploads: Uploads,
    last_number: u32,
    has_reached_vendor: bool,
    is_cancelling: bool,
    /// Why no more jobs are submitted. Jobs already at the vendor are still collected.
    stop: Option<Error>,
}

struct Ended {
    group: usize,
    id: String,
    is_new: bool,
}

impl JobSet {
    pub fn new(
        options: &BatchOptions,
        api: Api,
        folder: Arc<Folder>,
        spending: Spending,
        records: BTreeMap<u32, Record>,
    ) -> Result<Self, Error> {
        let mut jobs = Self {
            queue: Queue::new(api.get()?.limits()),
            api,
            folder,
            spending,
            polling: options.polling,
            patience: options.patience,
            open: BTreeMap::new(),
            ended: BTreeMap::new(),
            uploads: Uploads::default(),
            last_number: records.keys().last().copied().unwrap_or(0),
            has_reached_vendor: !records.is_empty(),
            is_cancelling: false,
            stop: None,
        };
        for (number, record) in records {
            match &record.state {
                State::Ended(ending) if are_whole(&jobs.folder, number, ending) => {
                    jobs.enter_ended(number, &record.contents, ending, false);
                    jobs.uploads.add_ended(number, record);
                }
                _ => {
                    ids_of(&jobs.folder, number, &record.contents)?;
                    jobs.watch(Job::resumed(number, record));
                }
            }
        }
        Ok(jobs)
    }

    pub fn add(&mut self, unsent: UnsentJob) -> Result<(), Error> {
        self.last_number = self.last_number.saturating_add(1);
        self.watch(Job::from_unsent(self.last_number, unsent, &self.folder)?);
        Ok(())
    }

    fn watch(&mut self, job: Job) {
        self.open.insert(job.number, PolledJob::new(job));
    }

    fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.open.values().map(|polled| &polled.job)
    }

    fn at_vendor(&self) -> impl Iterator<Item = &Job> {
        self.jobs().filter(|job| !job.is_unsent())
    }

    pub fn has_open_job_of(&self, group: usize) -> bool {
        self.jobs().any(|job| job.contents.group == group)
    }

    pub fn has_results_of(&self, group: usize) -> bool {
        self.ended.values().any(|ended| ended.group == group)
    }

    pub fn takes_new_jobs(&self) -> bool {
        self.stop.is_none() && !self.jobs().any(Job::is_unsent)
    }

    pub fn load(&self) -> Load {
        self.jobs().fold(Load::default(), |load, job| {
            load.with(
                job.contents.size.requests,
                job.contents.estimated_input_tokens,
            )
        })
    }

    pub fn results_of(&self, group: usize) -> io::Result<Results> {
        let mut results = Results::default();
        for (number, ended) in self.ended.iter().filter(|(_, ended)| ended.group == group) {
            results.add_file(self.folder.path_of(*number, JobFile::Results), ended.is_new)?;
        }
        Ok(results)
    }

    pub fn describe(&self, progress: &mut BatchProgress) {
        progress.jobs = self.at_vendor().count();
        progress.requests = self.at_vendor().map(|job| job.contents.size.requests).sum();
        progress.finished_requests = self.at_vendor().map(Job::finished_requests).sum();
        progress.usage = self.spending.usage();
    }

    pub fn stop(&mut self, cause: Error) {
        if self.stop.is_none() {
            tracing::warn!(target: "structout", kind = ?cause.kind(), "the deferred batch submits no more");
            self.stop = Some(cause);
        }
        self.drop_unsent();
    }

    pub fn into_stop(self) -> Option<Error> {
        self.stop
    }

    pub fn is_cancelling(&self) -> bool {
        self.is_cancelling
    }

    pub fn cancel(&mut self, cancellation: Error) {
        self.is_cancelling = true;
        self.stop(cancellation);
        self.open.values_mut().for_each(PolledJob::make_due);
    }

    /// Drops the unsent jobs. The next pass puts their rows into new jobs.
    fn drop_unsent(&mut self) {
        for (_, unsent) in self.open.extract_if(.., |_, polled| polled.job.is_unsent()) {
            self.uploads.add_unused(unsent.job.contents.upload);
        }
    }

    /// Deletes the uploads of the jobs that have ended or will not be sent.
    pub async fn delete_uploads(&mut self) {
        self.uploads
            .delete_all(&self.api, &self.folder, self.polling)
            .await;
    }

    /// The job whose step is due first, and when. Unsent jobs go one at a time, in order.
    pub fn next_turn(&self) -> Option<(Instant, u32)> {
        let has_room = self.queue.has_room_beside(self.at_vendor().count());
        let (unsent, sent): (Vec<_>, Vec<_>) = self
            .open
            .values()
            .partition(|polled| polled.job.is_unsent());
        let to_send = unsent.first().filter(|_| has_room);
        let to_send = to_send.map(|first| (first.due.max(self.queue.opens_at), first.job.number));
        let to_ask = sent.iter().map(|polled| (polled.due, polled.job.number));
        to_ask.chain(to_send).min()
    }

    /// Advances a job by one step. Returns the job's group if the job is over.
    pub async fn step(&mut self, number: u32) -> Option<usize> {
        let mut polled = self.open.remove(&number)?;
        let is_over = self.advance(&mut polled).await;
        if !is_over {
            self.open.insert(number, polled);
            return None;
        }
        if polled.job.is_unsent() {
            self.uploads.add_unused(polled.job.contents.upload);
        }
        Some(polled.job.contents.group)
    }

    /// Takes a job's next step, and returns whether the job is over.
    async fn advance(&mut self, polled: &mut PolledJob) -> bool {
        let outcome = self.step_of(&mut polled.job).await;
        self.has_reached_vendor |= outcome
            .as_ref()
            .err()
            .is_none_or(|error| error.status().is_some());
        match outcome {
            Ok(JobStep::Taken) => {}
            Ok(JobStep::Created) => {
                polled.other_jobs = self.at_vendor().count();
                polled.note_success();
                polled.make_due();
                polled.postpone(self.polling);
            }
            Ok(JobStep::Waits) => {
                polled.note_success();
                polled.postpone(self.polling);
            }
            Ok(JobStep::Unseen) => polled.postpone(self.polling),
            Ok(JobStep::Ended(ending, failure)) => {
                let (number, contents) = (polled.job.number, polled.job.contents.clone());
                self.enter_ended(number, &contents, &ending, true);
                let state = State::Ended(ending);
                self.uploads.add_ended(number, Record { contents, state });
                self.learn_from(failure, polled);
                return true;
            }
            Err(error) if self.is_too_large(&error, polled) => {
                self.shrink_after(error, &polled.job);
                return true;
            }
            Err(error) if self.will_retry(&error, polled) => {}
            Err(error) => {
                self.give_up(&polled.job, error);
                return true;
            }
        }
        self.stop.is_some() && polled.job.is_unsent()
    }

    async fn step_of(&self, job: &mut Job) -> Result<JobStep, Error> {
        let ended = self.ended.values().map(|ended| &*ended.id);
        let others = ended.chain(self.jobs().filter_map(Job::id));
        let context = StepContext {
            api: self.api.get()?,
            folder: &self.folder,
            polling: self.polling,
            patience: self.patience,
            others: &others.collect::<Vec<_>>(),
            is_cancelling: self.is_cancelling,
        };
        job.step(context).await
    }

    fn enter_ended(&mut self, number: u32, contents: &Contents, ending: &Ending, is_new: bool) {
        self.spending.add(contents, ending);
        let ended = Ended {
            group: contents.group,
            id: ending.id.clone(),
            is_new,
        };
        self.ended.insert(number, ended);
    }

    /// Adjusts the queue's limits, or stops the batch, after a job has ended. Any failure not handled
    /// here is charged to the attempts of the job's rows.
    fn learn_from(&mut self, failure: Option<Error>, polled: &PolledJob) {
        let Some(failure) = failure else {
            if self.queue.note_success() {
                self.drop_unsent();
            }
            return;
        };
        match failure.kind() {
            ErrorKind::RateLimit if polled.other_jobs > 0 => {
                self.queue.note_refusal_beside(polled.other_jobs);
            }
            ErrorKind::RateLimit => self.shrink_after(failure, &polled.job),
            _ if failure.outlook() == Outlook::Lasting => self.stop(failure),
            _ => {}
        }
    }

    fn shrink_after(&mut self, refusal: Error, job: &Job) {
        let requests = job.contents.size.requests;
        let lasted = self.queue.note_refusal_of(requests, self.polling);
        if requests == 1 && lasted > self.patience {
            self.stop(refusal);
        }
        self.drop_unsent();
    }

    /// Whether an unsent job was probably rejected for its size.
    fn is_too_large(&self, error: &Error, polled: &PolledJob) -> bool {
        let is_alone = self.at_vendor().next().is_none();
        let never_fits = error.kind() == ErrorKind::RateLimit && is_alone && polled.keeps_failing();
        let can_shrink = polled.job.is_unsent() && polled.job.contents.size.requests > 1;
        can_shrink && (never_fits || error.status() == Some(413))
    }

    fn will_retry(&self, error: &Error, polled: &mut PolledJob) -> bool {
        let is_limited = error.kind() == ErrorKind::RateLimit;
        // The queue has room again once another job has left it.
        if is_limited && polled.job.is_unsent() && self.at_vendor().next().is_some() {
            polled.note_success();
        }
        let patience = match self.has_reached_vendor {
            true => self.patience,
            false => self.patience.min(PATIENCE_BEFORE_FIRST_REPLY),
        };
        is_transient(error) && polled.back_off(error, self.polling, patience)
    }

    fn give_up(&mut self, job: &Job, error: Error) {
        if job.is_unsent() {
            return self.stop(error);
        }
        let record = self.folder.path_of(job.number, JobFile::Record);
        // That a job may still be running matters more than why the batch had stopped before.
        self.stop = None;
        self.stop(error.with_remark(format_args!(
            "the next run asks about the job again, or sends its requests anew if {} is deleted",
            record.display()
        )));
    }
}
