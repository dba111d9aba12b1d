//! Calls from code that is not async.

use std::cell::Cell;

thread_local! {
    static IS_BLOCKING: Cell<bool> = const { Cell::new(false) };
}

/// Waits for a call, or for any future of this crate, on the current thread. It needs no async
/// runtime: the providers of `structout-providers` bring their own where there is none.
///
/// ```
/// use structout::chat::Scripted;
/// use structout::{Client, Structured, block_on};
///
/// let client = Client::new(Scripted::new(["1969", "[2, 3]"]));
/// assert_eq!(block_on(u16::generate(&client, "The year of the first moon landing"))?, 1969);
///
/// let mut primes = Vec::<u8>::generate(&client, "Two primes").items();
/// while let Some(prime) = block_on(primes.next()) {
///     println!("{}", prime?);
/// }
/// # Ok::<(), structout::Error>(())
/// ```
///
/// In async code, use `.await`, since this holds up the thread's other tasks.
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    let _restore = RestoreOnDrop(IS_BLOCKING.replace(true));
    pollster::block_on(future)
}

/// Whether the thread is inside [`block_on`]. A runtime that it belongs to then makes no progress, so a
/// provider must not rely on that.
pub fn is_blocking() -> bool {
    IS_BLOCKING.get()
}

/// Restores the flag, also after a panic.
struct RestoreOnDrop(bool);

impl Drop for RestoreOnDrop {
    fn drop(&mut self) {
        IS_BLOCKING.set(self.0);
    }
}
