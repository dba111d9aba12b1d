//! The rules that a caller adds to a type's own.

use crate::converter::CheckResults;
use crate::report::Violation;
use std::marker::PhantomData;

/// The checks of a call, in the order in which they were added.
pub(crate) struct Checks<'a, T>(Vec<Box<dyn Check<T> + 'a>>);

/// One check of a value. It is a trait because a boxed closure would name `'a` in the future that it
/// returns, and a call could then not be borrowed for a shorter lifetime.
trait Check<T>: Send + Sync {
    fn run<'c>(&'c self, value: &T, results: &mut CheckResults<'c>);
}

struct SyncCheck<R>(R);

impl<T, R: Fn(&T) -> Result<(), String> + Send + Sync> Check<T> for SyncCheck<R> {
    fn run<'c>(&'c self, value: &T, results: &mut CheckResults<'c>) {
        if let Err(message) = (self.0)(value) {
            results.faults.push(Violation::new("", message));
        }
    }
}

struct AsyncCheck<R, F>(R, PhantomData<fn() -> F>);

impl<T, R, F> Check<T> for AsyncCheck<R, F>
where
    R: Fn(&T) -> F + Send + Sync,
    F: Future<Output = Vec<Violation>> + Send,
{
    fn run<'c>(&'c self, value: &T, results: &mut CheckResults<'c>) {
        if let Some(pending) = &mut results.pending {
            pending.push(Box::pin((self.0)(value)));
        }
    }
}

impl<'a, T> Checks<'a, T> {
    pub const NONE: Self = Self(Vec::new());

    pub fn add(&mut self, rule: impl Fn(&T) -> Result<(), String> + Send + Sync + 'a) {
        self.0.push(Box::new(SyncCheck(rule)));
    }

    pub fn add_async<F>(&mut self, rule: impl Fn(&T) -> F + Send + Sync + 'a)
    where
        F: Future<Output = Vec<Violation>> + Send + 'a,
    {
        self.0.push(Box::new(AsyncCheck(rule, PhantomData)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn run<'c>(&'c self, value: &T, results: &mut CheckResults<'c>) {
        for check in &self.0 {
            check.run(value, results);
        }
    }
}
