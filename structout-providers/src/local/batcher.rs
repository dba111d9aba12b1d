//! Calls that run at the same time share each step of the network.
//!
//! Each has a thread of its own. The last to bring its tokens takes the step for all.

use super::error::inference_error;
use super::network::{KvCache, Logits, Network, StepInput};
use std::sync::mpsc::{self, Sender};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use structout::Error;

type StepOutput = (KvCache, Vec<Logits>);

pub(super) struct Batcher {
    pub network: Network,
    queue: Mutex<BatchQueue>,
    has_changed: Condvar,
}

#[derive(Default)]
struct BatchQueue {
    members: usize,
    waiting: Vec<(StepInput, Sender<StepOutput>)>,
    /// How many steps have begun.
    steps_started: u64,
}

/// A call that the others wait for, until it is dropped.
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

    /// Waits for the next step. Gives all its readings to the one rider who is to take it.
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
    pub fn is_alone(&self) -> bool {
        self.0.queue().members == 1
    }

    pub fn forward(&self, input: StepInput) -> Result<StepOutput, Error> {
        let Batcher { network, .. } = self.0;
        network.check_tokens(&input.tokens)?;
        let (sender, receiver) = mpsc::channel();
        let (mut inputs, senders): (Vec<_>, Vec<_>) =
            self.0.enqueue(input, sender).into_iter().unzip();
        if !inputs.is_empty() {
            let logits = network.step(&mut inputs);
            for ((input, logits), sender) in inputs.into_iter().zip(logits).zip(senders) {
                _ = sender.send((input.kv_cache, logits));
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
