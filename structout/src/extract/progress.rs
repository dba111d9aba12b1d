//! How far a call has come in its source.

/// How much of a source has been read. See [`Call::progress`](crate::Call::progress).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes whose chunks have finished, successfully or not. The count never falls.
    pub done: usize,
    /// The bytes of the source.
    pub total: usize,
}

#[derive(Default)]
pub(crate) struct ProgressCallback<'a>(pub Option<Box<dyn Fn(Progress) + Send + Sync + 'a>>);

impl ProgressCallback<'_> {
    pub fn report(&self, done: usize, total: usize) {
        if let Some(show) = &self.0 {
            show(Progress { done, total });
        }
    }
}
