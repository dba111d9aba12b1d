//! A batch that goes through a vendor's batch API, and keeps its state in a folder.
//!
//! No row's state is stored. A row is run as an ordinary call on the results that the folder has, until
//! it ends or makes a request that has none. That request goes into a job, and once the job is over the
//! row is run again from its start.

mod api;
mod draft;
mod driver;
mod fleet;
mod folder;
mod group;
mod job;
mod manifest;
mod pass;
mod polling;
mod queue;
mod record;
mod results;
mod row;
mod spending;
mod spool;
mod watch;

pub(super) use polling::Polling;

use super::Client;
use super::batch::{CostLimit, Indexed, ProgressSink};
use super::task::CallSpec;
use crate::BoxStream;
use crate::chat::{Error, Outlook, Prompt};
use crate::convert::Converter;
use api::Api;
use driver::Driver;
use fleet::JobSet;
use folder::Folder;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use manifest::Manifest;
use spending::Spending;
use spool::Spool;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(super) struct Deferred {
    pub folder: PathBuf,
    pub polling: Polling,
    pub concurrency: usize,
    pub patience: Duration,
    pub ceiling: Option<CostLimit>,
    pub sink: ProgressSink,
}

impl Deferred {
    pub fn run<'a, C: Converter + 'a>(
        self,
        task: CallSpec<'a, C>,
        prompts: BoxStream<'a, Prompt>,
    ) -> impl Stream<Item = Indexed<C::Output>> + Send + 'a {
        let sink = self.sink.clone();
        let results = async move {
            let mut rows = 0;
            let mut prompts = prompts.inspect(|_| rows += 1).fuse();
            let started = self.start(task, &mut prompts).await;
            // If it has failed, the rest are only counted.
            prompts.count().await;
            self.sink.update(|progress| progress.total = Some(rows));
            match started {
                Ok(driver) => driver.into_stream().left_stream(),
                Err(error) => fail_each(0..rows, error, rows).right_stream(),
            }
        };
        let results = results.flatten_stream();
        results.inspect(move |(_, result)| sink.count_row(result.is_err()))
    }

    async fn start<'a, C: Converter + 'a>(
        &self,
        task: CallSpec<'a, C>,
        prompts: impl Stream<Item = Prompt> + Unpin,
    ) -> Result<Driver<'a, C>, Error> {
        let guidance = task.guidance.clone()?;
        let first = &task.client.backends[0];
        let api = Api::of(first);
        let backend = first.in_jobs(api.get()?.profile());
        let spending = self.spending(&backend, &task.client)?;

        let folder = Arc::new(Folder::open(&self.folder)?);
        let (spool, groups) = Spool::fill(&folder, prompts).await?;
        let records = folder.records()?;
        let settings = &task.client.settings;
        let manifest = Manifest::new(
            &backend.profile,
            &task.converter,
            settings,
            &guidance,
            &spool,
        );
        manifest.claim(&folder, !records.is_empty())?;

        let fleet = JobSet::new(self, api, folder, spending, records)?;
        let client = Client {
            backends: [backend].into(),
            ..task.client
        };
        Ok(Driver::new(
            self,
            CallSpec { client, ..task },
            spool,
            groups,
            fleet,
        ))
    }

    fn spending(&self, backend: &super::Backend, client: &Client) -> Result<Spending, Error> {
        if let Some(ceiling) = self.ceiling {
            if backend.price.is_none() {
                return Err(CostLimit::lacks_price());
            }
            ceiling.check()?;
        }
        let max_tokens = client.settings.steering.max_tokens;
        Ok(Spending::new(backend.price, self.ceiling, max_tokens))
    }
}

/// The results of rows that a stop has left with no answer.
fn fail_each<T>(
    indices: impl Iterator<Item = usize>,
    stop: Error,
    rows: usize,
) -> impl Stream<Item = Indexed<T>> {
    let stop = stop.with_outlook(Outlook::Lasting).stopping_batch_at(rows);
    stream::iter(indices).map(move |index| (index, Err(stop.clone())))
}

/// Reading stored rows never waits, and must not keep other tasks from their turn.
async fn let_others_run(rows: usize) {
    const ROWS_AT_A_TIME: usize = 64;
    let mut is_due = rows.is_multiple_of(ROWS_AT_A_TIME);
    std::future::poll_fn(|cx| {
        if !std::mem::take(&mut is_due) {
            return std::task::Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        std::task::Poll::Pending
    })
    .await;
}
