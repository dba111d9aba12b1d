//! Request coalescing: equal requests that miss one cache at the same time are sent once.

use crate::chat::{Error, Reply};
use crate::sync::{OnDrop, lock};
use futures_timer::Delay;
use futures_util::FutureExt;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

/// How often a follower checks that the leader is still polled. A stream that nobody reads is not.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// The requests of this process, by their cache's folder and their key.
static IN_FLIGHT: Mutex<BTreeMap<PathBuf, Weak<SharedRequest>>> = Mutex::new(BTreeMap::new());

/// A request that one call, the leader, sends for all its followers. Its reply stays for as long as a
/// conversation holds it, which bridges the time until the reply is stored.
pub(super) struct SharedRequest {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    outcome: Option<Result<Reply, Error>>,
    leader: Option<Waker>,
    /// How many leaders there have been, and how often they have been polled.
    leaders: u64,
    polls: u64,
    followers: Vec<Waker>,
}

/// What a call that has waited for its turn is to do.
pub(super) enum Turn {
    Take(Box<Result<Reply, Error>>),
    /// Send the request, as the leader with this number.
    Lead(u64),
}

impl SharedRequest {
    pub fn join(path: PathBuf) -> Arc<Self> {
        let mut all = lock(&IN_FLIGHT);
        if let Some(shared) = all.get(&path).and_then(Weak::upgrade) {
            return shared;
        }
        let shared = Arc::new(Self {
            path: path.clone(),
            state: Mutex::default(),
        });
        all.insert(path, Arc::downgrade(&shared));
        shared
    }

    /// Waits until there is an outcome, or no leader that is still running.
    pub async fn turn(&self) -> Turn {
        let mut heartbeat = None;
        let mut polls_at_last_beat = None;
        poll_fn(|cx| {
            let mut state = lock(&self.state);
            if let Some(outcome) = &state.outcome {
                return Poll::Ready(Turn::Take(Box::new(outcome.clone())));
            }
            let Some(leader) = state.leader.clone() else {
                return Poll::Ready(state.appoint_leader(cx));
            };
            let timer = heartbeat.get_or_insert_with(|| Delay::new(HEARTBEAT));
            while timer.poll_unpin(cx).is_ready() {
                if polls_at_last_beat.replace(state.polls) == Some(state.polls) {
                    return Poll::Ready(state.appoint_leader(cx));
                }
                leader.wake_by_ref();
                timer.reset(HEARTBEAT);
            }
            if !state.followers.iter().any(|own| own.will_wake(cx.waker())) {
                state.followers.push(cx.waker().clone());
            }
            Poll::Pending
        })
        .await
    }

    /// Runs the leader's request. If `share` gives nothing of its result, or it is dropped, a follower leads.
    pub async fn lead<T>(
        &self,
        number: u64,
        send: impl Future<Output = T>,
        share: impl FnOnce(&T) -> Option<Result<Reply, Error>>,
    ) -> T {
        let _resign = OnDrop(|| {
            let mut state = lock(&self.state);
            if state.leaders == number {
                state.leader = None;
            }
            state.followers.drain(..).for_each(Waker::wake);
        });
        let mut send = pin!(send);
        let sent = poll_fn(|cx| {
            lock(&self.state).note_poll(number, cx);
            send.as_mut().poll(cx)
        });
        let result = sent.await;
        if let Some(outcome) = share(&result) {
            // An error is only for those who have waited for it.
            if outcome.is_err() {
                self.unregister();
            }
            lock(&self.state).outcome.get_or_insert(outcome);
        }
        result
    }

    fn unregister(&self) {
        let mut all = lock(&IN_FLIGHT);
        let entry = all.get(&self.path);
        if entry.is_some_and(|entry| std::ptr::eq(entry.as_ptr(), self)) {
            all.remove(&self.path);
        }
    }
}

impl Drop for SharedRequest {
    fn drop(&mut self) {
        self.unregister();
    }
}

impl State {
    fn appoint_leader(&mut self, cx: &Context<'_>) -> Turn {
        self.leader = Some(cx.waker().clone());
        self.leaders += 1;
        self.polls += 1;
        Turn::Lead(self.leaders)
    }

    fn note_poll(&mut self, number: u64, cx: &Context<'_>) {
        if self.leaders == number {
            self.leader = Some(cx.waker().clone());
            self.polls += 1;
        }
    }
}
