//! The tokio runtime that a provider's I/O runs on: the caller's, or under [`structout::block_on`] our own.

use futures_util::{FutureExt, Stream, StreamExt, stream};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::OnceLock;
use std::task::{Context, Poll};
use structout::{BoxFuture, BoxStream, Error, ErrorKind};
use tokio::runtime::{Builder, Handle};
use tokio::task::unconstrained;

/// Fails outside a tokio runtime, where tokio's timers and tasks would panic.
pub(crate) fn require_tokio() -> Result<(), Error> {
    if Handle::try_current().is_ok() {
        return Ok(());
    }
    let message = "this provider needs a tokio runtime: await the call inside one, as under \
                   `#[tokio::main]`, or pass it to `structout::block_on`";
    Err(Error::new(ErrorKind::Config, message))
}

/// Lets a future run under `block_on` too.
#[cfg_attr(not(any(feature = "_jobs", feature = "local")), expect(dead_code))]
pub(crate) fn future_on_runtime<'a, T>(
    future: impl Future<Output = T> + Send + 'a,
) -> BoxFuture<'a, T> {
    let mut future = Box::pin(future);
    Box::pin(poll_fn(move |cx| {
        poll_on_runtime(cx, |cx| future.poll_unpin(cx))
    }))
}

/// Lets a stream run under `block_on` too.
pub(crate) fn stream_on_runtime<'a, T>(
    stream: impl Stream<Item = T> + Send + 'a,
) -> BoxStream<'a, T> {
    let mut stream = Box::pin(stream);
    Box::pin(stream::poll_fn(move |cx| {
        poll_on_runtime(cx, |cx| stream.poll_next_unpin(cx))
    }))
}

fn poll_on_runtime<T>(
    cx: &mut Context<'_>,
    mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>,
) -> Poll<T> {
    let is_blocking = structout::__private::is_blocking();
    let Some(runtime) = is_blocking.then(background_runtime).flatten() else {
        return poll(cx);
    };
    let _entered = runtime.enter();
    // A task that is blocked never yields, so its scheduler's budget would run out for good.
    pin!(unconstrained(poll_fn(poll))).poll(cx)
}

/// A runtime on a thread of its own, which is started at its first use. `None` if that fails.
fn background_runtime() -> Option<&'static Handle> {
    static RUNTIME: OnceLock<Option<Handle>> = OnceLock::new();
    let start = || {
        let runtime = Builder::new_current_thread().enable_all().build().ok()?;
        let handle = runtime.handle().clone();
        let thread = std::thread::Builder::new().name("structout-io".into());
        let run = move || runtime.block_on(std::future::pending::<()>());
        thread.spawn(run).ok()?;
        Some(handle)
    };
    RUNTIME.get_or_init(start).as_ref()
}
