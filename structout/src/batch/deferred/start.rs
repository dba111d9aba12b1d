//! Starting a deferred batch: reading its prompts, and claiming its folder.

use super::api::Api;
use super::driver::{Driver, fail_each};
use super::folder::Folder;
use super::job_set::JobSet;
use super::manifest::Manifest;
use super::spending::Spending;
use super::spool::Spool;
use crate::batch::options::{BatchOptions, RowResult};
use crate::call::CallSpec;
use crate::chat::{Error, ErrorKind, Prompt};
use crate::send::CostLimit;
use crate::sync::BoxStream;
use futures_util::{FutureExt, Stream, StreamExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(in crate::batch) fn run<'a>(
    folder: PathBuf,
    options: BatchOptions,
    spec: CallSpec<'a>,
    prompts: BoxStream<'a, Prompt>,
) -> BoxStream<'a, RowResult> {
    let sink = options.sink.clone();
    let results = async move {
        let mut rows = 0;
        let mut prompts = prompts.inspect(|_| rows += 1).fuse();
        let started = start(&folder, &options, spec, &mut prompts).await;
        // After a failure, the rest of the prompts are only counted.
        prompts.count().await;
        options.sink.update(|progress| progress.total = Some(rows));
        match started {
            Ok(driver) => driver.into_stream().left_stream(),
            Err(error) => fail_each(0..rows, error, rows).right_stream(),
        }
    };
    let results = results.flatten_stream();
    Box::pin(results.inspect(move |(_, result)| sink.count_row(result.is_err())))
}

async fn start<'a>(
    folder: &Path,
    options: &BatchOptions,
    mut spec: CallSpec<'a>,
    prompts: impl Stream<Item = Prompt> + Unpin,
) -> Result<Driver<'a>, Error> {
    let constraints = spec.constraints.clone()?;
    if spec.tools.is_some() {
        let why = "a deferred batch cannot have tools, since it would run their functions again each time \
            that it reads a row: leave out `deferred`, or put what they would give into the prompts";
        return Err(Error::new(ErrorKind::Config, why));
    }
    let first = &spec.client.backends[0];
    let api = Api::of(first);
    let backend = first.in_jobs(api.get()?.profile());
    let settings = &spec.client.settings;
    if let Some(cost_limit) = options.cost_limit {
        if backend.price.is_none() {
            return Err(CostLimit::lacks_price());
        }
        cost_limit.check()?;
    }
    let spending = Spending::new(
        backend.price,
        options.cost_limit,
        settings.generation.max_tokens,
    );

    let folder = Arc::new(Folder::open(folder)?);
    let (spool, groups) = Spool::fill(&folder, prompts).await?;
    let records = folder.records()?;
    let manifest = Manifest::new(
        &backend.profile,
        &*spec.converter,
        settings,
        &constraints,
        &spool,
    );
    let has_context = manifest.claim(&folder, !records.is_empty())?;

    let jobs = JobSet::new(options, api, folder, spending, records)?;
    spec.client.backends = [backend].into();
    Arc::make_mut(&mut spec.client.settings).chunks.has_context = has_context;
    Ok(Driver::new(options, spec, spool, groups, jobs))
}
