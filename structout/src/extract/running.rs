//! The chunk calls in flight.

use futures_util::StreamExt;
use futures_util::stream::{FuturesOrdered, FuturesUnordered};

pub(crate) enum Running<F: Future> {
    AsTheyEnd(FuturesUnordered<F>),
    InOrder(FuturesOrdered<F>),
}

impl<F: Future> Running<F> {
    pub fn new(keeps_order: bool) -> Self {
        if keeps_order {
            Self::InOrder(FuturesOrdered::new())
        } else {
            Self::AsTheyEnd(FuturesUnordered::new())
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::AsTheyEnd(chunks) => chunks.len(),
            Self::InOrder(chunks) => chunks.len(),
        }
    }

    pub fn push(&mut self, chunk: F) {
        match self {
            Self::AsTheyEnd(chunks) => chunks.push(chunk),
            Self::InOrder(chunks) => chunks.push_back(chunk),
        }
    }

    pub async fn next(&mut self) -> Option<F::Output> {
        match self {
            Self::AsTheyEnd(chunks) => chunks.next().await,
            Self::InOrder(chunks) => chunks.next().await,
        }
    }
}
