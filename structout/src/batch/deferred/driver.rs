//! The main loop of a deferred batch: it runs passes over groups, advances jobs, and waits.

use super::group::Group;
use super::job_set::JobSet;
use super::pass::{Admission, Pass};
use super::spool::Spool;
use super::transport::PassContext;
use super::unsent::JobWriter;
use crate::batch::options::{BatchOptions, RowResult};
use crate::call::CallSpec;
use crate::chat::{Error, ErrorKind, Outlook};
use crate::disk::unique_name;
use crate::send::ProgressSink;
use futures_timer::Delay;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use std::io;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

pub(super) struct Driver<'a> {
    spec: Arc<CallSpec<'a>>,
    pass: Option<Pass<'a>>,
    spool: Spool,
    groups: Vec<Group>,
    jobs: JobSet,
    concurrency: usize,
    sink: ProgressSink,
    /// Whether the cost limit has held a request back since a job last ended.
    is_at_cost_limit: bool,
}

impl<'a> Driver<'a> {
    pub fn new(
        options: &BatchOptions,
        spec: CallSpec<'a>,
        spool: Spool,
        mut groups: Vec<Group>,
        jobs: JobSet,
    ) -> Self {
        for (position, group) in groups.iter_mut().enumerate() {
            group.is_resumed = jobs.has_results_of(position);
            group.has_unread_results = group.is_resumed;
        }
        let sink = options.sink.clone();
        sink.monitor.change(|progress| jobs.describe(progress));
        Self {
            spec: Arc::new(spec),
            pass: None,
            spool,
            groups,
            jobs,
            concurrency: options.concurrency,
            sink,
            is_at_cost_limit: false,
        }
    }

    pub fn into_stream(self) -> impl Stream<Item = RowResult> + Send + 'a {
        let mut leftovers = None;
        let mut next = Some(Box::pin(self.with_next()));
        stream::poll_fn(move |cx| {
            if let Some(work) = &mut next {
                let (driver, result) = std::task::ready!(work.poll_unpin(cx));
                if result.is_some() {
                    work.set(driver.with_next());
                    return Poll::Ready(result);
                }
                next = None;
                leftovers = Some(driver.into_leftovers());
            }
            match &mut leftovers {
                Some(leftovers) => leftovers.poll_next_unpin(cx),
                None => Poll::Ready(None),
            }
        })
    }

    async fn with_next(mut self) -> (Self, Option<RowResult>) {
        let result = self.next().await;
        (self, result)
    }

    /// The next row's result. `None` once no more can be had.
    async fn next(&mut self) -> Option<RowResult> {
        loop {
            if let Some(result) = self.read_on().await {
                return Some(result);
            }
            self.notice_cancellation();
            self.jobs.delete_uploads().await;
            let turn = self.jobs.next_turn();
            let to_read = self
                .waiting_groups()
                .find(|group| self.is_worth_reading(*group));
            let to_submit = || {
                self.waiting_groups()
                    .find(|group| self.may_submit_for(*group))
            };
            if let Some((due, job)) = turn
                && due <= Instant::now()
                && to_read.is_none()
            {
                self.step(job).await;
            } else if let Some(group) = to_read.or_else(to_submit) {
                let begun = self.begin_pass(group);
                self.pass = self.unless_failed(begun);
            } else {
                let (due, _) = turn?;
                self.wait_until(due).await;
            }
        }
    }

    /// The next result of the current pass. `None` if there is no pass, or it has just ended.
    async fn read_on(&mut self) -> Option<RowResult> {
        let pass = self.pass.as_mut()?;
        let group = &mut self.groups[pass.group];
        let read = match pass.next(group, self.concurrency).await {
            Ok(Some((index, result))) => {
                group.note_delivered(index);
                return Some((index, result));
            }
            Ok(None) => Ok(()),
            Err(error) => Err(error),
        };
        let pass = self.pass.take()?;
        let (new_jobs, is_at_cost_limit) = self.unless_failed(read.and_then(|()| pass.finish()))?;
        self.is_at_cost_limit |= is_at_cost_limit;
        let added = new_jobs
            .into_iter()
            .try_for_each(|unsent| self.jobs.add(unsent));
        if let Err(error) = added {
            self.jobs.stop(error);
        }
        None
    }

    fn unless_failed<T>(&mut self, outcome: io::Result<T>) -> Option<T> {
        let fault = |error| self.jobs.stop(self.jobs.folder.io_fault(error));
        outcome.map_err(fault).ok()
    }

    fn notice_cancellation(&mut self) {
        if let Some(cancellation) = self.sink.monitor.cancellation()
            && !self.jobs.is_cancelling()
        {
            self.jobs.cancel(cancellation);
        }
    }

    async fn step(&mut self, job: u32) {
        if let Some(position) = self.jobs.step(job).await {
            self.is_at_cost_limit = false;
            if let Some(group) = self.groups.get_mut(position) {
                group.has_unread_results = true;
            }
        }
        self.sink.update(|progress| self.jobs.describe(progress));
    }

    fn waiting_groups(&self) -> impl Iterator<Item = usize> {
        (0..self.groups.len()).filter(|position| !self.groups[*position].is_done())
    }

    /// Whether a group is due for a pass over its new results. A pass runs all of the group's rows, so
    /// it waits for the last of the group's jobs.
    fn is_worth_reading(&self, position: usize) -> bool {
        let group = &self.groups[position];
        group.has_unread_results && (group.is_resumed || !self.jobs.has_open_job_of(position))
    }

    /// Whether a pass over the group may write new jobs. While the group has an open job, its rows would
    /// repeat the requests in that job.
    fn may_submit_for(&self, group: usize) -> bool {
        !self.is_at_cost_limit && self.jobs.takes_new_jobs() && !self.jobs.has_open_job_of(group)
    }

    fn begin_pass(&mut self, position: usize) -> io::Result<Pass<'a>> {
        self.groups[position].has_unread_results = false;
        self.groups[position].is_resumed = false;
        let name = unique_name();
        let admission = self.may_submit_for(position).then(|| Admission {
            new_jobs: JobWriter::new(position, name.clone(), self.jobs.queue.limits()),
            spending: self.jobs.spending,
            load: self.jobs.load(),
            is_at_cost_limit: false,
        });
        let shared = PassContext {
            api: self.jobs.api.clone(),
            folder: self.jobs.folder.clone(),
            results: self.jobs.results_of(position)?,
            pass: name,
        };
        let group = &self.groups[position];
        let rows = (position, group.rows.clone());
        let prompts = self.spool.prompts_of(group)?;
        Ok(Pass::new(
            self.spec.clone(),
            shared,
            rows,
            prompts,
            admission,
        ))
    }

    async fn wait_until(&mut self, time: Instant) {
        let mut timer = Delay::new(time.saturating_duration_since(Instant::now()));
        let is_cancelling = self.jobs.is_cancelling();
        let monitor = &self.sink.monitor;
        std::future::poll_fn(|cx| match monitor.poll_cancellation(cx) {
            Poll::Ready(_) if !is_cancelling => Poll::Ready(()),
            _ => timer.poll_unpin(cx),
        })
        .await;
    }

    fn into_leftovers(self) -> impl Stream<Item = RowResult> + Send + Unpin + use<> {
        let exhausted = self.jobs.spending.exhausted();
        let stop = self.jobs.into_stop().or(exhausted);
        let stop = stop.unwrap_or_else(|| Error::new(ErrorKind::Config, "the row was not run"));
        let waiting = self.groups.into_iter().flat_map(Group::into_waiting);
        fail_each(waiting, stop, self.spool.rows)
    }
}

/// Yields the `stop` error for each row that has no answer.
pub(super) fn fail_each(
    indices: impl Iterator<Item = usize>,
    stop: Error,
    rows: usize,
) -> impl Stream<Item = RowResult> {
    let stop = stop.with_outlook(Outlook::Lasting).stopping_batch_at(rows);
    stream::iter(indices).map(move |index| (index, Err(stop.clone())))
}
