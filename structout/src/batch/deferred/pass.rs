//! A pass: one run of each row of a group that still waits for its result.

use super::group::Group;
use super::spending::{Load, Spending};
use super::spool::Prompts;
use super::transport::{DeferredTransport, PassContext};
use super::unsent::{JobWriter, PendingRequest, UnsentJob};
use crate::batch::options::RowResult;
use crate::call::CallSpec;
use crate::chat::Prompt;
use crate::codec::PromptIdentity;
use crate::disk::digest_of;
use crate::route::CallContext;
use crate::sync::{BoxFuture, yield_periodically};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

pub(super) struct Pass<'a> {
    pub group: usize,
    spec: Arc<CallSpec<'a>>,
    shared: Arc<PassContext>,
    prompts: Prompts,
    unread: Range<usize>,
    /// The first waiting row of each prompt, by the prompt's digest. Only filled if the batch has a cache.
    first_rows: HashMap<String, usize>,
    running: FuturesUnordered<BoxFuture<'a, RowOutcome>>,
    /// `None` if the pass only delivers results that the folder has, and writes no jobs.
    admission: Option<Admission>,
}

/// Admits requests into new jobs, for as long as the cost limit allows.
pub(super) struct Admission {
    pub new_jobs: JobWriter,
    pub spending: Spending,
    /// The load of the new jobs and of all open jobs.
    pub load: Load,
    pub is_at_cost_limit: bool,
}

enum RowOutcome {
    Ended(RowResult),
    /// The row waits for these requests, by id.
    Blocked(BTreeMap<String, PendingRequest>),
}

impl<'a> Pass<'a> {
    pub fn new(
        spec: Arc<CallSpec<'a>>,
        shared: PassContext,
        (group, rows): (usize, Range<usize>),
        prompts: Prompts,
        admission: Option<Admission>,
    ) -> Self {
        Self {
            group,
            spec,
            shared: Arc::new(shared),
            prompts,
            unread: rows,
            first_rows: HashMap::new(),
            running: FuturesUnordered::new(),
            admission,
        }
    }

    /// The next row that has ended. At most `concurrency` rows run their checks at once.
    pub async fn next(
        &mut self,
        group: &Group,
        concurrency: usize,
    ) -> io::Result<Option<RowResult>> {
        loop {
            while self.running.len() < concurrency
                && let Some(index) = self.unread.next()
            {
                if group.is_waiting(index) {
                    let prompt = self.prompts.read()?;
                    let original = self.original_of(index, &prompt);
                    self.running.push(self.run(index, original, prompt));
                } else {
                    self.prompts.skip()?;
                }
                yield_periodically(index).await;
            }
            match self.running.next().await {
                Some(RowOutcome::Ended(result)) => return Ok(Some(result)),
                Some(RowOutcome::Blocked(requests)) => self.take(&requests)?,
                None => return Ok(None),
            }
        }
    }

    /// The earlier row whose requests this one shares. With a cache, equal rows are paid for once.
    fn original_of(&mut self, index: usize, prompt: &Prompt) -> Option<usize> {
        self.spec.client.settings.cache.as_ref()?;
        let digest = digest_of(&PromptIdentity::of(prompt));
        let first = *self.first_rows.entry(digest).or_insert(index);
        (first != index && !self.shared.results.has_row(index)).then_some(first)
    }

    fn run(
        &self,
        index: usize,
        original: Option<usize>,
        prompt: Prompt,
    ) -> BoxFuture<'a, RowOutcome> {
        let spec = self.spec.clone();
        let transport = DeferredTransport::new(index, original, self.shared.clone());
        Box::pin(async move {
            let context = CallContext {
                transport: &transport,
                ..CallContext::LIVE
            };
            let mut call = pin!(spec.run(prompt, context));
            std::future::poll_fn(|cx| {
                if let Poll::Ready(result) = call.as_mut().poll(cx) {
                    return Poll::Ready(RowOutcome::Ended((index, result)));
                }
                let queued = transport.take_queued_if_blocked();
                match (queued, original) {
                    (None, _) => Poll::Pending,
                    (Some(queued), None) => Poll::Ready(RowOutcome::Blocked(queued)),
                    (Some(_), Some(_)) => Poll::Ready(RowOutcome::Blocked(BTreeMap::new())),
                }
            })
            .await
        })
    }

    fn take(&mut self, requests: &BTreeMap<String, PendingRequest>) -> io::Result<()> {
        let Some(admission) = &mut self.admission else {
            return Ok(());
        };
        for (id, request) in requests {
            let load = admission.load.with(1, request.estimated_input_tokens);
            admission.is_at_cost_limit |= !admission.spending.admits(load);
            if admission.is_at_cost_limit {
                break;
            }
            admission.load = load;
            admission.new_jobs.add(&self.shared.folder, id, request)?;
        }
        Ok(())
    }

    /// The new jobs, and whether the cost limit has kept requests out of them.
    pub fn finish(self) -> io::Result<(Vec<UnsentJob>, bool)> {
        match self.admission {
            Some(admission) => Ok((admission.new_jobs.finish()?, admission.is_at_cost_limit)),
            None => Ok((Vec::new(), false)),
        }
    }
}
