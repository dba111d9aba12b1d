//! Calls that run at the same time share each step of the network.
//!
//! Each has a thread of its own. The last to bring its tokens takes the step for all.

use super::failed;
use super::network::{Logits, Memory, Network, Reading};
use std::sync::mpsc::{self, Sender};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use structout::Error;

type Read = (Memory, Vec<Logits>);

pub(super) struct Steps {
    pub network: Network,
    platform: Mutex<Platform>,
    has_changed: Condvar,
}

#[derive(Default)]
struct Platform {
    riders: usize,
    waiting: Vec<(Reading, Sender<Read>)>,
    /// How many steps have begun.
    departures: u64,
}

/// A call that the others wait for, until it is dropped.
pub(super) struct Rider<'a>(&'a Steps);

impl Steps {
    pub fn new(network: Network) -> Self {
        Self {
            network,
            platform: Mutex::default(),
            has_changed: Condvar::new(),
        }
    }

    pub fn join(&self) -> Rider<'_> {
        self.platform().riders += 1;
        Rider(self)
    }

    fn platform(&self) -> MutexGuard<'_, Platform> {
        self.platform.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for the next step. Gives all its readings to the one rider who is to take it.
    fn board(&self, reading: Reading, sender: Sender<Read>) -> Vec<(Reading, Sender<Read>)> {
        let mut platform = self.platform();
        platform.waiting.push((reading, sender));
        let own = platform.departures;
        let is_early = |now: &mut Platform| now.departures == own && now.waiting.len() < now.riders;
        let waited = self.has_changed.wait_while(platform, is_early);
        let mut platform = waited.unwrap_or_else(PoisonError::into_inner);
        if platform.departures != own {
            return Vec::new();
        }
        platform.departures += 1;
        self.has_changed.notify_all();
        std::mem::take(&mut platform.waiting)
    }
}

impl Rider<'_> {
    pub fn is_alone(&self) -> bool {
        self.0.platform().riders == 1
    }

    pub fn read(&self, reading: Reading) -> Result<Read, Error> {
        let Steps { network, .. } = self.0;
        network.admit(&reading.tokens)?;
        let (sender, receiver) = mpsc::channel();
        let (mut readings, senders): (Vec<_>, Vec<_>) =
            self.0.board(reading, sender).into_iter().unzip();
        if !readings.is_empty() {
            let logits = network.step(&mut readings);
            for ((reading, logits), sender) in readings.into_iter().zip(logits).zip(senders) {
                _ = sender.send((reading.memory, logits));
            }
        }
        receiver.recv().map_err(failed)
    }
}

impl Drop for Rider<'_> {
    fn drop(&mut self) {
        self.0.platform().riders -= 1;
        self.0.has_changed.notify_all();
    }
}
