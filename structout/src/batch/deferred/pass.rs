//! One run of each row of a group that still waits for its result.

use super::group::Group;
use super::let_others_run;
use super::row::{PassContext, PendingRequest, Row};
use super::spending::{Load, Spending};
use super::spool::Prompts;
use super::unsent::{JobWriter, UnsentJob};
use crate::BoxFuture;
use crate::batch::Indexed;
use crate::call::{CallContext, CallSpec};
use crate::chat::Prompt;
use crate::convert::Converter;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Pass<'a, C: Converter> {
    pub group: usize,
    spec: Arc<CallSpec<'a, C>>,
    shared: Arc<PassContext>,
    prompts: Prompts,
    unread: Range<usize>,
    running: FuturesUnordered<BoxFuture<'a, RowOutcome<C::Output>>>,
    /// `None` if the pass only hands over what the folder has.
    admission: Option<Admission>,
}

/// Takes requests for new jobs, for as long as the sum allows.
pub(super) struct Admission {
    pub drafts: JobWriter,
    pub spending: Spending,
    /// That of the drafts and of all open jobs.
    pub load: Load,
    pub is_full: bool,
}

enum RowOutcome<T> {
    Ended(Indexed<T>),
    PendingRequest(BTreeMap<String, PendingRequest>),
}

impl<'a, C: Converter + 'a> Pass<'a, C> {
    pub fn new(
        spec: Arc<CallSpec<'a, C>>,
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
            running: FuturesUnordered::new(),
            admission,
        }
    }

    /// The next row that has ended, with at most `concurrency` in their checks at once.
    pub async fn next(
        &mut self,
        group: &Group,
        concurrency: usize,
    ) -> io::Result<Option<Indexed<C::Output>>> {
        loop {
            while self.running.len() < concurrency
                && let Some(index) = self.unread.next()
            {
                if group.is_waiting(index) {
                    let prompt = self.prompts.read()?;
                    self.running.push(self.run(index, prompt));
                } else {
                    self.prompts.skip()?;
                }
                let_others_run(index).await;
            }
            match self.running.next().await {
                Some(RowOutcome::Ended(result)) => return Ok(Some(result)),
                Some(RowOutcome::PendingRequest(requests)) => self.take(&requests)?,
                None => return Ok(None),
            }
        }
    }

    fn run(&self, index: usize, prompt: Prompt) -> BoxFuture<'a, RowOutcome<C::Output>> {
        let spec = self.spec.clone();
        let row = Row::new(index, self.shared.clone());
        Box::pin(async move {
            let context = CallContext {
                jobs: Some(&row),
                ..CallContext::default()
            };
            match spec.run(prompt, context).await {
                Err(error) if error.is_parked() => RowOutcome::PendingRequest(row.take_parked()),
                result => RowOutcome::Ended((index, result)),
            }
        })
    }

    fn take(&mut self, requests: &BTreeMap<String, PendingRequest>) -> io::Result<()> {
        let Some(admission) = &mut self.admission else {
            return Ok(());
        };
        for (id, request) in requests {
            let load = admission.load.with(1, request.estimated_input_tokens);
            admission.is_full |= !admission.spending.admits(load);
            if admission.is_full {
                break;
            }
            admission.load = load;
            admission.drafts.add(&self.shared.folder, id, request)?;
        }
        Ok(())
    }

    /// The new jobs, and whether the sum has kept requests out of them.
    pub fn finish(self) -> io::Result<(Vec<UnsentJob>, bool)> {
        match self.admission {
            Some(admission) => Ok((admission.drafts.finish()?, admission.is_full)),
            None => Ok((Vec::new(), false)),
        }
    }
}
