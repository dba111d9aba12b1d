//! Continuous batching: concurrent calls share each forward pass (step) of the network.
//!
//! Each call has its own thread. The last call to enqueue its tokens runs the step for the whole batch.

use super::error::inference_error;
use std::sync::mpsc::{self, Sender};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use structout::Error;
use structout_inference::{KvCache, Logprobs, Network, StepInput};

type StepOutput = (KvCache, Vec<Logprobs>);

pub(super) struct Batcher {
    pub network: Network,
    queue: Mutex<BatchQueue>,
    has_changed: Condvar,
}

#[derive(Default)]
struct BatchQueue {
    members: usize,
    waiting: Vec<(StepInput, Sender<StepOutput>)>,
    /// The number of steps that have begun, so that a waiting call can tell when its step has started.
    steps_started: u64,
}

/// A call's membership of the batch. Every step waits for each member, until the member is dropped.
pub(super) struct BatchMember<'a>(&'a Batcher);

impl Batcher {
    pub fn new(network: Network) -> Self {
        Self {
            network,
            queue: Mutex::default(),
            has_changed: Condvar::new(),
        }
    }

    pub fn join(&self) -> BatchMember<'_> {
        self.queue().members += 1;
        BatchMember(self)
    }

    fn queue(&self) -> MutexGuard<'_, BatchQueue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Enqueues `input` and waits for the next step. The one member that must run the step gets all
    /// the inputs, and the other members get none.
    fn enqueue(
        &self,
        input: StepInput,
        sender: Sender<StepOutput>,
    ) -> Vec<(StepInput, Sender<StepOutput>)> {
        let mut queue = self.queue();
        queue.waiting.push((input, sender));
        let own = queue.steps_started;
        let is_early =
            |now: &mut BatchQueue| now.steps_started == own && now.waiting.len() < now.members;
        let waited = self.has_changed.wait_while(queue, is_early);
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        if queue.steps_started != own {
            return Vec::new();
        }
        queue.steps_started += 1;
        self.has_changed.notify_all();
        std::mem::take(&mut queue.waiting)
    }
}

impl BatchMember<'_> {
    pub fn forward(&self, input: StepInput) -> Result<StepOutput, Error> {
        let Batcher { network, .. } = self.0;
        let is_unknown = |token: &&u32| **token as usize >= network.vocabulary_len();
        if let Some(token) = input.tokens.iter().find(is_unknown) {
            return Err(inference_error(format_args!(
                "the weights have no token {token}"
            )));
        }
        let (sender, receiver) = mpsc::channel();
        let (mut inputs, senders): (Vec<_>, Vec<_>) =
            self.0.enqueue(input, sender).into_iter().unzip();
        if !inputs.is_empty() {
            let logprobs = network.step(&mut inputs);
            for ((input, logprobs), sender) in inputs.into_iter().zip(logprobs).zip(senders) {
                _ = sender.send((input.kv_cache, logprobs));
            }
        }
        receiver.recv().map_err(inference_error)
    }
}

impl Drop for BatchMember<'_> {
    fn drop(&mut self) {
        self.0.queue().members -= 1;
        self.0.has_changed.notify_all();
    }
}
