//! The requests of one leg, for a call that has a cache or is deferred.

use super::stores::Kept;
use crate::chat::{Error, Request};
use crate::lock;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;

/// One request, as the advisors have left it.
#[cfg_attr(not(feature = "cache"), expect(dead_code))]
pub(crate) struct LoggedRequest {
    pub request: Request,
    pub is_question: bool,
    /// How many requests the leg has made before.
    pub position: usize,
    /// How many of those were the same, and have not failed. Each asks for a reply of its own.
    pub repeat: usize,
}

/// Advisors may send from several futures at once.
#[derive(Default)]
pub(crate) struct RequestLog(Mutex<State>);

#[derive(Default)]
struct State {
    made: usize,
    /// Those that have not failed.
    standing: Vec<Arc<LoggedRequest>>,
    /// What the cache is to keep if the leg ends well.
    fresh: Vec<(Arc<LoggedRequest>, Kept)>,
    /// The attempts that a retrying advisor was given.
    allowed: Option<usize>,
    /// The attempts that jobs have used up with no reply.
    wasted: usize,
    is_parked: bool,
}

impl RequestLog {
    pub fn add(&self, request: &Request, is_question: bool) -> Arc<LoggedRequest> {
        let mut state = lock(&self.0);
        let earlier = state.standing.iter();
        let turn = Arc::new(LoggedRequest {
            request: request.clone(),
            is_question,
            position: state.made,
            repeat: earlier.filter(|turn| turn.request == *request).count(),
        });
        state.made += 1;
        state.standing.push(turn.clone());
        turn
    }

    pub fn note_failed(&self, failed: &LoggedRequest) {
        let standing = &mut lock(&self.0).standing;
        standing.retain(|turn| turn.position != failed.position);
    }

    pub fn note_fresh(&self, turn: Arc<LoggedRequest>, kept: Kept) {
        lock(&self.0).fresh.push((turn, kept));
    }

    pub fn take_fresh(&self) -> Vec<(Arc<LoggedRequest>, Kept)> {
        std::mem::take(&mut lock(&self.0).fresh)
    }

    pub fn note_allowed(&self, attempts: usize) {
        lock(&self.0).allowed = Some(attempts);
    }

    pub fn allowed(&self) -> Option<usize> {
        lock(&self.0).allowed
    }

    /// Gives the sum so far.
    pub fn add_wasted(&self, attempts: usize) -> usize {
        let mut state = lock(&self.0);
        state.wasted += attempts;
        state.wasted
    }

    /// Never ends, so that no advisor takes the wait for a failure.
    pub async fn park<T>(&self) -> T {
        lock(&self.0).is_parked = true;
        std::future::pending().await
    }

    /// Ends `leg` from outside once a request of it is parked.
    pub async fn unless_parked<T>(
        &self,
        mut leg: Pin<&mut impl Future<Output = Result<T, Error>>>,
    ) -> Result<T, Error> {
        std::future::poll_fn(|cx| match leg.as_mut().poll(cx) {
            Poll::Pending if lock(&self.0).is_parked => Poll::Ready(Err(Error::parked())),
            other => other,
        })
        .await
    }
}
