//! One row's view of the jobs.

use super::api::{Api, is_of_account, may_pass};
use super::folder::Folder;
use super::results::{Results, request_id};
use crate::chat::jobs::Outcome;
use crate::chat::{Error, ErrorKind, Request, estimate_input};
use crate::codec::PromptIdentity;
use crate::disk::digest_of;
use crate::lock;
use crate::send::{JobStore, Past, RequestSlot};
use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

/// No request has more parts to do without.
const MAX_CHANGES: usize = 8;

/// What the rows of one pass share.
pub(super) struct PassContext {
    pub api: Api,
    pub folder: Arc<Folder>,
    pub results: Results,
    /// It starts the ids of the pass's requests, so that they tell its jobs from any other.
    pub pass: String,
}

pub(super) struct Row {
    index: usize,
    shared: Arc<PassContext>,
    /// By id. Two chunks with the same text make one request.
    parked: Mutex<BTreeMap<String, PendingRequest>>,
    /// The slots whose outcomes the call has had.
    counted: Mutex<HashSet<String>>,
}

/// A request that waits for a job.
pub(super) struct PendingRequest {
    pub line: String,
    pub estimated_input_tokens: u64,
}

impl Row {
    pub fn new(index: usize, shared: Arc<PassContext>) -> Self {
        Self {
            index,
            shared,
            parked: Mutex::default(),
            counted: Mutex::default(),
        }
    }

    pub fn take_parked(&self) -> BTreeMap<String, PendingRequest> {
        std::mem::take(&mut lock(&self.parked))
    }

    fn name_of(&self, slot: &RequestSlot<'_>) -> String {
        let place = (
            PromptIdentity::of(slot.prompt),
            slot.way,
            slot.turn.position,
        );
        format!("{}-{:.20}", self.index, digest_of(&place))
    }

    /// With the failures that were gone past.
    fn history(
        &self,
        slot: &RequestSlot<'_>,
        request: &Request,
    ) -> Result<(Past, Vec<Outcome>), Error> {
        let PassContext {
            api,
            folder,
            results,
            ..
        } = &*self.shared;
        let form = form_of(slot);
        let mut past = Past::default();
        let mut earlier = Vec::new();
        for place in results.of(&self.name_of(slot)) {
            // A check has changed its mind. That counts, or one that always does would pay for ever.
            if *place.form != form {
                past.wasted += 1;
                continue;
            }
            let outcome = results.read(place).map_err(|error| folder.fault(error))?;
            match api.get()?.decode(request, &earlier, &outcome) {
                Err(error) if is_of_account(&error) && !place.is_new => {}
                Err(error) if may_pass(&error) || error.kind() == ErrorKind::BadResponse => {
                    earlier.push(outcome);
                    past.wasted += usize::from(!self.has_changed(request, &earlier)?);
                    past.last_failure = Some(error);
                }
                ended => {
                    past.outcome = Some(ended);
                    break;
                }
            }
        }
        Ok((past, earlier))
    }

    /// Whether the last failure has made the provider leave out what the model refuses, which
    /// costs no attempt in any call.
    fn has_changed(&self, request: &Request, failures: &[Outcome]) -> Result<bool, Error> {
        let Some((_, before)) = failures
            .split_last()
            .filter(|_| failures.len() <= MAX_CHANGES)
        else {
            return Ok(false);
        };
        let api = self.shared.api.get()?;
        Ok(api.encode("", request, before)? != api.encode("", request, failures)?)
    }
}

impl JobStore for Row {
    fn has_results(&self, slot: &RequestSlot<'_>) -> bool {
        !self.shared.results.of(&self.name_of(slot)).is_empty()
    }

    fn past(&self, slot: &RequestSlot<'_>, request: &Request) -> Result<Past, Error> {
        let (mut past, _) = self.history(slot, request)?;
        past.is_counted = past.outcome.is_some() && !lock(&self.counted).insert(self.name_of(slot));
        Ok(past)
    }

    fn park(&self, slot: &RequestSlot<'_>, request: &Request) -> Result<(), Error> {
        let api = self.shared.api.get()?;
        let (_, earlier) = self.history(slot, request)?;
        let id = request_id(&self.shared.pass, &self.name_of(slot), &form_of(slot));
        let line = api.encode(&id, request, &earlier)?;
        let most = api.limits().bytes;
        if line.len() as u64 >= most {
            let why = format!("the request is larger than the {most} bytes that a job may have");
            return Err(Error::new(ErrorKind::ContextTooLong, why));
        }
        let parked = PendingRequest {
            line,
            estimated_input_tokens: estimate_input(request),
        };
        lock(&self.parked).insert(id, parked);
        Ok(())
    }
}

/// What a reply must be read as: the whole answer or which parts of which, and with a way out or not.
fn form_of(slot: &RequestSlot<'_>) -> String {
    let mended = slot
        .turn
        .request
        .patch_target
        .as_deref()
        .map(|patch_target| {
            let pointers: Vec<_> = patch_target.parts.iter().map(|part| &part.steps).collect();
            (&patch_target.answer, pointers)
        });
    format!("{:.8}", digest_of(&(mended, slot.turn.is_question)))
}
