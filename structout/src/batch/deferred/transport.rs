//! The transport of one deferred row, which answers requests from the results of ended jobs.
//!
//! A request that has no result is queued for the next job, and its future stays pending. Once a row
//! waits for nothing else, the pass drops it, and runs it again from its start after that job.

use super::api::{Api, is_account_error, is_transient};
use super::folder::Folder;
use super::ids::{FORM_DIGITS, request_id};
use super::results::Results;
use super::unsent::PendingRequest;
use crate::chat::jobs::Outcome;
use crate::chat::{Error, ErrorKind, Reply, Request, Usage, estimate_input};
use crate::codec::PromptIdentity;
use crate::disk::digest_of;
use crate::report::ParseError;
use crate::send::{ChunkPolicy, Position, Received, SendContext, Sender, Transport, trace};
use crate::sync::{BoxFuture, lock};
use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

/// The most retries that drop a rejected parameter without using an attempt. No request has more
/// parameters that a provider could leave out.
const MAX_CHANGES: usize = 8;

/// What the rows of one pass share.
pub(super) struct PassContext {
    pub api: Api,
    pub folder: Arc<Folder>,
    pub results: Results,
    /// The prefix of the pass's request ids, which tells its jobs from any other.
    pub pass: String,
}

pub(super) struct DeferredTransport {
    /// The row whose results are read, and whether that is an earlier one with the same prompt.
    row: usize,
    is_copy: bool,
    shared: Arc<PassContext>,
    /// The requests for the next job, by id. Two chunks with the same text make one request.
    queued: Mutex<BTreeMap<String, PendingRequest>>,
    /// The slots whose usage the call has counted.
    counted: Mutex<HashSet<String>>,
    /// How many conversations are under way and have queued nothing.
    busy_conversations: AtomicUsize,
}

impl DeferredTransport {
    pub fn new(row: usize, original: Option<usize>, shared: Arc<PassContext>) -> Self {
        Self {
            row: original.unwrap_or(row),
            is_copy: original.is_some(),
            shared,
            queued: Mutex::default(),
            counted: Mutex::default(),
            busy_conversations: AtomicUsize::new(0),
        }
    }

    /// The queued requests, once there are some and every conversation of the row waits for one.
    pub fn take_queued_if_blocked(&self) -> Option<BTreeMap<String, PendingRequest>> {
        let mut queued = lock(&self.queued);
        let is_idle = self.busy_conversations.load(Ordering::Relaxed) == 0;
        (is_idle && !queued.is_empty()).then(|| std::mem::take(&mut *queued))
    }
}

impl Transport for DeferredTransport {
    fn open<'a>(&'a self, context: SendContext<'a>) -> Box<dyn Sender + 'a> {
        self.busy_conversations.fetch_add(1, Ordering::Relaxed);
        Box::new(DeferredSender {
            transport: self,
            context,
            wasted_attempts: AtomicUsize::new(0),
            is_busy: AtomicBool::new(true),
        })
    }

    /// All chunks that are ready go into one job.
    fn chunk_policy(&self, _: usize) -> ChunkPolicy {
        ChunkPolicy {
            concurrency: usize::MAX,
            keeps_order: true,
        }
    }
}

struct DeferredSender<'a> {
    transport: &'a DeferredTransport,
    context: SendContext<'a>,
    /// The attempts that jobs have used up without giving a reply.
    wasted_attempts: AtomicUsize,
    is_busy: AtomicBool,
}

/// What has become of one request in the jobs so far.
#[derive(Default)]
struct RequestHistory {
    /// `None` if the request has to be sent, or sent again.
    outcome: Option<Result<Reply, Error>>,
    /// The transient failures before the outcome.
    failures: Vec<Outcome>,
    last_failure: Option<Error>,
    wasted_attempts: usize,
    /// What was paid for results that cannot be used.
    wasted_usage: Usage,
}

impl Sender for DeferredSender<'_> {
    fn send(
        &self,
        mut request: Request,
        position: Position,
    ) -> BoxFuture<'_, Result<Received, Error>> {
        Box::pin(async move {
            let capped_by = self.context.fit_to_budget(&mut request)?;
            let Some(outcome) = self.result_or_queue(&request, &position).transpose() else {
                self.stop_being_busy();
                return std::future::pending().await;
            };
            let reply = outcome?;
            trace::record_usage(&position.span, reply.usage);
            Ok(Received {
                reply,
                capped_by,
                is_cache_hit: false,
            })
        })
    }

    fn is_deferred(&self) -> bool {
        true
    }

    /// A cache must not replace a job's result, whose usage has to be counted.
    fn may_be_bypassed(&self, position: &Position) -> bool {
        self.transport
            .shared
            .results
            .of(&self.slot(position))
            .is_empty()
    }
}

impl Drop for DeferredSender<'_> {
    fn drop(&mut self) {
        self.stop_being_busy();
    }
}

impl DeferredSender<'_> {
    fn stop_being_busy(&self) {
        if self.is_busy.swap(false, Ordering::Relaxed) {
            self.transport
                .busy_conversations
                .fetch_sub(1, Ordering::Relaxed);
        }
    }

    /// The slot of a request: a name made from its position in the call. The request's text is not used,
    /// since it may differ from run to run, as when an advisor adds the date.
    fn slot(&self, position: &Position) -> String {
        let SendContext {
            prompt, plan, vote, ..
        } = self.context;
        let place = (PromptIdentity::of(prompt), plan.key(), position.index);
        let digest = match vote {
            0 => digest_of(&place),
            _ => digest_of(&(place, vote)),
        };
        format!("{}-{digest:.20}", self.transport.row)
    }

    /// The request's stored reply. If there is none, the request is queued and the result is `None`.
    fn result_or_queue(
        &self,
        request: &Request,
        position: &Position,
    ) -> Result<Option<Reply>, Error> {
        let slot = self.slot(position);
        let form = reply_format_digest(request, position);
        let history = self.history(&slot, &form, request)?;
        let earlier = self
            .wasted_attempts
            .fetch_add(history.wasted_attempts, Ordering::Relaxed);
        let wasted = earlier + history.wasted_attempts;
        // Another chunk or row with the same text may have had these results, which were paid for once.
        let is_new = !self.transport.is_copy && lock(&self.transport.counted).insert(slot.clone());
        if is_new {
            self.context.spend(history.wasted_usage);
        }
        if let Some(outcome) = history.outcome {
            return Ok(Some(match is_new {
                true => self.context.account(request, outcome)?,
                false => outcome?.with_usage(Usage::default()),
            }));
        }
        // Advisors count replies, and know nothing of the jobs that gave none.
        if wasted > 0 && position.index + wasted >= position.allowed_attempts {
            let last_faults = || ParseError::from_iter(self.context.stats.last_violations()).into();
            return Err(history.last_failure.unwrap_or_else(last_faults));
        }
        let id = request_id(&self.transport.shared.pass, &slot, &form);
        self.queue(id, request, &history.failures)?;
        Ok(None)
    }

    fn history(&self, slot: &str, form: &str, request: &Request) -> Result<RequestHistory, Error> {
        let PassContext {
            api,
            folder,
            results,
            ..
        } = &*self.transport.shared;
        let mut history = RequestHistory::default();
        for place in results.of(slot) {
            let outcome = results
                .read(place)
                .map_err(|error| folder.io_fault(error))?;
            match api.get()?.decode(request, &history.failures, &outcome) {
                // A check has changed its verdict since that job. This costs an attempt, or a check that
                // always changes would be paid for without end.
                outdated if *place.form != *form => {
                    history.wasted_attempts += 1;
                    history.wasted_usage +=
                        outdated.map_or_else(|error| error.usage(), |reply| reply.usage);
                }
                Err(error) if is_account_error(&error) && !place.is_new => {}
                Err(error) if is_transient(&error) || error.kind() == ErrorKind::BadResponse => {
                    history.failures.push(outcome);
                    let has_changed = self.has_changed(request, &history.failures)?;
                    history.wasted_attempts += usize::from(!has_changed);
                    history.wasted_usage += error.usage();
                    history.last_failure = Some(error);
                }
                ended => {
                    history.outcome = Some(ended);
                    break;
                }
            }
        }
        Ok(history)
    }

    /// Whether the last failure has made the provider leave out a parameter that the model rejects. Such
    /// a failure costs no attempt, as in a live call.
    fn has_changed(&self, request: &Request, failures: &[Outcome]) -> Result<bool, Error> {
        let Some((_, before)) = failures
            .split_last()
            .filter(|_| failures.len() <= MAX_CHANGES)
        else {
            return Ok(false);
        };
        let api = self.transport.shared.api.get()?;
        Ok(api.encode("", request, before)? != api.encode("", request, failures)?)
    }

    fn queue(&self, id: String, request: &Request, failures: &[Outcome]) -> Result<(), Error> {
        let api = self.transport.shared.api.get()?;
        let line = api.encode(&id, request, failures)?;
        let most = api.limits().bytes;
        if line.len() as u64 >= most {
            let why = format!("the request is larger than the {most} bytes that a job may have");
            return Err(Error::new(ErrorKind::ContextTooLong, why));
        }
        let pending = PendingRequest {
            line,
            estimated_input_tokens: estimate_input(request),
        };
        lock(&self.transport.queued).insert(id, pending);
        Ok(())
    }
}

/// A digest of how the reply must be read: as a whole answer or as which patch, and with `NO_ANSWER`
/// offered or not.
fn reply_format_digest(request: &Request, position: &Position) -> String {
    let patch = request.patch_target.as_deref().map(|target| {
        let pointers: Vec<_> = target.parts.iter().map(|part| &part.steps).collect();
        (target.answer.json(), pointers)
    });
    format!(
        "{:.FORM_DIGITS$}",
        digest_of(&(patch, position.is_question))
    )
}
