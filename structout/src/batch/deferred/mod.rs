//! A batch that goes through a vendor's batch API, and keeps its state in a folder.
//!
//! No row's state is stored. A row is run as an ordinary call on the results that the folder has, until
//! it ends or makes a request that has none. That request goes into a job, and once the job is over the
//! row is run again from its start.

mod api;
mod driver;
mod folder;
mod group;
mod job;
mod job_set;
mod manifest;
mod pass;
mod polled_job;
mod polling;
mod queue;
mod record;
mod results;
mod row;
mod spending;
mod spool;
mod unsent;

pub(super) use polling::Polling;

use super::{Client, Indexed};
use crate::BoxStream;
use crate::call::CallSpec;
use crate::chat::{Error, Outlook, Prompt};
use crate::convert::Converter;
use crate::send::{Backend, CostLimit, ProgressSink};
use api::Api;
use driver::Driver;
use folder::Folder;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use job_set::JobSet;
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
    pub cost_limit: Option<CostLimit>,
    pub sink: ProgressSink,
}

impl Deferred {
    pub fn run<'a, C: Converter + 'a>(
        self,
        spec: CallSpec<'a, C>,
        prompts: BoxStream<'a, Prompt>,
    ) -> impl Stream<Item = Indexed<C::Output>> + Send + 'a {
        let sink = self.sink.clone();
        let results = async move {
            let mut rows = 0;
            let mut prompts = prompts.inspect(|_| rows += 1).fuse();
            let started = self.start(spec, &mut prompts).await;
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
        spec: CallSpec<'a, C>,
        prompts: impl Stream<Item = Prompt> + Unpin,
    ) -> Result<Driver<'a, C>, Error> {
        let constraints = spec.constraints.clone()?;
        let first = &spec.client.backends[0];
        let api = Api::of(first);
        let backend = first.in_jobs(api.get()?.profile());
        let spending = self.spending(&backend, &spec.client)?;

        let folder = Arc::new(Folder::open(&self.folder)?);
        let (spool, groups) = Spool::fill(&folder, prompts).await?;
        let records = folder.records()?;
        let settings = &spec.client.settings;
        let manifest = Manifest::new(
            &backend.profile,
            &spec.converter,
            settings,
            &constraints,
            &spool,
        );
        manifest.claim(&folder, !records.is_empty())?;

        let jobs = JobSet::new(self, api, folder, spending, records)?;
        let client = Client {
            backends: [backend].into(),
            ..spec.client
        };
        Ok(Driver::new(
            self,
            CallSpec { client, ..spec },
            spool,
            groups,
            jobs,
        ))
    }

    fn spending(&self, backend: &Backend, client: &Client) -> Result<Spending, Error> {
        if let Some(cost_limit) = self.cost_limit {
            if backend.price.is_none() {
                return Err(CostLimit::lacks_price());
            }
            cost_limit.check()?;
        }
        let max_tokens = client.settings.steering.max_tokens;
        Ok(Spending::new(backend.price, self.cost_limit, max_tokens))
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
